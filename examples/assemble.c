/* A template JIT on the portable assembler. It compiles a calculator's keystrokes, such as "+3p*2",
 * to a function of the starting value, and names no processor. The key p prints. */
#include <keel/asm.h>
#include <keel/code.h>
#include <keel/targets.h>

#include <inttypes.h>
#include <stdio.h>

typedef intptr_t calculation(intptr_t start);

static void print(intptr_t value)
{
    printf("%" PRIdPTR "\n", value);
}

static const keel_binding print_binding = {"print", "(ptr)", (void (*)(void))print, 0};

/* Nothing here is checked: the assembler keeps its first error for the end. */
static keel_symbol assemble(keel_asm *a, const char *keys)
{
    /* The value lives in a register that calls keep, so the frame saves that for our caller. */
    keel_reg value = keel_asm_reg(a, KEEL_ROLE_SAVED, KEEL_PTR, 0);
    keel_symbol printer = keel_asm_import(a, print_binding.name, print_binding.signature);
    keel_symbol function = keel_asm_declare_as(a, "calculate", "(ptr) -> ptr");

    keel_asm_begin(a, function);
    keel_asm_enter(a, KEEL_BIT(value), 0);
    keel_asm_receive(a, KEEL_REGS(value));
    for (const char *key = keys; *key; key++) {
        if (*key == 'p') {
            keel_asm_call_with(a, printer, KEEL_REGS(value));
        } else if (*key == '|') { /* the absolute value */
            keel_label positive = keel_asm_label(a);
            keel_asm_branch_imm(a, KEEL_GE, KEEL_PTR, value, 0, positive);
            keel_asm_unary(a, KEEL_OP_NEG, KEEL_PTR, value, value);
            keel_asm_bind(a, positive);
        } else { /* +, - or *, and a digit */
            keel_op op = *key == '+' ? KEEL_OP_ADD : *key == '-' ? KEEL_OP_SUB : KEEL_OP_MUL;
            keel_asm_binary_imm(a, op, KEEL_PTR, value, value, *++key - '0');
        }
    }
    keel_asm_return(a, KEEL_REGS(value));
    return function;
}

static int fail(const keel_error *error)
{
    fprintf(stderr, "assemble: %s\n", error->message);
    return 1;
}

int main(void)
{
    keel_error error;
    keel_asm *a = keel_asm_new(keel_target_host(), keel_host_features(), NULL, &error);
    if (!a)
        return fail(&error);
    keel_symbol function = assemble(a, "-9p|*6p");
    const keel_object *object = keel_asm_finish(a);
    if (!object)
        return fail(keel_asm_error(a));

    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    keel_code *code = heap ? keel_heap_place(heap, object, &print_binding, 1, &error) : NULL;
    keel_asm_free(a);
    if (!code)
        return fail(&error);

    calculation *calculate = (calculation *)keel_code_pointer(code, function);
    bool is_right = calculate(2) == 42 && calculate(10) == 6;
    keel_heap_free(heap);
    return is_right ? 0 : 1;
}
