/* The options that choose a tier, a target, its features and how it loads words. */
#include "tool.h"

#include <keel/inspect.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>

#include <ctype.h>

void print_options_help(const command *c)
{
    if (c->flags & COMPILES)
        printf("\n  --tier TIER       interp, fast or opt; by default %s\n"
               "  --target TARGET   one that 'keel targets' lists; by default this machine\n"
               "  --features LIST   the optional CPU features to use: none, all, some such as\n"
               "                    popcnt,avx, or all but some, such as no-avx; by default this\n"
               "                    machine's\n"
               "  --words FORM      how ARM loads a word that fits no immediate: pool, halves or\n"
               "                    bytes; by default the port chooses\n",
               c->tier == KEEL_TIER_INTERP ? "interp" : "fast");
    if (c->flags & WRITES_FILE)
        printf("%s  -o OUT            the file to write, which may be IN\n",
               c->flags & COMPILES ? "" : "\n");
    if (c->flags & TAKES_ADDRESS)
        puts("  --address ADDRESS a multiple of 64 KiB, such as 0x50000000; by default the start\n"
             "                    of the target's image area");
    if (c->flags & NAMES_ISA)
        puts("\n  --target TARGET   one that 'keel targets' lists; by default this machine\n"
             "  --features LIST   the optional CPU features to use: none, all, some such as\n"
             "                    movw, or all but some, such as no-movw");
    if (c->flags & TAKES_TRACE)
        puts("  --trace           list each instruction that a simulator runs, on standard error");
    if (c->flags & TAKES_PASSES)
        puts("  --passes          with --tier opt, show each function after each pass");
    if (c->flags & TAKES_VERBOSE)
        puts("  --verbose         name each case before it runs");
}

keel_features all_features(const keel_machine *machine)
{
    return machine->feature_count ? UINT64_MAX >> (64 - machine->feature_count) : 0;
}

void print_features(const keel_machine *machine, keel_features features)
{
    const char *separator = "";
    KEEL_EACH_BIT(bit, features) {
        printf("%s%s", separator, machine->feature_names[bit]);
        separator = ",";
    }
    if (!features)
        fputs("none", stdout);
}

static bool spells(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

/* 0 if the machine has none of that name. */
static keel_features feature_named(const keel_machine *machine, const char *name, size_t length)
{
    for (uint32_t bit = 0; bit < machine->feature_count; bit++)
        if (spells(name, length, machine->feature_names[bit]))
            return KEEL_BIT(bit);
    return 0;
}

static name_list list_features(const keel_machine *machine)
{
    name_list list = {.text = "none, all"};
    for (uint32_t bit = 0; bit < machine->feature_count; bit++)
        add_name(&list, machine->feature_names[bit]);
    return list;
}

/* `features` comes in as the default, which a list that starts with "no-" subtracts from. */
static outcome choose_features(const keel_machine *machine, const char *list,
                               keel_features *features)
{
    static const char no[] = "no-";
    if (strncmp(list, no, strlen(no)) != 0)
        *features = 0;
    do {
        size_t length = strcspn(list, ",");
        size_t skipped = strncmp(list, no, strlen(no)) == 0 ? strlen(no) : 0;
        keel_features named = feature_named(machine, list + skipped, length - skipped);
        if (named)
            *features = skipped ? *features & ~named : *features | named;
        else if (spells(list, length, "all"))
            *features = all_features(machine);
        else if (!spells(list, length, "none"))
            return complain(WRONG_USAGE, "%s has no feature '%.*s': use %s", machine->name,
                            (int)(length - skipped), list + skipped, list_features(machine).text);
        list += length;
    } while (*list++);
    return SUCCESS;
}

static outcome choose_tier(const char *name, keel_tier *tier)
{
    if (strcmp(name, "interp") == 0)
        *tier = KEEL_TIER_INTERP;
    else if (strcmp(name, "fast") == 0)
        *tier = KEEL_TIER_FAST;
    else if (strcmp(name, "opt") == 0)
        *tier = KEEL_TIER_OPT;
    else
        return complain(WRONG_USAGE, "there is no tier '%s': use interp, fast or opt", name);
    return SUCCESS;
}

static outcome choose_words(const char *name, keel_word_form *form)
{
    static const char *const names[KEEL_WORD_FORMS] = {
        [KEEL_WORD_POOL] = "pool", [KEEL_WORD_HALVES] = "halves", [KEEL_WORD_BYTES] = "bytes"};
    for (*form = KEEL_WORD_POOL; *form < KEEL_WORD_FORMS; ++*form)
        if (strcmp(name, names[*form]) == 0)
            return SUCCESS;
    return complain(WRONG_USAGE, "there is no form of word '%s': use pool, halves or bytes", name);
}

static name_list list_targets(bool must_run)
{
    name_list list = {0};
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_target *target = keel_target_at(i);
        if (!must_run || target == keel_target_host() || keel_any_engine(target))
            add_name(&list, keel_target_describe(target).name);
    }
    return list;
}

