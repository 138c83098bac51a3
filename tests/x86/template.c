/* Finds an operation's row in the table of rules.c, and fills in its operands as objdump would. */
#include "expect.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct word {
    char text[LINE_SIZE];
} word;

static word printed(const char *format, ...) KEEL_PRINTF(1, 2);
static word printed(const char *format, ...)
{
    word w;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(w.text, sizeof w.text, format, arguments);
    va_end(arguments);
    return w;
}

static bool is(const char *text, const char *other)
{
    return text[0] == other[0] && strcmp(text, other) == 0;
}

operands no_operands(keel_type type)
{
    const keel_reg none = KEEL_NO_REG;
    return (operands){type, KEEL_EQ, none, none, none, none, none, 0, keel_at(none, 0)};
}

/* ---- Operands ---- */

const char *reg_name(keel_reg reg, uint32_t bits)
{
#define HIGH(r, s) r "8" s, r "9" s, r "10" s, r "11" s, r "12" s, r "13" s, r "14" s, r "15" s
    static const char *const names[][16] = {
        {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", HIGH("r", "b")},
        {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di", HIGH("r", "w")},
        {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", HIGH("r", "d")},
        {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", HIGH("r", "")},
        {"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", HIGH("xmm", "")},
    };
#undef HIGH
    return names[reg >= XMM0 ? 4 : keel_lowest_bit(bits / 8)][reg % 16];
}

/* The manual has no form without an offset for rbp and r13. */
static bool needs_offset(keel_reg base)
{
    return base == RBP || base == R13;
}

static word address(keel_reg base, keel_reg index, uint32_t shift, int64_t offset)
{
    word scaled = {""};
    word displacement = {""};
    if (index != KEEL_NO_REG)
        scaled = printed("+%s*%u", reg_name(index, X86_BITS), 1U << shift);
    if (offset || needs_offset(base))
        displacement = printed("%c0x%llx", offset < 0 ? '-' : '+', llabs(offset));
    return printed("[%s%s%s]", reg_name(base, X86_BITS), scaled.text, displacement.text);
}

static word number(uint64_t value, uint32_t bits)
{
    return printed("0x%" PRIx64, value & UINT64_MAX >> (64 - bits));
}

static const char *opposite(const char *cc)
{
    static const char *const pairs[] = {"e", "ne", "l", "ge", "g", "le", "b", "ae", "a", "be"};
    for (size_t i = 0; i < KEEL_COUNT(pairs); i++)
        if (is(cc, pairs[i]))
            return pairs[i ^ 1];
    return "?";
}

static int64_t negated(const operands *o)
{
    return keel_immediate(o->type, (int64_t)(0 - (uint64_t)o->imm));
}

typedef struct filling {
    const operands *o;
    word op;
    word cc;
} filling;

/* What {name}, or {name:bits}, stands for. */
static word value_of(const filling *f, const char *name, uint32_t bits)
{
    const operands *o = f->o;
    const bool is_wide = keel_type_size(o->type, WORD) == 8;
    const uint32_t width = is_wide ? 64 : 32;
    const uint64_t imm = (uint64_t)o->imm;
    bits = bits ? bits : width;
    /* clang-format off */
    if (is(name, "d"))       return printed("%s", reg_name(o->d, bits));
    if (is(name, "a"))       return printed("%s", reg_name(o->a, bits));
    if (is(name, "b"))       return printed("%s", reg_name(o->b, bits));
    if (is(name, "then"))    return printed("%s", reg_name(o->then, bits));
    if (is(name, "else"))    return printed("%s", reg_name(o->otherwise, bits));
    if (is(name, "rax"))     return printed("%s", reg_name(RAX, bits));
    if (is(name, "rdx"))     return printed("%s", reg_name(RDX, bits));
    if (is(name, "rbx"))     return printed("%s", reg_name(RBX, bits));
    if (is(name, "rsp"))     return printed("%s", reg_name(RSP, bits));
    if (is(name, "scratch")) return printed("%s", reg_name(IS_I386 ? RCX : R11, bits));
    if (is(name, "xmm"))     return printed(IS_I386 ? "xmm7" : "xmm15");
    if (is(name, "high"))    return number(imm >> 32, 32);
    if (is(name, "top"))     return number(width - 1, 8);
    if (is(name, "i"))       return number(imm, bits);
    if (is(name, "-i"))      return number(0 - imm, bits);
    if (is(name, "count"))   return number(imm % width, 8);
    if (is(name, "-count"))  return number((0 - imm) % width, 8);
    if (is(name, "sign"))    return number(KEEL_BIT(width - 1), width);
    if (is(name, "~sign"))   return number(~KEEL_BIT(width - 1), width);
    if (is(name, "m"))       return address(o->at.base, o->at.index, o->at.shift, o->at.offset);
    if (is(name, "a+b"))     return address(o->a, o->b, 0, 0);
    if (is(name, "b+a"))     return address(o->b, o->a, 0, 0);
    if (is(name, "a+i"))     return address(o->a, KEEL_NO_REG, 0, o->imm);
    if (is(name, "a-i"))     return address(o->a, KEEL_NO_REG, 0, negated(o));
    if (is(name, "a*i"))     return address(o->a, o->a, keel_lowest_bit(imm - 1), 0);
    if (is(name, "word"))    return printed(is_wide ? "QWORD" : "DWORD");
    if (is(name, "s"))       return printed(is_wide ? "d" : "s");
    if (is(name, "q"))       return printed(is_wide ? "q" : "d");
    if (is(name, "op"))      return f->op;
    if (is(name, "cc"))      return f->cc;
    if (is(name, "!cc"))     return printed("%s", opposite(f->cc.text));
    /* clang-format on */
    return printed("{%s?}", name);
}

/* Takes the start of `text`, up to one of `stops`. */
static word take(const char **text, const char *stops)
{
    word w = {""};
    const size_t length = strcspn(*text, stops);
    memcpy(w.text, *text, length);
    *text += length;
    return w;
}

static word filled_in(const filling *f, const char *text)
{
    word result = take(&text, "{");
    while (*text++) {
        const word name = take(&text, ":}");
        uint32_t bits = 0;
        if (*text == ':')
            bits = text[1] == 'w' ? X86_BITS : (uint32_t)strtoul(text + 1, NULL, 10);
        text = strchr(text, '}') + 1;
        const word value = value_of(f, name.text, bits);
        result = printed("%s%s%s", result.text, value.text, take(&text, "{").text);
    }
    return result;
}

/* ---- Rows ---- */

static bool lacks_low_byte(keel_reg reg)
{
    return IS_I386 && (reg == RBP || reg == RSI || reg == RDI);
}

static uint64_t facts_of(const operands *o)
{
    const int64_t imm = o->imm;
    const struct {
        fact fact;
        bool holds;
    } facts[] = {
        {I386, IS_I386},
        {I32, o->type == KEEL_I32},
        {I64, o->type == KEEL_I64},
        {FLOAT, keel_type_is_float(o->type)},
        {D_IS_A, o->d == o->a},
        {D_IS_B, o->d == o->b},
        {D_IS_THEN, o->d == o->then},
        {D_IS_RCX, o->d == RCX},
        {D_IN_ADDRESS, o->d != o->a && (o->d == o->at.base || o->d == o->at.index)},
        {A_IS_PLAIN_BASE, !needs_offset(o->a)},
        {B_IS_PLAIN_BASE, !needs_offset(o->b)},
        {B_IS_RCX, o->b == RCX},
        {B_IS_RAX_OR_RDX, o->b == RAX || o->b == RDX},
        {NO_B, o->b == KEEL_NO_REG},
        {IMM_ZERO, imm == 0},
        {IMM_BYTE, imm >= 0 && imm <= 0xff},
        {IMM_FF, imm == 0xff},
        {IMM_FFFF, imm == 0xffff},
        {IMM_FFFFFFFF, imm == 0xffffffff},
        {IMM_WIDE, !keel_fits_signed(imm, 32)},
        {NEGATED_IMM_WIDE, !keel_fits_signed(negated(o), 32)},
        {IMM_3_5_OR_9, imm == 3 || imm == 5 || imm == 9},
        {FLOAT_VALUE, o->d >= XMM0},
        {B_IS_RAX, o->b == RAX},
        {A_HAS_NO_BYTE, lacks_low_byte(o->a)},
        {D_HAS_NO_BYTE, lacks_low_byte(o->d)},
        {D_IS_ST0, o->d == ST0},
        {IMM_LOW_ZERO, (uint32_t)imm == 0},
        {IMM_HIGH_ZERO, o->type == KEEL_F32 || imm >> 32 == 0},
    };
    uint64_t all = buffer->features;
    for (size_t i = 0; i < KEEL_COUNT(facts); i++)
        all |= facts[i].holds ? facts[i].fact : 0;
    return all;
}

/* Whether `names` lists `name`. If so, gives its mnemonic. */
static bool lists(const char *names, const char *name, word *mnemonic)
{
    const size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++) {
        if ((at == names || at[-1] == ' ') && strchr(" =", at[length])) {
            at += at[length] == '=' ? length + 1 : 0;
            *mnemonic = take(&at, " ");
            return true;
        }
    }
    return false;
}

static const char *row_for(form f, const char *name, const operands *o, word *mnemonic)
{
    const uint64_t facts = facts_of(o);
    for (const rule_text *row = rule_texts; row->names; row++)
        if (row->form == f && !(row->when & ~facts) && lists(row->names, name, mnemonic))
            return row->text;
    cr_assert_fail("no row of form %d for %s %s", f, name, keel_type_name(o->type));
    return "";
}

static void expect_constant(const char *reg, uint64_t value)
{
    keel_reg rd = RAX;
    while (!is(reg_name(rd, 64), reg))
        rd++;
    if (value <= UINT32_MAX)
        expect("mov %s,0x%" PRIx64, reg_name(rd, 32), value);
    else
        expect("%s %s,0x%" PRIx64, keel_fits_signed((int64_t)value, 32) ? "mov" : "movabs", reg,
               value);
}

static void expect_text(filling *f, const char *text);

static void expect_instruction(filling *f, const char *text)
{
    const char *rest = text;
    const word verb = take(&rest, " ");
    rest += *rest != '\0';
    const word first = take(&rest, ",");
    const char *second = rest + (*rest != '\0');

    if (is(verb.text, "FLAGS")) {
        expect_text(f, row_for(TEST, keel_conds[f->o->cond].name, f->o, &f->cc));
    } else if (is(verb.text, "CONST")) {
        expect_constant(first.text, strtoull(second, NULL, 16));
    } else if (is(verb.text, "COPY")) {
        if (!is(first.text, second))
            expect("%s %s,%s", first.text[0] == 'x' ? "movaps" : "mov", first.text, second);
    } else if (is(verb.text, "SAVE") || is(verb.text, "RESTORE")) {
        if (!buffer->clobbers_are_free && !is(first.text, reg_name(f->o->d, X86_BITS)))
            expect("%s %s", is(verb.text, "SAVE") ? "push" : "pop", first.text);
    } else {
        expect("%s", text);
    }
}

static void expect_text(filling *f, const char *text)
{
    for (; *text; text += strspn(text, "; "))
        expect_instruction(f, filled_in(f, take(&text, ";").text).text);
}

void expect_rule(form f, const char *name, const operands *o)
{
    filling blanks = {.o = o};
    expect_text(&blanks, row_for(f, name, o, &blanks.op));
}

void expect_words(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const operands none = no_operands(WORD_TYPE);
    expect_text(&(filling){.o = &none}, text);
}
