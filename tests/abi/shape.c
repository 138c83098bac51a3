/* Builds Keel's callers and callees, and checks what arrives. */
#include "shape.h"

#include "fuzz/random.h"

#include <keel/invoke.h>
#include <keel/ir.h>

cell sent[MOST_ARGS], seen[MOST_ARGS], returned;
static rng seed;

static const char *signature_of(const shape *s)
{
    static char text[8 * MOST_ARGS];
    const keel_signature signature = {.params = s->types,
                                      .param_count = s->count,
                                      .results = &s->types[s->count - 1],
                                      .result_count = 1};
    keel_signature_write(&signature, text, sizeof text);
    return text;
}

/* No float is a NaN, which a C compiler may change as it passes. */
void draw_values(void)
{
    const uint64_t exponent_bits = KEEL_BIT(62) | KEEL_BIT(30);
    for (uint32_t i = 0; i < MOST_ARGS; i++) {
        sent[i].i64 = (int64_t)(random_bits(&seed) & ~exponent_bits);
        seen[i].i64 = returned.i64 = 0;
    }
}

void check_values(const shape *s, const char *who)
{
    for (uint32_t i = 0; i < s->count; i++)
        cr_assert_eq(memcmp(&seen[i], &sent[i], keel_type_size(s->types[i], 4)), 0,
                     "%s: argument %u of %s", who, i, signature_of(s));
    cr_assert_eq(memcmp(&returned, &sent[s->count - 1], keel_type_size(last_type(s), 4)), 0,
                 "%s: the result of %s", who, signature_of(s));
}

/* ---- Keel's side ---- */

keel_compiler *new_compiler(keel_tier tier)
{
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_asm_head_of(as)->buffer.features,
                                           .tier = tier};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    cr_assert_not_null(compiler);
    return compiler;
}

keel_code *place_compiled(keel_compiler *compiler, const keel_binding *binding)
{
    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert_not_null(object, "%s", keel_compiler_error(compiler)->message);
    keel_error error;
    keel_code *code = keel_heap_place(heap, object, binding, binding != NULL, &error);
    cr_assert_not_null(code, "%s", error.message);
    keel_compiler_free(compiler);
    return code;
}

/* Builds the body of a function, given an import of the shape's signature. */
typedef void builder(keel_fn *fn, const shape *s, keel_symbol import);

/* The function is the code's symbol 0. */
static keel_code *compiled(keel_tier tier, builder *build, const shape *s, keel_c_function *callee)
{
    keel_compiler *compiler = new_compiler(tier);
    const keel_sig sig = keel_sig_parse(compiler, signature_of(s));
    const keel_symbol f =
        keel_declare(compiler, "f", callee ? keel_sig_parse(compiler, "() -> ()") : sig);
    const keel_symbol import = callee ? keel_import_function(compiler, "callee", sig) : f;
    if (callee)
        keel_export(compiler, f);
    keel_fn *fn = keel_fn_begin(compiler, f);
    build(fn, s, import);
    keel_fn_end(fn);

    const keel_binding binding = {"callee", signature_of(s), callee, 0};
    return place_compiled(compiler, callee ? &binding : NULL);
}

static void build_callee(keel_fn *fn, const shape *s, keel_symbol unused)
{
    (void)unused;
    for (uint32_t i = 0; i < s->count; i++)
        keel_store(fn, keel_ptr(fn, (uintptr_t)&seen[i]), 0, keel_param(fn, i));
    const keel_value last = keel_param(fn, s->count - 1);
    keel_ret(fn, &last, 1);
}

static void build_caller(keel_fn *fn, const shape *s, keel_symbol callee)
{
    keel_value args[MOST_ARGS], last;
    for (uint32_t i = 0; i < s->count; i++)
        args[i] = keel_load(fn, s->types[i], keel_ptr(fn, (uintptr_t)&sent[i]), 0);
    keel_call(fn, callee, args, &last);
    keel_store(fn, keel_ptr(fn, (uintptr_t)&returned), 0, last);
    keel_ret(fn, NULL, 0);
}

keel_c_function *callee_of(const shape *s)
{
    return keel_code_pointer(compiled(KEEL_TIER_FAST, build_callee, s, NULL), (keel_symbol){0});
}

void check_keel_calling(const shape *s, keel_c_function *callee)
{
    static const keel_tier tiers[] = {KEEL_TIER_FAST, KEEL_TIER_INTERP};
    for (size_t i = 0; i < KEEL_COUNT(tiers); i++) {
        const keel_code *code = compiled(tiers[i], build_caller, s, callee);
        keel_invocation invocation = {.function = keel_code_address(code, (keel_symbol){0})};
        draw_values();
        cr_assert_eq(keel_invoke(heap, &invocation, NULL), KEEL_OK);
        check_values(s, tiers[i] == KEEL_TIER_FAST ? "Keel calls" : "the interpreter calls");
    }
}

void check_with_c(const in_c *functions)
{
    draw_values();
    functions->caller(callee_of(&functions->shape));
    check_values(&functions->shape, "C calls Keel");
    check_keel_calling(&functions->shape, functions->callee);
}
