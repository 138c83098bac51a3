/* What a .kir file may import. The C compiler builds this side of each call, so a file can check
 * Keel's idea of the C ABI against it. An import takes no context, so the state is static. */
#include "host.h"

#include "collector.h"

#include <keel/ir.h>
#include <keel/patch.h>

#include <stdalign.h>

/* Room below the stack limit for these functions, and for the interpreter's own frames. */
enum {
    HOST_STACK_NEED = 256 * 1024
};

static struct {
    alignas(16) uint8_t memory[HOST_MEMORY_SIZE];
    uintptr_t stack_limit;
    keel_anchor anchor;
    keel_heap *heap;
    bool interpreted;
} host;

/* Simulated code cannot reach the host's data, so it has its own. */
static struct {
    keel_sim *sim;
    keel_addr memory;
    keel_addr stack_limit;
    keel_addr anchor;
} guest;

/* It outlasts a call, as the code's sites may hold objects. */
static collector objects;

keel_status host_serve(keel_sim *sim, keel_error *error)
{
    guest.sim = sim;
    objects = (collector){0};
    if (!sim)
        return KEEL_OK;
    keel_space *space = keel_sim_space(sim);
    const keel_status status = space->map(space, HOST_MEMORY_SIZE + KEEL_SIM_PAGE,
                                          KEEL_ACCESS_WRITE, &guest.memory, error);
    guest.stack_limit = guest.memory + HOST_MEMORY_SIZE;
    return status == KEEL_OK ? keel_sim_share_anchor(sim, &host.anchor, &guest.anchor, error)
                             : status;
}

/* The host's view of an address that the code under test has. */
static uint8_t *view(keel_addr address, size_t size)
{
    keel_space *space = guest.sim ? keel_sim_space(guest.sim) : keel_host_space();
    return space->view(space, address, size);
}

#define ADDRESS_OF(field) (guest.sim ? guest.field : (uintptr_t)&host.field)

static void reset_guest(void)
{
    const keel_machine *machine = keel_sim_space(guest.sim)->machine;
    memset(view(guest.memory, HOST_MEMORY_SIZE), 0, HOST_MEMORY_SIZE);
    keel_write(view(guest.stack_limit, machine->word_size), machine->word_size, machine->byte_order,
               keel_sim_stack(guest.sim).start + KEEL_STACK_MARGIN);
}

keel_anchor *host_reset(keel_heap *heap, const keel_stack *stack, bool interpreted)
{
    memset(&host, 0, sizeof host);
    host.stack_limit = (uintptr_t)keel_stack_base(stack) + KEEL_STACK_MARGIN + HOST_STACK_NEED;
    if (guest.sim)
        reset_guest();
    host.heap = heap;
    host.interpreted = interpreted;
    return &host.anchor;
}

/* The words as digits in base 31, so that each one's place shows in the result. */
static uint64_t digest(const uint64_t *words, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = 31 * sum + words[i];
    return sum;
}

static uint64_t f32_bits(float value)
{
    return keel_read(&value, sizeof value, KEEL_HOST_ORDER);
}

static uint64_t f64_bits(double value)
{
    return keel_read(&value, sizeof value, KEEL_HOST_ORDER);
}

static uint64_t host_ints4(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    const uint64_t words[] = {a, b, c, d};
    return digest(words, KEEL_COUNT(words));
}

static uint64_t host_ints10(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                            uint64_t g, uint64_t h, uint64_t i, uint64_t j)
{
    const uint64_t words[] = {a, b, c, d, e, f, g, h, i, j};
    return digest(words, KEEL_COUNT(words));
}

static uint64_t host_floats4(double a, double b, double c, double d)
{
    return host_ints4(f64_bits(a), f64_bits(b), f64_bits(c), f64_bits(d));
}

/* Ten integers and ten floats: more of each than any ABI has registers for. */
#define MIXED_SIGNATURE                                                                           \
    "(i32, f64, i64, f32, i32, f32, f64, i64, f32, i32, i64, f64, i32, f64, f32, i64, f32, i32, " \
    "f64, i64) -> i64"
typedef uint64_t mixed_function(int32_t, double, uint64_t, float, int32_t, float, double, uint64_t,
                                float, int32_t, uint64_t, double, int32_t, double, float, uint64_t,
                                float, int32_t, double, uint64_t);

