/* The three ways to load a word that fits no single instruction, and far addresses. */
#include "emit.h"

/* The form that was asked for, if the machine has it. docs/immediates.md says why else a pool. */
static keel_word_form form_of(keel_word_form asked, keel_features features)
{
    const bool is_had =
        asked == KEEL_WORD_BYTES || (asked == KEEL_WORD_HALVES && (features & ARM_MOVW));
    return is_had ? asked : KEEL_WORD_POOL;
}

static uint8_t *put_halves(uint8_t *p, keel_reg rd, uint32_t value)
{
    uint8_t *end = put_rn_rd(put_rn_rd(p, OP_MOVW, rd, 0, 0), OP_MOVT, rd, 0, 0);
    set_halves(p, value);
    return end;
}

/* The first three of four instructions that each take a byte, with zeros for them. */
static uint8_t *start_bytes(uint8_t *p, a32_word first, keel_reg rn, a32_word next, keel_reg rd)
{
    p = put_rn_rd(p, first | HAS_IMM, rd, rn, 0);
    return put_rn_rd(put_rn_rd(p, next | HAS_IMM, rd, rd, 0), next | HAS_IMM, rd, rd, 0);
}

static uint8_t *put_literal_load(uint8_t *p, keel_reg rd)
{
    return put_rn_rd(p, OP_LDR, rd, PC, 0);
}

uint8_t *keel_arm_load_word(keel_buffer *b, uint8_t *p, keel_reg rd, uint32_t value)
{
    uint32_t operand = 0;
    if (rotated_imm(value, &operand))
        return put_rn_rd(p, OP_MOV | HAS_IMM, rd, 0, operand);
    if (rotated_imm(~value, &operand))
        return put_rn_rd(p, OP_MVN | HAS_IMM, rd, 0, operand);

    if (value <= UINT16_MAX && (b->features & ARM_MOVW))
        return put_halves(p, rd, value) - 4; /* the movw alone */

    const keel_word_form form = form_of(b->word_form, b->features);
    if (form == KEEL_WORD_HALVES)
        return put_halves(p, rd, value);
    if (form == KEEL_WORD_POOL) {
        keel_buffer_pooled(b, p, FIXUP_LDR, 0, value, sizeof value);
        return put_literal_load(p, rd);
    }
    /* Nothing will patch these bytes, so there are only as many as the value needs. */
    uint32_t words[KEEL_ARM_MAX_LOAD];
    const uint32_t count = keel_arm_load_imm(value, false, rd, words);
    for (uint32_t i = 0; i < count; i++, p += 4)
        keel_write_le32(p, words[i]);
    return p;
}

void keel_arm_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    if (keel_type_is_float(type))
        keel_arm_float_constant(b, type, rd, bits);
    else
        keel_buffer_advance(b, keel_arm_load_word(b, b->cursor, rd, (uint32_t)bits));
}

void keel_arm_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    uint8_t *site = b->cursor;
    uint8_t *end = NULL;
    switch (form_of(form, b->features)) {
    case KEEL_WORD_HALVES:
        keel_buffer_site(b, site, ARM_RELOC_WORD_HALVES);
        end = put_halves(site, rd, (uint32_t)bits);
        break;
    case KEEL_WORD_BYTES:
        keel_buffer_site(b, site, ARM_RELOC_WORD_BYTES);
        end = put_rn_rd(start_bytes(site, OP_MOV, 0, OP_ORR, rd), OP_ORR | HAS_IMM, rd, rd, 0);
        set_bytes(site, (uint32_t)bits);
        break;
    default:
        keel_buffer_pooled_site(b, site, FIXUP_LDR, 0, (uint32_t)bits);
        end = put_literal_load(site, rd);
        break;
    }
    keel_buffer_advance(b, end);
}

/* An ldr takes the place of the last add, and has the same 12 bits for its operand. */
uint8_t *keel_arm_far_address(uint8_t *p, bool in_halves, keel_reg rd, bool loads)
{
    const a32_word ldr = OP_LDR | ADDS_OFFSET;
    if (in_halves)
        return put_rn_rd(put_halves(p, rd, 0), loads ? ldr | HAS_INDEX : OP_ADD, rd, PC, rd);
    p = start_bytes(p, OP_ADD, PC, OP_ADD, rd);
    return put_rn_rd(p, loads ? ldr : OP_ADD | HAS_IMM, rd, rd, 0);
}
