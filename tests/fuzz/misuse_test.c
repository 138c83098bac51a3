/* Misuse of the builder is an error that names the function and the cause, on every tier. */
#include "random.h"

#include <criterion/criterion.h>
#include <keel/ir.h>
#include <keel/targets.h>

/* An open function "f", with an integer and an f64 parameter and an integer result. */
typedef struct fixture {
    keel_compiler *compiler;
    keel_fn *fn;
    keel_symbol self;
    keel_symbol data;
    keel_symbol keel_function;
    keel_value a;
    keel_value x;
    keel_value foreign; /* this and the rest are an earlier function's */
    keel_block foreign_block;
    keel_slot foreign_slot;
} fixture;

/* Each port in turn, and then NULL for the interpreter. */
static const keel_target *nth_way(size_t n)
{
    size_t ports = 0;
    while (keel_target_at(ports))
        ports++;
    return keel_target_at(n % (ports + 1));
}

static fixture open_fixture(const keel_target *target, keel_conv conv, keel_type integer)
{
    keel_compiler_options options = {
        .target = target, .tier = target ? KEEL_TIER_FAST : KEEL_TIER_INTERP, .pin_count = 1};
    fixture f = {.compiler = keel_compiler_new(&options, NULL)};
    if (!f.compiler)
        cr_assert_fail("no compiler");
    f.data = keel_import_data(f.compiler, "table");
    f.keel_function = keel_declare(f.compiler, "g", keel_sig_parse(f.compiler, "keel (i32)"));
    f.fn = keel_fn_begin(f.compiler, f.keel_function);
    f.foreign = integer == KEEL_I32 ? keel_param(f.fn, 0) : keel_const(f.fn, integer, 1);
    f.foreign_slot = keel_slot_new(f.fn, 8, 8);
    f.foreign_block = keel_block_new(f.fn);
    keel_block_start(f.fn, f.foreign_block);
    keel_ret(f.fn, NULL, 0);
    keel_fn_end(f.fn);

    const keel_type types[] = {integer, KEEL_F64};
    const keel_signature signature = {types, types, 2, 1, conv};
    f.self = keel_declare(f.compiler, "f", keel_sig_of(f.compiler, &signature));
    f.fn = keel_fn_begin(f.compiler, f.self);
    f.a = keel_param(f.fn, 0);
    f.x = keel_param(f.fn, 1);
    return f;
}

static void start_twice(const fixture *f)
{
    keel_block block = keel_block_new(f->fn);
    keel_block_start(f->fn, block);
    keel_block_start(f->fn, block);
}

static void end_with_an_empty_block(const fixture *f)
{
    keel_ret(f->fn, &f->a, 1);
    keel_block_start(f->fn, keel_block_new(f->fn));
    keel_fn_end(f->fn);
}

/* The value is made, or read from a variable, in a block that a branch goes round. */
static void use_past_a_bypass(const fixture *f, bool is_read)
{
    keel_block join = keel_block_new(f->fn);
    keel_var variable = keel_var_new(f->fn, KEEL_I32);
    keel_jump_if(f->fn, f->a, join);
    keel_value value = is_read ? keel_get(f->fn, variable) : keel_add(f->fn, f->a, f->a);
    keel_block_start(f->fn, join);
    keel_ret(f->fn, &value, 1);
}

#define AT_NULL(...) (&(keel_mem){.base = keel_ptr(fn, 0), __VA_ARGS__})

