/* Loading constants, patchable words and the addresses of labels and symbols. */
#include "emit.h"

/* The form that the caller has recorded at the cursor. `last` adds or loads. fir is the pc. */
static void finish_far(keel_buffer *b, i860_word last, keel_reg rd)
{
    uint8_t *p = put_imm(put_regs(b->cursor, LD_C, 0, FIR, rd), ORH, 0, ZERO, OWN_SCRATCH);
    keel_buffer_advance(b, put(put_regs(p, ADDU, OWN_SCRATCH, rd, rd), imm_form(last, 0, rd, rd)));
}

/* The pool is no shorter than two halves, so it serves only those who ask for it. */
void keel_i860_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    uint8_t *p = b->cursor;
    if (type == KEEL_F64) {
        p = keel_i860_load_double(p, rd, (uint64_t)bits);
    } else if (type == KEEL_F32) {
        const keel_reg holder = holder_of(&p, OWN_SCRATCH, (uint32_t)bits);
        p = to_float(p, holder, rd);
    } else {
        p = load_imm(p, rd, (uint32_t)bits);
        if (KEEL_UNLIKELY(b->word_form == KEEL_WORD_POOL) && p != b->cursor + 4) {
            keel_buffer_pooled(b, b->cursor, FIXUP_FAR, 0, (uint64_t)bits, 4);
            finish_far(b, OP_LD_L, rd);
            return;
        }
    }
    keel_buffer_advance(b, p);
}

void keel_i860_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    uint8_t *site = b->cursor;
    if (form == KEEL_WORD_POOL) {
        keel_buffer_pooled_site(b, site, FIXUP_FAR, 0, bits);
        finish_far(b, OP_LD_L, rd);
        return;
    }
    keel_buffer_site(b, site, I860_RELOC_WORD);
    uint8_t *p = put_imm(site, ORH, (uint32_t)bits >> 16, ZERO, rd);
    keel_buffer_advance(b, put_imm(p, OR, (uint32_t)bits, rd, rd));
}

void keel_i860_label_address(keel_buffer *b, keel_reg rd, keel_label label)
{
    keel_buffer_fixup(b, b->cursor, FIXUP_FAR, 0, label);
    finish_far(b, OP(ADDU), rd);
}

void keel_i860_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    keel_buffer_reloc(b, b->cursor, I860_RELOC_FAR, symbol.symbol);
    finish_far(b, symbol.imported ? OP_LD_L : OP(ADDU), rd);
}
