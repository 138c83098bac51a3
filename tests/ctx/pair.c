/* Starting a partner thread for a test. */
#include "pair.h"

#include <keel/stack.h>

#include <criterion/criterion.h>

#include <string.h>

void *park(keel_ctx *from, void *slot, void *value)
{
    *(keel_ctx **)slot = from;
    return value;
}

void pair_start(pair *p, keel_ctx_entry *entry)
{
    /* Each test is a process, and its partner is still suspended when it ends. */
    static keel_stack *stack;
    keel_stack_free(stack);
    stack = keel_stack_new(PARTNER_STACK_SIZE, NULL, NULL);
    cr_assert_not_null(stack);
    p->stack = memset(keel_stack_base(stack), 0xa5, PARTNER_STACK_SIZE);
    p->partner = keel_ctx_make(p->stack, PARTNER_STACK_SIZE, entry, p);
    cr_assert_not_null(p->partner);
}
