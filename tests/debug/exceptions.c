/* Exceptions, as C can have them: the system's unwinder runs a cleanup above generated frames. */
#include "fixture.h"

#include <keel/invoke.h>

#include <setjmp.h>
#include <stdlib.h>
#include <unwind.h>

static jmp_buf caught;

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                 struct _Unwind_Exception *exception,
                                 struct _Unwind_Context *context, void *user)
{
    (void)version, (void)kind, (void)exception, (void)context, (void)user;
    cr_assert_not(actions & _UA_END_OF_STACK, "the unwinder lost its way");
    return _URC_NO_REASON;
}

/* Before a call that cannot return, ASan forgets the frames that are left, as it does at a throw.
 */
static __attribute__((noinline, noreturn)) void unwind(void)
{
    static struct _Unwind_Exception exception;
    _Unwind_ForcedUnwind(&exception, go_on, NULL);
    cr_assert_fail("the unwinder gave up");
    abort();
}

static void throw_it(void)
{
    unwind();
}

/* More than any machine has registers for. */
#define EACH(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define MEMBERS(n)     \
    uintptr_t word##n; \
    double real##n;
#define LOAD(n) .word##n = word_source + (n), .real##n = real_source + (n),
#define STORE(n) words[n] = v->word##n, reals[n] = v->real##n;

typedef struct values {
    EACH(MEMBERS)
} values;

static volatile uintptr_t word_source = 1000, words[16];
static volatile double real_source = 0.1, reals[16];

static inline __attribute__((always_inline)) void catch_it(const values *v)
{
    EACH(STORE)
    longjmp(caught, 1);
}

static __attribute__((noinline)) void call_with_values(void (*function)(void *), void *argument)
{
    const values v __attribute__((cleanup(catch_it), unused)) = {EACH(LOAD)};
    function(argument);
    cr_assert_fail("nothing was thrown");
}

static void expect_to_catch(void (*function)(void *), void *argument)
{
    if (setjmp(caught) == 0)
        call_with_values(function, argument);
    for (uint32_t i = 0; i < KEEL_COUNT(words); i++) {
        cr_expect_eq(words[i], word_source + i, "word %u", i);
        cr_expect_eq(reals[i], real_source + i, "float %u", i);
    }
}

static void call_outer(void *placed)
{
    ((outer_function *)(uintptr_t)((const chain *)placed)->outer)(zeros, 0);
}

Test(exceptions, restore_the_registers_that_compiled_and_assembled_code_saved)
{
    keel_heap *heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_UNWINDER});
    chain placed = chain_in(heap, KEEL_TIER_FAST, throw_it, NULL);
    expect_to_catch(call_outer, &placed);
    expect_to_catch((void (*)(void *))(uintptr_t)keel_code_find(placed.assembled, "assembled"),
                    NULL);
    keel_heap_free(heap);
}

typedef struct invocation {
    keel_heap *heap;
    keel_addr function;
    keel_anchor anchor;
} invocation;

static void invoke(void *user)
{
    invocation *self = user;
    uint64_t result = 0;
    keel_invoke(self->heap,
                &(keel_invocation){.function = self->function,
                                   .args = (const uint64_t[]){(uintptr_t)zeros, 0},
                                   .results = &result,
                                   .anchor = &self->anchor},
                NULL);
}

static void check_invocation(keel_tier tier)
{
    invocation call = {.heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_UNWINDER})};
    call.function = chain_in(call.heap, tier, throw_it, NULL).outer;
    expect_to_catch(invoke, &call);
    cr_expect_null(call.anchor.innermost);
    keel_heap_free(call.heap);
}

Test(exceptions, end_an_invocation_of_machine_code)
{
    check_invocation(KEEL_TIER_FAST);
}

Test(exceptions, end_an_invocation_of_interpreted_code)
{
    check_invocation(KEEL_TIER_INTERP);
}
