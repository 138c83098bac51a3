/* Starting a thread of the raw switch on a function of any signature. A program that uses this also
 * links libffi.
 *
 * Any thread may make these calls, and they allocate nothing. They fail with KEEL_INVALID for a bad
 * start or signature, KEEL_LIMIT for a stack that is too small, and KEEL_UNSUPPORTED for a text
 * with a struct or an ellipsis. */
#ifndef KEEL_START_H
#define KEEL_START_H

#include <keel/ctx.h>
#include <keel/error.h>

#include <ffi.h>

KEEL_BEGIN_DECLS

/* The thread runs `before`, if there is one, then `function`, then `after`. */
typedef struct keel_start {
    void (*function)(void);
    /* `first` is the result of the helper that started the thread. */
    void (*before)(void *user, void *first);
    /* `result` points to a value of the function's result type. This ends with keel_ctx_abort. */
    void (*after)(void *user, const void *result);
    void *user;
} keel_start;

enum {
    KEEL_MAX_START_ARGUMENTS = 255 /* in a signature's text */
};

/* As keel_ctx_make. `signature` is a text such as "(i32, f64, ptr) -> i64" (keel/type.h), and the
 * arguments follow, each with exactly that type. All is copied to the new stack. NULL on failure.
 */
KEEL_API keel_ctx *keel_ctx_make_call(void *stack, size_t size, const keel_start *start,
                                      keel_error *error, const char *signature, ...);
KEEL_API keel_ctx *keel_ctx_make_vcall(void *stack, size_t size, const keel_start *start,
                                       keel_error *error, const char *signature, va_list arguments);

/* For all that the text cannot say: structures, long double, a variadic function. `cif` is
 * prepared, and `arguments` point to the values, as for ffi_call. Only the ffi_types must outlive
 * this call. */
KEEL_API keel_ctx *keel_ctx_make_ffi_call(void *stack, size_t size, const keel_start *start,
                                          keel_error *error, const ffi_cif *cif,
                                          void *const *arguments);

KEEL_END_DECLS

#endif
