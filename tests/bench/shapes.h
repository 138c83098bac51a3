/* Functions that can be made any size, each in a shape that tempts a compiler to be quadratic. */
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include <keel/ir.h>

typedef struct shape {
    const char *name;
    /* Builds the body of an "(i64) -> i64" out of `size` pieces, and returns its result. It may
     * call `callee`, a small "(i64, i64) -> i64". */
    keel_value (*build)(keel_fn *fn, uint32_t size, keel_symbol callee);
    uint64_t (*evaluate)(uint32_t size, uint64_t x);
} shape;

extern const shape shapes[];
extern const size_t shape_count;

/* Defines the function in the compiler's object. */
keel_symbol shape_define(keel_compiler *compiler, const shape *s, uint32_t size, keel_type type);

#endif