static outcome choose_target(const command *c, const choices *chosen, keel_compiler_options *o)
{
    o->target = chosen->target ? keel_target_named(chosen->target) : keel_target_host();
    if (!o->target && chosen->target)
        return complain(WRONG_USAGE, "this build has no target '%s': it has %s", chosen->target,
                        list_targets(false).text);
    if (!o->target && c->flags & NAMES_ISA)
        return complain(WRONG_USAGE, "this machine has no port: use --target");
    if (!o->target && !chosen->tier && c->flags & (RUNS_CODE | WRITES_FILE))
        o->tier = KEEL_TIER_INTERP;
    if (!o->target)
        return o->tier == KEEL_TIER_INTERP
                   ? SUCCESS
                   : complain(FAILURE, "this machine has no port: use --tier interp, or --target");

    const keel_machine *machine = keel_target_describe(o->target).machine;
    bool is_host = o->target == keel_target_host();
    o->features = is_host && !(c->flags & NAMES_ISA) ? keel_host_features() : all_features(machine);
    if (!is_host && c->flags & RUNS_CODE) {
        const keel_engine *engine = keel_any_engine(o->target);
        if (o->tier == KEEL_TIER_INTERP)
            return complain(WRONG_USAGE, "the interpreter runs on the host, and not on %s",
                            machine->name);
        if (!engine)
            return complain(FAILURE, "this build has no simulator for %s: it runs %s",
                            machine->name, list_targets(true).text);
        o->features = keel_engine_features(engine);
    }
    const keel_features available = o->features;
    if (chosen->features && choose_features(machine, chosen->features, &o->features) != SUCCESS)
        return WRONG_USAGE;
    if (!(c->flags & RUNS_CODE))
        return SUCCESS;
    keel_features missing = o->features & ~available;
    if (missing)
        return complain(FAILURE, "this %s does not have the feature '%s'",
                        is_host ? "processor" : "simulator",
                        machine->feature_names[keel_lowest_bit(missing)]);
    return SUCCESS;
}

/* Where the value of the option with this name goes; NULL if there is no such option. */
static const char **choice_named(const command *c, choices *chosen, const char *name, size_t length)
{
    if (c->flags & WRITES_FILE && spells(name, length, "-o"))
        return &chosen->output;
    if (c->flags & TAKES_ADDRESS && spells(name, length, "--address"))
        return &chosen->address;
    if (!(c->flags & (COMPILES | NAMES_ISA)))
        return NULL;
    if (c->flags & COMPILES && spells(name, length, "--tier"))
        return &chosen->tier;
    if (c->flags & COMPILES && spells(name, length, "--words"))
        return &chosen->words;
    if (spells(name, length, "--target"))
        return &chosen->target;
    return spells(name, length, "--features") ? &chosen->features : NULL;
}

/* The same for an option that has no value. */
static bool *switch_named(const command *c, options *o, const char *name)
{
    if (c->flags & TAKES_TRACE && strcmp(name, "--trace") == 0)
        return &o->traces;
    if (c->flags & TAKES_PASSES && strcmp(name, "--passes") == 0)
        return &o->shows_passes;
    return c->flags & TAKES_VERBOSE && strcmp(name, "--verbose") == 0 ? &o->verbose : NULL;
}

static outcome check_output(const command *c, options *o)
{
    const char *address = o->typed.address;
    if (!o->typed.output)
        return complain(WRONG_USAGE, "'%s' needs %s", c->name, c->operands);
    if (address && keel_literal_read(address, strlen(address), KEEL_I64, sizeof o->address,
                                     &o->address, NULL) != KEEL_OK)
        return complain(WRONG_USAGE, "'%s' is not an address", address);
    if (!o->typed.target && !keel_target_host())
        o->compiler.tier = KEEL_TIER_INTERP;
    return SUCCESS;
}

/* An operand may be a negative number, such as -3 or -inf. */
static bool is_option(const char *arg)
{
    return arg[0] == '-' && (arg[1] == '-' || isalpha((unsigned char)arg[1])) &&
           strncmp(arg, "-inf", 4) != 0 && strncmp(arg, "-nan", 4) != 0;
}

outcome read_options(const command *c, char **args, size_t count, options *o)
{
    *o = (options){.compiler.tier = c->tier, .operands = args};
    bool more_options = true;
    for (size_t i = 0; i < count; i++) {
        char *arg = args[i];
        size_t length = strcspn(arg, "=");
        const char **choice = choice_named(c, &o->typed, arg, length);
        if (!more_options || !is_option(arg))
            o->operands[o->operand_count++] = arg;
        else if (strcmp(arg, "--") == 0)
            more_options = false;
        else if (switch_named(c, o, arg))
            *switch_named(c, o, arg) = true;
        else if (!choice)
            return complain(WRONG_USAGE, "'%s' has no option '%s'", c->name, arg);
        else if (arg[length] == '\0' && i + 1 == count)
            return complain(WRONG_USAGE, "%s needs a value", arg);
        else
            *choice = arg[length] ? arg + length + 1 : args[++i];
    }
    if (o->operand_count < c->fewest_operands)
        return complain(WRONG_USAGE, "'%s' needs %s", c->name, c->operands);
    if (o->operand_count > c->most_operands)
        return complain(WRONG_USAGE, "'%s' has no use for '%s'", c->name,
                        o->operands[c->most_operands]);
    if (c->flags & WRITES_FILE && check_output(c, o) != SUCCESS)
        return WRONG_USAGE;
    if (!(c->flags & (COMPILES | NAMES_ISA)))
        return SUCCESS;
    outcome result = o->typed.tier ? choose_tier(o->typed.tier, &o->compiler.tier) : SUCCESS;
    if (result == SUCCESS && o->typed.words)
        result = choose_words(o->typed.words, &o->compiler.word_form);
    if (result == SUCCESS)
        result = choose_target(c, &o->typed, &o->compiler);
    if (result == SUCCESS && o->traces && o->compiler.target == keel_target_host())
        return complain(WRONG_USAGE, "--trace needs a simulator: name another --target");
    return result;
}
