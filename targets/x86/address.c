/* Addresses of code and of cells, and words that can be patched. Only an import's cell on i386
 * depends on where the code is placed. */
#include "emit.h"

/* The fixup of an offset from the pc, and the bytes of it that come before the offset. */
enum {
    PC_FIXUP = IS_I386 ? FIXUP_POPPED : FIXUP_REL32,
    PC_FIXUP_LEAD = IS_I386 ? X86_POP_TO_OFFSET : 0,
};

/* All but the offset of a lea or a load that counts from the pc. i386 gets its pc by calling the
 * next instruction, which processors know not to take for a call that will return. */
KEEL_INLINE uint8_t *from_pc(uint8_t *p, x86_code code, keel_reg rd)
{
    if (!IS_I386)
        return reg_rip(p, REX_W | code, rd);
    p = pop(put_imm(p, OP_CALL, 5), rd);
    return reg_mem(p, code, rd, keel_at(rd, INT32_MAX)) - 4;
}

void X86(symbol_address)(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    const x86_reloc kind = IS_I386 ? X86_RELOC_POPPED32 : X86_RELOC_REL32;
    if (symbol.imported)
        reg_cell(b, WORD_WIDE | OP_MOV, rd, symbol.symbol);
    else
        end_with_symbol(b, from_pc(b->cursor, OP_LEA, rd), kind, symbol.symbol);
}

void X86(label_address)(keel_buffer *b, keel_reg rd, keel_label label)
{
    uint8_t *offset = from_pc(b->cursor, OP_LEA, rd);
    keel_buffer_fixup(b, offset - PC_FIXUP_LEAD, PC_FIXUP, 0, label);
    keel_buffer_advance(b, offset + 4);
}

void X86(patchable_word)(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    uint8_t *p = b->cursor;
    if (form == KEEL_WORD_POOL) {
        uint8_t *offset = from_pc(p, OP_MOV, rd);
        keel_buffer_pooled_site(b, offset - PC_FIXUP_LEAD, PC_FIXUP, 0, bits);
        keel_buffer_advance(b, offset + 4);
    } else {
        keel_buffer_site(b, p, X86_RELOC_MOV);
        keel_buffer_advance(b,
                            put_imm(with_reg(p, WORD_WIDE | OP_MOV_IMM, rd), (int64_t)bits, WORD));
    }
}
