/* The tests of the board: generated code and switches, at depths that run out of windows. */
#include <keel/ctx.h>

#include <string.h>

enum {
    UART_DATA = 0x100,
    UART_CONTROL = 0x108,
    UART_ON = 3,
    DEEPEST = 40,
    STACK_BYTES = 16 * 1024,
};

/* In program.kir. */
int32_t fib(int32_t n);
int64_t descend(int32_t depth, int32_t seed, void *arg);
int64_t halve(int64_t a, int32_t steps);
int64_t quotient(int64_t a, int64_t b);
double mean(double a, double b);

/* For program.kir and start.S. */
void reach_bottom(void *arg);
void run_tests(void);
void report_trap(uint32_t type, uint32_t pc);
volatile uint32_t window_overflows, window_underflows;

/* The compiler calls it, and there is no C library. */
void *memset(void *to, int value, size_t size) /* NOLINT(*-inconsistent-declaration-*) */
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)to)[i] = (uint8_t)value;
    return to;
}

static void write_device(uintptr_t offset, uint32_t value)
{
    *(volatile uint32_t *)(0x80000000U + offset) = value;
}

static void print(const char *text)
{
    for (; *text; text++)
        write_device(UART_DATA, (uint8_t)*text);
}

static void print_number(uint32_t number, const char *after)
{
    if (number >= 10)
        print_number(number / 10, "");
    write_device(UART_DATA, '0' + number % 10);
    print(after);
}

void report_trap(uint32_t type, uint32_t pc)
{
    print("unexpected trap ");
    print_number(type, " at ");
    print_number(pc, "\n");
}

static bool computes(void)
{
    return quotient(-1000000000000000007, 1000000007) == -999999993 && mean(1.5, 4) == 2.75 &&
           halve(-(INT64_C(5) << 50), 30) == -(5 << 20);
}

static bool recurses_through_window_traps(void)
{
    const uint32_t overflows = window_overflows;
    const uint32_t underflows = window_underflows;
    return fib(20) == 6765 && window_overflows > overflows + 100 &&
           window_underflows > underflows + 100;
}

typedef struct thread thread;
struct thread {
    keel_ctx *ctx;
    thread *other;
    int32_t depth;
    bool is_lean;
    int64_t sum;
};

static void *park(keel_ctx *from, void *self, void *result)
{
    ((thread *)self)->ctx = from;
    return result;
}

void reach_bottom(void *arg)
{
    thread *self = arg;
    if (self->is_lean)
        keel_ctx_switch_lean(self->other->ctx, park, self, NULL);
    else
        keel_ctx_switch(self->other->ctx, park, self, NULL);
}

static void descend_in_partner(void *arg, void *first)
{
    thread *self = arg;
    self->sum = descend(self->depth, 77, self);
    keel_ctx_abort(self->other->ctx, park, self, first);
}

static bool has_its_sum(const thread *t, int32_t seed)
{
    const int64_t depths = t->depth * (t->depth + 1) / 2;
    return t->sum == (depths * seed << 32) + depths * (2 * seed + 1);
}

/* Each thread goes down in generated code and switches there, and then both come up again. */
static bool keeps_both_threads(int32_t own_depth, int32_t other_depth)
{
    static uint8_t stack[STACK_BYTES];
    thread self = {.depth = own_depth, .is_lean = own_depth % 2};
    thread partner = {.other = &self, .depth = other_depth, .is_lean = other_depth % 2};
    self.other = &partner;
    partner.ctx = keel_ctx_make(stack, sizeof stack, descend_in_partner, &partner);
    self.sum = descend(own_depth, 1234, &self);
    reach_bottom(&self);
    return !partner.ctx && has_its_sum(&self, 1234) && has_its_sum(&partner, 77);
}

static bool switches_at_every_pair_of_depths(void)
{
    for (int32_t own = 0; own <= DEEPEST; own++) {
        for (int32_t other = 0; other <= DEEPEST; other++) {
            if (!keeps_both_threads(own, other))
                return false;
        }
    }
    return true;
}

void run_tests(void)
{
    static const struct {
        const char *name;
        bool (*passes)(void);
    } tests[] = {
        {"arithmetic", computes},
        {"recursion", recurses_through_window_traps},
        {"switches", switches_at_every_pair_of_depths},
    };
    write_device(UART_CONTROL, UART_ON);
    uint32_t passed = 0;
    for (size_t i = 0; i < KEEL_COUNT(tests); i++) {
        const bool passes = tests[i].passes();
        print(tests[i].name);
        print(passes ? ": passed\n" : ": FAILED\n");
        passed += passes;
    }
    print_number(window_overflows, " window overflows, ");
    print_number(window_underflows, " underflows\n");
    print_number(passed, " passed, ");
    print_number(KEEL_COUNT(tests) - passed, " failed, 0 skipped\n");
}
