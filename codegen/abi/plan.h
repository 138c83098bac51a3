/* A C signature with structs, small integers or "...", worked out into parts of plain types. */
#ifndef KEEL_ABI_PLAN_H
#define KEEL_ABI_PLAN_H

#include "emit/convention.h"

#include <keel/c_abi.h>

/* The bytes of a struct that a part carries. They lie in it as they would if it were loaded from
 * the multiple of its own size at or below `offset`. A later piece overrides an earlier one. */
typedef struct keel_piece {
    uint32_t offset;
    uint32_t size;
    bool is_field; /* then they lie at the part's low end instead */
} keel_piece;

/* A parameter, or the result. */
typedef struct keel_c_value {
    const keel_type *type; /* its entries */
    keel_c_layout layout;
    keel_type carrier; /* the type that a scalar travels as, whole or in halves */
    bool is_by_address;
    uint32_t first; /* of its parts */
    uint32_t count;
} keel_c_value;

/* A result that is by address has the first part of the parameters, and comes back as the only part
 * of the results. With no target there are no parts: the interpreter takes the values that are
 * held, and converts them itself, so IR that is kept has nothing of the host. */
typedef struct keel_c_plan {
    keel_signature declared;
    /* As the builder has it: a struct is a ptr, and room for a struct result is a last parameter.
     */
    keel_signature held;
    keel_signature parts;     /* whose results are just after its parameters */
    keel_location *locations; /* of each part */
    keel_piece *pieces;       /* the same, if it is a struct's */
    keel_passing passing;

    keel_c_value *values;
    uint32_t value_count;
    uint32_t param_count;
    const keel_c_value *result; /* the last value, or NULL */
    uint32_t copy_bytes;        /* for the arguments that go by address, each aligned to 8 */
    const keel_target *target;

    const keel_allocator *allocator;
    struct keel_c_plan *older; /* its owner's */
} keel_c_plan;

/* The signature has passed keel_signature_check, and is copied. `target` is NULL for the
 * interpreter. NULL on failure. */
keel_c_plan *keel_c_plan_new(const keel_signature *signature, const keel_target *target,
                             const keel_allocator *allocator, keel_error *error);
void keel_c_plan_free(keel_c_plan *plan);

/* How an i32 is converted to a small integer other than a bool. KEEL_OP_COPY for any other type. */
typedef struct keel_narrowing {
    keel_op op;
    uint32_t mask; /* the second operand of KEEL_OP_AND */
} keel_narrowing;

KEEL_INLINE keel_narrowing keel_narrowing_to(keel_type type)
{
    if (type == KEEL_U8 || type == KEEL_U16)
        return (keel_narrowing){KEEL_OP_AND, type == KEEL_U8 ? UINT8_MAX : UINT16_MAX};
    return (keel_narrowing){type == KEEL_I8    ? KEEL_OP_SEXT8
                            : type == KEEL_I16 ? KEEL_OP_SEXT16
                                               : KEEL_OP_COPY,
                            0};
}

KEEL_INLINE bool keel_is_struct(const keel_c_value *value)
{
    return value && *value->type == KEEL_STRUCT;
}

#endif
