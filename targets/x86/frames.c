/* Reads frames back from the host's code. It knows the lengths of the instructions that the
 * emitters write, and of their kin. */
#include "format.h"

#include <keel/host_frames.h>

enum {
    WORD = sizeof(void *),
    IS_WIDE = WORD == 8,
    SCRATCH = IS_WIDE ? R11 : RCX,
    LONGEST = 32, /* more than any instruction, however its bytes are misread */

    OP_VEX3 = 0xc4,
    OP_VEX2 = 0xc5,
};

typedef struct instruction {
    x86_code code; /* the map and the opcode byte */
    uint8_t rex;
    bool is_16_bit;
    uint8_t reg; /* these two are ModRM's, without REX */
    uint8_t rm;
    bool is_on_regs;
    int32_t number; /* the immediate, or else the offset */
} instruction;

/* ---- Lengths ---- */

static const uint8_t *read_opcode(const uint8_t *p, instruction *in)
{
    for (int count = 0; count < 4 && (*p == 0x66 || *p == 0xf0 || (*p & 0xfe) == 0xf2); count++)
        in->is_16_bit |= *p++ == 0x66;
    if (IS_WIDE && (*p & 0xf0) == 0x40)
        in->rex = *p++;
    x86_code map = 0;
    if (*p == OP_VEX2 || *p == OP_VEX3) {
        map = *p == OP_VEX2 ? MAP_0F : (p[1] & 3U) * MAP_0F;
        p += *p == OP_VEX2 ? 2 : 3;
    } else if (*p == 0x0f) {
        map = p[1] == 0x38 ? MAP_0F38 : p[1] == 0x3a ? MAP_0F3A : MAP_0F;
        p += map == MAP_0F ? 1 : 2;
    }
    in->code = map | *p;
    return p + 1;
}

static bool has_modrm(x86_code code)
{
    switch (code) {
    case 0x00 ... 0x3f:
        return !(code & 4);
    case OP_MOVSXD:
    case OP_IMUL_IMM:
    case OP_IMUL_IMM | 2:
    case 0x80 ... 0x8f:
    case 0xc0 ... 0xc1:
    case 0xc6 ... 0xc7:
    case 0xd0 ... 0xdf:
    case 0xf6 ... 0xf7:
    case 0xfe ... 0xff:
        return true;
    case OP_UD2:
    case MAP_0F | 0x80 ... MAP_0F | 0x8f:
    case MAP_0F | 0xc8 ... MAP_0F | 0xcf:
        return false;
    default:
        return code >= MAP_0F;
    }
}

static uint32_t immediate_size(const instruction *in)
{
    const uint32_t full = in->is_16_bit ? 2 : 4;
    switch (in->code) {
    case OP_IMUL_IMM | 2:
    case OP_JCC_SHORT ... 0x80:
    case OP_ALU_IMM8:
    case 0xc0 ... 0xc1:
    case OP_STORE_IMM - 1:
    case OP_JMP_SHORT:
    case MAP_0F | 0x70 ... MAP_0F | 0x73:
    case MAP_0F | 0xc2:
    case MAP_0F3A ... MAP_0F3A | 0xff:
        return 1;
    case OP_RET_POPPING:
        return 2;
    case OP_IMUL_IMM:
    case OP_ALU_IMM:
    case OP_STORE_IMM:
    case OP_CALL:
    case OP_JMP:
    case MAP_0F | 0x80 ... MAP_0F | 0x8f:
        return full;
    case OP_MOV_IMM ... OP_MOV_IMM | 7:
        return in->rex & 8 ? 8 : full;
    case OP_UNARY - 1 ... OP_UNARY: /* only test has one */
        return in->reg ? 0 : in->code == OP_UNARY ? full : 1;
    default:
        return 0;
    }
}

static const uint8_t *read_number(const uint8_t *p, uint32_t size, instruction *in)
{
    if (size)
        in->number = size == 1 ? (int8_t)*p : (int32_t)keel_read_le32(p);
    return p + size;
}

static const uint8_t *read_operands(const uint8_t *p, instruction *in)
{
    const uint32_t mod = *p >> 6;
    in->reg = *p >> 3 & 7;
    in->rm = *p++ & 7;
    in->is_on_regs = mod == 3;
    if (in->is_on_regs)
        return p;
    if (in->rm == RSP)
        in->rm = *p++ & 7;
    return read_number(p, mod == 0 && in->rm == RBP ? 4 : mod * mod, in);
}

/* ---- Effects ---- */

static uint32_t dwarf_number(uint32_t reg)
{
    static const uint8_t wide[] = {
        [RAX] = 0, [RDX] = 1, [RCX] = 2, [RBX] = 3, [RSI] = 4, [RDI] = 5, [RBP] = 6, [RSP] = 7};
    return IS_WIDE && reg < R8 ? wide[reg] : reg;
}

static void read_effect(const instruction *in, uint32_t depth, bool is_last, keel_step *step)
{
    const bool rm_is_sp = in->rm == RSP && !(in->rex & 1);
    switch (in->code) {
    case OP_PUSH ... OP_PUSH | 7:
        step->lowers = WORD;
        keel_step_saves(step, dwarf_number((in->rex & 1U) << 3 | (in->code & 7)), 0);
        break;
    case OP_POP ... OP_POP | 7:
        step->lowers = -WORD;
        break;
    case OP_ALU_IMM:
    case OP_ALU_IMM8:
        if (in->is_on_regs && rm_is_sp && (in->reg == ALU_ADD || in->reg == ALU_SUB))
            step->lowers = in->reg == ALU_SUB ? in->number : -in->number;
        break;
    case OP_MOV:
        step->takes_link = !in->is_on_regs && rm_is_sp && in->number == (int32_t)(depth - WORD) &&
                           ((in->rex & 4) << 1 | in->reg) == SCRATCH;
        break;
    case OP_LEA:
        if (in->reg == RSP && !(in->rex & 4) && rm_is_sp)
            step->lowers = -in->number;
        break;
    case OP_CALL: /* i386 reads its pc by calling the next instruction */
        step->transfers = in->number != 0 || is_last;
        step->lowers = step->transfers ? 0 : WORD;
        break;
    default:
        step->transfers = in->code == OP_INDIRECT || in->code == OP_JMP ||
                          in->code == OP_JMP_SHORT || in->code == OP_RET ||
                          in->code == OP_RET_POPPING || in->code == OP_UD2;
    }
}

static void read_step(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step)
{
    uint8_t bytes[LONGEST] = {0};
    memcpy(bytes, at, left < LONGEST ? left : LONGEST);
    instruction in = {0};
    const uint8_t *p = read_opcode(bytes, &in);
    if (has_modrm(in.code))
        p = read_operands(p, &in);
    step->size = (uint32_t)(read_number(p, immediate_size(&in), &in) - bytes);
    read_effect(&in, depth, step->size >= left, step);
}

const keel_frame_reader keel_host_frames = {
    .read_step = read_step,
    .sp = IS_WIDE ? 7 : 4,
    .link = IS_WIDE ? 16 : 8,
    .scratch = SCRATCH, /* whose number is the same */
    .pushed_bytes = WORD,
    KEEL_LIBGCC_FRAMES,
};
