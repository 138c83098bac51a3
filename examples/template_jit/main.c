/* template-jit: a bytecode machine on the portable assembler, with inline caches and a moving
 * collector. It names no processor. This file runs a program on it, and checks each outcome. */
#include "program.h"
#include "vm.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LITERAL_SIDE = 3
};

static bool all_held = true;

static void check(bool holds, const char *claim)
{
    printf("%-6s %s\n", holds ? "ok" : "WRONG", claim);
    all_held &= holds;
}

static bool answers(vm *v, uint32_t selector, oop receiver, intptr_t argument, intptr_t expected)
{
    const answer a = vm_send(v, selector, receiver, from_integer(argument));
    if (a.cause)
        printf("       %s\n", v->error.message);
    return !a.cause && a.result == from_integer(expected);
}

/* The first send in a method. */
static const send *first_send(vm *v, uint32_t class_index, uint32_t selector)
{
    static const send none;
    keel_cause cause;
    const compiled *m = vm_lookup(v, class_index, selector, &cause);
    for (uint32_t i = 0; m && i < m->source->length; i++)
        if (m->source->bytecodes[i].op == SEND)
            return &m->sends[i];
    return &none;
}

static void run_monomorphic(vm *v)
{
    check(answers(v, FIBONACCI, from_integer(24), 0, 46368), "24.fibonacci is 46368");
    const send *s = first_send(v, INTEGER_CLASS, FIBONACCI);
    check(s->misses == 1 && !s->stub, "a send that meets one class misses once, and has no stub");
}

/* A box sends `area` to its content, which is each class in turn. */
static void run_polymorphic(vm *v)
{
    const oop two_by_five[] = {from_integer(2), from_integer(5)};
    const struct {
        oop content;
        intptr_t area;
    } cases[] = {
        {from_integer(6), 6},
        {new_object(v, SQUARE, two_by_five), 4},
        {new_object(v, RECTANGLE, two_by_five), 10},
        {new_object(v, LINK, two_by_five), 7},
        {new_object(v, BOX, two_by_five), 2},
    };
    const send *s = first_send(v, BOX, AREA);
    bool are_right = true;
    for (uint32_t count = MAX_CACHED; count <= KEEL_COUNT(cases); count++) {
        for (uint32_t i = 0; i < 3 * count; i++) {
            const oop box = new_object(v, BOX, &cases[i % count].content);
            are_right &= answers(v, AREA, box, 0, cases[i % count].area);
        }
        if (count == MAX_CACHED)
            check(s->stub && s->misses == MAX_CACHED, "one that meets four misses once for each");
        else
            check(s->misses == MAX_CACHED + 3, "a fifth class misses each time");
    }
    check(are_right, "each class gives its own area");
}

static void run_collecting(vm *v)
{
    const intptr_t depth = 40;
    const intptr_t rounds = 100;
    const intptr_t rectangles = depth * (depth + 1) / 2 * (rounds * (rounds + 1) / 2);
    const intptr_t squares = depth * rounds * LITERAL_SIDE * LITERAL_SIDE;
    check(answers(v, SURVEY, from_integer(depth), rounds, rectangles + squares) &&
              v->collections > 10,
          "shapes in frames and in code outlive many moving collections");
}

static bool fails(vm *v, uint32_t selector, oop receiver, keel_cause cause)
{
    const answer a = vm_send(v, selector, receiver, 0);
    if (a.in)
        printf("       %s, at bytecode %" PRIu32 " of %s\n", v->error.message, a.at, a.in->name);
    return a.cause == cause;
}

static void run_failing(vm *v)
{
    const answer a = vm_send(v, FACTORIAL, from_integer(30), 0);
    check(a.cause == KEEL_TRAP_OVERFLOW && a.in && a.in->selector == FACTORIAL &&
              a.in->bytecodes[a.at].op == MULTIPLY,
          "30.factorial overflows, at its multiplication");
    check(fails(v, FOREVER, 0, KEEL_TRAP_STACK_OVERFLOW),
          "endless recursion meets the stack's limit");
    check(fails(v, AREA, new_object(v, SQUARE, v->literals), NOT_AN_INTEGER),
          "an object is not multiplied");
    check(fails(v, FOREVER, v->literals[0], NOT_UNDERSTOOD),
          "a square does not understand `forever`");
    check(vm_send(v, SHAPES, from_integer(400), 0).cause == OUT_OF_MEMORY, "memory can run out");
    check(answers(v, FACTORIAL, from_integer(12), 0, 479001600), "and the VM goes on");
}

int main(void)
{
    keel_error error;
    vm *v = vm_new(&shapes_program, &error);
    if (!v) {
        fprintf(stderr, "template-jit: %s\n", error.message);
        return 1;
    }
    v->literals[0] = new_object(v, SQUARE, (const oop[]){from_integer(LITERAL_SIDE)});
    run_monomorphic(v);
    run_polymorphic(v);
    run_collecting(v);
    collect(v, 0);
    run_failing(v);
    vm_free(v);
    return !all_held;
}
