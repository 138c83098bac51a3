/* Keel's types as libffi describes them. */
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

/* Describes arguments to libffi. Each has its bits at the low end of one of `values`. A filler may
 * raise their count by one, so `types` and `args` have room for that. Returns the count. */
static inline uint32_t keel_ffi_describe(const keel_type *params, uint32_t count, uint64_t *values,
                                         ffi_type **types, void **args)
{
    const uint32_t filler = count ? keel_host_ffi_filler(params, count) : 0;
    uint32_t next = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == filler) {
            types[next] = &ffi_type_sint32;
            args[next++] = values; /* any bits will do */
        }
        types[next] = keel_ffi_type(params[i]);
        size_t skip = KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? sizeof *values - types[next]->size : 0;
        args[next++] = (uint8_t *)&values[i] + skip;
    }
    return next;
}

#endif
