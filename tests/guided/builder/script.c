/* A script's outline: it declares its functions, and then builds each in turn. */
#include "script.h"

#include <keel/c_type.h>
#include <keel/ir_sites.h>

enum {
    MOST_CALLS = 120 /* in one function */
};

/* Returns how many entries it has written. */
static uint32_t pick_entries(script *s, keel_conv conv, keel_type *to)
{
    const uint32_t kind = conv == KEEL_CONV_C ? pick(s, 16) : 0;
    *to = kind == 1 ? (keel_type)(KEEL_I8 + pick(s, KEEL_BOOL - KEEL_I8 + 1))
                    : pick_type(s, keel_ops[KEEL_OP_COPY].types);
    if (kind != 2) {
        s->is_unsafe |= *to > KEEL_BOOL;
        return 1;
    }
    s->is_unsafe = true;
    to[1] = to[2] = to[0];
    to[0] = KEEL_STRUCT;
    to[3] = KEEL_STRUCT_END;
    return 4;
}

static void declare(script *s, function *f)
{
    keel_type entries[4 * 2 * MAX_ARITY];
    keel_signature signature = {.params = entries,
                                .conv = pick(s, 3) ? KEEL_CONV_KEEL : KEEL_CONV_C};
    for (uint32_t count = pick(s, MAX_ARITY); count > 0; count--)
        signature.param_count += pick_entries(s, signature.conv, entries + signature.param_count);
    keel_type *results = entries + signature.param_count;
    signature.results = results;
    for (uint32_t count = pick(s, signature.conv == KEEL_CONV_C ? 2 : 6); count > 0; count--)
        signature.result_count += pick_entries(s, signature.conv, results + signature.result_count);

    s->has_c |= signature.conv == KEEL_CONV_C;
    f->sig = keel_sig_of(s->compiler, &signature);
    f->symbol = keel_declare(s->compiler, "f", f->sig);
    keel_export(s->compiler, f->symbol);
    if (keel_signature_check(&signature, NULL) == KEEL_OK)
        f->held = keel_held_signature(&signature, f->types);
}

static void define(script *s, const function *own)
{
    s->stale = s->values[0];
    s->own = own;
    s->fn = keel_fn_begin(s->compiler, own->symbol);
    s->value_count = s->variable_count = s->block_count = s->slot_count = 0;
    if (pick(s, 8) == 1) {
        const keel_symbol entry = keel_declare(s->compiler, "entry", own->sig);
        keel_entry(s->fn, entry, pick_target(s));
    }
    for (uint32_t i = 0; i < own->held.param_count; i++)
        keep_value(s, keel_param(s->fn, i));
    const bool is_last = own == &s->functions[s->function_count - 1];
    for (uint32_t n = is_last ? MOST_CALLS : pick(s, MOST_CALLS); n > 0 && s->next < s->end; n--)
        play_call(s);
    play_return(s);

    for (uint32_t i = 0; i < s->block_count; i++) {
        if (s->is_started[i])
            continue;
        keel_block_start(s->fn, s->blocks[i]);
        s->value_count = 0;
        for (uint32_t n = 0; n < s->variable_count; n++)
            keep_value(s, keel_get(s->fn, s->variables[n]));
        play_return(s);
    }
    keel_fn_end(s->fn);
}

void play_script(script *s)
{
    s->function_count = 1 + pick(s, MAX_FUNCTIONS);
    for (uint32_t i = 0; i < s->function_count; i++)
        declare(s, &s->functions[i]);
    for (uint32_t i = 0; i < s->function_count; i++)
        define(s, &s->functions[i]);
    s->is_unsafe |= s->is_forged || (s->has_c && s->uses_pins);
}
