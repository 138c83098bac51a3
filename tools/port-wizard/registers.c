/* Reads lists of registers, checks their roles against one another, and suggests the rest. */
#include "registers.h"
#include "words.h"

#include <keel/compiler.h>
#include <keel/port.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    FEWEST_REGISTERS = 8,
    FEWEST_FLOATS = 4,
    /* The last of 32 floats has the number KEEL_NO_REG, which only a port's own emitters can use.
     */
    NAMELESS_FLOAT = KEEL_NO_REG - MAX_REGISTERS,
};

static const struct {
    const char *noun;
    uint32_t fewest;
    uint32_t most;
    uint32_t shares; /* the roles that one register may have as well */
    const char *usual_names;
} roles[ROLE_COUNT] = {
    [ROLE_SP] = {"the stack pointer", 1, 1, 0, "sp"},
    [ROLE_LINK] = {"the link register", 0, 1, 0, "lr ra"},
    [ROLE_ZERO] = {"the zero register", 0, 1, 0, "zero"},
    [ROLE_RESERVED] = {"reserved", 0, MAX_REGISTERS, 0, "gp tp"},
    [ROLE_SCRATCH] = {"a scratch register", 1, 2, 0, ""},
    [ROLE_ARGUMENT] = {"an argument", 0, KEEL_MAX_CONV_REGS, 1 << ROLE_RESULT, ""},
    [ROLE_RESULT] = {"a result", 1, 4, 1 << ROLE_ARGUMENT, ""},
    [ROLE_PRESERVED] = {"preserved", 0, MAX_REGISTERS, 1 << ROLE_PIN | 1 << ROLE_CALL_TARGET, ""},
    [ROLE_PIN] = {"a pin", 0, KEEL_MAX_PINS, 1 << ROLE_PRESERVED, ""},
    [ROLE_CALL_TARGET] = {"the call target", 1, 1, 1 << ROLE_PRESERVED, ""},
};

/* In capitals, these mean something else in a port's source. */
static const char taken_names[] = "none null eof bufsiz port word order scratch integers floats "
                                  "memory flags nop";

uint32_t set_of(const register_list *list)
{
    uint32_t set = 0;
    for (uint32_t i = 0; i < list->count; i++)
        set |= 1U << list->items[i];
    return set;
}

static uint32_t usable_of(const bank *b)
{
    return (uint32_t)((KEEL_BIT(b->count) - 1) & ~(b->is_float ? KEEL_BIT(NAMELESS_FLOAT) : 0));
}

uint32_t allocatable_of(const bank *b)
{
    uint32_t set = usable_of(b);
    for (role r = 0; r <= ROLE_SCRATCH; r++)
        set &= ~set_of(&b->roles[r]);
    return set;
}

/* ---- Lists of names ---- */

/* The bank's count if it has no such register. */
static uint32_t number_of(const bank *b, const char *name)
{
    uint32_t number = 0;
    while (number < b->count && strcmp(b->names[number], name) != 0)
        number++;
    return number;
}

static keel_status add_name(bank *list, const char *name, keel_error *error)
{
    if (!is_name(name, REGISTER_NAME_SIZE - 1, ""))
        return keel_fail(error, KEEL_INVALID,
                         "'%s' is not a register's name: a small letter, then up to %d more or "
                         "digits",
                         name, REGISTER_NAME_SIZE - 2);
    if (number_of(list, name) < list->count)
        return keel_fail(error, KEEL_INVALID, "%s is listed twice", name);
    if (list->count == MAX_REGISTERS)
        return keel_fail(error, KEEL_LIMIT, "a list has %d registers at most", MAX_REGISTERS);
    memcpy(list->names[list->count++], name, strlen(name) + 1);
    return KEEL_OK;
}

static bool is_number(const char *text)
{
    return *text && strlen(text) <= 3 && !text[strspn(text, DIGITS)];
}

/* From "s4" to "s2" is s4, s3 and s2. */
static keel_status add_range(bank *list, const char *first, const char *last, keel_error *error)
{
    const size_t stem = strcspn(first, DIGITS);
    if (strncmp(first, last, stem) != 0 || !is_number(first + stem) || !is_number(last + stem))
        return keel_fail(error, KEEL_INVALID, "'%s-%s' is not a range such as r0-r7", first, last);
    const long end = strtol(last + stem, NULL, 10);
    for (long n = strtol(first + stem, NULL, 10);; n += n < end ? 1 : -1) {
        char name[ANSWER_SIZE];
        snprintf(name, sizeof name, "%.*s%ld", (int)stem, first, n);
        const keel_status status = add_name(list, name, error);
        if (status != KEEL_OK || n == end)
            return status;
    }
}

static keel_status read_names(bank *list, const char *text, keel_error *error)
{
    char items[ANSWER_SIZE];
    snprintf(items, sizeof items, "%s", strcmp(text, "none") == 0 ? "" : text);
    keel_status status = KEEL_OK;
    char *rest = NULL;
    for (char *item = strtok_r(items, ", ", &rest); item && status == KEEL_OK;
         item = strtok_r(NULL, ", ", &rest)) {
        char *dash = strchr(item, '-');
        if (dash)
            *dash = '\0';
        status = dash ? add_range(list, item, dash + 1, error) : add_name(list, item, error);
    }
    return status;
}

