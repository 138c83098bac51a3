/* Streams as Keel's IR. */
#ifndef BENCH_STREAM_IR_H
#define BENCH_STREAM_IR_H

#include "stream.h"

#include <keel/ir.h>

/* Loops of every step that the builder takes, with more live values than any port has registers. */
extern const stream_recipe stream_ir_recipe;

/* Defines a compiled_function (jit.h) whose registers have `type`, which is i32 or i64. */
keel_symbol stream_define(keel_compiler *compiler, const stream *s, keel_type type);

#endif