/* X(the misuse, a part of its message) */
#define MISUSES(X)                                                                               \
    X(keel_add(fn, f->a, f->x), "add: operand 2 is f64, expected i32")                           \
    X(keel_xor(fn, f->x, f->x), "xor: operand 1 is f64, expected i32, i64 or ptr")               \
    X(keel_add(fn, f->a, KEEL_NO_VALUE), "add: operand 2 is missing")                            \
    X(keel_add(fn, f->a, f->foreign), "add: an operand is not a value of this function")         \
    X(keel_unary(fn, KEEL_OP_ADD, f->a), "add: not a unary operation")                           \
    X(keel_binary(fn, KEEL_OP_RAW_SDIV, f->a, f->a), "raw_sdiv: only the assembler has it")      \
    X(keel_unary(fn, (keel_op)200, f->a), "200 is not an operation")                             \
    X(keel_compare(fn, KEEL_ANY_BITS, f->x, f->x), "compare: operand 1 is f64")                  \
    X(keel_compare(fn, (keel_cond)99, f->a, f->a), "99 is not a condition")                      \
    X(keel_select(fn, f->x, f->a, f->a), "select: operand 1 is f64")                             \
    X(keel_select(fn, f->a, f->a, f->x), "select: operand 3 is f64, expected i32")               \
    X(keel_param(fn, 2), "param: index 2")                                                       \
    X(keel_const(fn, KEEL_VOID, 0), "const: 0 is not the type of a value")                       \
    X(keel_pin(fn, 1), "pin: index 1")                                                           \
    X(keel_add(fn, f->a, keel_get(fn, (keel_var){f->foreign.handle})), "not a value of this")    \
    X(keel_set(fn, (keel_var){f->foreign.handle}, f->a), "set: not a variable of this function") \
    X(keel_set(fn, keel_var_new(fn, KEEL_I64), f->a), "set: operand 1 is i32, expected i64")     \
    X(keel_load(fn, KEEL_I32, f->a, 0), "load: address operand 1 is i32")                        \
    X(keel_load_mem(fn, KEEL_OP_LOAD_U8, KEEL_F32, AT_NULL()), "load_u8: value 1 is f32")        \
    X(keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I32, AT_NULL(.index = f->x)), "operand 2 is f64")     \
    X(keel_store_mem(fn, KEEL_OP_STORE, AT_NULL(.index = f->a, .shift = 4), f->a), "shift is 4") \
    X(keel_store_mem(fn, KEEL_OP_STORE, AT_NULL(.flags = KEEL_MEM_LITTLE | KEEL_MEM_BIG), f->a), \
      "both byte orders")                                                                        \
    X(keel_slot_new(fn, 8, 3), "slot: the alignment is 3")                                       \
    X(keel_slot_new(fn, UINT32_MAX, 8), "bytes of slots")                                        \
    X(keel_slot_address(fn, (keel_slot){0}), "not a slot of this function")                      \
    X((keel_slot_new(fn, 8, 8), keel_slot_address(fn, f->foreign_slot)), "not a slot of this")   \
    X((keel_block_new(fn), keel_jump(fn, f->foreign_block)), "not a block of this function")     \
    X(keel_symbol_address(fn, (keel_symbol){99}), "symbol 99 is not declared")                   \
    X(keel_jump(fn, (keel_block){99}), "jump: not a block of this function")                     \
    X(keel_jump_if(fn, f->a, keel_block_new(fn)), "block 1 is jumped to but never started")      \
    X(keel_switch(fn, f->x, NULL, 0, keel_block_new(fn)), "switch: operand 1 is f64")            \
    X(start_twice(f), "block 1 is started twice")                                                \
    X(keel_fn_end(fn), "does not end in a jump, return or trap")                                 \
    X(end_with_an_empty_block(f), "does not end in a jump, return or trap")                      \
    X(use_past_a_bypass(f, false), "is made in block 0, but a path reaches its use in block 1")  \
    X(use_past_a_bypass(f, true), "is made in block 0, but a path reaches its use in block 1")   \
    X(keel_ret(fn, NULL, 0), "ret: 0 results, expected 1")                                       \
    X(keel_ret(fn, &f->x, 1), "ret: result 1 is f64, expected i32")                              \
    X(keel_trap(fn, KEEL_TRAP_NONE), "trap: the cause is 0")                                     \
    X(keel_call(fn, f->keel_function, &f->x, NULL), "call: argument 1 is f64, expected i32")     \
    X(keel_call(fn, f->data, NULL, NULL), "call: table is data")                                 \
    X(keel_call_indirect(fn, (keel_sig){99}, keel_ptr(fn, 0), NULL, NULL), "not a signature")    \
    X(keel_call_out(fn, f->a, f->keel_function, &f->a, NULL), "call_out: operand 1 is i32")      \
    X(keel_tail_call(fn, f->keel_function, &f->a), "both functions need Keel's convention")      \
    X(keel_check_stack(fn, 0, 0), "check_stack: the function needs Keel's convention")           \
    X(keel_fn_begin(f->compiler, f->self), "keel_fn_end was not called")