static uint64_t host_mixed(int32_t a, double b, uint64_t c, float d, int32_t e, float f, double g,
                           uint64_t h, float i, int32_t j, uint64_t k, double l, int32_t m,
                           double n, float o, uint64_t p, float q, int32_t r, double s, uint64_t t)
{
    const uint64_t words[] = {(uint32_t)a, f64_bits(b), c,           f32_bits(d), (uint32_t)e,
                              f32_bits(f), f64_bits(g), h,           f32_bits(i), (uint32_t)j,
                              k,           f64_bits(l), (uint32_t)m, f64_bits(n), f32_bits(o),
                              p,           f32_bits(q), (uint32_t)r, f64_bits(s), t};
    return digest(words, KEEL_COUNT(words));
}

static float host_demote(double value)
{
    return (float)value;
}

static double host_promote(float value)
{
    return (double)value;
}

/* Where the ABI allows it, this leaves bits that mean nothing above the result. */
static int32_t host_high_half(int64_t value)
{
    return (int32_t)(value >> 32);
}

static uint64_t host_checksum(void)
{
    uint64_t words[HOST_CHECKSUM_SIZE / sizeof(uint64_t)];
    for (size_t i = 0; i < KEEL_COUNT(words); i++)
        words[i] = keel_read(view(ADDRESS_OF(memory) + 8 * i, 8), 8, KEEL_LITTLE_ENDIAN);
    return digest(words, KEEL_COUNT(words));
}

/* GCC 12 crashes if it is asked to zero MIPS's other registers. */
#if __has_attribute(zero_call_used_regs) && defined __mips__
#define CLOBBERS_ALL __attribute__((zero_call_used_regs("all-gpr")))
#elif __has_attribute(zero_call_used_regs)
#define CLOBBERS_ALL __attribute__((zero_call_used_regs("all")))
#else
#define CLOBBERS_ALL
#endif

/* Overwrites the stack below its caller, and the registers that a callee need not keep. */
static CLOBBERS_ALL void host_clobber(void)
{
    volatile uint64_t junk[64];
    for (size_t i = 0; i < KEEL_COUNT(junk); i++)
        junk[i] = UINT64_C(0xdeadbeefdeadbeef);
}

/* The compiler trusts its caller for this alignment, and the volatile keeps it from saying so. */
static int32_t host_stack_is_aligned(void)
{
    max_align_t probe;
    volatile uintptr_t address = (uintptr_t)&probe;
    return address % alignof(max_align_t) == 0;
}

static __attribute__((noreturn)) void host_raise(int32_t cause)
{
    keel_raise(&host.anchor,
               (uint32_t)cause == KEEL_TRAP_NONE ? KEEL_TRAP_UNREACHABLE : (uint32_t)cause);
}

static bool count_frame(const keel_function_info *function, keel_addr pc, void *count)
{
    (void)function;
    (void)pc;
    ++*(int32_t *)count;
    return true;
}

static int32_t host_count_frames(void)
{
    int32_t count = 0;
    keel_walk(&host.anchor, count_frame, &count);
    return count;
}

/* ---- What the caller's side tables say ---- */

static bool take_frame(const keel_function_info *function, keel_addr pc, void *caller)
{
    (void)pc;
    *(keel_function_info *)caller = *function;
    return false;
}

static keel_function_info find_caller(void)
{
    keel_function_info caller = {0};
    keel_walk(&host.anchor, take_frame, &caller);
    if (!caller.code)
        host_raise(KEEL_TRAP_UNREACHABLE);
    return caller;
}

static int32_t host_position(void)
{
    return (int32_t)find_caller().position;
}

static uint64_t host_header(void)
{
    const keel_function_info caller = find_caller();
    uint64_t sum = 0;
    for (uint32_t i = 0; i < caller.header_size; i++) {
        const uint64_t digits[] = {sum, *view(caller.header + i, 1)};
        sum = digest(digits, KEEL_COUNT(digits));
    }
    return sum;
}

static void host_patch(int32_t site, uintptr_t word)
{
    keel_code *code = (keel_code *)(uintptr_t)find_caller().code;
    if (keel_code_patch(code, (keel_site){(uint32_t)site}, word, NULL) != KEEL_OK)
        host_raise(KEEL_TRAP_UNREACHABLE);
}

/* ---- Objects ---- */

static bool make_ring(void)
{
    static alignas(COLLECTOR_OBJECT_SIZE) uint8_t own[COLLECTOR_RING_SIZE];
    keel_space *space = guest.sim ? keel_sim_space(guest.sim) : keel_host_space();
    objects.machine = space->machine;
    objects.address = (uintptr_t)own;
    if (guest.sim &&
        space->map(space, sizeof own, KEEL_ACCESS_WRITE, &objects.address, NULL) != KEEL_OK)
        return false;
    objects.ring = view(objects.address, sizeof own);
    return true;
}

