/* Extreme modules: those within the limits compile and run, and the rest are refused by name. Any
 * quadratic cost at these sizes would pass the time limit. */
#include "engine.h"
#include "instance.h"

#include <string.h>
#include <sys/resource.h>

/* It leaves out what is only reserved, such as guards. A sanitizer or an emulator needs more. */
static void cap_memory(void)
{
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    const rlim_t most = (rlim_t)1 << 30;
    if (!user_emulator())
        cr_assert_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){most, most}), 0);
#endif
}

TestSuite(limits, .timeout = 120, .init = cap_memory);

typedef KEEL_ARRAY(uint8_t) buffer;

static void repeat_bytes(buffer *to, const void *bytes, uint32_t size, uint32_t times)
{
    cr_assert(KEEL_RESERVE(NULL, *to, (uint64_t)size * times));
    for (; times > 0; times--, to->count += size)
        memcpy(to->items + to->count, bytes, size);
}

#define REPEAT(to, literal, times) repeat_bytes(to, literal, sizeof(literal) - 1, times)
#define PUT(to, literal) REPEAT(to, literal, 1)

static void put_number(buffer *to, uint32_t number)
{
    const uint8_t bytes[] = {(uint8_t)(number | 0x80), (uint8_t)(number >> 7 | 0x80),
                             (uint8_t)(number >> 14 | 0x80), (uint8_t)(number >> 21 | 0x80),
                             (uint8_t)(number >> 28)};
    repeat_bytes(to, bytes, sizeof bytes, 1);
}

/* A module whose functions all have one body and the type () -> i32. The first is exported. Type 1
 * takes and gives `arity` i32s. */
typedef struct shape {
    buffer body;
    uint32_t functions;
    uint32_t arity;
    uint32_t table_size;
    uint32_t globals; /* mutable i32s, which start as 1 */
} shape;

static buffer assemble(const shape *s)
{
    buffer module = {0};
    PUT(&module, "\0asm\1\0\0\0\1");
    put_number(&module, 6 + 2 * (5 + s->arity));
    PUT(&module, "\2\x60\0\1\x7f\x60");
    for (int list = 0; list < 2; list++) {
        put_number(&module, s->arity);
        REPEAT(&module, "\x7f", s->arity);
    }
    PUT(&module, "\3");
    put_number(&module, 5 + s->functions);
    put_number(&module, s->functions);
    REPEAT(&module, "\0", s->functions);
    PUT(&module, "\4\x08\1\x70\0");
    put_number(&module, s->table_size);
    PUT(&module, "\6");
    put_number(&module, 5 + 5 * s->globals);
    put_number(&module, s->globals);
    REPEAT(&module, "\x7f\1\x41\1\x0b", s->globals);
    PUT(&module, "\7\4\1\0\0\0\x0a");
    put_number(&module, 5 + s->functions * (5 + s->body.count));
    put_number(&module, s->functions);
    for (uint32_t i = 0; i < s->functions; i++) {
        put_number(&module, s->body.count);
        repeat_bytes(&module, s->body.items, s->body.count, 1);
    }
    return module;
}

static keel_status run(const shape *s, keel_tier tier, uint64_t *result, keel_error *error)
{
    buffer bytes = assemble(s);
    wasm_store *store = new_store(tier, NULL);
    wasm_module module;
    wasm_instance instance;
    keel_status status = wasm_compile(store, bytes.items, bytes.count, &module, NULL, error);
    if (status == KEEL_OK)
        status = wasm_instantiate(store, &module, NULL, NULL, &instance, error);
    if (status == KEEL_OK)
        status = wasm_call(store, wasm_address_of(store, &instance, WASM_FUNCTION, 0), NULL, result,
                           error);
    wasm_module_free(&module);
    wasm_store_free(store);
    keel_release(NULL, bytes.items);
    return status;
}

/* What opt costs does not depend on the machine, so only the host pays for it. */
static void expect_result(shape *s, uint32_t expected)
{
    static const keel_tier tiers[] = {KEEL_TIER_INTERP, KEEL_TIER_FAST, KEEL_TIER_OPT};
    for (size_t i = 0; i < (HOST_HAS_PORT ? KEEL_COUNT(tiers) - IS_CROSS_BUILD : 1); i++) {
        keel_error error;
        uint64_t result = 0;
        cr_assert_eq(run(s, tiers[i], &result, &error), KEEL_OK, "%s", error.message);
        cr_expect_eq(result, expected);
    }
    keel_release(NULL, s->body.items);
}

static void expect_limit(shape *s, const char *words)
{
    keel_error error = {0};
    uint64_t result = 0;
    cr_expect_eq(run(s, KEEL_TIER_FAST, &result, &error), KEEL_LIMIT, "%s", error.message);
    cr_expect(strstr(error.message, words), "%s", error.message);
    keel_release(NULL, s->body.items);
}

enum {
    MANY = 200000
};

/* Starts a body with `count` locals of type i32. */
static shape with_locals(uint32_t count)
{
    shape s = {.functions = 1};
    PUT(&s.body, "\1");
    put_number(&s.body, count);
    PUT(&s.body, "\x7f");
    return s;
}

#define INCREMENT "\x20\0\x41\1\x6a\x21\0"
#define RETURN_LOCAL "\x20\0\x0b"

Test(limits, blocks_nest_without_limit)
{
    shape s = with_locals(1);
    REPEAT(&s.body, "\x02\x40\x20\0\x0d\0", MANY); /* block, br_if 0 on the local */
    REPEAT(&s.body, "\x0b" INCREMENT, MANY);
    PUT(&s.body, RETURN_LOCAL);
    expect_result(&s, MANY);
}