keel_status name_registers(bank *b, const bank *other, const char *text, keel_error *error)
{
    char counted[ANSWER_SIZE];
    if (is_number(text)) {
        const char letter = b->is_float ? 'f' : 'r';
        const long count = strtol(text, NULL, 10);
        snprintf(counted, sizeof counted, "%c0-%c%ld", letter, letter, count - 1);
        text = count ? counted : "none";
    }
    bank named = {.is_float = b->is_float};
    if (read_names(&named, text, error) != KEEL_OK)
        return error->status;
    const uint32_t fewest = b->is_float ? FEWEST_FLOATS : FEWEST_REGISTERS;
    if (named.count < fewest && (named.count || !b->is_float))
        return keel_fail(error, KEEL_INVALID, "Keel needs %u of these registers or more", fewest);
    for (uint32_t i = 0; i < named.count; i++) {
        const char *name = named.names[i];
        if (has_word(taken_names, name))
            return keel_fail(error, KEEL_INVALID, "a port's source has its own use for '%s'", name);
        if (number_of(other, name) < other->count)
            return keel_fail(error, KEEL_INVALID, "%s is both an integer and a float register",
                             name);
    }
    *b = named;
    return KEEL_OK;
}

/* ---- Roles ---- */

/* The role of register `number` that rules out `r`, or ROLE_COUNT. */
static role rival_of(const bank *b, uint64_t number, role r)
{
    role other = 0;
    while (other < ROLE_COUNT && (other == r || keel_has_bit(roles[r].shares, other) ||
                                  !keel_has_bit(set_of(&b->roles[other]), number)))
        other++;
    return other;
}

keel_status assign_role(bank *b, role r, const char *text, keel_error *error)
{
    bank listed = {0};
    if (read_names(&listed, text, error) != KEEL_OK)
        return error->status;
    register_list list = {0};
    for (; list.count < listed.count; list.count++) {
        const char *name = listed.names[list.count];
        const uint32_t number = number_of(b, name);
        if (number == b->count)
            return keel_fail(error, KEEL_INVALID, "there is no %s register %s",
                             b->is_float ? "float" : "integer", name);
        const role rival = rival_of(b, number, r);
        if (rival != ROLE_COUNT)
            return keel_fail(error, KEEL_INVALID, "%s is %s, so it cannot be %s", name,
                             roles[rival].noun, roles[r].noun);
        if (!keel_has_bit(usable_of(b), number) && !(r == ROLE_SCRATCH && list.count > 0))
            return keel_fail(error, KEEL_INVALID,
                             "the 32nd float, %s, can only be the second scratch: leave it out",
                             name);
        list.items[list.count] = (uint8_t)number;
    }
    if (b->count && list.count < roles[r].fewest)
        return keel_fail(error, KEEL_INVALID, "a register must be %s", roles[r].noun);
    if (list.count > roles[r].most)
        return keel_fail(error, KEEL_INVALID, "%u registers are listed, and the most is %u",
                         list.count, roles[r].most);
    b->roles[r] = list;
    return KEEL_OK;
}

static uint32_t lowest(uint32_t set, uint32_t count)
{
    while (keel_count_bits(set) > count)
        set ^= 1U << (31 - __builtin_clz(set));
    return set;
}

static uint32_t highest(uint32_t set, uint32_t count)
{
    while (keel_count_bits(set) > count)
        set &= set - 1;
    return set;
}

static uint32_t preferring(uint32_t set, uint32_t preferred)
{
    return set & preferred ? set & preferred : set;
}

/* `open` are those that can have the role, and `usual` those of them that are named for it. */
static uint32_t choose(const bank *b, role r, uint32_t open, uint32_t usual)
{
    const uint32_t preserved = set_of(&b->roles[ROLE_PRESERVED]);
    const uint32_t first_args = lowest(set_of(&b->roles[ROLE_ARGUMENT]), 2);
    switch (r) {
    case ROLE_SP:
    case ROLE_LINK:
        return highest(preferring(open, usual), 1);
    case ROLE_SCRATCH:
        if (b->is_float && b->count == MAX_REGISTERS)
            return highest(open, 1) | 1U << NAMELESS_FLOAT;
        return highest(open, b->count > FEWEST_REGISTERS ? 2 : 1);
    case ROLE_ARGUMENT:
        return lowest(open, b->count / 4);
    case ROLE_RESULT:
        return lowest(keel_count_bits(first_args) == 2 ? first_args : open, 2);
    case ROLE_PRESERVED:
        return highest(open & ~set_of(&b->roles[ROLE_CALL_TARGET]), keel_count_bits(open) / 2);
    case ROLE_PIN:
        return highest(open & preserved, keel_count_bits(preserved) / 2 < KEEL_MAX_PINS
                                             ? keel_count_bits(preserved) / 2
                                             : KEEL_MAX_PINS);
    case ROLE_CALL_TARGET:
        return highest(preferring(open, ~preserved), 1);
    default:
        return usual;
    }
}

void suggest_role(const bank *b, role r, char text[ANSWER_SIZE])
{
    uint32_t open = 0;
    uint32_t usual = 0;
    KEEL_EACH_BIT(number, usable_of(b)) {
        if (rival_of(b, number, r) == ROLE_COUNT)
            open |= 1U << number;
        if (has_word(roles[r].usual_names, b->names[number]))
            usual |= 1U << number;
    }
    *text = '\0';
    KEEL_EACH_BIT(number, choose(b, r, open, usual & open))
        append(text, ANSWER_SIZE, "%s%s", *text ? "," : "", b->names[number]);
    if (!*text)
        append(text, ANSWER_SIZE, "none");
}