/* Returns where `root` has gone. */
static keel_addr collect(keel_addr root)
{
    if (!(objects.ring || make_ring()) || !collector_run(&objects, host.heap, &host.anchor, &root))
        host_raise(KEEL_TRAP_MEMORY);
    return root;
}

static int32_t host_collect(void)
{
    collect(0);
    return (int32_t)collector_count(&objects);
}

static uintptr_t host_new(uint64_t contents, uintptr_t link)
{
    return (uintptr_t)collector_allocate(&objects, contents, collect(link));
}

/* ---- Calling back ---- */

/* Interpreted and simulated code have no C pointer. */
static uint64_t invoke_mixed(mixed_function *callback)
{
    const uint64_t args[] = {1,           f64_bits(2),  3,  f32_bits(4),  5,
                             f32_bits(6), f64_bits(7),  8,  f32_bits(9),  10,
                             11,          f64_bits(12), 13, f64_bits(14), f32_bits(15),
                             16,          f32_bits(17), 18, f64_bits(19), 20};
    uint64_t result = 0;
    if (guest.sim) {
        keel_sim_call(guest.sim, (uintptr_t)callback, MIXED_SIGNATURE, args, &result, NULL);
        return result;
    }
    keel_invocation invocation = {
        .function = (uintptr_t)callback, .args = args, .results = &result, .anchor = &host.anchor};
    if (keel_invoke(host.heap, &invocation, NULL) != KEEL_OK)
        host_raise((int32_t)invocation.cause);
    return result;
}

/* Calls back with the arguments 1 to 20, while the registers that a callee must keep are in use.
 * Gives 0 if one of them has changed. */
static uint64_t host_call_mixed(mixed_function *callback)
{
    if (host.interpreted || guest.sim)
        return invoke_mixed(callback);
    static volatile uintptr_t words[] = {101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111};
    static volatile double floats[] = {1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5};
#define EACH_OF_8(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define EACH_OF_11(X) EACH_OF_8(X) X(8) X(9) X(10)
#define HOLD_WORD(n) uintptr_t word##n = words[n];
#define HOLD_FLOAT(n) double float##n = floats[n];
#define CHECK_WORD(n) kept &= word##n == words[n];
#define CHECK_FLOAT(n) kept &= float##n == floats[n];
    EACH_OF_11(HOLD_WORD)
    EACH_OF_8(HOLD_FLOAT)
    uint64_t result =
        callback(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20);
    bool kept = true;
    EACH_OF_11(CHECK_WORD)
    EACH_OF_8(CHECK_FLOAT)
    return kept ? result : 0;
}

#define FUNCTION(name, signature) ((keel_binding){#name, signature, (void (*)(void))(name), 0})
#define DATA(field) ((keel_binding){"host_" #field, NULL, NULL, ADDRESS_OF(field)})

const keel_binding *host_bindings(size_t *count)
{
    /* An address is not a constant once it is an integer, so the table is filled here. */
    const keel_binding filled[] = {
        FUNCTION(host_ints4, "(i64, i64, i64, i64) -> i64"),
        FUNCTION(host_ints10, "(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64) -> i64"),
        FUNCTION(host_floats4, "(f64, f64, f64, f64) -> i64"),
        FUNCTION(host_mixed, MIXED_SIGNATURE),
        FUNCTION(host_demote, "(f64) -> f32"),
        FUNCTION(host_promote, "(f32) -> f64"),
        FUNCTION(host_high_half, "(i64) -> i32"),
        FUNCTION(host_checksum, "() -> i64"),
        FUNCTION(host_clobber, "()"),
        FUNCTION(host_stack_is_aligned, "() -> i32"),
        FUNCTION(host_raise, "(i32)"),
        FUNCTION(host_count_frames, "() -> i32"),
        FUNCTION(host_call_mixed, "(ptr) -> i64"),
        FUNCTION(host_position, "() -> i32"),
        FUNCTION(host_header, "() -> i64"),
        FUNCTION(host_patch, "(i32, ptr)"),
        FUNCTION(host_collect, "() -> i32"),
        FUNCTION(host_new, "(i64, ref) -> ref"),
        DATA(memory),
        DATA(stack_limit),
        DATA(anchor),
    };
    static keel_binding bindings[KEEL_COUNT(filled)];
    memcpy(bindings, filled, sizeof bindings);
    *count = KEEL_COUNT(bindings);
    return bindings;
}
