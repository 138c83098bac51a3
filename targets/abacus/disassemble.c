/* Abacus's instructions as text. Destinations come first, as in the compiler notes. */
#include "cpu.h"

#include <keel/spelling.h>

#include <inttypes.h>
#include <stdio.h>

keel_decoder keel_abacus_disassemble;

enum {
    FIELD_ROOM = 16,
    LINE_ROOM = 96,
};

/* What a letter of encode.h's operands stands for. Returns its length. */
static int write_field(char *to, char letter, abacus_insn insn, keel_addr address)
{
    static const char registers[] = "dabefgpqr";
    const uint32_t fields[] = {insn.d, insn.a, insn.b};
    const char *found = strchr(registers, letter);
    if (letter == 'k' || (letter == 'b' && insn.has_imm))
        return snprintf(to, FIELD_ROOM, "%" PRId32, (int32_t)insn.imm);
    if (letter == 'l')
        return snprintf(to, FIELD_ROOM, "0x%" PRIx32, (uint32_t)address + insn.imm);
    if (letter == 's')
        return snprintf(to, FIELD_ROOM, "p%" PRIu32, insn.x % BANK_SIZE);
    if (!found)
        return snprintf(to, FIELD_ROOM, "%c", letter);
    const size_t bank = (size_t)(found - registers) / 3;
    const uint32_t number = fields[(found - registers) % 3];
    return snprintf(to, FIELD_ROOM, "%c%" PRIu32, "rfp"[bank], bank ? number % BANK_SIZE : number);
}

uint32_t keel_abacus_disassemble(const uint8_t *bytes, size_t size, keel_addr address, char *text,
                                 size_t room)
{
#define FORM(name, mnemonic, operands, cycles) {mnemonic, operands},
    static const struct {
        const char *mnemonic, *operands;
    } forms[AB_OPCODE_COUNT] = {ABACUS_FORMS(FORM)};
    abacus_insn insn = decode(size < 4 ? 0 : keel_read_le32(bytes));
    if (size < size_of(insn) || insn.opcode >= AB_OPCODE_COUNT)
        return 0;
    insn.imm = insn.has_imm ? keel_read_le32(bytes + 4) : 0;

    char operands[LINE_ROOM] = "";
    char *end = operands;
    for (const char *letter = forms[insn.opcode].operands; *letter; letter++)
        end += write_field(end, *letter, insn, address);
    const char *name = forms[insn.opcode].mnemonic;
    const bool tests = strchr(name, '?');
    const char *precision = insn.x & X_DOUBLE ? ".d" : ".s";
    snprintf(text, room, "%.*s%s%s%s%s%s", (int)strcspn(name, "?#"), name, tests ? "." : "",
             tests ? keel_conds[insn.x & X_CONDITION].name : "", strchr(name, '#') ? precision : "",
             *operands ? " " : "", operands);
    return size_of(insn);
}
