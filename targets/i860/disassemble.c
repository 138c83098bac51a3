/* Finds a word's form in a table, and prints its operands. */
#include "disassemble.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* clang-format off */
#define FORM(name, operands, opcode) {name, operands, opcode, false}
#define TWO_FORMS(name, opcode, with_register, with_imm) \
    FORM(name, with_register, opcode), FORM(name, with_imm, (opcode) | HAS_IMM)

#define LOAD(name, opcode)        TWO_FORMS(name, opcode, "1(2),d", "o(2),d")
#define FLOAT_LOAD(name, opcode)  TWO_FORMS(name, opcode, "1(2)+,g", "o(2)+,g")
#define FLOAT_STORE(name, opcode) TWO_FORMS(name, opcode, "g,1(2)+", "g,o(2)+")
#define SIGNED(name, major)       TWO_FORMS(name, OP(major), "1,2,d", "i,2,d")
#define LOGICAL(name, major, high) \
    TWO_FORMS(name, OP(major), "1,2,d", "u,2,d"), FORM(name "h", "u,2,d", OP(high))

#define SS(name, operands, op, p) {name ".ss", operands, FLOAT_OP(op), p}
#define SD(name, operands, op, p) {name ".sd", operands, FLOAT_OP((op) | DOUBLE_RESULT), p}
#define DS(name, operands, op, p) {name ".ds", operands, FLOAT_OP((op) | DOUBLE_SOURCES), p}
#define D2(name, operands, op, p) {name ".dd", operands, FLOAT_OP((op) | DD), p}
#define ARITHMETIC(...) SS(__VA_ARGS__), SD(__VA_ARGS__), D2(__VA_ARGS__)
#define COMPARE(name, op) \
    FORM(name ".ss", "e,f,g", FLOAT_OP((op) | PIPELINED)), \
    FORM(name ".dd", "e,f,g", FLOAT_OP((op) | PIPELINED | DOUBLE_SOURCES))

const i860_form keel_i860_forms[] = {
    LOAD("ld.b", OP(LD_B)), LOAD("ld.s", OP(LD_SL)), LOAD("ld.l", OP(LD_SL) | IS_LONG),
    FORM("st.b", "1,s(2)", OP(ST_B)), FORM("st.s", "1,s(2)", OP(ST_SL)),
    FORM("st.l", "1,s(2)", OP(ST_SL) | IS_LONG),
    FLOAT_LOAD("fld.l", OP(FLD) | IS_SINGLE),   FLOAT_LOAD("fld.d", OP(FLD)),
    FLOAT_LOAD("fld.q", OP(FLD) | IS_QUAD),
    FLOAT_STORE("fst.l", OP(FST) | IS_SINGLE),  FLOAT_STORE("fst.d", OP(FST)),
    FLOAT_STORE("fst.q", OP(FST) | IS_QUAD),
    FLOAT_LOAD("pfld.l", OP(PFLD) | IS_SINGLE), FLOAT_LOAD("pfld.d", OP(PFLD)),
    FORM("pst.d", "g,o(2)+", OP(PST)), FORM("flush", "o(2)+", OP(FLUSH) | IS_QUAD),
    FORM("ixfr", "1,g", OP(IXFR)), FORM("ld.c", "c,d", OP(LD_C)), FORM("st.c", "1,c", OP(ST_C)),

    SIGNED("addu", ADDU), SIGNED("subu", SUBU), SIGNED("adds", ADDS), SIGNED("subs", SUBS),
    SIGNED("shl", SHL), SIGNED("shr", SHR), SIGNED("shra", SHRA), FORM("shrd", "1,2,d", OP(SHRD)),
    LOGICAL("and", AND, ANDH), LOGICAL("andnot", ANDNOT, ANDNOTH),
    LOGICAL("or", OR, ORH), LOGICAL("xor", XOR, XORH),

    TWO_FORMS("btne", OP(BTNE), "1,2,b", "5,2,b"), TWO_FORMS("bte", OP(BTE), "1,2,b", "5,2,b"),
    FORM("bla", "1,2,b", OP(BLA)), FORM("br", "l", OP(BR)), FORM("call", "l", OP(CALL)),
    FORM("bc", "l", OP(BC)), FORM("bc.t", "l", OP(BC_T)),
    FORM("bnc", "l", OP(BNC)), FORM("bnc.t", "l", OP(BNC_T)),
    FORM("bri", "1", OP(BRI)), FORM("calli", "1", OP(ESCAPE) | CALLI),
    FORM("trap", "1,2,d", OP(TRAP)), FORM("intovr", "", OP(ESCAPE) | INTOVR),
    FORM("lock", "", OP(ESCAPE) | LOCK), FORM("unlock", "", OP(ESCAPE) | UNLOCK),

    ARITHMETIC("fmul", "e,f,g", FMUL, true), D2("fmlow", "e,f,g", FMLOW, false),
    ARITHMETIC("frcp", "f,g", FRCP, false), ARITHMETIC("frsqr", "f,g", FRSQR, false),
    ARITHMETIC("fadd", "e,f,g", FADD, true), ARITHMETIC("fsub", "e,f,g", FSUB, true),
    ARITHMETIC("famov", "e,g", FAMOV, true), DS("famov", "e,g", FAMOV, true),
    SD("fix", "e,g", FIX, true), D2("fix", "e,g", FIX, true),
    SD("ftrunc", "e,g", FTRUNC, true), D2("ftrunc", "e,g", FTRUNC, true),
    SS("fiadd", "e,f,g", FIADD, true), D2("fiadd", "e,f,g", FIADD, true),
    SS("fisub", "e,f,g", FISUB, true), D2("fisub", "e,f,g", FISUB, true),
    COMPARE("pfgt", PFGT), COMPARE("pfle", PFGT | DOUBLE_RESULT), COMPARE("pfeq", PFEQ),
    FORM("fxfr", "e,d", FLOAT_OP(FXFR)),
    FORM(NULL, NULL, 0),
};
/* clang-format on */

