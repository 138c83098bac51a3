/* A simulator as an address space: calls both ways, traps, contexts and images. */
#include "guest.h"

#include <keel/image.h>

#include <stdlib.h>
#include <unistd.h>

TestSuite(calling, .timeout = 120);

#define BIND(name, signature) ((keel_binding){#name, signature, (void (*)(void))(name), 0})

static guest current;
static keel_anchor anchor;

static double scale(int32_t a, float b, int64_t c, uintptr_t word)
{
    return a * (double)b + (double)c + peek(&current, word);
}

static int32_t call_back(uintptr_t function, int32_t n)
{
    uint64_t result = 0;
    cr_assert_eq(
        keel_sim_call(current.sim, function, "(i32) -> i32", ARGS((uint32_t)n), &result, NULL),
        KEEL_OK);
    return (int32_t)result;
}

EACH_ENGINE(calling, guest_and_host_call_each_other)
{
    current = open_space(isa);
    const keel_binding bindings[] = {BIND(scale, "(i32, f32, i64, ptr) -> f64"),
                                     BIND(call_back, "(ptr, i32) -> i32")};
    load_source(&current,
                "import @scale(i32, f32, i64, ptr) -> f64\nimport @call_back(ptr, i32) -> i32\n"
                "func @f() -> i64 {\n slot &s: 4 align 4\n store [&s], 1000:i32\n"
                " %x = call @scale(-4, 2.5, 0x100000000, &s)\n %r = to_s64 %x\n ret %r\n}\n"
                "func @sum(%n: i32) -> i32 {\n jump_unless %n, done\n %m = sub %n, 1\n"
                " %s = call @call_back(@sum, %m)\n %r = add %s, %n\n ret %r\ndone:\n ret 0\n}",
                bindings, KEEL_COUNT(bindings));
    cr_assert_eq(result_of(&current, "f", NULL), 0x100000000 + 990, "%s", isa);
    cr_assert_eq(result_of(&current, "sum", ARGS(20)), 210, "%s", isa);
    close_guest(&current);
}

/* They are never called, so any addresses will do for functions. */
EACH_ENGINE(calling, each_of_many_host_functions_is_bound_once)
{
    static keel_addr first[1000];
    current = open_space(isa);
    for (size_t i = 0; i < 2 * KEEL_COUNT(first); i++) {
        const size_t n = i % KEEL_COUNT(first);
        void (*function)(void) = (void (*)(void))(uintptr_t)(16 + n / 2 * 16);
        keel_addr address = 0;
        cr_assert_eq(
            current.space->bind(current.space, function, n % 2 ? "()" : "(i32)", &address, NULL),
            KEEL_OK);
        cr_assert(i == n ? n == 0 || address > first[n - 1] : address == first[n], "%s: %zu", isa,
                  i);
        first[n] = address;
    }
    close_guest(&current);
}

typedef struct tagged {
    int8_t tag;
    uintptr_t word;
    double number;
} tagged;

static tagged retag(tagged old, int16_t tag)
{
    return (tagged){(int8_t)(old.tag + tag), old.word + 1, old.number * 2};
}

/* The guest's layout need not be the host's. */
EACH_ENGINE(calling, a_struct_passes_to_the_host_and_back)
{
    current = open_space(isa);
    keel_addr function = 0;
    keel_addr data = 0;
    static const char signature[] = "({i8, ptr, f64}, i16) -> {i8, ptr, f64}";
    keel_space *space = current.space;
    cr_assert_eq(space->bind(space, (void (*)(void))retag, signature, &function, NULL), KEEL_OK);
    cr_assert_eq(space->map(space, KEEL_SIM_PAGE, KEEL_ACCESS_WRITE, &data, NULL), KEEL_OK);
    uint8_t *bytes = space->view(space, data, KEEL_SIM_PAGE);
    const size_t word = current.machine->word_size;
    const keel_byte_order order = current.machine->byte_order;
    bytes[0] = 50;
    keel_write(bytes + word, word, order, 1000);
    keel_write(bytes + 2 * word, 8, order, UINT64_C(0x4000000000000000));
    cr_assert_eq(keel_sim_call(current.sim, function, signature,
                               ARGS(data, (uint32_t)-8, data + 32), NULL, NULL),
                 KEEL_OK);
    cr_assert(bytes[32] == 42 && keel_read(bytes + 32 + word, word, order) == 1001, "%s", isa);
    cr_assert_eq(keel_read(bytes + 32 + 2 * word, 8, order), UINT64_C(0x4010000000000000));
    close_guest(&current);
}

static void give_up(void)
{
    keel_raise(&anchor, KEEL_TRAP_USER);
}

static keel_status invoke(const char *function, uint64_t arg, keel_error *error)
{
    uint64_t result = 0;
    keel_invocation call = {.function = keel_code_find(current.code, function),
                            .args = &arg,
                            .results = &result,
                            .anchor = &anchor};
    return keel_invoke(current.heap, &call, error);
}

