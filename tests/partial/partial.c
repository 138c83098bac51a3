/* Each port, with each of its rules and hooks taken away in turn, and with no floating point. */
#include "runner.h"

#include <keel/asm.h>
#include <keel/file.h>
#include <keel/ir.h>
#include <keel/targets.h>

#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>

TestSuite(partial, .timeout = 300);

static const keel_tier tiers[] = {KEEL_TIER_FAST, KEEL_TIER_OPT};
static const keel_target *whole;
static keel_target port;
static keel_error error;

#define EACH_PORT \
    for (size_t nth = 0; (whole = keel_target_at(nth)) && (port = *whole, true); nth++)

static keel_features all_features(void)
{
    return whole == keel_target_host() ? keel_host_features() : 0;
}

KEEL_PRINTF(1, 2) static bool says(const char *format, ...)
{
    char wanted[sizeof error.message];
    const int length = snprintf(wanted, sizeof wanted, "%s: ", whole->machine->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted + length, sizeof wanted - (size_t)length, format, arguments);
    va_end(arguments);
    return error.status == KEEL_UNSUPPORTED && strstr(error.message, wanted);
}

/* ---- Rules ---- */

#define LACKS_RULE "the rule for `%s` on %s is not implemented"

static keel_op lost_op;
static keel_type lost_type;

static keel_rule all_but_one(keel_op op, keel_type type, keel_features features)
{
    return op == lost_op && type == lost_type ? (keel_rule){0} : whole->rule(op, type, features);
}

static void build_operation(keel_fn *fn, keel_op op, keel_type type)
{
    const keel_mem at = {.base = keel_param(fn, 0), .flags = KEEL_MEM_VOLATILE};
    const keel_value a = keel_load_mem(fn, KEEL_OP_LOAD, type, &at);
    const keel_family family = keel_family_of(op);
    keel_value result = a;
    if (family == KEEL_FAMILY_UNARY)
        result = keel_unary(fn, op, a);
    else if (family == KEEL_FAMILY_LOAD)
        result = keel_load_mem(fn, op, type, &at);
    else if (family == KEEL_FAMILY_BINARY)
        result = keel_binary(fn, op, keel_binary(fn, op, a, keel_const(fn, type, 7)), a);
    keel_store_mem(fn, family == KEEL_FAMILY_STORE ? op : KEEL_OP_STORE, &at, result);
}

/* One function with every operation on every type. The outcome is in `error`. */
static void compile_everything(keel_tier tier)
{
    const keel_compiler_options options = {
        .target = &port, .features = all_features(), .tier = tier};
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    cr_assert(compiler, "%s", error.message);
    keel_fn *fn = keel_fn_begin(
        compiler, keel_declare(compiler, "all", keel_sig_parse(compiler, "(ptr) -> ()")));
    for (keel_op op = 0; op < KEEL_OP_FIRST_RAW; op++)
        KEEL_EACH_BIT(type, keel_ops[op].types & (KEEL_BIT(KEEL_PTR) - 1))
            build_operation(fn, op, (keel_type)type);
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);
    keel_compiler_finish(compiler);
    error = *keel_compiler_error(compiler);
    keel_compiler_free(compiler);
}

static void assemble_lost_rule(void)
{
    keel_asm *a = keel_asm_new(&port, all_features(), NULL, &error);
    cr_assert(a, "%s", error.message);
    const keel_family family = keel_family_of(lost_op);
    const keel_reg ra = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, lost_type, 0);
    const keel_reg rd =
        keel_asm_reg(a, KEEL_ROLE_TEMPORARY, keel_ops[lost_op].results[lost_type], 0);
    keel_asm_begin(a, keel_asm_declare(a, "one"));
    if (family == KEEL_FAMILY_UNARY)
        keel_asm_unary(a, lost_op, lost_type, rd, ra);
    else if (family == KEEL_FAMILY_BINARY)
        keel_asm_binary_imm(a, lost_op, lost_type, rd, ra, 7);
    else
        keel_asm_access(a, family, lost_op, lost_type, ra, keel_at(port.sp, 0));
    cr_assert_not(keel_asm_finish(a));
    error = *keel_asm_error(a);
    keel_asm_free(a);
}