static const char *const control_names[] = {"fir",  "psr", "dirbase", "db", "fsr", "epsr",
                                            "bear", "ccr", "p0",      "p1", "p2",  "p3"};

/* Below the bits of a displacement that count, there are those of the opcode. */
static uint32_t offset_mask(const i860_form *form)
{
    return 0 - (major_of(form->opcode) == FLUSH ? 8 : access_size_of(form->opcode));
}

static i860_word bits_of(const i860_form *form, char operand)
{
    /* clang-format off */
    switch (operand) {
    case '1': case 'e': case '5': return reg_form(0, 31, 0, 0);
    case '2': case 'f': case 'c': return reg_form(0, 0, 31, 0);
    case 'd': case 'g':           return reg_form(0, 0, 0, 31);
    case 'i': case 'u':           return 0xffff;
    case 'o':                     return 0xffff & offset_mask(form);
    case 's':                     return split_form(0, 0, 0, (int32_t)offset_mask(form));
    case 'b':                     return split_form(0, 0, 0, -1);
    case 'l':                     return branch_form(0, -1);
    case '+':                     return INCREMENTS;
    default:                      return 0;
    }
    /* clang-format on */
}

static bool may_be_dual(const i860_form *form)
{
    return major_of(form->opcode) == FLOAT || major_of(form->opcode) == SHRD;
}

static bool matches(const i860_form *form, i860_word word)
{
    if (major_of(word) != major_of(form->opcode) ||
        (strchr(form->operands, 'c') && src2_of(word) >= KEEL_COUNT(control_names)))
        return false;
    i860_word free = (may_be_dual(form) ? DUAL : 0U) | (form->has_pipelined ? PIPELINED : 0U);
    for (const char *operand = form->operands; *operand; operand++)
        free |= bits_of(form, *operand);
    return (word & ~free) == form->opcode;
}

typedef struct operand_text {
    char text[16];
} operand_text;

static operand_text printed(const char *format, ...) KEEL_PRINTF(1, 2);
static operand_text printed(const char *format, ...)
{
    operand_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static operand_text integer_register(uint32_t number)
{
    return number / 2 == 1 ? printed("%%%s", number == 2 ? "sp" : "fp")
                           : printed("%%r%" PRIu32, number);
}

static operand_text target(uint32_t address, int32_t words)
{
    return printed("0x%08" PRIx32, target_of(address, words));
}

static operand_text text_of(const i860_form *form, char operand, i860_word word, uint32_t address)
{
    /* clang-format off */
    switch (operand) {
    case '1': return integer_register(src1_of(word));
    case '2': return integer_register(src2_of(word));
    case 'd': return integer_register(dest_of(word));
    case 'e': return printed("%%f%" PRIu32, src1_of(word));
    case 'f': return printed("%%f%" PRIu32, src2_of(word));
    case 'g': return printed("%%f%" PRIu32, dest_of(word));
    case 'c': return printed("%%%s", control_names[src2_of(word)]);
    case '5': return printed("%" PRIu32, src1_of(word));
    case 'u': return printed("0x%04" PRIx32, word & 0xffff);
    case 'i':
    case 'o': return printed("%" PRId32, simm_of(word & bits_of(form, operand)));
    case 's': return printed("%" PRId32, split_of(word & bits_of(form, operand)));
    case 'b': return target(address, split_of(word));
    case 'l': return target(address, off26_of(word));
    case '+': return printed("%s", word & INCREMENTS ? "++" : "");
    default:  return printed("%c", operand);
    }
    /* clang-format on */
}

uint32_t keel_i860_disassemble(const uint8_t *bytes, size_t size, keel_addr address, char *text,
                               size_t room)
{
    if (size < sizeof(i860_word))
        return 0;
    const i860_word word = keel_read_le32(bytes);
    const i860_form *form = keel_i860_forms;
    while (form->name && !matches(form, word))
        form++;
    if (!form->name)
        return 0;
    size_t length = (size_t)snprintf(
        text, room, "%s%s%s%s", may_be_dual(form) && word & DUAL ? "d." : "",
        form->has_pipelined && word & PIPELINED ? "p" : "", form->name, *form->operands ? " " : "");
    for (const char *operand = form->operands; *operand && length < room; operand++)
        length += (size_t)snprintf(text + length, room - length, "%s",
                                   text_of(form, *operand, word, (uint32_t)address).text);
    return sizeof word;
}
