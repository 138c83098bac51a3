/* The first switch, and what a thread keeps across one. The C compiler fills the registers, so
 * nothing here knows the machine. */
#include "checks.h"
#include "hold.h"

#include <keel/ctx.h>

#include <fenv.h>
#include <stdalign.h>

#define NOINLINE __attribute__((noinline))

enum {
    STACK_SIZE = 256 << 10
};

typedef enum way {
    FULL,
    LEAN,
    FULL_BY_SYMBOL,
    LEAN_BY_SYMBOL,
    WAY_COUNT
} way;

/* The two threads. Each has its context here while it is suspended. */
static struct {
    trial *t;
    way how;
    keel_ctx *main;
    keel_ctx *partner;
    uint32_t steps; /* that the partner has taken */
} pair;

static alignas(16) char stack[STACK_SIZE];

static bool is_on_new_stack(const void *local)
{
    return (uintptr_t)local - (uintptr_t)stack < STACK_SIZE;
}

/* The compiler trusts its caller for the alignment, and the volatile keeps it from saying so. */
static NOINLINE void require_place(const char *who, bool on_new_stack)
{
    max_align_t local;
    const volatile uintptr_t address = (uintptr_t)&local;
    trial_require(pair.t, is_on_new_stack(&local) == on_new_stack,
                  "expected %s to run on the stack of the thread that is resumed", who);
    trial_require(pair.t, address % alignof(max_align_t) == 0,
                  "expected %s to have a stack aligned to %zu, got a local at %p", who,
                  alignof(max_align_t), (void *)address);
}

static void *park(keel_ctx *from, void *slot, void *value)
{
    require_place("the helper", slot == &pair.main);
    if (trial_require(pair.t, slot == &pair.main || slot == &pair.partner,
                      "expected the helper to be given a0"))
        *(keel_ctx **)slot = from;
    return value;
}

typedef struct passage {
    keel_ctx *to;
    keel_ctx **slot;
    void *value; /* given, and then got */
} passage;

static void pass(void *arg)
{
    passage *p = arg;
    if (pair.how == FULL)
        p->value = keel_ctx_switch(p->to, park, p->slot, p->value);
    else if (pair.how == LEAN)
        p->value = keel_ctx_switch_lean(p->to, park, p->slot, p->value);
    else if (pair.how == FULL_BY_SYMBOL)
        p->value = (keel_ctx_switch)(p->to, park, p->slot, p->value);
    else
        p->value = (keel_ctx_switch_lean)(p->to, park, p->slot, p->value);
}

/* Every callee-saved register is full, integer and float, which also shields the caller's own. */
static void *switch_to(keel_ctx *to, keel_ctx **slot, void *value)
{
    static uintptr_t seed;
    passage p = {to, slot, value};
    trial_require(pair.t, registers_survive(++seed, pass, &p),
                  "expected every callee-saved register to be kept, but one has changed");
    return p.value;
}

static void begin(trial *t, way how, const char *what, keel_ctx_entry *entry, size_t short_by)
{
    static const char *const names[] = {"keel_host_switch", "keel_host_switch_lean"};
    trial_begin(t, NULL, "%s, with %s %s", what, names[how % 2],
                how < FULL_BY_SYMBOL ? "inlined" : "as a function");
    trial_suspect(t, "%s, in switch.h, or its stubs", names[how % 2]);
    pair.t = t;
    pair.how = how;
    pair.steps = 0;
    pair.partner = keel_ctx_make(stack, STACK_SIZE - short_by, entry, stack);
}

static void require_value(const char *what, const void *expected, const void *actual)
{
    trial_require_equal(pair.t, what, (uintptr_t)expected, (uintptr_t)actual);
}

static void greet(void *arg, void *first)
{
    trial *t = pair.t;
    const bool was_well = trial_is_passing(t);
    require_place("the entry", true);
    require_value("the entry's `arg`", stack, arg);
    if (was_well && !trial_is_passing(t))
        trial_suspect(t, "keel_host_first_frame, in switch.c, or the stub that starts a thread");
    require_value("the entry's `first`", stack + 1, first);
    pair.steps++;
    require_value("the switch's result", stack + 3, switch_to(pair.main, &pair.partner, stack + 2));
    if (trial_is_passing(t))
        trial_suspect(t, "keel_host_abort, or what the switch saves, in switch.h");
    pair.steps++;
    keel_ctx_abort(pair.main, park, &pair.partner, stack + 4);
}

void check_first_switch(trial *t)
{
    if (!t->is_native) {
        trial_begin(t, NULL, "the switch");
        trial_skip(t, keel_own_engine(t->port)
                          ? "a simulator's switch needs code, so `calls` has it"
                          : "it needs the machine itself, or its emulator");
        return;
    }
    for (way how = FULL; how < WAY_COUNT; how++) {
        for (size_t short_by = 0; short_by < 16; short_by += 4) {
            begin(t, how, "starting a thread, coming back, and ending it", greet, short_by);
            require_value("the switch's result", stack + 2,
                          switch_to(pair.partner, &pair.main, stack + 1));
            if (!trial_require_equal(t, "how often the thread has run", 1, pair.steps) ||
                !trial_require(t, is_on_new_stack(pair.partner),
                               "expected the helper's `from` to be on the old thread's stack"))
                return;
            require_value("the result after an abort", stack + 4,
                          switch_to(pair.partner, &pair.main, stack + 3));
            require_value("the helper's `from` after an abort", NULL, pair.partner);
        }
    }
}

/* Asks the arithmetic too, since a machine can keep two sets of controls. */
static NOINLINE bool rounds(int mode)
{
    const volatile double one = 1;
    const volatile double tiny = 1e-30;
    return fegetround() == mode && (one + tiny > one) == (mode == FE_UPWARD) &&
           (one - tiny < one) == (mode == FE_DOWNWARD);
}

static void round_downward(void *arg, void *first)
{
    (void)arg, (void)first;
    trial_require(pair.t, rounds(FE_UPWARD), "expected a new thread to take the rounding mode");
    fesetround(FE_DOWNWARD);
    switch_to(pair.main, &pair.partner, NULL);
}

void check_rounding_mode(trial *t)
{
    for (way how = FULL; t->is_native && how < WAY_COUNT; how++) {
        begin(t, how, "the rounding mode", round_downward, 0);
        fesetround(FE_UPWARD);
        if (rounds(FE_UPWARD)) {
            switch_to(pair.partner, &pair.main, NULL);
            const bool is_lean = how == LEAN || how == LEAN_BY_SYMBOL;
            trial_require(t, rounds(is_lean ? FE_DOWNWARD : FE_UPWARD),
                          "expected the mode that %s thread set", is_lean ? "the other" : "this");
        } else {
            trial_skip(t, "this processor ignores the rounding mode");
        }
        fesetround(FE_TONEAREST);
    }
}
