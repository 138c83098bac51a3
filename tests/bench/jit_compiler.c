/* Streams through Keel's IR builder and fast tier. Each register of the stream is a variable. */
#include "bench.h"
#include "host.h"
#include "jit.h"

#include <keel/ir.h>

#include <stdlib.h>

typedef struct compiler {
    jit face;
    keel_compiler *compiler;
    host_code host;
} compiler;

static const keel_op arithmetic[] = {
    [STEP_ADD] = KEEL_OP_ADD,     [STEP_SUB] = KEEL_OP_SUB,     [STEP_MUL] = KEEL_OP_MUL,
    [STEP_AND] = KEEL_OP_AND,     [STEP_OR] = KEEL_OP_OR,       [STEP_XOR] = KEEL_OP_XOR,
    [STEP_ADD_IMM] = KEEL_OP_ADD, [STEP_SHL_IMM] = KEEL_OP_SHL, [STEP_SHR_IMM] = KEEL_OP_USHR,
};

static void build_steps(keel_fn *fn, const stream *s, const keel_var *v, keel_value memory)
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
                                 keel_i64(fn, at->imm)));
            break;
        case STEP_LOAD:
            keel_set(fn, v[at->d], keel_load(fn, KEEL_I64, memory, at->imm));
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

static void build_function(keel_fn *fn, const stream *s)
{
    const keel_value memory = keel_param(fn, 0);
    keel_var v[STREAM_MAX_REGISTERS] = {0};
    for (uint32_t i = 0; i < s->register_count; i++) {
        v[i] = keel_var_new(fn, KEEL_I64);
        keel_set(fn, v[i], keel_load(fn, KEEL_I64, memory, 8 * (int64_t)i));
    }
    build_steps(fn, s, v, memory);
    keel_value sum = keel_get(fn, v[0]);
    for (uint32_t i = 1; i < s->register_count; i++)
        sum = keel_add(fn, sum, keel_get(fn, v[i]));
    keel_ret(fn, &sum, 1);
}

static keel_c_function *compile(jit *face, const stream *s)
{
    compiler *self = (compiler *)face;
    keel_compiler *c = self->compiler;
    keel_compiler_reset(c);
    const keel_symbol function = keel_declare(c, "stream", keel_sig_parse(c, "(ptr) -> i64"));
    keel_fn *fn = keel_fn_begin(c, function);
    build_function(fn, s);
    keel_fn_end(fn);
    return host_code_place(&self->host, keel_compiler_finish(c), keel_compiler_error(c), function);
}

static void release(jit *face)
{
    host_code_release(&((compiler *)face)->host);
}

static void close_compiler(jit *face)
{
    compiler *self = (compiler *)face;
    host_code_close(&self->host);
    keel_compiler_free(self->compiler);
    free(self);
}

jit *open_keel_compiler(void)
{
    compiler *self = bench_allocate(1, sizeof *self);
    *self = (compiler){
        .face = {"Keel", compile, release, close_compiler},
        .compiler = host_compiler_new(NULL),
        .host = host_code_open(),
    };
    return &self->face;
}