EACH_ENGINE(calling, a_call_that_ends_early_leaves_the_stack_as_it_was)
{
    static const struct {
        const char *function, *cause;
        keel_status status;
    } cases[] = {
        {"raises", "cause 16", KEEL_TRAPPED},       {"traps", "trap: memory", KEEL_TRAPPED},
        {"strays", "at 0x10 is out", KEEL_INVALID}, {"recurses", "is out of bounds", KEEL_INVALID},
        {"patches", "a write", KEEL_INVALID},       {"spins", "limit", KEEL_LIMIT},
    };
    current = open_space(isa);
    load_source(&current,
                "import @give_up()\nfunc @raises(ptr) {\n call @give_up()\n ret\n}\n"
                "func @traps(%p: ptr) {\n store [%p], 1:i32 may_trap\n ret\n}\n"
                "func @strays(%p: ptr) {\n store [%p], 1:i32\n ret\n}\n"
                "func @recurses(%p: ptr) {\n slot &s: 1000 align 4\n call @recurses(&s)\n ret\n}\n"
                "func @patches(ptr) {\n store [@patches], 1:i32\n ret\n}\n"
                "func @spins(ptr) {\nagain:\n jump again\n}",
                &BIND(give_up, "()"), 1);
    keel_sim_watch(current.sim, 100000, NULL, NULL);
    const uint64_t sp = get(&current, "sp");
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_error error;
        cr_assert_eq(invoke(cases[i].function, 16, &error), cases[i].status, "%s", isa);
        cr_assert(strstr(error.message, cases[i].cause), "%s: %s", isa, error.message);
        cr_assert_eq(get(&current, "sp"), sp);
    }
    close_guest(&current);
}

static bool be_a_counter(keel_sim *sim, const keel_stop *stop, void *count)
{
    uint8_t bytes[4];
    keel_write(bytes, 4, current.machine->byte_order, ++*(uint32_t *)count);
    return keel_sim_emulate(sim, stop, bytes, NULL) == KEEL_OK;
}

EACH_ENGINE(calling, a_handler_emulates_a_device_during_a_call)
{
    current = open_space(isa);
    uint32_t count = 0;
    keel_sim_watch(current.sim, KEEL_NO_LIMIT, be_a_counter, &count);
    load_source(&current,
                "func @f() -> i32 {\n var $sum: i32\n $sum = 0\nmore:\n %x: i32 = load [16:ptr]\n"
                " $sum = add $sum, %x\n jump_if lt %x, 200, more\n ret $sum\n}",
                NULL, 0);
    cr_assert_eq(result_of(&current, "f", NULL), 200 * 201 / 2, "%s", isa);
    close_guest(&current);
}

EACH_ENGINE(calling, new_code_at_an_old_address_is_what_runs)
{
    current = open_space(isa);
    for (int step = 1; step <= 4; step++) {
        char source[200];
        snprintf(source, sizeof source,
                 "func @f() -> i32 {\n var $n: i32\n $n = 500\n var $sum: i32\n $sum = 0\nmore:\n "
                 "$sum = add $sum, %d\n"
                 " $n = sub $n, 1\n jump_if $n, more\n ret $sum\n}",
                 step);
        keel_heap_free(current.heap);
        current.heap = keel_heap_new(current.space, NULL, NULL);
        current.code = NULL;
        load_source(&current, source, NULL, 0);
        cr_assert_eq(result_of(&current, "f", NULL), 500 * (uint64_t)step, "%s", isa);
    }
    close_guest(&current);
}

EACH_ENGINE(calling, the_space_gives_zeros_and_takes_its_pages_back)
{
    current = open_space(isa);
    keel_space *space = current.space;
    const uint64_t size = KEEL_SIM_MAX_MEMORY / 3 / KEEL_SIM_PAGE * KEEL_SIM_PAGE;
    for (int round = 0; round < 5; round++) {
        keel_addr start = 0;
        cr_assert_eq(space->map(space, size, KEEL_ACCESS_WRITE, &start, NULL), KEEL_OK);
        cr_assert(peek(&current, start) == 0 && peek(&current, start + size - 4) == 0);
        poke(&current, start, 1);
        poke(&current, start + size - 4, 1);
        space->unmap(space, start, size);
        cr_assert_eq(space->protect(space, start, size, KEEL_ACCESS_READ, NULL), KEEL_INVALID);
    }
    keel_addr start = 0;
    cr_assert_eq(space->map(space, UINT64_MAX, KEEL_ACCESS_NONE, &start, NULL), KEEL_NO_MEMORY);
    cr_assert_null(space->view(space, KEEL_SIM_MAX_MEMORY - 1, 2));
    close_guest(&current);
}

/* `main` and a thread take turns, one with each kind of switch, and each keeps values of both
 * classes. The helper leaves the context that it is given at a0, and passes a1 on. */
