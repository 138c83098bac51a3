/* The hard-float AAPCS, with generated code as the caller and the callee: of the C compiler's code
 * in both instruction sets, and of libffi's. */
#include "asm/support.h"
#include "fuzz/random.h"

#include <keel/invoke.h>
#include <keel/ir.h>

#include <ffi.h>

enum {
    MOST_ARGS = 40
};

typedef union cell {
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
} cell;

/* A caller passes `sent`. A callee stores its arguments in `seen`, and returns its last. */
static cell sent[MOST_ARGS], seen[MOST_ARGS], returned;
static rng seed;

typedef struct shape {
    uint32_t count;
    keel_type types[MOST_ARGS];
} shape;

static keel_type last_type(const shape *s)
{
    return s->types[s->count - 1];
}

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

static void draw_values(void)
{
    for (uint32_t i = 0; i < MOST_ARGS; i++) {
        sent[i].i64 = (int64_t)random_bits(&seed);
        seen[i].i64 = returned.i64 = 0;
    }
}

static void check_values(const shape *s, const char *who)
{
    for (uint32_t i = 0; i < s->count; i++)
        cr_assert_eq(memcmp(&seen[i], &sent[i], keel_type_size(s->types[i], 4)), 0,
                     "%s: argument %u of %s", who, i, signature_of(s));
    cr_assert_eq(memcmp(&returned, &sent[s->count - 1], keel_type_size(last_type(s), 4)), 0,
                 "%s: the result of %s", who, signature_of(s));
}

/* ---- Keel's side ---- */

/* Builds the body of a function, given an import of the shape's signature. */
typedef void builder(keel_fn *fn, const shape *s, keel_symbol import);

/* The function is the code's symbol 0. */
static keel_code *compiled(keel_tier tier, builder *build, const shape *s, keel_c_function *callee)
{
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_asm_head_of(as)->buffer.features,
                                           .tier = tier};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    cr_assert_not_null(compiler);
    const keel_sig sig = keel_sig_parse(compiler, signature_of(s));
    const keel_symbol f =
        keel_declare(compiler, "f", callee ? keel_sig_parse(compiler, "() -> ()") : sig);
    const keel_symbol import = callee ? keel_import_function(compiler, "callee", sig) : f;
    if (callee)
        keel_export(compiler, f);
    keel_fn *fn = keel_fn_begin(compiler, f);
    build(fn, s, import);
    keel_fn_end(fn);

    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert_not_null(object, "%s", keel_compiler_error(compiler)->message);
    const keel_binding binding = {"callee", signature_of(s), callee, 0};
    keel_error error;
    keel_code *code = keel_heap_place(heap, object, &binding, callee != NULL, &error);
    cr_assert_not_null(code, "%s", error.message);
    keel_compiler_free(compiler);
    return code;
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

static keel_c_function *callee_of(const shape *s)
{
    return keel_code_pointer(compiled(KEEL_TIER_FAST, build_callee, s, NULL), (keel_symbol){0});
}

static void check_keel_calling(const shape *s, keel_c_function *callee)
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

/* ---- The C compiler's side ---- */

/* clang-format off */
/* X(index, type) for each argument but the last, which is Y's. */

/* s1 is left over and taken, then s5, and d7 is the last double in a register. */
#define BACK_FILLED(X, Y) \
    X(0, f32) X(1, f64) X(2, f32) X(3, f32) X(4, f64) X(5, f64) X(6, f32) X(7, f64) X(8, f64) Y(9, f64)

/* Once a double has gone to the stack, s1 stays empty. */
#define NOT_BACK_FILLED(X, Y) \
    X(0, f32) X(1, f64) X(2, f64) X(3, f64) X(4, f64) X(5, f64) X(6, f64) X(7, f64) X(8, f64) Y(9, f32)

#define ALL_SINGLES(X, Y)                                                                     \
    X(0, f32) X(1, f32) X(2, f32) X(3, f32) X(4, f32) X(5, f32) X(6, f32) X(7, f32) X(8, f32) \
    X(9, f32) X(10, f32) X(11, f32) X(12, f32) X(13, f32) X(14, f32) X(15, f32) X(16, f32) Y(17, f64)

/* r1 stays empty, and the stack has a gap. */
#define EVEN_PAIR(X, Y) X(0, i32) X(1, i64) X(2, i32) X(3, i64) Y(4, i32)

/* The pair is not split between r3 and the stack, and nothing later takes r3. */
#define UNSPLIT_PAIR(X, Y) X(0, i32) X(1, i32) X(2, i32) X(3, i64) X(4, i32) X(5, f32) Y(6, i64)

/* The same when a float is on the stack already. */
#define LATE_PAIR(X, Y)                                                                       \
    X(0, f64) X(1, f64) X(2, f64) X(3, f64) X(4, f64) X(5, f64) X(6, f64) X(7, f64) X(8, f32) \
    X(9, i64) X(10, i32) X(11, i64) Y(12, i32)

#define SHAPES(Z) \
    Z(BACK_FILLED) Z(NOT_BACK_FILLED) Z(ALL_SINGLES) Z(EVEN_PAIR) Z(UNSPLIT_PAIR) Z(LATE_PAIR)

