/* The assembler's calls that choose a form of word, and that emit patch sites. */
#include "emit/asm.h"

void keel_asm_word_form(keel_asm *a, keel_word_form form)
{
    if (form < KEEL_WORD_FORMS)
        a->head.buffer.word_form = form;
    else
        keel_fail_first(&a->unit.error, KEEL_INVALID, "word_form: there is no form %u", form);
}

static const keel_site no_site = {KEEL_ABSENT};

static keel_site emit(keel_asm *a, const char *what, keel_reg rd, keel_site_spec spec)
{
    if (!keel_asm_require(a, a->is_open, what, ""))
        return no_site;
    spec.site = keel_unit_new_site(&a->unit);
    keel_emit_site(&a->head.buffer, rd, &spec);
    return spec.site;
}

static keel_site bits_site(keel_asm *a, const char *what, keel_reg rd, keel_site_spec spec)
{
    spec.symbol.index = KEEL_ABSENT;
    return keel_asm_require_word(a, rd, what) &&
                   keel_asm_require(a, spec.patching <= KEEL_PATCH_STOPPED, what,
                                    "it is neither live nor stopped")
               ? emit(a, what, rd, spec)
               : no_site;
}

keel_site keel_asm_patchable_word(keel_asm *a, keel_reg rd, uint64_t value, keel_patching patching)
{
    return bits_site(a, "patchable_word", rd,
                     (keel_site_spec){.bits = value, .patching = patching});
}

keel_site keel_asm_embedded_ref(keel_asm *a, keel_reg rd, uint64_t value, keel_patching patching)
{
    return bits_site(a, "embedded_ref", rd,
                     (keel_site_spec){.bits = value, .use = KEEL_SITE_REF, .patching = patching});
}

/* ---- Addresses of code ---- */

keel_site keel_asm_symbol_site(keel_asm *a, keel_reg rd, keel_symbol symbol)
{
    static const char what[] = "patchable";
    return keel_asm_require_symbol(a, symbol, what)
               ? emit(a, what, rd, (keel_site_spec){.symbol = symbol, .use = KEEL_SITE_CODE})
               : no_site;
}

static keel_site label_site(keel_asm *a, keel_reg rd, keel_label label)
{
    static const char what[] = "patchable";
    return keel_asm_require_label(a, label, what)
               ? emit(a, what, rd, (keel_site_spec){.label = label, .use = KEEL_SITE_CODE})
               : no_site;
}

keel_site keel_asm_patchable_address(keel_asm *a, keel_reg rd, keel_symbol function)
{
    return keel_asm_require_word(a, rd, "patchable") ? keel_asm_symbol_site(a, rd, function)
                                                     : no_site;
}

keel_site keel_asm_patchable_label(keel_asm *a, keel_reg rd, keel_label label)
{
    return keel_asm_require_word(a, rd, "patchable") ? label_site(a, rd, label) : no_site;
}

keel_site keel_asm_label_site(keel_asm *a, keel_label label)
{
    return label_site(a, KEEL_NO_REG, label);
}

/* `site` has just been loaded into the scratch register. */
static keel_site jump_through(keel_asm *a, keel_site site)
{
    a->target->tail_call(&a->head.buffer, NULL, 0,
                         (keel_callee){.reg = keel_word_scratch(a->target)});
    return site;
}

keel_site keel_asm_patchable_jump(keel_asm *a, keel_label target)
{
    return jump_through(a, label_site(a, keel_word_scratch(a->target), target));
}

keel_site keel_asm_patchable_jump_symbol(keel_asm *a, keel_symbol target)
{
    return jump_through(a, keel_asm_symbol_site(a, keel_word_scratch(a->target), target));
}
