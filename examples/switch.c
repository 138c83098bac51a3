/* A generator on a stack of its own: it yields the Fibonacci numbers to main, one per switch. */
#include <keel/ctx.h>
#include <keel/stack.h>

#include <inttypes.h>
#include <stdio.h>

/* The helper of every switch here. It notes where the old thread stopped, and hands `value` to the
 * new one. */
static void *hand_over(keel_ctx *from, void *slot, void *value)
{
    *(keel_ctx **)slot = from;
    return value;
}

typedef struct generator {
    keel_ctx *producer; /* NULL once it has finished */
    keel_ctx *consumer;
} generator;

static void fibonacci(void *arg, void *first)
{
    (void)first;
    generator *g = arg;
    for (uint64_t a = 1, b = 1; a < 100; b += a, a = b - a)
        keel_ctx_switch(g->consumer, hand_over, &g->producer, &a);
    keel_ctx_abort(g->consumer, hand_over, &g->producer, NULL);
}

int main(void)
{
    keel_error error;
    keel_stack *stack = keel_stack_new(64 * 1024, NULL, &error);
    if (!stack) {
        fprintf(stderr, "switch: %s\n", error.message);
        return 1;
    }
    generator g = {0};
    g.producer = keel_ctx_make(keel_stack_base(stack), keel_stack_size(stack), fibonacci, &g);

    uint64_t sum = 0;
    const uint64_t *next;
    while ((next = keel_ctx_switch(g.producer, hand_over, &g.consumer, NULL))) {
        printf("%" PRIu64 " ", *next);
        sum += *next;
    }
    printf("add up to %" PRIu64 "\n", sum);
    keel_stack_free(stack);
    return sum == 232 ? 0 : 1;
}
