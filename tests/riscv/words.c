/* The loads of constants, and the disassembler. */
#include "dialect.h"

#include "../../targets/riscv/opcodes.h"
#include "fuzz/random.h"

#include <keel/disassemble.h>
#include <keel/imm_riscv64.h>

TestSuite(words, .init = start);

/* What the few instructions of a load leave in their register. */
static uint64_t run(const uint32_t *words, uint32_t count)
{
    uint64_t x = UINT64_C(0xbadbadbadbadbad);
    for (const uint32_t *word = words; word < words + count; word++) {
        const uint64_t rs1 = keel_unpack(*word, 15, 5) ? x : 0;
        const uint64_t imm = (uint64_t)keel_unpack_signed(*word, 20, 12);
        const uint32_t operation = *word & 0x707f;
        if ((operation & 0x7f) == 0x37)
            x = (uint64_t)(int32_t)(*word & 0xfffff000);
        else if (operation == 0x13 || operation == 0x1b)
            x = operation == 0x13 ? rs1 + imm : (uint64_t)(int32_t)(rs1 + imm);
        else if ((operation == 0x1013 || operation == 0x5013) && imm < 64)
            x = operation == 0x1013 ? rs1 << imm : rs1 >> imm;
        else if (operation == 0x4013)
            x = rs1 ^ imm;
        else
            cr_assert_fail("%08x has no place in a load", *word);
    }
    return x;
}

Test(loads, every_value_is_loaded_and_one_of_32_bits_in_two_instructions)
{
    rng random = {0};
    for (uint32_t i = 0; i < 100000; i++) {
        uint64_t value = 0;
        for (uint32_t runs = 1 + i % 24; runs > 0; runs--)
            value ^= UINT64_MAX << below(&random, i % 5 ? 64 : 32);
        uint32_t words[KEEL_RISCV64_MAX_LOAD];
        const uint32_t count = keel_riscv64_load_imm(value, 10, words);
        const uint32_t most = keel_fits_signed((int64_t)value, 32) ? 2 : KEEL_RISCV64_MAX_LOAD;
        if (count > most || run(words, count) != value)
            cr_assert_fail("%#llx, in %u", (unsigned long long)value, count);
    }
}

Test(words, a_constant_is_spelled_out_unless_the_pool_takes_less_room)
{
    /* clang-format off */
    static const struct {
        keel_type type;
        int64_t bits;
        const char *text;
    } cases[] = {
        {KEEL_I32, -2048,              "li {d},-2048"},
        {KEEL_I32, INT32_MAX,          "lui {d},0x80000; addiw {d},{d},-1"},
        {KEEL_I64, UINT32_MAX,         "li {d},-1; srli {d},{d},32"},
        {KEEL_I64, 0x1234500000000,    "lui {d},0x12345; slli {d},{d},20"},
        {KEEL_I64, 0x1234567800000001, "lui {d},0x2469; addiw {d},{d},-1329; slli {d},{d},35; "
                                       "addi {d},{d},1"},
        {KEEL_F32, 0x3f800000,         "lui t6,0x3f800; fmv.w.x {d},t6"},
        {KEEL_F64, 0,                  "fmv.d.x {d},zero"},
        {KEEL_I64, 0x123456789abcdef1, "2: auipc {d},0; ld {d},24({d})"},
        {KEEL_F64, 0x123456789abcdef1, "auipc t6,0; fld {d},16(t6)"},
    };
    /* clang-format on */
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        draw(cases[i].type, cases[i].type);
        port->constant(buffer, o.type, o.d, cases[i].bits);
        expect("%s", cases[i].text);
    }
    keel_asm_trap(as, KEEL_TRAP_USER);
    keel_asm_trap(as, KEEL_TRAP_USER);
    expect("!unimp; !unimp; .word 0x9abcdef1; .word 0x12345678");
    verify();
}

/* A branch's target is spelled as an address, which at address 0 is its distance. */
static void expect_again(const char *text, uint32_t word)
{
    const bool branches = (word & MAJOR) == BEQ || (word & MAJOR) == JAL;
    const char *target = strrchr(text, ' ');
    if (branches)
        expect("%.*s .+%s", (int)(target - text), text, target + 1);
    else
        expect("%s", text);
    keel_write_le32(buffer->cursor, word);
    keel_buffer_advance(buffer, buffer->cursor + 4);
}

#define WORD_OF(name, text, major, funct3, top) (top##U) << 20 | (funct3) << 12 | (major),

Test(words, whatever_is_disassembled_assembles_to_the_same_word)
{
    static const uint32_t opcodes[] = {OPCODES(WORD_OF)};
    keel_disassembler d;
    cr_assert(keel_disassembler_open(&d, port));
    rng random = {0};
    for (size_t i = 0; i < 200 * KEEL_COUNT(opcodes); i++) {
        uint32_t word = opcodes[i / 200];
        for (size_t flips = i % 8; flips > 0; flips--)
            word ^= 1U << (3 + below(&random, 29));
        uint8_t bytes[4];
        keel_write_le32(bytes, word);
        const keel_instruction read = keel_disassemble(&d, bytes, sizeof bytes, 0);
        cr_assert(read.size == 4 || i % 8 != 0, "%08x is not understood", word);
        /* GNU as has no way to say that a fence orders nothing. */
        if (read.size != 0 && !((word & MAJOR) == FENCE && strchr(read.text, '0')))
            expect_again(read.text, word);
    }
    keel_disassembler_close(&d);
    verify();
}