static void check_without_rule(void)
{
    const char *op = keel_ops[lost_op].name;
    const char *type = keel_type_name(lost_type);
    const bool is_required = keel_rule_is_required(whole, lost_op, lost_type);
    for (size_t i = 0; i < KEEL_COUNT(tiers); i++) {
        compile_everything(tiers[i]);
        /* The optimiser may do without a copy, say. */
        const bool may_pass = !is_required || tiers[i] == KEEL_TIER_OPT;
        cr_assert(error.status == KEEL_OK ? may_pass : is_required && says(LACKS_RULE, op, type),
                  "%s without %s on %s: '%s'", whole->machine->name, op, type, error.message);
    }
    if (is_required && lost_op < KEEL_OP_FIRST_HALF) {
        assemble_lost_rule();
        cr_assert(says(LACKS_RULE, op, type), "%s on %s: %s", op, type, error.message);
    }
}

Test(partial, a_required_rule_is_named_and_any_other_is_expanded)
{
    EACH_PORT
    {
        port.rule = all_but_one;
        for (lost_op = 0; lost_op < KEEL_OP_COUNT; lost_op++)
            KEEL_EACH_BIT(type, keel_ops[lost_op].types & (KEEL_BIT(KEEL_PTR) - 1)) {
                lost_type = (keel_type)type;
                check_without_rule();
            }
    }
}

Test(partial, a_port_with_nothing_but_its_registers_fails_cleanly)
{
#define FORGET(hook, unused) port.hook = NULL;
    EACH_PORT
    {
        KEEL_EACH_HOOK(FORGET, )
        port.rule = NULL;
        port.resolve = NULL;
        port.fill_with_nops = NULL;
        port.fixup_kinds = NULL;
        for (size_t i = 0; i < KEEL_COUNT(tiers); i++) {
            compile_everything(tiers[i]);
            cr_assert(says("the hook `lay_out_frame` is not implemented"), "%s", error.message);
        }
    }
}

/* ---- Files of the kit ---- */

typedef void file_check(const char *name, const char *source, size_t size);

static void for_each_file(const char *pattern, file_check *check)
{
    glob_t files;
    cr_assert_eq(glob(pattern, GLOB_BRACE, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t size = 0;
        char *source = (char *)keel_file_read(files.gl_pathv[i], NULL, &size, &error);
        cr_assert(source, "%s", error.message);
        check(files.gl_pathv[i], source, size);
        keel_release(NULL, source);
    }
    globfree(&files);
}

static keel_text *read_for(const keel_target *target, keel_tier tier, const char *name,
                           const char *source, size_t size)
{
    const keel_text_options options = {
        .file_name = name,
        .compiler = {.target = target, .features = all_features(), .tier = tier}};
    error = (keel_error){0};
    return keel_text_read(source, size, &options, &error);
}

/* ---- Hooks ---- */

#define HOOK(hook, unused) {#hook, offsetof(keel_target, hook)},
static const struct {
    const char *name;
    size_t offset;
} hooks[] = {KEEL_EACH_HOOK(HOOK, ) HOOK(resolve, ) HOOK(fill_with_nops, ) HOOK(atomic, )
                 HOOK(throw_to, ) HOOK(recover_upward, )};

static bool was_missed[KEEL_COUNT(hooks)];

static void compile_without_each_hook(const char *name, const char *source, size_t size)
{
    enum {
        SMALL = 3000
    };
    keel_text *text = size < SMALL ? read_for(whole, KEEL_TIER_FAST, name, source, size) : NULL;
    for (size_t i = 0; text && i < KEEL_COUNT(hooks); i++) {
        port = *whole;
        memset((char *)&port + hooks[i].offset, 0, sizeof port.jump);
        for (size_t k = 0; k < KEEL_COUNT(tiers); k++) {
            keel_text_free(read_for(&port, tiers[k], name, source, size));
            cr_assert(error.status == KEEL_OK ||
                          says("the hook `%s` is not implemented", hooks[i].name),
                      "without %s: %s", hooks[i].name, error.message);
            was_missed[i] |= error.status != KEEL_OK;
        }
    }
    keel_text_free(text);
}

Test(partial, a_hook_is_named_where_it_is_needed)
{
    static const char swap[] = "func @swap(%p: ptr) -> i32 {\n"
                               "    %old = compare_swap [%p], 1:i32, 2:i32\n"
                               "    ret %old\n"
                               "}";
    EACH_PORT
    {
        for_each_file(KIT "/*/*.kir", compile_without_each_hook);
        compile_without_each_hook("swap", swap, strlen(swap));
    }
    for (size_t i = 0; i < KEEL_COUNT(hooks); i++)
        cr_expect(was_missed[i] || !strcmp(hooks[i].name, "label_address"), "%s", hooks[i].name);
}

static void stub_of_label_address(keel_buffer *b, keel_reg rd, keel_label label)
{
    (void)rd, (void)label;
    keel_buffer_lacks_hook(b, "label_address");
}

Test(partial, a_stub_fails_the_assembler_until_it_is_reset)
{
    EACH_PORT
    {
        port.label_address = stub_of_label_address;
        keel_asm *a = keel_asm_new(&port, 0, NULL, &error);
        keel_asm_begin(a, keel_asm_declare(a, "f"));
        keel_asm_label_address(a, keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0),
                               keel_asm_label(a));
        cr_assert_not(keel_asm_finish(a));
        error = *keel_asm_error(a);
        cr_assert(says("the hook `label_address` is not implemented"), "%s", error.message);
        keel_asm_reset(a);
        keel_asm_begin(a, keel_asm_declare(a, "f"));
        keel_asm_ret(a);
        cr_assert(keel_asm_finish(a));
        keel_asm_free(a);
    }
}

