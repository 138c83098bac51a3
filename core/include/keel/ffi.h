/* Keel's types as libffi describes them. */
#ifndef KEEL_FFI_H
#define KEEL_FFI_H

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
    default:
        return &ffi_type_pointer;
    }
}

#endif
