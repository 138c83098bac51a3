/* Each register of a stream is a variable. */
#include "stream_ir.h"

#include "bench.h"

static const step_kind kinds[] = {STEP_MOVE,    STEP_ADD,  STEP_ADD,  STEP_SUB,     STEP_MUL,
                                  STEP_AND,     STEP_OR,   STEP_XOR,  STEP_ADD_IMM, STEP_SHL_IMM,
                                  STEP_SHR_IMM, STEP_LOAD, STEP_STORE};

const stream_recipe stream_ir_recipe = {
    .kinds = kinds,
    .kind_count = KEEL_COUNT(kinds),
    .register_count = 20,
    .part_count = 10,
    .part_operations = 100,
    .trips = 500,
};

static const keel_op arithmetic[] = {
    [STEP_ADD] = KEEL_OP_ADD,     [STEP_SUB] = KEEL_OP_SUB,     [STEP_MUL] = KEEL_OP_MUL,
    [STEP_AND] = KEEL_OP_AND,     [STEP_OR] = KEEL_OP_OR,       [STEP_XOR] = KEEL_OP_XOR,
    [STEP_ADD_IMM] = KEEL_OP_ADD, [STEP_SHL_IMM] = KEEL_OP_SHL, [STEP_SHR_IMM] = KEEL_OP_USHR,
};

static void build_steps(keel_fn *fn, const stream *s, const keel_var *v, keel_value memory,
                        keel_type type)
{
    keel_block loop = {0};
    keel_var trips = {0};
    for (const step *at = s->steps, *end = at + s->step_count; at < end; at++) {
        switch (at->kind) {
        case STEP_MOVE:
            keel_set(fn, v[at->d], keel_get(fn, v[at->b]));
            break;
        case STEP_ADD:
        case STEP_SUB:
        case STEP_MUL:
        case STEP_AND:
        case STEP_OR:
        case STEP_XOR:
            keel_set(fn, v[at->d],
                     keel_binary(fn, arithmetic[at->kind], keel_get(fn, v[at->a]),
                                 keel_get(fn, v[at->b])));
            break;
        case STEP_ADD_IMM:
        case STEP_SHL_IMM:
        case STEP_SHR_IMM:
            keel_set(fn, v[at->d],
                     keel_binary(fn, arithmetic[at->kind], keel_get(fn, v[at->a]),
                                 keel_const(fn, type, (uint64_t)at->imm)));
            break;
        case STEP_LOAD:
            keel_set(fn, v[at->d], keel_load(fn, type, memory, at->imm));
            break;
        case STEP_STORE:
            keel_store(fn, memory, at->imm, keel_get(fn, v[at->b]));
            break;
        case STEP_LOOP:
            trips = keel_var_new(fn, KEEL_I32);
            keel_set(fn, trips, keel_i32(fn, at->imm));
            loop = keel_block_new(fn);
            keel_block_start(fn, loop);
            break;
        case STEP_END_LOOP:
            keel_set(fn, trips, keel_sub(fn, keel_get(fn, trips), keel_i32(fn, 1)));
            keel_jump_if(fn, keel_get(fn, trips), loop);
            break;
        default:
            bench_fail("Keel's compiler was given a step of kind %d", at->kind);
        }
    }
}

static void build_function(keel_fn *fn, const stream *s, keel_type type)
{
    const keel_value memory = keel_param(fn, 0);
    keel_var v[STREAM_MAX_REGISTERS] = {0};
    for (uint32_t i = 0; i < s->register_count; i++) {
        v[i] = keel_var_new(fn, type);
        keel_set(fn, v[i], keel_load(fn, type, memory, 8 * (int64_t)i));
    }
    build_steps(fn, s, v, memory, type);
    keel_value sum = keel_get(fn, v[0]);
    for (uint32_t i = 1; i < s->register_count; i++)
        sum = keel_add(fn, sum, keel_get(fn, v[i]));
    keel_ret(fn, &sum, 1);
}

keel_symbol stream_define(keel_compiler *compiler, const stream *s, keel_type type)
{
    const char *signature = type == KEEL_I64 ? "(ptr) -> i64" : "(ptr) -> i32";
    const keel_symbol function =
        keel_declare(compiler, "stream", keel_sig_parse(compiler, signature));
    keel_fn *fn = keel_fn_begin(compiler, function);
    build_function(fn, s, type);
    keel_fn_end(fn);
    return function;
}
