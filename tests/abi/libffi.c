/* The C convention, with generated code as the caller and the callee of libffi's. */
#include "shape.h"

#include "fuzz/random.h"

#include <ffi.h>

static void keep_in_closure(ffi_cif *cif, void *result, void **args, void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < cif->nargs; i++)
        memcpy(&seen[i], args[i], cif->arg_types[i]->size);
    if (cif->rtype == &ffi_type_sint32)
        *(ffi_sarg *)result = seen[cif->nargs - 1].i32;
    else
        memcpy(result, args[cif->nargs - 1], cif->rtype->size);
}

static void check_with_libffi(const shape *s)
{
    static ffi_type *const ffi_types[KEEL_TYPE_COUNT] = {
        [KEEL_I32] = &ffi_type_sint32,
        [KEEL_I64] = &ffi_type_sint64,
        [KEEL_F32] = &ffi_type_float,
        [KEEL_F64] = &ffi_type_double,
    };
    ffi_type *types[MOST_ARGS];
    void *args[MOST_ARGS];
    for (uint32_t i = 0; i < s->count; i++) {
        types[i] = ffi_types[s->types[i]];
        args[i] = &sent[i];
    }
    ffi_cif cif;
    cr_assert_eq(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, s->count, ffi_types[last_type(s)], types),
                 FFI_OK);
    draw_values();
    ffi_call(&cif, callee_of(s), &returned, args);
    if (last_type(s) == KEEL_I32 && sizeof(ffi_sarg) == sizeof returned.i64)
        returned.i32 = (int32_t)returned.i64;
    check_values(s, "libffi calls Keel");

    void *entry = NULL;
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &entry);
    cr_assert_not_null(closure);
    cr_assert_eq(ffi_prep_closure_loc(closure, &cif, keep_in_closure, NULL, entry), FFI_OK);
    check_keel_calling(s, FFI_FN(entry));
    ffi_closure_free(closure);
}

/* On ARM, libffi 3.4.4 gives r3 to a word that follows an i64 and a float on the stack, against
 * both the AAPCS and GCC. */
static bool may_have_late_pair(const shape *s)
{
    uint32_t floats = 0, words = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        if (s->types[i] == KEEL_I64 && words == 3 && floats > 8)
            return true;
        floats += keel_type_is_float(s->types[i]);
        words += s->types[i] == KEEL_I64 ? 2 + words % 2 : s->types[i] == KEEL_I32;
    }
    return false;
}

ASM_TEST(libffi, the_arguments_of_random_signatures_go_where_libffi_has_them)
{
    static const keel_type types[] = {KEEL_I32, KEEL_I64, KEEL_F32, KEEL_F32, KEEL_F64};
    rng seed = {0};
    for (uint32_t round = 0; round < 400; round++) {
        shape s = {.count = 1 + below(&seed, MOST_ARGS)};
        for (uint32_t i = 0; i < s.count; i++)
            s.types[i] = ONE_OF(&seed, types);
        check_keel_calling(&s, callee_of(&s));
        if (strcmp(keel_host_machine()->name, "arm") != 0 || !may_have_late_pair(&s))
            check_with_libffi(&s);
    }
}
