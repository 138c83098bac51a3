/* `keel imm`: the shortest instructions that load each value. It needs no back end. */
#include "imm_text.h"
#include "tool.h"

#include <keel/inspect.h>
#include <keel/targets.h>

#include <errno.h>
#include <stdlib.h>

typedef struct isa {
    const char *name;
    uint32_t width;
    void (*print_load)(load l);
} isa;

static const isa isas[] = {
    {"x86_64", 64, print_x86_load},    {"i386", 32, print_x86_load},
    {"arm", 32, print_arm_load},       {"aarch64", 64, print_aarch64_load},
    {"mipsel", 32, print_mips_load},   {"mips", 32, print_mips_load},
    {"mips64el", 64, print_mips_load}, {"sparc64", 64, print_sparc_load},
    {"sparc32", 32, print_sparc_load},
};

void print_imm_options(void)
{
    fputs("\n  --target TARGET   ", stdout);
    for (size_t i = 0; i < KEEL_COUNT(isas); i++)
        printf("%s%s", i ? ", " : "", isas[i].name);
    puts("; by default this machine\n"
         "  --features LIST   movw, the default, or none: whether arm has movw and movt");
}

/* On failure it reports the error, and returns NULL. */
static const isa *choose_isa(const char *name)
{
    if (!name && !keel_target_host()) {
        complain(WRONG_USAGE, "this machine has no port: use --target");
        return NULL;
    }
    if (!name)
        name = keel_target_describe(keel_target_host()).name;
    for (size_t i = 0; i < KEEL_COUNT(isas); i++)
        if (strcmp(name, isas[i].name) == 0)
            return &isas[i];
    complain(WRONG_USAGE, "'imm' has no target '%s': 'keel imm --help' lists them", name);
    return NULL;
}

static outcome choose_movw(const char *list, bool *has_movw)
{
    static const char *const names[] = {"movw"};
    static const keel_machine known = {.name = "'imm'", .feature_names = names, .feature_count = 1};
    keel_features features = all_features(&known);
    outcome result = list ? choose_features(&known, list, "keel imm --help", &features) : SUCCESS;
    *has_movw = features != 0;
    return result;
}

/* Decimal or hexadecimal, and within the target's word as a signed or as an unsigned number. */
static outcome read_value(const char *text, const isa *target, uint64_t *value)
{
    bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    bool hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    digits += hex ? 2 : 0;
    if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return complain(WRONG_USAGE, "'%s' is not a decimal or hexadecimal integer", text);

    errno = 0;
    uint64_t magnitude = strtoull(digits, NULL, hex ? 16 : 10);
    uint64_t mask = UINT64_MAX >> (64 - target->width);
    if (errno == ERANGE || magnitude > (negative ? mask / 2 + 1 : mask))
        return complain(WRONG_USAGE, "'%s' does not fit in the %u bits of %s", text, target->width,
                        target->name);
    *value = (negative ? 0 - magnitude : magnitude) & mask;
    return SUCCESS;
}

outcome imm_command(const options *o)
{
    const isa *target = choose_isa(o->typed.target);
    load l = {0};
    if (!target || choose_movw(o->typed.features, &l.has_movw) != SUCCESS)
        return WRONG_USAGE;
    l.width = target->width;

    outcome result = SUCCESS;
    for (size_t i = 0; i < o->operand_count; i++) {
        if (read_value(o->operands[i], target, &l.value) != SUCCESS) {
            result = WRONG_USAGE;
            continue;
        }
        printf("%s\t", o->operands[i]);
        target->print_load(l);
        putchar('\n');
    }
    return result;
}
