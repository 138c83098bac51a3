/* Loading constants, patchable words and the addresses of labels and symbols. */
#include "emit.h"

enum {
    LONGEST_INLINE = 16 /* the bytes that a load and its pool entry take */
};

/* What FIXUP_FAR and RELOC_FAR complete. `opcode` is addi or a load. */
static uint8_t *put_far(uint8_t *p, uint32_t opcode, keel_reg rd)
{
    const keel_reg base = rd < FIRST_FLOAT ? rd : OWN_SCRATCH;
    return put_i(put_r(p, AUIPC, base, ZERO, ZERO), opcode, rd, base, 0);
}

uint8_t *PORT(spell_out)(uint8_t *p, keel_reg rd, int64_t value)
{
    uint32_t words[KEEL_RISCV64_MAX_LOAD];
    const uint32_t count = keel_riscv64_load_imm((uint64_t)value, rd, words);
    for (uint32_t i = 0; i < count; i++)
        p = put(p, words[i]);
    return p;
}

uint8_t *PORT(load)(keel_buffer *b, uint8_t *p, keel_reg rd, int64_t value)
{
    if (keel_riscv64_imm12(value))
        return put_i(p, ADDI, rd, ZERO, value);
    uint8_t *end = PORT(spell_out)(p, rd, value);
    if (end - p <= (b->word_form == KEEL_WORD_POOL ? 4 : LONGEST_INLINE))
        return end;
    keel_buffer_pooled(b, p, FIXUP_FAR, 0, (uint64_t)value, WORD);
    return put_far(p, LD, rd);
}

/* Only what one lui can make goes by way of an integer register. */
static uint8_t *load_float(keel_buffer *b, uint8_t *p, bool is_double, keel_reg rd, int64_t bits)
{
    if (is_double ? bits == 0 : keel_riscv64_low_imm(bits) == 0) {
        const keel_reg holder = holder_of(b, &p, OWN_SCRATCH, bits);
        return put_r(p, FMV_W_X | double_if(is_double), rd, holder, ZERO);
    }
    keel_buffer_pooled(b, p, FIXUP_FAR, 0, is_double ? (uint64_t)bits : (uint32_t)bits,
                       is_double ? 8 : 4);
    return put_far(p, is_double ? FLD : FLW, rd);
}

void PORT(constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    keel_buffer_advance(b, keel_type_is_float(type)
                               ? load_float(b, b->cursor, type == KEEL_F64, rd, bits)
                               : PORT(load)(b, b->cursor, rd, bits));
}

void PORT(symbol_address)(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    keel_buffer_reloc(b, b->cursor, RELOC_FAR, symbol.symbol);
    keel_buffer_advance(b, put_far(b->cursor, symbol.imported ? LD : ADDI, rd));
}

void PORT(label_address)(keel_buffer *b, keel_reg rd, keel_label label)
{
    keel_buffer_fixup(b, b->cursor, FIXUP_FAR, 0, label);
    keel_buffer_advance(b, put_far(b->cursor, ADDI, rd));
}

/* In every form it is one aligned word of the pool, so a patch changes no instruction. */
void PORT(patchable_word)(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    (void)form;
    keel_buffer_pooled_site(b, b->cursor, FIXUP_FAR, 0, bits);
    keel_buffer_advance(b, put_far(b->cursor, LD, rd));
}
