/* Streams through Keel's portable assembler. */
#include "bench.h"
#include "host.h"
#include "jit.h"

#include <keel/asm.h>
#include <keel/targets.h>

#include <stdlib.h>

typedef struct assembler {
    jit face;
    keel_asm *a;
    host_code host;
    keel_reg registers[ASSEMBLED_REGISTERS];
    keel_reg memory;
    keel_reg result;
} assembler;

static void emit_steps(const assembler *self, const stream *s)
{
    keel_asm *a = self->a;
    const keel_reg *r = self->registers;
    keel_label skip = {0};
    for (const step *at = s->steps, *end = at + s->step_count; at < end; at++) {
        switch (at->kind) {
        case STEP_MOVE:
            keel_asm_move(a, KEEL_I64, r[at->d], r[at->b]);
            break;
        case STEP_ADD:
            keel_asm_binary(a, KEEL_OP_ADD, KEEL_I64, r[at->d], r[at->a], r[at->b]);
            break;
        case STEP_AND:
            keel_asm_binary(a, KEEL_OP_AND, KEEL_I64, r[at->d], r[at->a], r[at->b]);
            break;
        case STEP_ADD_IMM:
            keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_I64, r[at->d], r[at->a], at->imm);
            break;
        case STEP_SHL_IMM:
            keel_asm_binary_imm(a, KEEL_OP_SHL, KEEL_I64, r[at->d], r[at->a], at->imm);
            break;
        case STEP_SHR_IMM:
            keel_asm_binary_imm(a, KEEL_OP_USHR, KEEL_I64, r[at->d], r[at->a], at->imm);
            break;
        case STEP_LOAD:
            keel_asm_load(a, KEEL_OP_LOAD, KEEL_I64, r[at->d], keel_at(self->memory, at->imm));
            break;
        case STEP_STORE:
            keel_asm_store(a, KEEL_OP_STORE, KEEL_I64, r[at->b], keel_at(self->memory, at->imm));
            break;
        case STEP_BRANCH:
            skip = keel_asm_label(a);
            keel_asm_branch(a, KEEL_LT, KEEL_I64, r[at->a], r[at->b], skip);
            break;
        case STEP_LABEL:
            keel_asm_bind(a, skip);
            break;
        default:
            bench_fail("Keel's assembler was given a step of kind %d", at->kind);
        }
    }
}

static keel_c_function *compile(jit *face, const stream *s)
{
    assembler *self = (assembler *)face;
    keel_asm *a = self->a;
    keel_asm_reset(a);
    const keel_symbol function = keel_asm_declare(a, "stream");
    keel_asm_begin(a, function);
    emit_steps(self, s);
    keel_asm_move(a, KEEL_I64, self->result, self->registers[0]);
    keel_asm_ret(a);
    return host_code_place(&self->host, keel_asm_finish(a), keel_asm_error(a), function);
}

static void release(jit *face)
{
    host_code_release(&((assembler *)face)->host);
}

static void close_assembler(jit *face)
{
    assembler *self = (assembler *)face;
    host_code_close(&self->host);
    keel_asm_free(self->a);
    free(self);
}

jit *open_keel_assembler(void)
{
    keel_error error;
    keel_asm *a = keel_asm_new(keel_target_host(), keel_host_features(), NULL, &error);
    if (!a)
        bench_fail("%s", error.message);
    assembler *self = bench_allocate(1, sizeof *self);
    *self = (assembler){
        .face = {"Keel", compile, release, close_assembler},
        .a = a,
        .host = host_code_open(),
        .memory = keel_asm_reg(a, KEEL_ROLE_ARGUMENT, KEEL_PTR, ASSEMBLED_REGISTERS),
        .result = keel_asm_reg(a, KEEL_ROLE_RESULT, KEEL_I64, 0),
    };
    for (uint32_t i = 0; i < ASSEMBLED_REGISTERS; i++)
        self->registers[i] = keel_asm_reg(a, KEEL_ROLE_ARGUMENT, KEEL_I64, i);
    return &self->face;
}
