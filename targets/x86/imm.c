/* The instruction that loads a constant, for programs that do not link the encoder's tables. */
#include <keel/imm_x86.h>

#include <keel/bits.h>

enum {
    REX = 0x40,
    REX_B = 1,
    REX_R = 4,
    REX_W = 8,
    MOD_REGISTER = 0xc0
};

/* `rd` ends the opcode, or ModRM where there is one. */
static const struct {
    uint8_t rex;
    uint8_t opcode;
    bool has_modrm;
    uint8_t imm_size;
} forms[] = {
    [KEEL_X86_XOR] = {0, 0x33, true, 0},
    [KEEL_X86_MOV_32] = {0, 0xb8, false, 4},
    [KEEL_X86_MOV_SIGNED] = {REX_W, 0xc7, true, 4},
    [KEEL_X86_MOV_64] = {REX_W, 0xb8, false, 8},
};

uint32_t keel_x86_load_imm(uint64_t value, uint32_t width, bool keep_flags, uint32_t rd,
                           uint8_t bytes[KEEL_X86_MAX_LOAD])
{
    keel_x86_load form = keel_x86_choose_load(value, width, keep_flags);
    uint32_t reg = form == KEEL_X86_XOR ? rd : 0;
    uint32_t rex = forms[form].rex | (reg >> 3) * REX_R | (rd >> 3) * REX_B;
    uint32_t size = 0;
    if (rex)
        bytes[size++] = (uint8_t)(REX | rex);
    bytes[size++] = forms[form].opcode;
    if (forms[form].has_modrm)
        bytes[size++] = (uint8_t)(MOD_REGISTER | (reg & 7) << 3);
    bytes[size - 1] |= (uint8_t)(rd & 7);
    if (forms[form].imm_size)
        keel_write(bytes + size, forms[form].imm_size, KEEL_LITTLE_ENDIAN, value);
    return size + forms[form].imm_size;
}