/* ---- No floating point ---- */

static runner r;

static keel_rule only_required(keel_op op, keel_type type, keel_features features)
{
    cr_assert_not(keel_type_is_float(type));
    cr_assert(type == KEEL_PAR || !keel_type_is_float(keel_ops[op].results[type]));
    return keel_rule_is_required(&port, op, type) ? whole->rule(op, type, features)
                                                  : (keel_rule){0};
}

static void take_floats_away(void)
{
    port.class_of[KEEL_F32] = port.class_of[KEEL_F64] = port.class_of[KEEL_PTR];
    port.rule = only_required;
    memset(port.overflow_types, 0, sizeof port.overflow_types);
}

static void run_file(const char *name, const char *source, size_t size)
{
    for (size_t i = 0; i < KEEL_COUNT(tiers); i++) {
        keel_text *text = read_for(&port, tiers[i], name, source, size);
        cr_assert(text, "%s", error.message);
        const bool runs = r.heap && runner_load(&r, text->object, &error) == KEEL_OK;
        cr_assert(runs || !r.heap, "%s", error.message);
        for (uint32_t k = 0; runs && k < text->expectation_count; k++) {
            const keel_expectation *wanted = &text->expectations[k];
            if (runner_check(&r, &text->symbols[wanted->function.index].signature, wanted, &error))
                cr_assert_fail("%s: %s:%u: %s", whole->machine->name, name, wanted->line,
                               error.message);
        }
        keel_text_free(text);
    }
}

/* What neither the host nor a simulator runs is only compiled. */
Test(partial, the_required_rules_of_integers_are_enough_for_integer_code)
{
    EACH_PORT
    {
        take_floats_away();
        if (runner_open_for(&r, whole, &error) != KEEL_OK) {
            runner_close(&r);
            r = (runner){0};
        }
        for_each_file(
            KIT "/*-{arithmetic/{mul,?div,?rem,unary,rot?,add},overflow/mul,traps/division}.kir",
            run_file);
        runner_close(&r);
    }
}

Test(partial, a_float_is_refused_where_there_are_none)
{
    static const char *const sources[] = {
        "func @f(%x: f64) -> f64 {\n ret %x\n}",
        "func @f(%x: f32) -> i32 {\n %less = lt %x, 1\n ret %less\n}",
        "func @f(%x: i64) -> i64 {\n %y = u_to_f64 %x\n %z = sqrt %y\n %n = to_s64 %z\n ret %n\n}",
    };
    EACH_PORT
    {
        take_floats_away();
        for (size_t i = 0; i < KEEL_COUNT(sources) * KEEL_COUNT(tiers); i++) {
            const char *source = sources[i / KEEL_COUNT(tiers)];
            cr_assert_not(
                read_for(&port, tiers[i % KEEL_COUNT(tiers)], "f", source, strlen(source)));
            cr_assert(says("the port has no floating point"), "%s", error.message);
        }
        lost_op = KEEL_OP_ADD;
        lost_type = KEEL_F64;
        assemble_lost_rule();
        cr_assert(says("the port has no floating point"), "%s", error.message);
    }
}
