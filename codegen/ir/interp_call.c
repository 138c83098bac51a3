/* Leaving the interpreter: for machine code through its entry stub, and for C through libffi. */
#include "ir/interp_call.h"

#include <keel/ffi_call.h>

#include <inttypes.h>

static const char *name_of(const keel_activation *activation, const keel_interp_frame *frame)
{
    keel_function_info info = {.name = ""};
    keel_heap_lookup(activation->heap, (uintptr_t)frame->call, &info);
    return info.name;
}

keel_status keel_interp_refuse_call(const keel_activation *activation,
                                    const keel_interp_frame *caller, keel_addr callee,
                                    const char *reason)
{
    return keel_fail(activation->error, KEEL_INVALID, "%s: the function at 0x%" PRIx64 " %s",
                     name_of(activation, caller), callee, reason);
}

keel_status keel_interp_refuse_throw(const keel_activation *activation,
                                     const keel_interp_frame *thrower)
{
    return keel_fail(activation->error, KEEL_INVALID,
                     "%s: throw: no call of this invocation is linked to the catcher",
                     name_of(activation, thrower));
}

/* Of the arguments and then the results. */
static keel_type type_of_value(const uint8_t *call, uint32_t index)
{
    return (keel_type)(keel_interp_word(call, KEEL_CALL_WORD_VALUES + (size_t)index) % 8);
}

/* `jump` is the one that KEEL_CALL_HAS_ENTRIES tells of. */
static keel_signature signature_after(const uint8_t *jump)
{
    const uint32_t params = keel_interp_word(jump, 2);
    const keel_type *entries = (const keel_type *)(jump + 4 * sizeof(uint32_t));
    return (keel_signature){entries, entries + params, params, keel_interp_word(jump, 3),
                            KEEL_CONV_C};
}

static bool call_c(const uint8_t *call, keel_addr callee, uint64_t *values)
{
    const uint32_t params = keel_interp_word(call, KEEL_CALL_WORD_PARAMS);
    const uint32_t count = params + keel_interp_word(call, KEEL_CALL_WORD_RESULTS);
    keel_type types[count + 1];
    for (uint32_t i = 0; i < count; i++)
        types[i] = type_of_value(call, i);
    const keel_signature signature =
        keel_interp_detail(call) & KEEL_CALL_HAS_ENTRIES
            ? signature_after(call + sizeof(uint32_t) * (KEEL_CALL_WORD_VALUES + count))
            : (keel_signature){types, types + params, params, count - params, KEEL_CONV_C};
    return keel_ffi_call(&signature, (void (*)(void))(uintptr_t)callee, values);
}

/* A trap or a raise in the callee ends its own activation, and then the caller's. */
static keel_status call_through_stub(const keel_activation *activation,
                                     const keel_function *function, keel_invocation *inner)
{
    keel_invocation *outer = activation->invocation;
    inner->anchor = outer->anchor;
    keel_status status = keel_activate(function, inner, activation->error);
    outer->cause = inner->cause;
    outer->trap_pc = inner->trap_pc;
    return status;
}

keel_status keel_interp_call_out(keel_activation *activation, const keel_interp_frame *caller,
                                 keel_addr callee, uint64_t *values, uint64_t *pins,
                                 const keel_code **interpreted)
{
    const uint8_t *call = caller->call;
    keel_function function;
    bool is_in_heap = keel_function_at(activation->heap, callee, &function);
    bool is_whole = is_in_heap && keel_function_address(&function) == callee;
    if (is_in_heap && function.code->interpreted) {
        if (!is_whole)
            return keel_interp_refuse_call(activation, caller, callee, "starts elsewhere");
        *interpreted = function.code;
        return KEEL_OK;
    }

    activation->exit_frame = caller;
    if (is_whole && keel_function_has(&function, KEEL_FUNCTION_EXPORTED)) {
        keel_arity arity = keel_function_arity(&function);
        if (arity.params != keel_interp_word(call, KEEL_CALL_WORD_PARAMS) ||
            arity.results != keel_interp_word(call, KEEL_CALL_WORD_RESULTS))
            return keel_interp_refuse_call(activation, caller, callee, "has another signature");
        keel_invocation inner = {.function = callee, .args = values};
        inner.results = values;
        inner.pins = pins;
        return call_through_stub(activation, &function, &inner);
    }
    if ((keel_interp_detail(call) & KEEL_CALL_IS_KEEL) ||
        (is_in_heap && !activation->heap->space->native))
        return keel_interp_refuse_call(activation, caller, callee,
                                       "is not interpreted, exported or C");
    if (!call_c(call, callee, values))
        return keel_interp_refuse_call(activation, caller, callee,
                                       "has a signature that libffi refuses");
    return KEEL_OK;
}
