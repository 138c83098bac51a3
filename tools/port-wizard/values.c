/* Turns the answers into the pieces of C and CMake that the templates ask for. */
#include "template.h"
#include "words.h"

#include <keel/bits.h>

#include <ctype.h>

enum {
    KEEL_RESULTS = 4 /* in registers of each class, in Keel's own convention */
};

/* The architectures that Debian 12 has libraries for. */
static const char released[] = "amd64 arm64 armel armhf i386 mips64el mipsel ppc64el s390x";

/* Returns the text of a new value, which is empty. */
static char *add(values *v, const char *prefix, const char *name)
{
    snprintf(v->items[v->count].name, sizeof v->items->name, "%s%s", prefix, name);
    *v->items[v->count].text = '\0';
    return v->items[v->count++].text;
}

static void add_text(values *v, const char *name, const char *text)
{
    append(add(v, "", name), VALUE_SIZE, "%s", text);
}

static void add_flag(values *v, const char *name, bool holds)
{
    add_text(v, name, holds ? "yes" : "no");
}

static void append_capitals(char *to, const char *before, const char *text)
{
    append(to, VALUE_SIZE, "%s", before);
    for (; *text; text++)
        append(to, VALUE_SIZE, "%c", toupper((unsigned char)*text));
}

/* ---- Registers ---- */

static void write_list(char *to, const bank *b, const register_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        append_capitals(to, i ? ", " : "", b->names[list->items[i]]);
}

/* As "KEEL_BIT(R1) | KEEL_REGS_FROM(R4, R7)". */
static void write_set(char *to, const bank *b, uint64_t set)
{
    KEEL_EACH_BIT(first, set & ~(set << 1)) {
        const uint64_t last = first + keel_lowest_bit(~(set >> first)) - 1;
        append(to, VALUE_SIZE, "%s", *to ? " | " : "");
        append_capitals(to, last > first ? "KEEL_REGS_FROM(" : "KEEL_BIT(", b->names[first]);
        if (last > first)
            append_capitals(to, ", ", b->names[last]);
        append(to, VALUE_SIZE, ")");
    }
}

/* C's results, and then arguments. */
static register_list keel_results_of(const bank *b)
{
    register_list list = b->roles[ROLE_RESULT];
    const register_list *args = &b->roles[ROLE_ARGUMENT];
    for (uint32_t i = 0; i < args->count && list.count < KEEL_RESULTS; i++)
        if (!keel_has_bit(set_of(&list), args->items[i]))
            list.items[list.count++] = args->items[i];
    return list;
}

static void add_bank(values *v, const char *prefix, const bank *b)
{
    char *names = add(v, prefix, "names");
    for (uint32_t i = 0; i < b->count; i++) {
        append_capitals(names, i ? ", " : "", b->names[i]);
        append(names, VALUE_SIZE, "%s", b->is_float && i == 0 ? " = FIRST_FLOAT" : "");
    }
    write_set(add(v, prefix, "allocatable"), b, allocatable_of(b));

    const register_list *scratch = &b->roles[ROLE_SCRATCH];
    append_capitals(add(v, prefix, "shared-scratch"), "",
                    scratch->count > 0 ? b->names[scratch->items[0]] : "");
    append_capitals(add(v, prefix, "own-scratch"), "",
                    scratch->count > 1 ? b->names[scratch->items[1]] : "");

    const register_list results = keel_results_of(b);
    const register_list first = {results.count > 0, {results.items[0]}};
    write_list(add(v, prefix, "keel-results"), b, &results);
    write_list(add(v, prefix, "first-result"), b, &first);
}

/* ---- The rest ---- */

static void add_frame(values *v, const answers *a)
{
    const uint32_t preserved = set_of(&a->integers.roles[ROLE_PRESERVED]);
    char *set = add(v, "", "preserved-set");
    write_set(set, &a->integers, preserved);
    write_set(set, &a->floats, set_of(&a->floats.roles[ROLE_PRESERVED]));

    const register_list *link = &a->integers.roles[ROLE_LINK];
    append(add(v, "", "link-number"), VALUE_SIZE, "%d", link->count ? *link->items : MAX_REGISTERS);
    add_text(v, "saves-downward", preserved > set_of(link) ? "true" : "false");
}

static const char *closest_port(const answers *a)
{
    if (a->integers.roles[ROLE_LINK].count == 0)
        return "x86";
    if (has_answer(a, Q_FLAGS, "no"))
        return has_answer(a, Q_DELAY_SLOTS, "yes") ? "mips" : "riscv";
    if (has_answer(a, Q_DELAY_SLOTS, "yes"))
        return "sparc";
    return has_answer(a, Q_WORD, "64") ? "aarch64" : "arm";
}

static void add_tools(values *v, const answers *a)
{
    const char *command = a->texts[Q_COMPILER];
    const size_t length = strcspn(command, " ");
    char *triplet = add(v, "", "triplet");
    find_triplet(a, triplet);
    const size_t stem = strlen(triplet);
    const bool is_usual = length == stem + 4 && strncmp(command, triplet, stem) == 0;
    append(add(v, "", "other-compiler"), VALUE_SIZE, "%.*s", is_usual ? 0 : (int)length, command);
    add_text(v, "compiler-options", command + length + strspn(command + length, " "));
    add_flag(v, "released", has_word(released, a->texts[Q_DEBIAN_ARCH]));
}

void derive_values(const answers *a, values *v)
{
    v->count = 0;
    for (question_id id = 0; id < Q_COUNT; id++) {
        const bank *b = id >= Q_FLOAT_SCRATCH ? &a->floats : &a->integers;
        if (id >= Q_SP && id <= Q_FLOAT_PRESERVED)
            write_list(add(v, "", questions[id].option), b, &b->roles[questions[id].role]);
        else
            add_text(v, questions[id].option, a->texts[id]);
    }
    add_bank(v, "", &a->integers);
    add_bank(v, "float-", &a->floats);
    add_frame(v, a);
    add_tools(v, a);
    add_text(v, "name", a->name);
    append_capitals(add(v, "", "NAME"), "", a->name);
    append_capitals(add(v, "", "ENDIAN"), "", a->texts[Q_ENDIAN]);
    add_flag(v, "wide", has_answer(a, Q_WORD, "64"));
    add_flag(v, "floats", a->floats.count > 0);
    add_text(v, "float.c", a->floats.count > 0 ? " float.c" : "");
    add_text(v, "slots.c", has_answer(a, Q_DELAY_SLOTS, "yes") ? " slots.c" : "");
    add_flag(v, "outside", !is_keel_tree(a->texts[Q_INTO]));
    add_text(v, "closest", closest_port(a));
}