static const char ping_pong[] =
    "import @keel_ctx_make(ptr, ptr, ptr, ptr) -> ptr\n"
    "import @keel_ctx_switch(ptr, ptr, ptr, ptr) -> ptr\n"
    "import @keel_ctx_switch_lean(ptr, ptr, ptr, ptr) -> ptr\n"
    "import @keel_ctx_abort(ptr, ptr, ptr, ptr)\n"
    "func @helper(%from: ptr, %other: ptr, %value: ptr) -> ptr {\n"
    "    store [%other], %from\n    ret %value\n}\n"
    "func @thread(%other: ptr, %first: ptr) {\n"
    "    var $got: ptr\n $got = %first\n    var $sum: ptr\n $sum = 0\n    var $weight: f64\n "
    "$weight = 0\n"
    "more:\n    $sum = add $sum, $got\n    $weight = add $weight, 1000\n"
    "    %to: ptr = load [%other]\n"
    "    $got = call @keel_ctx_switch_lean(%to, @helper, %other, $sum)\n    jump_if $got, more\n"
    "    %whole = to_s32 $weight\n    %last = u_to_ptr %whole\n    %back: ptr = load [%other]\n"
    "    call @keel_ctx_abort(%back, @helper, %other, %last)\n    trap 16\n}\n"
    "func @main(%stack: ptr, %size: ptr) -> i32 {\n    slot &other: 8 align 8\n"
    "    %new = call @keel_ctx_make(%stack, %size, @thread, &other)\n    jump_unless %new, failed\n"
    "    store [&other], %new\n    var $n: ptr\n $n = 11\n    var $total: f64\n $total = 0\n"
    "more:\n    $n = sub $n, 1\n    %to: ptr = load [&other]\n"
    "    %got = call @keel_ctx_switch(%to, @helper, &other, $n)\n"
    "    %narrow = wrap %got\n    %part = s_to_f64 %narrow\n    $total = add $total, %part\n"
    "    jump_if $n, more\n    %from: ptr = load [&other]\n    jump_if %from, failed\n"
    "    %result = to_s32 $total\n    ret %result\nfailed:\n    ret 0\n}\n";

EACH_ENGINE(calling, the_context_switch_of_each_port_runs)
{
    current = open_space(isa);
    keel_binding bindings[KEEL_SWITCH_ROUTINES];
    keel_addr stack = 0;
    cr_assert_eq(current.space->map(current.space, 8192, KEEL_ACCESS_WRITE, &stack, NULL), KEEL_OK);
    cr_assert_eq(keel_sim_switch(current.sim, bindings, NULL), KEEL_OK);
    load_source(&current, ping_pong, bindings, KEEL_SWITCH_ROUTINES);
    /* The running sums of 10 down to 1 come to 385, and the thread has 10 turns. */
    cr_assert_eq(result_of(&current, "main", ARGS(stack + 1, 8000)), 10385, "%s", isa);
    cr_assert_eq(result_of(&current, "main", ARGS(stack, 100)), 0, "%s", isa);
    close_guest(&current);
}

static int32_t twice(int32_t n)
{
    return 2 * n;
}

static void save_image(const char *isa, const char *path)
{
    guest g = open_space(isa);
    const uint32_t word = g.machine->word_size;
    uint8_t bytes[16] = {0};
    const size_t slot = 0;
    keel_write(bytes, word, g.machine->byte_order, 0x10000 + 8);
    keel_write(bytes + 8, 4, g.machine->byte_order, 21);
    keel_image_writer *writer = keel_image_writer_new(g.machine, "test", NULL, NULL);
    keel_image_add_object(writer, "code",
                          compile_for(&g,
                                      "import @twice(i32) -> i32\n"
                                      "func @f(%root: ptr) -> i32 {\n %p: ptr = load [%root]\n"
                                      " %x: i32 = load [%p]\n %r = call @twice(%x)\n ret %r\n}"),
                          0x20000);
    keel_image_add_region(writer, &(keel_region){.name = "data",
                                                 .kind = KEEL_REGION_MUTABLE,
                                                 .address = 0x10000,
                                                 .bytes = bytes,
                                                 .size = sizeof bytes,
                                                 .slots = &slot,
                                                 .slot_count = 1});
    keel_image_add_root(writer, "root", 0x10000);
    keel_error error;
    cr_assert_eq(keel_image_save(writer, path, &error), KEEL_OK, "%s", error.message);
    keel_image_writer_free(writer);
    close_guest(&g);
}

/* The second copy finds its own address taken, if the first could have that. */
EACH_ENGINE(calling, an_image_loads_twice_and_runs)
{
    char path[] = "/tmp/keel-sim-XXXXXX";
    close(mkstemp(path));
    save_image(isa, path);
    current = open_space(isa);
    const keel_binding binding = BIND(twice, "(i32) -> i32");
    const keel_image_options options = {
        .vm_tag = "test", .bindings = &binding, .binding_count = 1, .space = current.space};
    keel_image *images[2];
    keel_error error;
    for (size_t i = 0; i < 2; i++)
        cr_assert_not_null(images[i] = keel_image_load(path, &options, &error), "%s",
                           error.message);
    unlink(path);
    for (size_t i = 0; i < 2; i++) {
        current.code = keel_heap_adopt(current.heap, keel_image_object(images[i], 0), NULL);
        cr_assert_eq(result_of(&current, "f", ARGS(keel_image_root(images[i], "root"))), 42);
        keel_code_free(current.code);
        keel_image_unload(images[i]);
    }
    close_guest(&current);
}