#define MESSAGE(misuse, message) message,
static const char *const messages[] = {MISUSES(MESSAGE)};

static void commit_misuse(const fixture *f, size_t index)
{
    keel_fn *fn = f->fn;
#define COMMIT(misuse, message) \
    if (index-- == 0)           \
        (void)(misuse);
    MISUSES(COMMIT)
}

static void check_each_misuse(const keel_target *target)
{
    for (size_t i = 0; i < KEEL_COUNT(messages); i++) {
        fixture f = open_fixture(target, KEEL_CONV_C, KEEL_I32);
        commit_misuse(&f, i);
        keel_ret(f.fn, &f.a, 1);
        cr_expect_neq(keel_fn_end(f.fn), KEEL_OK, "%s", messages[i]);
        for (size_t later = 0; later < KEEL_COUNT(messages); later++)
            commit_misuse(&f, later);
        cr_expect_null(keel_compiler_finish(f.compiler));
        const char *got = keel_compiler_error(f.compiler)->message;
        cr_expect(strncmp(got, "f: ", 3) == 0 && strstr(got, messages[i]),
                  "got \"%s\", expected \"f: ...%s\"", got, messages[i]);
        keel_compiler_free(f.compiler);
    }
}

Test(misuse, each_kind_is_named_and_stays_the_first_error)
{
    for (size_t port = 0; keel_target_at(port); port++)
        check_each_misuse(keel_target_at(port));
    check_each_misuse(NULL);
}

Test(misuse, a_compiler_works_again_once_it_is_reset)
{
    for (size_t i = 0; i < KEEL_COUNT(messages); i++) {
        fixture f = open_fixture(keel_target_host(), KEEL_CONV_C, KEEL_I32);
        commit_misuse(&f, i);
        keel_compiler_reset(f.compiler);
        keel_symbol h = keel_declare(f.compiler, "h", keel_sig_parse(f.compiler, "()"));
        keel_fn *fn = keel_fn_begin(f.compiler, h);
        keel_ret(fn, NULL, 0);
        keel_fn_end(fn);
        cr_expect_not_null(keel_compiler_finish(f.compiler), "after %s: %s", messages[i],
                           keel_compiler_error(f.compiler)->message);
        keel_compiler_free(f.compiler);
    }
}

/* A front end that has lost its way: mostly it uses what it was given, wherever it likes. */
typedef struct monkey {
    fixture f;
    rng rng;
    keel_value values[8]; /* of the fixture's integer type, unless a call went wrong */
    keel_var variable;
    keel_block blocks[3];
} monkey;

static uint32_t perhaps_wrong(monkey *m, uint32_t right)
{
    if (!one_in(&m->rng, 60))
        return right;
    return one_in(&m->rng, 4) ? (uint32_t)random_bits(&m->rng) : below(&m->rng, 12);
}

static keel_value some_value(monkey *m)
{
    if (!one_in(&m->rng, 100))
        return ONE_OF(&m->rng, m->values);
    const keel_value wrong[] = {KEEL_NO_VALUE, m->f.foreign, m->f.x, {random_bits(&m->rng)}};
    return ONE_OF(&m->rng, wrong);
}

static keel_value as_i32(keel_fn *fn, keel_value value)
{
    return keel_type_of(value) == KEEL_I64 ? keel_unary(fn, KEEL_OP_WRAP, value) : value;
}