/* NOLINTBEGIN(bugprone-macro-parentheses): these make parts of declarations and lists. */
#define TYPE(i, type) __typeof__(sent[i].type)
#define NOTHING(i, type)
#define LAST_PARAM(i, type) TYPE(i, type) a##i
#define PARAM(i, type) LAST_PARAM(i, type),
#define LAST_ARG(i, type) sent[i].type
#define ARG(i, type) LAST_ARG(i, type),
#define KEEP(i, type) seen[i].type = a##i;
#define KEEP_LAST(i, type) return KEEP(i, type)
#define RESULT(i, type) returned.type
#define IR_TYPE(i, type) (keel_type)TYPE_OF_##type,
#define ONE(i, type) + 1

#define DEFINE_IN(set, list)                                                               \
    __attribute__((target(#set))) static list(NOTHING, TYPE) set##_callee_##list(          \
        list(PARAM, LAST_PARAM))                                                           \
    {                                                                                      \
        list(KEEP, KEEP_LAST)                                                              \
    }                                                                                      \
    __attribute__((target(#set))) static void set##_caller_##list(keel_c_function *callee) \
    {                                                                                      \
        list(NOTHING, RESULT) = ((__typeof__(&set##_callee_##list))callee)(list(ARG, LAST_ARG)); \
    }
#define DEFINE(list) DEFINE_IN(arm, list) DEFINE_IN(thumb, list)

#define ROW(list)                                               \
    {{0 list(ONE, ONE), {list(IR_TYPE, IR_TYPE)}},          \
     {FFI_FN(arm_callee_##list), FFI_FN(thumb_callee_##list)},  \
     {arm_caller_##list, thumb_caller_##list}},
/* NOLINTEND(bugprone-macro-parentheses) */

enum { TYPE_OF_i32 = KEEL_I32, TYPE_OF_i64 = KEEL_I64, TYPE_OF_f32 = KEEL_F32, TYPE_OF_f64 = KEEL_F64 };

SHAPES(DEFINE)

/* In ARM code, and in Thumb code. */
static const struct {
    shape shape;
    keel_c_function *callees[2];
    void (*callers[2])(keel_c_function *callee);
} in_c[] = {SHAPES(ROW)};
/* clang-format on */

ASM_TEST(passing, arguments_go_where_the_c_compiler_has_them_in_arm_and_thumb_code)
{
    for (size_t i = 0; i < KEEL_COUNT(in_c); i++) {
        const shape *s = &in_c[i].shape;
        for (uintptr_t is_thumb = 0; is_thumb < 2; is_thumb++) {
            cr_assert_eq((uintptr_t)in_c[i].callees[is_thumb] % 2, is_thumb);
            cr_assert_eq((uintptr_t)in_c[i].callers[is_thumb] % 2, is_thumb);
            draw_values();
            in_c[i].callers[is_thumb](callee_of(s));
            check_values(s, "C calls Keel");
            check_keel_calling(s, in_c[i].callees[is_thumb]);
        }
    }
}

/* ---- libffi's side ---- */

static void keep_in_closure(ffi_cif *cif, void *result, void **args, void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < cif->nargs; i++)
        memcpy(&seen[i], args[i], cif->arg_types[i]->size);
    memcpy(result, args[cif->nargs - 1], cif->rtype->size);
}

static void check_with_libffi(const shape *s)
{
    static ffi_type *const ffi_types[KEEL_TYPE_COUNT] = {
        [KEEL_I32] = &ffi_type_sint32,
        [KEEL_I64] = &ffi_type_sint64,
        [KEEL_F32] = &ffi_type_float,
        [KEEL_F64] = &ffi_type_double,
    };
    ffi_type *types[MOST_ARGS];
    void *args[MOST_ARGS];
    for (uint32_t i = 0; i < s->count; i++) {
        types[i] = ffi_types[s->types[i]];
        args[i] = &sent[i];
    }
    ffi_cif cif;
    cr_assert_eq(ffi_prep_cif(&cif, FFI_VFP, s->count, ffi_types[last_type(s)], types), FFI_OK);
    draw_values();
    ffi_call(&cif, callee_of(s), &returned, args);
    check_values(s, "libffi calls Keel");

    void *entry = NULL;
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &entry);
    cr_assert_not_null(closure);
    cr_assert_eq(ffi_prep_closure_loc(closure, &cif, keep_in_closure, NULL, entry), FFI_OK);
    check_keel_calling(s, FFI_FN(entry));
    ffi_closure_free(closure);
}

/* libffi 3.4.4 gives r3 to the last argument of a LATE_PAIR, against both the AAPCS and GCC. */
static bool may_have_late_pair(const shape *s)
{
    uint32_t floats = 0, words = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        if (s->types[i] == KEEL_I64 && words == 3 && floats > 8)
            return true;
        floats += keel_type_is_float(s->types[i]);
        words += s->types[i] == KEEL_I64 ? 2 + words % 2 : s->types[i] == KEEL_I32;
    }
    return false;
}

ASM_TEST(passing, the_arguments_of_random_signatures_go_where_libffi_has_them)
{
    static const keel_type types[] = {KEEL_I32, KEEL_I64, KEEL_F32, KEEL_F32, KEEL_F64};
    for (uint32_t round = 0; round < 400; round++) {
        shape s = {.count = 1 + below(&seed, MOST_ARGS)};
        for (uint32_t i = 0; i < s.count; i++)
            s.types[i] = ONE_OF(&seed, types);
        check_keel_calling(&s, callee_of(&s));
        if (!may_have_late_pair(&s))
            check_with_libffi(&s);
    }
}
