/* The assembler's calls that choose a form of word, and that emit patch sites. */
#include <keel/patch.h>

#include "emit/annotations.h"
#include "emit/asm.h"

void keel_asm_word_form(keel_asm *a, keel_word_form form)
{
    if (form < KEEL_WORD_FORMS)
        a->head.buffer.word_form = form;
    else
        keel_fail_first(&a->unit.error, KEEL_INVALID, "word_form: there is no form %u", form);
}

keel_site keel_asm_patchable_word(keel_asm *a, keel_reg rd, uint64_t value, keel_patching patching)
{
    static const char what[] = "patchable_word";
    if (!keel_asm_require(a, a->is_open && keel_asm_can_hold(a, KEEL_PTR, rd, rd, rd), what,
                          KEEL_BAD_REGISTER) ||
        !keel_asm_require(a, patching <= KEEL_PATCH_STOPPED, what,
                          "it is neither live nor stopped"))
        return (keel_site){KEEL_ABSENT};

    const keel_site_spec spec = {.bits = value,
                                 .site = keel_unit_new_site(&a->unit),
                                 .symbol = {KEEL_ABSENT},
                                 .patching = patching};
    keel_emit_site(&a->head.buffer, rd, &spec);
    return spec.site;
}
