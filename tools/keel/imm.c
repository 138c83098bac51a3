/* `keel imm`: the shortest instructions that load each value. */
#include "imm.h"

#include <keel/inspect.h>

#include <errno.h>
#include <stdlib.h>

/* Decimal or hexadecimal, and within the target's word as a signed or as an unsigned number. */
static outcome read_value(const char *text, const keel_machine *machine, uint64_t *value)
{
    bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    bool hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    digits += hex ? 2 : 0;
    if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return complain(WRONG_USAGE, "'%s' is not a decimal or hexadecimal integer", text);

    errno = 0;
    uint64_t magnitude = strtoull(digits, NULL, hex ? 16 : 10);
    uint64_t mask = keel_low_word(machine, UINT64_MAX);
    if (errno == ERANGE || magnitude > (negative ? mask / 2 + 1 : mask))
        return complain(WRONG_USAGE, "'%s' does not fit in the %u bits of %s", text,
                        8 * machine->word_size, machine->name);
    *value = (negative ? 0 - magnitude : magnitude) & mask;
    return SUCCESS;
}

static outcome print_load(const options *o, const char *operand)
{
    const keel_machine *machine = keel_target_describe(o->compiler.target).machine;
    uint64_t value = 0;
    if (read_value(operand, machine, &value) != SUCCESS)
        return WRONG_USAGE;

    keel_spelling spelling = {0};
    keel_load_speller *spell = keel_load_speller_of(o->compiler.target);
    if (spell)
        spell(&spelling, machine, o->compiler.features, value);
    else if (spell_emitted_load(&spelling, &o->compiler, value) != SUCCESS)
        return FAILURE;

    printf("%s\t%u\t", operand, spelling.count);
    for (uint32_t i = 0; i < spelling.count; i++)
        printf("%s%s", i ? "; " : "", spelling.lines[i]);
    putchar('\n');
    return SUCCESS;
}

outcome imm_command(const options *o)
{
    outcome worst = SUCCESS;
    for (size_t i = 0; i < o->operand_count; i++) {
        const outcome result = print_load(o, o->operands[i]);
        worst = result > worst ? result : worst;
    }
    return worst;
}
