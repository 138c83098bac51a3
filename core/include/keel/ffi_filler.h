/* Host routines that bring libffi into line with the host's C. A libffi that is right passes the
 * same values in the same places either way. They are thread-safe, keep nothing and cannot fail. */
#ifndef KEEL_FFI_FILLER_H
#define KEEL_FFI_FILLER_H

#include <keel/c_type.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MAX_FFI_FILLERS = 3 /* and one for a plain signature */
};

/* Where C leaves registers empty and libffi would not, extra i32 arguments fill them. */
typedef struct keel_ffi_fillers {
    uint32_t before; /* this entry of the parameters */
    uint32_t count;
} keel_ffi_fillers;

KEEL_API keel_ffi_fillers keel_host_ffi_fillers(const keel_signature *signature);

/* Whether C passes this float of a struct as it would an integer. */
KEEL_API bool keel_host_ffi_hides_float(keel_field field);

/* Whether libffi could harm another argument in putting this struct in registers. If it does go in
 * them, it is passed as an i64 and an f64. */
KEEL_API bool keel_host_ffi_splits(const keel_struct_facts *facts);

KEEL_END_DECLS

#endif
