/* Keel's types as libffi describes them. The calls are thread-safe, allocate nothing and cannot
 * fail, and the types that they give are libffi's own. */
#ifndef KEEL_FFI_H
#define KEEL_FFI_H

#include <keel/bits.h>
#include <keel/ffi_filler.h>
#include <keel/type.h>

#include <ffi.h>

static inline ffi_type *keel_ffi_type(keel_type type)
{
    switch (type) {
    case KEEL_VOID:
        return &ffi_type_void;
    case KEEL_I32:
        return &ffi_type_sint32;
    case KEEL_I64:
        return &ffi_type_sint64;
    case KEEL_F32:
        return &ffi_type_float;
    case KEEL_F64:
        return &ffi_type_double;
    case KEEL_I8:
        return &ffi_type_sint8;
    case KEEL_U8:
    case KEEL_BOOL:
        return &ffi_type_uint8;
    case KEEL_I16:
        return &ffi_type_sint16;
    case KEEL_U16:
        return &ffi_type_uint16;
    case KEEL_U32:
        return &ffi_type_uint32;
    default:
        return &ffi_type_pointer;
    }
}

/* Where libffi finds an argument whose bits are at the low end of `value`. */
static inline void *keel_ffi_argument(uint64_t *value, const ffi_type *type)
{
    return (uint8_t *)value + (KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? sizeof *value - type->size : 0);
}

/* Adds the fillers at `next`, with any bits, and returns the index after them. */
static inline uint32_t keel_ffi_fill(keel_ffi_fillers fillers, uint64_t *bits, ffi_type **types,
                                     void **args, uint32_t next)
{
    for (uint32_t i = 0; i < fillers.count; i++) {
        types[next] = &ffi_type_sint32;
        args[next++] = bits;
    }
    return next;
}

/* Describes scalars to libffi. Each has its bits at the low end of one of `values`. A filler may
 * raise their count by one, so `types` and `args` have room for that. Returns the count. */
static inline uint32_t keel_ffi_describe(const keel_type *params, uint32_t count, uint64_t *values,
                                         ffi_type **types, void **args)
{
    const keel_signature signature = {params, NULL, count, 0, KEEL_CONV_C};
    const keel_ffi_fillers fillers = keel_host_ffi_fillers(&signature);
    uint32_t next = 0;
    for (uint32_t i = 0; i < count; i++, next++) {
        if (i == fillers.before)
            next = keel_ffi_fill(fillers, values, types, args, next);
        types[next] = keel_ffi_type(params[i]);
        args[next] = keel_ffi_argument(&values[i], types[next]);
    }
    return next;
}

#endif
