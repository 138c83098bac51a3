/* Streams through Keel's IR builder and one of its tiers. */
#include "bench.h"
#include "host.h"
#include "jit.h"
#include "stream_ir.h"

#include <stdlib.h>

typedef struct compiler {
    jit face;
    keel_compiler *compiler;
    host_code host;
} compiler;

static keel_c_function *compile(jit *face, const stream *s)
{
    compiler *self = (compiler *)face;
    keel_compiler *c = self->compiler;
    keel_compiler_reset(c);
    const keel_symbol function = stream_define(c, s, KEEL_I64);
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

jit *open_keel_compiler(keel_tier tier)
{
    compiler *self = bench_allocate(1, sizeof *self);
    *self = (compiler){
        .face = {"Keel", compile, release, close_compiler},
        .compiler = host_compiler_new(tier, NULL),
        .host = host_code_open(),
    };
    return &self->face;
}
