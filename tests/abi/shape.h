/* Passes the arguments of a signature between generated code and code that Keel did not make. */
#ifndef KEEL_TESTS_ABI_SHAPE_H
#define KEEL_TESTS_ABI_SHAPE_H

#include "asm/support.h"

#include <keel/compiler.h>

enum {
    MOST_ARGS = 40
};

typedef union cell {
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
} cell;

/* A caller passes `sent`. A callee stores its arguments in `seen`, and returns its last. */
extern cell sent[MOST_ARGS], seen[MOST_ARGS], returned;

typedef struct shape {
    uint32_t count;
    keel_type types[MOST_ARGS];
} shape;

static inline keel_type last_type(const shape *s)
{
    return s->types[s->count - 1];
}

void draw_values(void);
void check_values(const shape *s, const char *who);

/* For the host, with the features of the test. */
keel_compiler *new_compiler(keel_tier tier);

/* Finishes, places and frees. `binding` may be NULL. */
keel_code *place_compiled(keel_compiler *compiler, const keel_binding *binding);

/* A callee in generated code. */
keel_c_function *callee_of(const shape *s);

/* Has each tier call `callee`. */
void check_keel_calling(const shape *s, keel_c_function *callee);

/* ---- The C compiler's side ---- */

typedef struct in_c {
    shape shape;
    keel_c_function *callee;
    void (*caller)(keel_c_function *callee);
} in_c;

/* Has the C compiler's code call Keel's, and the other way round. */
void check_with_c(const in_c *functions);

/* clang-format off */
/* A `list` is a macro with X(index, type) for each argument but the last, which is Y's. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these make parts of declarations and lists. */
#define TYPE(i, type) __typeof__(sent[i].type)
#define NOTHING(i, type)
#define LAST_PARAM(i, type) TYPE(i, type) a##i
#define PARAM(i, type) LAST_PARAM(i, type),
#define LAST_ARG(i, type) sent[i].type
#define ARG(i, type) LAST_ARG(i, type),
#define KEEP(i, type) seen[i].type = a##i;
#define KEEP_LAST(i, type) return KEEP(i, type)
#define RESULT(i, type) returned.type
#define IR_TYPE(i, type) (keel_type)TYPE_OF_##type,
#define ONE(i, type) + 1

#define DEFINE_IN_C(name, list, attributes)                                                \
    attributes static list(NOTHING, TYPE) callee_##name(list(PARAM, LAST_PARAM))           \
    {                                                                                      \
        list(KEEP, KEEP_LAST)                                                              \
    }                                                                                      \
    attributes static void caller_##name(keel_c_function *callee)                          \
    {                                                                                      \
        list(NOTHING, RESULT) = ((__typeof__(&callee_##name))callee)(list(ARG, LAST_ARG)); \
    }

#define IN_C(name, list) \
    {{0 list(ONE, ONE), {list(IR_TYPE, IR_TYPE)}}, (keel_c_function *)callee_##name, caller_##name},
/* NOLINTEND(bugprone-macro-parentheses) */

enum { TYPE_OF_i32 = KEEL_I32, TYPE_OF_i64 = KEEL_I64, TYPE_OF_f32 = KEEL_F32, TYPE_OF_f64 = KEEL_F64 };
/* clang-format on */

#endif
