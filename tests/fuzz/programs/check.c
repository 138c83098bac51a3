/* Builds a random program in several ways, and compares what they do. */
#include "check.h"

#include "../../abi/registers/uses.h"
#include "generate.h"
#include "lesser.h"

#include <keel/targets.h>

#include <stdio.h>

enum {
    CALLS_PER_FUNCTION = 3,
    MAX_CALLS = CALLS_PER_FUNCTION * MAX_FUNCTIONS,
};

typedef struct trial {
    runner *runner;
    keel_error *error;
    program_plan plan;
    rng rng;
    keel_expectation expectations[MAX_CALLS];
    uint64_t args[MAX_CALLS][MAX_PARAMS];
    keel_pattern results[MAX_CALLS][MAX_RESULTS];
    uint32_t count;
    keel_printer *printer;
    const char *text;
} trial;

typedef keel_status object_user(trial *t, const keel_compiler *compiler, const keel_object *object);

static keel_status with_object(trial *t, keel_compiler_options options, bool opaque,
                               object_user *use)
{
    options.pin_count = t->plan.pin_count;
    options.checks_allocation = true;
    keel_compiler *compiler = keel_compiler_new(&options, t->error);
    if (!compiler)
        return t->error->status;
    generate_program(&t->plan, compiler, opaque);
    const keel_object *object = keel_compiler_finish(compiler);
    if (!object)
        *t->error = *keel_compiler_error(compiler);
    keel_status status = object ? use(t, compiler, object) : t->error->status;
    keel_compiler_free(compiler);
    return status;
}

/* Nothing is asked of a NaN: the function's hash has told already whether it was one. Nor is it of
 * an object's address. */
static keel_pattern pattern_of(const trial *t, keel_type type, uint64_t bits)
{
    bool is_nan = (type == KEEL_F32 && (uint32_t)(bits << 1) > UINT32_C(0xff) << 24) ||
                  (type == KEEL_F64 && bits << 1 > UINT64_C(0x7ff) << 53);
    return is_nan || (type == KEEL_REF && t->plan.has_objects) ? (keel_pattern){0, 0}
                                                               : (keel_pattern){bits, UINT64_MAX};
}

static keel_status record_call(trial *t, uint32_t index)
{
    const function_plan *function = &t->plan.functions[index];
    uint64_t *args = t->args[t->count];
    keel_pattern *results = t->results[t->count];
    for (uint32_t i = 0; i < function->param_count; i++) {
        const uint64_t bits = random_constant(&t->rng, function->params[i]);
        args[i] = function->params[i] >= KEEL_PTR ? (uintptr_t)bits : bits;
        if (function->params[i] == KEEL_REF && t->plan.has_objects)
            args[i] = 0;
    }
    if (runner_call(t->runner, (keel_symbol){index}, args, t->error) != KEEL_OK)
        return t->error->status;
    for (uint32_t i = 0; i < function->result_count; i++)
        results[i] = pattern_of(t, function->results[i], t->runner->results[i]);
    t->expectations[t->count++] = (keel_expectation){
        .function = {index}, .args = args, .results = results, .cause = t->runner->cause};
    return KEEL_OK;
}

static keel_status record_calls(trial *t, const keel_compiler *compiler, const keel_object *object)
{
    (void)compiler;
    keel_status status = runner_load(t->runner, object, t->error);
    for (uint32_t i = 0; i < t->plan.function_count * CALLS_PER_FUNCTION && status == KEEL_OK; i++)
        if (t->plan.functions[i / CALLS_PER_FUNCTION].exported)
            status = record_call(t, i / CALLS_PER_FUNCTION);
    return status;
}

static keel_status check_calls(trial *t, const keel_compiler *compiler, const keel_object *object)
{
    (void)compiler;
    if (runner_load(t->runner, object, t->error) != KEEL_OK)
        return t->error->status;
    for (uint32_t i = 0; i < t->count; i++) {
        uint32_t index = t->expectations[i].function.index;
        keel_signature signature = plan_signature(&t->plan.functions[index]);
        if (runner_check(t->runner, &signature, &t->expectations[i], t->error) != KEEL_OK)
            return keel_error_locate(t->error, "@f%u", index);
    }
    return KEEL_OK;
}

static keel_status print_program(trial *t, const keel_compiler *compiler, const keel_object *object)
{
    (void)object;
    t->text = keel_printer_text(t->printer, compiler, t->expectations, t->count, t->error);
    return t->text ? KEEL_OK : t->error->status;
}

static keel_compiler_options printing_options(keel_printer *printer)
{
    return (keel_compiler_options){
        .tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer};
}

/* Fills in the expectations and the text. Free the printer whatever this returns. */
static keel_status start_trial(trial *t, runner *r, uint64_t seed, keel_error *error)
{
    *t = (trial){.runner = r,
                 .error = error,
                 .plan = plan_program(seed, keel_target_host()),
                 .rng = {seed * 3}};
    if (with_object(t, (keel_compiler_options){.tier = KEEL_TIER_INTERP}, true, record_calls))
        return keel_error_locate(error, "the opaque form");
    t->printer = keel_printer_new(NULL, error);
    if (!t->printer)
        return error->status;
    return with_object(t, printing_options(t->printer), false, print_program);
}