static void play(monkey *m)
{
    keel_fn *fn = m->f.fn;
    keel_value a = some_value(m);
    keel_value b = some_value(m);
    keel_value *out = &ONE_OF(&m->rng, m->values);
    keel_block block = {perhaps_wrong(m, ONE_OF(&m->rng, m->blocks).handle)};
    keel_var variable = {m->variable.handle ^ perhaps_wrong(m, 0) << 3};
    keel_symbol callee = {perhaps_wrong(m, m->f.self.index)};
    keel_op op = (keel_op)perhaps_wrong(m, below(&m->rng, KEEL_OP_FDIV));
    keel_cond cond = (keel_cond)perhaps_wrong(m, below(&m->rng, KEEL_COND_COUNT));
    keel_type type = (keel_type)perhaps_wrong(m, keel_type_of(m->f.a));
    keel_mem mem = {.index = as_i32(fn, b), .shift = perhaps_wrong(m, 1)};
    mem.flags = perhaps_wrong(m, KEEL_MEM_BIG);
    mem.base = keel_get(fn, keel_pin(fn, perhaps_wrong(m, 0)));
    const keel_value args[] = {a, m->f.x};
    switch (below(&m->rng, 18)) {
    case 0:
        *out = keel_const(fn, type, random_bits(&m->rng));
        break;
    case 1:
        *out = keel_get(fn, variable);
        break;
    case 2:
        keel_set(fn, variable, a);
        break;
    case 3:
        *out = keel_compare(fn, cond, a, b);
        if (type == KEEL_I64)
            *out = keel_unary(fn, KEEL_OP_S_TO_I64, *out);
        break;
    case 4:
        *out = keel_select(fn, a, b, *out);
        break;
    case 5:
        *out = keel_load_mem(fn, (keel_op)perhaps_wrong(m, KEEL_OP_LOAD), type, &mem);
        break;
    case 6:
        keel_store_mem(fn, KEEL_OP_STORE16, &mem, a);
        break;
    case 7:
        keel_call(fn, callee, args, out);
        break;
    case 8:
        keel_tail_call(fn, callee, args);
        break;
    case 9:
        keel_jump(fn, block);
        break;
    case 10:
        keel_branch(fn, cond, a, b, block);
        break;
    case 11:
        keel_jump_unless(fn, a, block);
        break;
    case 12:
        keel_switch(fn, as_i32(fn, a), m->blocks, KEEL_COUNT(m->blocks), block);
        break;
    case 13:
        keel_trap_if(fn, a, perhaps_wrong(m, KEEL_TRAP_USER));
        break;
    case 14:
        if (one_in(&m->rng, 30))
            keel_fn_end(fn);
        break;
    default:
        *out = keel_binary(fn, op, a, b);
    }
}

static keel_status let_loose(uint64_t seed)
{
    const keel_type integer = seed % 2 ? KEEL_I32 : KEEL_I64;
    monkey m = {.f = open_fixture(nth_way((size_t)seed / 2), KEEL_CONV_KEEL, integer),
                .rng = {seed}};
    keel_fn *fn = m.f.fn;
    m.variable = keel_var_new(fn, integer);
    for (size_t i = 0; i < KEEL_COUNT(m.values); i++)
        m.values[i] = m.f.a;
    for (size_t i = 0; i < KEEL_COUNT(m.blocks); i++)
        m.blocks[i] = keel_block_new(fn);
    for (size_t i = 0; i < KEEL_COUNT(m.blocks); i++) {
        keel_block_start(fn, (keel_block){perhaps_wrong(&m, m.blocks[i].handle)});
        for (uint32_t count = below(&m.rng, one_in(&m.rng, 8) ? 100 : 8); count > 0; count--)
            play(&m);
    }
    keel_ret(fn, m.values, 1);
    keel_fn_end(fn);

    const keel_object *object = keel_compiler_finish(m.f.compiler);
    keel_error error = *keel_compiler_error(m.f.compiler);
    bool has_place = strstr(error.message, "f: ") == error.message ||
                     strstr(error.message, "outside a function: ") == error.message;
    const keel_status refusal =
        strstr(error.message, "has no parallel values") ? KEEL_UNSUPPORTED : KEEL_INVALID;
    if (object ? error.status != KEEL_OK : error.status != refusal || !has_place)
        cr_assert_fail("seed %llu: status %d: %s", (unsigned long long)seed, error.status,
                       error.message);
    keel_compiler_free(m.f.compiler);
    return error.status;
}

Test(misuse, random_calls_give_an_object_or_an_error_with_a_place)
{
    const uint32_t count = 20000;
    uint32_t compiled = 0;
    for (uint32_t seed = 0; seed < count; seed++)
        compiled += let_loose(seed) == KEEL_OK;
    cr_assert(compiled > count / 20 && compiled < count - count / 20, "%u compiled", compiled);
}