Test(limits, loops_nest_without_limit)
{
    shape s = with_locals(2);
    REPEAT(&s.body, "\x03\x40" INCREMENT, MANY);
    REPEAT(&s.body, "\x20\1\x0d\0\x0b", MANY); /* br_if 0 on a local that stays zero */
    PUT(&s.body, RETURN_LOCAL);
    expect_result(&s, MANY);
}

Test(limits, many_reads_of_a_changing_local_wait_on_the_stack)
{
    shape s = with_locals(1);
    REPEAT(&s.body, INCREMENT "\x20\0", MANY);
    REPEAT(&s.body, "\x6a", MANY - 1);
    PUT(&s.body, "\x0b");
    expect_result(&s, (uint32_t)((uint64_t)MANY * (MANY + 1) / 2));
}

Test(limits, many_locals_are_live_across_many_blocks)
{
    shape s = with_locals(MANY);
    for (uint32_t i = 1; i < MANY; i++) {
        PUT(&s.body, "\x20\0\x45\x04\x40\x41\1\x21"); /* if local 0 is zero, local i = 1 */
        put_number(&s.body, i);
        PUT(&s.body, "\x0b");
    }
    PUT(&s.body, "\x41\0");
    for (uint32_t i = 1; i < MANY; i++) {
        PUT(&s.body, "\x20");
        put_number(&s.body, i);
        PUT(&s.body, "\x6a");
    }
    PUT(&s.body, "\x0b");
    expect_result(&s, MANY - 1);
}

Test(limits, branch_table_reaches_each_of_many_labels)
{
    shape s = with_locals(1);
    REPEAT(&s.body, "\x02\x40", MANY);
    PUT(&s.body, "\x41\x0a\x0e");
    put_number(&s.body, MANY - 1);
    for (uint32_t i = 0; i < MANY; i++)
        put_number(&s.body, i);
    REPEAT(&s.body, "\x0b" INCREMENT, MANY);
    PUT(&s.body, RETURN_LOCAL);
    expect_result(&s, MANY - 10);
}

Test(limits, many_functions_compile)
{
    shape s = with_locals(1);
    s.functions = MANY;
    PUT(&s.body, INCREMENT RETURN_LOCAL);
    expect_result(&s, 1);
}

Test(limits, many_globals_add_up)
{
    shape s = with_locals(0);
    s.globals = MANY / 4;
    PUT(&s.body, "\x41\0");
    for (uint32_t i = 0; i < s.globals; i++) {
        PUT(&s.body, "\x23");
        put_number(&s.body, i);
        PUT(&s.body, "\x6a");
    }
    PUT(&s.body, "\x0b");
    expect_result(&s, MANY / 4);
}

/* Dead code may call for arguments that are not there, so each `if` leaves a thousand more. */
Test(limits, tiny_module_can_fill_a_deep_stack)
{
    shape s = with_locals(1);
    s.arity = WASM_MAX_ARITY;
    PUT(&s.body, "\x41\7\x0f");
    REPEAT(&s.body, "\x04\1\0", 500); /* if of type 1, unreachable */
    REPEAT(&s.body, "\0\x0b", 500);
    PUT(&s.body, "\0\x0b");
    expect_result(&s, 7);
}

/* Sends `arity` ones through `blocks` blocks of type 1, and adds them up. */
static shape with_block_values(uint32_t arity, uint32_t blocks)
{
    shape s = with_locals(0);
    s.arity = arity;
    REPEAT(&s.body, "\x41\1", arity);
    REPEAT(&s.body, "\x02\1\x0c\0\x0b", blocks);
    REPEAT(&s.body, "\x6a", arity - 1);
    PUT(&s.body, "\x0b");
    return s;
}

Test(limits, arity_has_a_limit)
{
    shape s = with_block_values(WASM_MAX_ARITY, 10);
    expect_result(&s, WASM_MAX_ARITY);
    s = with_block_values(WASM_MAX_ARITY + 1, 10);
    expect_limit(&s, "parameters or results");
}

Test(limits, small_module_cannot_move_endless_values)
{
    shape s = with_block_values(WASM_MAX_ARITY, MANY);
    expect_limit(&s, "for a module of this size");
}

Test(limits, locals_have_a_limit)
{
    shape s = with_locals(WASM_MAX_LOCALS);
    PUT(&s.body, RETURN_LOCAL);
    expect_result(&s, 0);
    s = with_locals(WASM_MAX_LOCALS + 1);
    PUT(&s.body, RETURN_LOCAL);
    expect_limit(&s, "too many locals");
}

Test(limits, small_module_cannot_declare_endless_locals)
{
    shape s = with_locals(WASM_MAX_LOCALS);
    s.functions = MANY;
    PUT(&s.body, RETURN_LOCAL);
    expect_limit(&s, "for a module of this size");
}

Test(limits, operand_stack_has_a_limit)
{
    shape s = with_locals(1);
    REPEAT(&s.body, "\x20\0", WASM_MAX_OPERANDS + 1);
    PUT(&s.body, "\x0f\x0b");
    expect_limit(&s, "operands on the stack");
}

Test(limits, table_size_has_a_limit)
{
    shape s = with_locals(0);
    s.table_size = WASM_MAX_TABLE_SIZE;
    PUT(&s.body, "\xd0\x70\x41\1\xfc\x0f\0\x0b"); /* table.grow by one null */
    expect_result(&s, UINT32_MAX);
    s = with_locals(1);
    s.table_size = WASM_MAX_TABLE_SIZE + 1;
    PUT(&s.body, RETURN_LOCAL);
    expect_limit(&s, "table 0: more than");
}