static keel_status compare_texts(const char *first, const char *second, keel_error *error)
{
    size_t start = 0;
    uint32_t line = 1;
    for (size_t i = 0; first[i] == second[i]; i++) {
        if (!first[i])
            return KEEL_OK;
        if (first[i] == '\n') {
            start = i + 1;
            line++;
        }
    }
    first += start;
    second += start;
    return keel_fail(error, KEEL_INVALID, "line %u was '%.*s', and is now '%.*s'", line,
                     (int)strcspn(first, "\n"), first, (int)strcspn(second, "\n"), second);
}

static keel_status check_round_trip(trial *t)
{
    keel_printer *printer = keel_printer_new(NULL, t->error);
    if (!printer)
        return t->error->status;
    keel_text_options options = {.file_name = "text", .compiler = printing_options(printer)};
    keel_text *text = keel_text_read(t->text, strlen(t->text), &options, t->error);
    const char *again = text ? keel_printer_text(printer, text->compiler, text->expectations,
                                                 text->expectation_count, t->error)
                             : NULL;
    keel_status status = again ? compare_texts(t->text, again, t->error) : t->error->status;
    if (text && status == KEEL_OK)
        status = check_calls(t, text->compiler, text->object);
    keel_text_free(text);
    keel_printer_free(printer);
    return status == KEEL_OK ? KEEL_OK : keel_error_locate(t->error, "read back");
}

static const char *name_of(keel_tier tier)
{
    return tier == KEEL_TIER_OPT ? "opt" : "fast";
}

static keel_status check_host(trial *t, keel_tier tier, keel_features features)
{
    keel_compiler_options options = {
        .target = keel_target_host(), .features = features, .tier = tier};
    options.word_form = (keel_word_form)below(&t->rng, KEEL_WORD_FORMS);
    if (!options.target || !plan_suits(&t->plan, options.target, features) ||
        with_object(t, options, false, check_calls) == KEEL_OK)
        return KEEL_OK;
    char list[256] = "none";
    size_t length = 0;
    KEEL_EACH_BIT(bit, features) {
        if (length < sizeof list)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%s",
                                       length ? "," : "", keel_host_machine()->feature_names[bit]);
    }
    return keel_error_locate(t->error, "--tier %s --features %s, word form %u", name_of(tier), list,
                             options.word_form);
}

static keel_status check_lesser_port(trial *t, keel_tier tier)
{
    if (!keel_target_host() || !plan_suits(&t->plan, keel_target_host(), keel_host_features()))
        return KEEL_OK;
    keel_compiler_options options = {.target = lesser_host(random_bits(&t->rng)),
                                     .features = keel_host_features(),
                                     .tier = tier};
    options.word_form = (keel_word_form)below(&t->rng, KEEL_WORD_FORMS);
    return with_object(t, options, false, check_calls) == KEEL_OK
               ? KEEL_OK
               : keel_error_locate(t->error, "%s without optional rules, in word form %u",
                                   name_of(tier), options.word_form);
}

static keel_status check_own_convention(trial *t, keel_tier tier)
{
    const keel_target *host = keel_target_host();
    if (!host || !plan_suits(&t->plan, host, keel_host_features()))
        return KEEL_OK;
    appetite wanted = {.pins = t->plan.pin_count};
    wanted.preserved = below(&t->rng, 12);
    wanted.args = below(&t->rng, 12);
    wanted.results = below(&t->rng, 6);
    const keel_register_use use = choose_use(host, wanted, random_bits(&t->rng));
    keel_target *target = keel_target_derive(host, &use, NULL, t->error);
    const keel_compiler_options options = {
        .target = target, .features = keel_host_features(), .tier = tier};
    const keel_status status =
        target ? with_object(t, options, false, check_calls) : t->error->status;
    keel_target_free(target);
    return status == KEEL_OK
               ? KEEL_OK
               : keel_error_locate(t->error, "%s in a random convention", name_of(tier));
}

static keel_status check_trial(trial *t)
{
    if (with_object(t, (keel_compiler_options){.tier = KEEL_TIER_INTERP}, false, check_calls))
        return keel_error_locate(t->error, "--tier interp");
    keel_features all = keel_host_features();
    const keel_features sets[] = {all, 0, all & random_bits(&t->rng)};
    for (size_t i = 0; i < KEEL_COUNT(sets); i++)
        if (check_host(t, KEEL_TIER_FAST, sets[i]) != KEEL_OK)
            return t->error->status;
    /* The rest take turns, to keep a seed cheap. */
    const keel_tier tier = t->plan.seed % 2 ? KEEL_TIER_OPT : KEEL_TIER_FAST;
    const keel_tier other = tier == KEEL_TIER_OPT ? KEEL_TIER_FAST : KEEL_TIER_OPT;
    if (check_host(t, KEEL_TIER_OPT, ONE_OF(&t->rng, sets)) != KEEL_OK ||
        check_lesser_port(t, tier) != KEEL_OK || check_own_convention(t, other) != KEEL_OK)
        return t->error->status;
    return check_round_trip(t);
}

keel_status check_seed(runner *r, uint64_t seed, keel_error *error)
{
    trial t;
    keel_status status = start_trial(&t, r, seed, error);
    if (status == KEEL_OK)
        status = check_trial(&t);
    keel_printer_free(t.printer);
    return status;
}

keel_status print_seed(runner *r, uint64_t seed, keel_error *error)
{
    trial t;
    keel_status status = start_trial(&t, r, seed, error);
    if (status == KEEL_OK)
        printf("; The random program of seed %llu.\n%s", (unsigned long long)seed, t.text);
    keel_printer_free(t.printer);
    return status;
}
