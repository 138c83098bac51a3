/* The types of values, and the signatures of functions. The calls here are thread-safe, and
 * allocate and keep nothing. A name that one returns is a constant. */
#ifndef KEEL_TYPE_H
#define KEEL_TYPE_H

#include <keel/alloc.h>
#include <keel/error.h>

KEEL_BEGIN_DECLS

typedef enum __attribute__((packed)) keel_type {
    KEEL_VOID,
    KEEL_I32,
    KEEL_I64,
    KEEL_F32,
    KEEL_F64,
    KEEL_PTR,                   /* an integer as wide as the target's word */
    KEEL_REF,                   /* a word, perhaps tagged or immediate, that a collector may move */
    KEEL_TYPE_COUNT,            /* of those above, which every target has */
    KEEL_PAR = KEEL_TYPE_COUNT, /* a parallel value: see keel/ir_parallel.h */
    KEEL_TYPE_END,

    /* No value has the rest. They are entries of a C signature: see docs/abi.md. */
    KEEL_I8 = 32, /* an i32 holds each of these six */
    KEEL_U8,
    KEEL_I16,
    KEEL_U16,
    KEEL_U32,
    KEEL_BOOL,
    KEEL_STRUCT, /* its members follow, and then KEEL_STRUCT_END */
    KEEL_STRUCT_END,
    KEEL_ELLIPSIS,    /* the parameters after it are variadic */
    KEEL_DIGIT = '0', /* plus 0 to 9. Digits after a member make it an array of that length. */
} keel_type;

typedef enum __attribute__((packed)) keel_conv {
    KEEL_CONV_C,    /* the target's C ABI, with one result at most */
    KEEL_CONV_KEEL, /* Keel's own: any number of results, pinned registers, any call a tail call */
    KEEL_CONV_COUNT
} keel_conv;

enum {
    KEEL_MAX_ARITY = 65535,        /* of the parameters, and of the results */
    KEEL_MAX_STRUCT_BYTES = 65535, /* of a signature's structs together, with words of 8 bytes */
    KEEL_MAX_STRUCT_DEPTH = 16,
};

enum {
    KEEL_PAR_SIDE = 8,
    KEEL_PAR_LANES = KEEL_PAR_SIDE * KEEL_PAR_SIDE,
    KEEL_PAR_BYTES = 2 * KEEL_PAR_LANES,
};

/* As text: "(i32, ptr) -> i64", "()", "keel (f64) -> (f64, i32)". C is the default convention.
 * It also has "(u8, {f32[3], i16}) -> bool" and "(ptr, ..., f64)"; the counts are of entries. */
typedef struct keel_signature {
    const keel_type *params;
    const keel_type *results;
    uint32_t param_count;
    uint32_t result_count;
    keel_conv conv;
} keel_signature;

KEEL_API const char *keel_type_name(keel_type type);

/* The type that `length` bytes of `name` spell, or KEEL_VOID. */
KEEL_API keel_type keel_type_named(const char *name, size_t length);

KEEL_INLINE bool keel_type_is_float(keel_type type)
{
    return type == KEEL_F32 || type == KEEL_F64;
}

KEEL_INLINE uint32_t keel_type_size(keel_type type, uint32_t word_size)
{
    if (type >= KEEL_PTR)
        return type == KEEL_PAR ? (uint32_t)KEEL_PAR_BYTES : word_size;
    return type == KEEL_I32 || type == KEEL_F32 ? 4 : 8;
}

/* Reads and checks a signature. Its entries go into `storage`. strlen(text) of them is always
 * enough, and a third of that if it has no struct. The error gives the column and the cause:
 * KEEL_MALFORMED for a misspelling, KEEL_LIMIT for too many entries or too deep a struct, or as for
 * keel_signature_check (keel/c_type.h). The signature points into `storage`. */
KEEL_API keel_status keel_signature_read(const char *text, keel_type *storage, size_t capacity,
                                         keel_signature *signature, keel_error *error);

/* Writes the one canonical text of a signature as snprintf does, and returns its length. */
KEEL_API size_t keel_signature_write(const keel_signature *signature, char *text, size_t size);

/* Whether each entry is the type of a value that the convention passes. */
KEEL_API bool keel_signature_is_plain(const keel_signature *signature);

/* Whether any entry is KEEL_PAR. */
KEEL_API bool keel_passes_parallel(const keel_signature *signature);

KEEL_END_DECLS

#endif
