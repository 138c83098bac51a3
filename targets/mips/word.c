/* Loading constants, patchable words and the addresses of labels and symbols. */
#include "emit.h"

uint8_t *MIPS(load_wide)(uint8_t *p, keel_reg rd, int64_t value)
{
    mips_word words[KEEL_MIPS_MAX_LOAD];
    const uint32_t count = keel_mips_load_imm((uint64_t)value, 64, rd, words);
    for (uint32_t i = 0; i < count; i++)
        p = put(p, words[i]);
    return p;
}

/* Ends what borrow_link began, at the far form that the caller has recorded. */
static void finish_far(keel_buffer *b, uint8_t *p, mips_major last, keel_reg rd)
{
    keel_buffer_advance(b, restore_link(put_far(p, last, rd)));
}

/* Reading pc is dear, so the pool serves only those who ask for it. */
static KEEL_COLD void load_pooled(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    uint8_t *p = borrow_link(b->cursor);
    keel_buffer_pooled(b, p, FIXUP_FAR, 0, (uint64_t)bits, keel_type_size(type, WORD));
    finish_far(b, p, is_wide_type(type) ? LD : LW, rd);
}

void MIPS(constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    if (keel_type_is_float(type)) {
        MIPS(float_constant)(b, type, rd, bits);
        return;
    }
    uint8_t *end = load_imm(b->cursor, rd, bits);
    if (KEEL_UNLIKELY(b->word_form == KEEL_WORD_POOL) && end != b->cursor + 4)
        load_pooled(b, type, rd, bits);
    else
        keel_buffer_advance(b, end);
}

static void patchable_halves(keel_buffer *b, keel_reg rd, uint64_t bits)
{
    uint8_t *site = b->cursor;
    uint8_t *p = put_i(put_i(site, LUI, rd, ZERO, 0), ORI, rd, rd, 0);
    for (size_t loaded = 4; loaded < WORD; loaded += 2)
        p = put_i(put_shift(p, OP_DSLL, rd, rd, 16), ORI, rd, rd, 0);
    set_word(site, ORDER, WORD, bits);
    keel_buffer_site(b, site, MIPS_RELOC_WORD);
    keel_buffer_advance(b, p);
}

void MIPS(patchable_word)(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    if (form != KEEL_WORD_POOL) {
        patchable_halves(b, rd, bits);
        return;
    }
    uint8_t *p = borrow_link(b->cursor);
    keel_buffer_pooled_site(b, p, FIXUP_FAR, 0, bits);
    finish_far(b, p, LOAD_WORD, rd);
}

void MIPS(label_address)(keel_buffer *b, keel_reg rd, keel_label label)
{
    uint8_t *p = borrow_link(b->cursor);
    keel_buffer_fixup(b, p, FIXUP_FAR, 0, label);
    finish_far(b, p, ADD_IMM_WORD, rd);
}

void MIPS(symbol_address)(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    uint8_t *p = borrow_link(b->cursor);
    keel_buffer_reloc(b, p, MIPS_RELOC_FAR, symbol.symbol);
    finish_far(b, p, symbol.imported ? LOAD_WORD : ADD_IMM_WORD, rd);
}
