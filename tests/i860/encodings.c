/* The encoder and the disassembler, against words that other assemblers made. */
#include "i860/disassemble.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SCALAR_ROWS = 1505 /* of the file, without dual-instruction mode */
};

typedef struct fields {
    uint32_t src1, src2, dest;
    char wide; /* the letter of the operand that is no register, or 0 */
    int64_t value;
    i860_word flags;
} fields;

static bool take(const char **text, const char *token)
{
    const bool is_there = strncmp(*text, token, strlen(token)) == 0;
    *text += is_there ? strlen(token) : 0;
    return is_there;
}

static bool take_number(const char **text, int64_t *value)
{
    char *end = NULL;
    *value = strtoll(*text, &end, 0);
    const bool is_there = end != *text;
    *text = end;
    return is_there;
}

static bool take_register(const char **text, const char *prefix, uint32_t *field)
{
    int64_t number = 0;
    if (prefix[1] == 'r' && (take(text, "%sp") || take(text, "%fp")))
        number = (*text)[-2] == 's' ? 2 : 3;
    else if (!take(text, prefix) || !take_number(text, &number))
        return false;
    *field = (uint32_t)number;
    return true;
}

static bool take_control(const char **text, uint32_t *field)
{
    static const char *const names[] = {"%fir",  "%psr", "%dirbase", "%db", "%fsr", "%epsr",
                                        "%bear", "%ccr", "%p0",      "%p1", "%p2",  "%p3"};
    for (*field = 0; *field < KEEL_COUNT(names); ++*field)
        if (take(text, names[*field]))
            return true;
    return false;
}

static bool take_operand(const char **text, char operand, fields *f)
{
    /* clang-format off */
    switch (operand) {
    case '1': return take_register(text, "%r", &f->src1);
    case '2': return take_register(text, "%r", &f->src2);
    case 'd': return take_register(text, "%r", &f->dest);
    case 'e': return take_register(text, "%f", &f->src1);
    case 'f': return take_register(text, "%f", &f->src2);
    case 'g': return take_register(text, "%f", &f->dest);
    case '5': return **text != '%' && take_register(text, "\0", &f->src1);
    case 'c': return take_control(text, &f->src2);
    case '+': f->flags |= take(text, "++") ? INCREMENTS : 0U; return true;
    case '(': case ')': case ',': return take(text, (const char[]){operand, 0});
    default:  f->wide = operand; return take_number(text, &f->value);
    }
    /* clang-format on */
}

/* By the functions that the emitters use. */
static i860_word encode(i860_word opcode, const fields *f, uint32_t address)
{
    const int32_t words = (int32_t)((uint32_t)f->value - address - 4) / 4;
    if (f->wide == 'l')
        return branch_form(opcode, words);
    if (f->wide == 'b' || f->wide == 's')
        return split_form(opcode, f->src1, f->src2, f->wide == 'b' ? words : (int32_t)f->value);
    return f->wide ? imm_form(opcode, f->value, f->src2, f->dest)
                   : reg_form(opcode, f->src1, f->src2, f->dest);
}

static bool assemble_as(const i860_form *form, const char *text, uint32_t address, i860_word *word)
{
    fields f = {.flags = take(&text, "d.") ? DUAL : 0U};
    f.flags |= form->has_pipelined && take(&text, "p") ? PIPELINED : 0U;
    if (!take(&text, form->name) || (*form->operands && !take(&text, " ")))
        return false;
    for (const char *operand = form->operands; *operand; operand++)
        if (!take_operand(&text, *operand, &f))
            return false;
    *word = encode(form->opcode | f.flags, &f, address);
    return !*text;
}

/* False if no form has that text. Then no form may have the word either. */
static bool check(i860_word word, uint32_t address, const char *text)
{
    const i860_form *form = keel_i860_forms;
    i860_word encoded = 0;
    while (form->name && !assemble_as(form, text, address, &encoded))
        form++;
    uint8_t bytes[4];
    char shown[100] = "";
    keel_write_le32(bytes, word);
    keel_i860_disassemble(bytes, sizeof bytes, address, shown, sizeof shown);
    cr_assert_str_eq(shown, form->name ? text : "", "%08x is %s, not %s", word, text, shown);
    cr_assert(!form->name || encoded == word, "%s is %08x, not %08x", text, word, encoded);
    return form->name != NULL;
}

/* Those that the fact sheet leaves out of its tables: dual operations, graphics and the XP's. */
static bool is_beyond_scalar(i860_word word)
{
    static const uint8_t others[] = {0x24, 0x50, 0x51, 0x57, 0x5a, 0x5f};
    if (major_of(word) == FLOAT)
        return (word & FLOAT_OP_MASK) < FMUL ||
               memchr(others, (int)(word & FLOAT_OP_MASK), sizeof others);
    return major_of(word) == ESCAPE ? word % 32 > UNLOCK
                                    : major_of(word) / 2 == PFLD / 2 && access_size_of(word) == 16;
}

Test(encodings, every_scalar_row_of_the_gnu_suite_matches_both_ways)
{
    FILE *file = fopen(ENCODINGS, "r");
    if (!file)
        cr_skip_test("there is no " ENCODINGS);
    size_t matched = 0;
    for (char line[400]; fgets(line, sizeof line, file);) {
        if (*line == '#' || strncmp(line, "word", 4) == 0)
            continue;
        char *rest = line;
        const i860_word word = (i860_word)strtoul(strsep(&rest, "\t"), NULL, 16);
        const uint32_t address = (uint32_t)strtoul(strsep(&rest, "\t"), NULL, 16);
        const char *text = strsep(&rest, "\t");
        cr_assert_neq(check(word, address, text), is_beyond_scalar(word), "%s", text);
        matched += !is_beyond_scalar(word);
    }
    fclose(file);
    cr_assert_geq(matched, SCALAR_ROWS);
}

Test(encodings, each_format_has_its_fields_where_the_manual_does)
{
    cr_assert(check(0x80a62000, 0, "addu %r4,%r5,%r6"));
    cr_assert(check(0x1c5f27fd, 0, "st.l %r4,-4(%sp)"));
    cr_assert(check(0x2470fff9, 0, "fld.d -8(%fp)++,%f16"));
    cr_assert(check(0x6fffffff, 0x100, "call 0x00000100"));
    cr_assert(check(0x5cbfffff, 0x100, "bte 31,%r5,0x00000100"));
    cr_assert(check(0x48c025b4, 0, "pfle.dd %f4,%f6,%f0"));
    cr_assert_not(check(0x18000000, 0, "none"));
}
