/* Starts a thread on a function of any signature. The call waits at the top of the new stack, and
 * libffi makes it. */
#include <keel/start.h>

#include <keel/bits.h>
#include <keel/ffi.h>

#include <string.h>

typedef struct pending_call {
    keel_start start;
    ffi_cif cif;
    void **arguments;
    uint8_t *result;
} pending_call;

/* What is left of the new stack. Once it is too small, `top` is NULL. */
typedef struct room {
    uint8_t *base;
    uint8_t *top;
} room;

/* Takes `size` bytes from the top, and fills them from `from` unless that is NULL. */
static void *take(room *left, const void *from, size_t size)
{
    const size_t alignment = _Alignof(max_align_t);
    if (!left->top || (size_t)(left->top - left->base) < size + alignment)
        return left->top = NULL;
    left->top -= size;
    left->top -= (uintptr_t)left->top % alignment;
    return from ? memcpy(left->top, from, size) : left->top;
}

/* libffi widens an integer result to a register. */
static size_t result_offset(const ffi_type *type)
{
    bool widened = type->type != FFI_TYPE_FLOAT && type->type != FFI_TYPE_STRUCT &&
                   type->size < sizeof(ffi_arg);
    return widened && KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? sizeof(ffi_arg) - type->size : 0;
}

static void make_call(void *arg, void *first)
{
    pending_call *call = arg;
    if (call->start.before)
        call->start.before(call->start.user, first);
    ffi_call(&call->cif, call->start.function, call->result, call->arguments);
    call->start.after(call->start.user, call->result + result_offset(call->cif.rtype));
}

static pending_call *copy_call(room *left, const ffi_cif *cif, void *const *arguments)
{
    pending_call *call = take(left, NULL, sizeof *call);
    ffi_type **types = take(left, cif->arg_types, cif->nargs * sizeof(ffi_type *));
    void **copies = take(left, NULL, cif->nargs * sizeof *copies);
    uint8_t *result = take(left, NULL, cif->rtype->size + sizeof(ffi_arg));
    if (!result)
        return NULL;
    *call = (pending_call){.cif = *cif, .arguments = copies, .result = result};
    call->cif.arg_types = types;
    for (unsigned i = 0; i < cif->nargs; i++)
        copies[i] = take(left, arguments[i], types[i]->size);
    return left->top ? call : NULL;
}

keel_ctx *keel_ctx_make_ffi_call(void *stack, size_t size, const keel_start *start,
                                 keel_error *error, const ffi_cif *cif, void *const *arguments)
{
    if (!stack || !start->function || !start->after) {
        keel_fail(error, KEEL_INVALID, "a start needs a stack, a function and an `after`");
        return NULL;
    }
    room left = {stack, (uint8_t *)stack + size};
    pending_call *call = copy_call(&left, cif, arguments);
    /* The call will put the arguments on the stack a second time. */
    size_t rest = call ? (size_t)(left.top - left.base) : 0;
    if (!call || rest < (size_t)cif->bytes + KEEL_HOST_SMALLEST_STACK) {
        keel_fail(error, KEEL_LIMIT, "a stack of %zu bytes is too small for a call of %u arguments",
                  size, cif->nargs);
        return NULL;
    }
    call->start = *start;
    return keel_ctx_make(stack, rest, make_call, call);
}

static uint64_t next_argument(keel_type type, va_list *arguments)
{
    union {
        float f32;
        double f64;
        uint32_t narrow;
        uint64_t wide;
    } bits;
    if (type == KEEL_BOOL)
        return va_arg(*arguments, int) != 0;
    switch (keel_held_type(type)) {
    case KEEL_I32:
        return (uint32_t)va_arg(*arguments, int32_t);
    case KEEL_I64:
        return (uint64_t)va_arg(*arguments, int64_t);
    case KEEL_F32:
        bits.f32 = (float)va_arg(*arguments, double);
        return bits.narrow;
    case KEEL_F64:
        bits.f64 = va_arg(*arguments, double);
        return bits.wide;
    default:
        return (uintptr_t)va_arg(*arguments, void *);
    }
}

static keel_ctx *make_from_list(void *stack, size_t size, const keel_start *start,
                                keel_error *error, const keel_signature *signature, va_list *list)
{
    const uint32_t count = signature->param_count;
    ffi_type *types[count + 1];
    uint64_t values[count + 1];
    void *arguments[count + 1];
    memset(arguments, 0, sizeof arguments);
    for (uint32_t i = 0; i < count; i++)
        values[i] = next_argument(signature->params[i], list);
    const uint32_t passed = keel_ffi_describe(signature->params, count, values, types, arguments);
    ffi_type *result = keel_ffi_type(signature->result_count ? signature->results[0] : KEEL_VOID);
    ffi_cif cif;
    if (signature->conv != KEEL_CONV_C || count > KEEL_MAX_START_ARGUMENTS ||
        ffi_prep_cif(&cif, FFI_DEFAULT_ABI, passed, result, types) != FFI_OK) {
        keel_fail(error, KEEL_INVALID, "a thread starts on a C function of at most %d arguments",
                  KEEL_MAX_START_ARGUMENTS);
        return NULL;
    }
    return keel_ctx_make_ffi_call(stack, size, start, error, &cif, arguments);
}

keel_ctx *keel_ctx_make_vcall(void *stack, size_t size, const keel_start *start, keel_error *error,
                              const char *signature, va_list arguments)
{
    keel_type storage[KEEL_MAX_START_ARGUMENTS + 1];
    keel_signature parsed;
    if (keel_signature_read(signature, storage, KEEL_COUNT(storage), &parsed, error) != KEEL_OK)
        return NULL;
    if (memchr(storage, KEEL_STRUCT, parsed.param_count + parsed.result_count) ||
        memchr(storage, KEEL_ELLIPSIS, parsed.param_count)) {
        keel_fail(error, KEEL_UNSUPPORTED, "a struct or '...' needs keel_ctx_make_ffi_call");
        return NULL;
    }
    va_list list;
    va_copy(list, arguments);
    keel_ctx *ctx = make_from_list(stack, size, start, error, &parsed, &list);
    va_end(list);
    return ctx;
}

keel_ctx *keel_ctx_make_call(void *stack, size_t size, const keel_start *start, keel_error *error,
                             const char *signature, ...)
{
    va_list arguments;
    va_start(arguments, signature);
    keel_ctx *ctx = keel_ctx_make_vcall(stack, size, start, error, signature, arguments);
    va_end(arguments);
    return ctx;
}
