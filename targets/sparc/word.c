/* Constants, patchable words, and the addresses of labels and symbols. */
#include "emit.h"

uint8_t *SPARC(load_wide)(uint8_t *p, keel_reg rd, keel_reg spare, uint32_t width, int64_t value)
{
    uint32_t words[KEEL_SPARC_MAX_LOAD];
    const uint32_t count = keel_sparc_load_imm((uint64_t)value, width, rd, spare, words);
    for (uint32_t i = 0; i < count; i++)
        p = put(p, words[i]);
    return p;
}

static void load_pooled(keel_buffer *b, sparc_word opcode, uint32_t rd, keel_reg spare,
                        uint64_t bits, uint32_t size)
{
    uint8_t *p = b->cursor;
    const keel_reg pc = read_pc(b, &p);
    keel_buffer_pooled(b, p, FIXUP_FAR, 0, bits, size);
    keel_buffer_advance(b, put_far(p, opcode, rd, pc, spare));
}

static void float_constant(keel_buffer *b, keel_type type, keel_reg rd, uint64_t bits)
{
    if (type == KEEL_F32)
        load_pooled(b, OP_LDF, single_of(rd), SCRATCH, bits, sizeof(float));
    else
        load_pooled(b, OP_LDDF, double_of(rd), SCRATCH, bits, sizeof(double));
}

static void wide_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    const uint32_t width = IS_64 && (type == KEEL_I64 || !b->i32s_may_be_loose) ? 64 : 32;
    uint8_t *end = SPARC(load_wide)(b->cursor, rd, OWN_SCRATCH, width, bits);
    if (b->word_form == KEEL_WORD_POOL && end > b->cursor + 4)
        load_pooled(b, OP_LOAD_WORD, rd, rd, (uint64_t)bits, WORD);
    else
        keel_buffer_advance(b, end);
}

void SPARC(constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    if (keel_type_is_float(type))
        float_constant(b, type, rd, (uint64_t)bits);
    else if (keel_fits_signed(bits, 13))
        keel_buffer_advance(b, put(b->cursor, mov(rd, simm13(bits))));
    else
        wide_constant(b, type, rd, bits);
}

void SPARC(patchable_word)(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    uint8_t *p = b->cursor;
    if (!IS_64 && form != KEEL_WORD_POOL) {
        keel_buffer_site(b, p, SPARC_RELOC_WORD);
        put3(put(p, sethi(rd, 0)), OP_OR, rd, rd, HAS_IMM);
        set_word_pair(p, (uint32_t)bits);
        keel_buffer_advance(b, p + 8);
        return;
    }
    const keel_reg pc = read_pc(b, &p);
    keel_buffer_pooled_site(b, p, FIXUP_FAR, 0, bits);
    keel_buffer_advance(b, put_far(p, OP_LOAD_WORD, rd, pc, rd));
}

void SPARC(label_address)(keel_buffer *b, keel_reg rd, keel_label label)
{
    uint8_t *p = b->cursor;
    const keel_reg pc = read_pc(b, &p);
    keel_buffer_fixup(b, p, FIXUP_FAR, 0, label);
    keel_buffer_advance(b, put_far(p, OP_ADD, rd, pc, rd));
}

uint8_t *SPARC(find_symbol)(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    uint8_t *p = b->cursor;
    const keel_reg pc = read_pc(b, &p);
    keel_buffer_reloc(b, p, SPARC_RELOC_FAR, symbol.symbol);
    return put_far(p, symbol.imported ? OP_LOAD_WORD : OP_ADD, rd, pc, rd);
}

void SPARC(symbol_address)(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    keel_buffer_advance(b, SPARC(find_symbol)(b, rd, symbol));
}
