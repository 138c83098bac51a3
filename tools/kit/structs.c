/* Structs, variadic calls and small integers, between compiled code and the C compiler's. */
#include "checks.h"
#include "report.h"

#include <keel/c_type.h>

#include <stdalign.h>
#include <stdio.h>

#define SUSPECT "c_abi, and above all its `classify`"

enum {
    LARGEST = 64,
    TAIL = 0x1234567,
};

/* X(name, signature, members) */
#define EACH_SHAPE(X)                                \
    X(byte, "{i8}", int8_t a;)                       \
    X(bytes, "{i8[3]}", int8_t a[3];)                \
    X(ints, "{i32, i16}", int32_t a; int16_t b;)     \
    X(three_ints, "{i32[3]}", int32_t a[3];)         \
    X(longs, "{i64, i64}", int64_t a; int64_t b;)    \
    X(words, "{ptr, ptr}", void *a; void *b;)        \
    X(large, "{i64[5]}", int64_t a[5];)              \
    X(one_float, "{f32}", float a;)                  \
    X(one_double, "{f64}", double a;)                \
    X(floats, "{f32, f32}", float a; float b;)       \
    X(three_floats, "{f32[3]}", float a[3];)         \
    X(doubles, "{f64, f64}", double a; double b;)    \
    X(four_doubles, "{f64[4]}", double a[4];)        \
    X(both_floats, "{f32, f64}", float a; double b;) \
    X(float_int, "{f32, i32}", float a; int32_t b;)  \
    X(byte_double, "{i8, f64}", int8_t a; double b;) \
    X(double_word, "{f64, ptr}", double a; void *b;) \
    X(                                               \
        nested, "{{f32}, {i16}}", struct { float a; } a; struct { int16_t a; } b;)

static struct {
    alignas(16) uint8_t argument[LARGEST]; /* as the caller has them */
    alignas(16) uint8_t result[LARGEST];
} mine, theirs;

static int32_t their_tail;

/* Before the struct come no arguments, or enough to leave it one register of each class in many
 * ABIs, or none. `take_` is the C callee, and `call_` the C caller. */
#define SEVEN(x) x, x, x, x, x, x, x
#define CROWD_SIGNATURE "ptr, ptr, ptr, ptr, ptr, ptr, ptr, f64, f64, f64, f64, f64, f64, f64, "
#define CROWD_PARAMS                                                                            \
    void *p1, void *p2, void *p3, void *p4, void *p5, void *p6, void *p7, double d1, double d2, \
        double d3, double d4, double d5, double d6, double d7,
#define CROWD_ARGS SEVEN(NULL), SEVEN(0.0),

#define DEFINE_CALLS(name, way, params, args)                                  \
    static struct name take_##way##_##name(params struct name s, int32_t tail) \
    {                                                                          \
        memcpy(theirs.argument, &s, sizeof s);                                 \
        their_tail = tail;                                                     \
        memcpy(&s, theirs.result, sizeof s);                                   \
        return s;                                                              \
    }                                                                          \
    static void call_##way##_##name(keel_c_function *callee)                   \
    {                                                                          \
        struct name s;                                                         \
        memcpy(&s, mine.argument, sizeof s);                                   \
        s = ((__typeof__(&take_##way##_##name))callee)(args s, TAIL);          \
        memcpy(mine.result, &s, sizeof s);                                     \
    }
#define DEFINE_SHAPE(name, signature, members) \
    struct name {                              \
        members                                \
    };                                         \
    DEFINE_CALLS(name, alone, , ) DEFINE_CALLS(name, crowded, CROWD_PARAMS, CROWD_ARGS)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
EACH_SHAPE(DEFINE_SHAPE) /* NOLINT(misc-unused-parameters): the crowd only takes up room */
#pragma GCC diagnostic pop

typedef struct shape {
    const char *type;
    bool is_crowded;
    keel_c_function *take;
    void (*call)(keel_c_function *callee);
} shape;

#define LIST_SHAPE(name, signature, members)                                     \
    {signature, false, (keel_c_function *)take_alone_##name, call_alone_##name}, \
        {signature, true, (keel_c_function *)take_crowded_##name, call_crowded_##name},
static const shape shapes[] = {EACH_SHAPE(LIST_SHAPE)};

/* Compiles a text whose first symbol is the import `take`, and whose second is to be called. The
 * result is NULL if the case has failed, and otherwise the caller's to free. */
static keel_text *load(trial *t, const char *source, const keel_binding *take,
                       keel_c_function **call)
{
    witness_forget();
    keel_error error = {0};
    const keel_text_options options = {
        .file_name = "case", .compiler = {.target = t->target, .features = t->space->features}};
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    if (text && trial_wants_showing(t)) {
        printf("\n%s", source);
        report_code(t, text->object, NULL);
        trial_shown();
    }
    const keel_code *code = trial_require_compiled(t, text ? NULL : &error) && text
                                ? keel_heap_place(t->runner.heap, text->object, take, 1, &error)
                                : NULL;
    if (!trial_require(t, code, "%s", error.message)) {
        keel_text_free(text);
        return NULL;
    }
    *call = keel_code_pointer(code, (keel_symbol){1});
    return text;
}

static bool compare_field(keel_field field, void *t)
{
    const uint32_t at = field.offset;
    return trial_require_equal(t, "a field of the argument",
                               keel_read(mine.argument + at, field.size, KEEL_HOST_ORDER),
                               keel_read(theirs.argument + at, field.size, KEEL_HOST_ORDER)) &&
           trial_require_equal(t, "a field of the result",
                               keel_read(theirs.result + at, field.size, KEEL_HOST_ORDER),
                               keel_read(mine.result + at, field.size, KEEL_HOST_ORDER));
}

/* The code calls C with a struct from memory. Once that works, C calls it, and it passes the struct
 * on. */
static void try_shape(trial *t, const shape *s, bool is_callee)
{
    trial_begin(t, SUSPECT, "%s %s%s", is_callee ? "being called with" : "calling C with", s->type,
                s->is_crowded ? ", after seven words and seven floats" : "");
    const char *crowd = s->is_crowded ? CROWD_SIGNATURE : "";
    char signature[200];
    char head[200] = "(%s: ptr, %tail: i32, %out: ptr)";
    char source[800];
    snprintf(signature, sizeof signature, "(%s%s, i32) -> %s", crowd, s->type, s->type);
    if (is_callee)
        snprintf(head, sizeof head, "(%s%%s: %s, %%tail: i32) -> %%out: %s", crowd, s->type,
                 s->type);
    snprintf(source, sizeof source,
             "import @take%s\nfunc @relay%s {\n    call @take(%s%%s, %%tail, %%out)\n    ret\n}\n",
             signature, head, s->is_crowded ? "0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, " : "");
    keel_c_function *relay = NULL;
    keel_text *text = load(t, source, &(keel_binding){"take", signature, s->take, 0}, &relay);
    if (!text)
        return;

    for (uint32_t i = 0; i < LARGEST; i++) {
        mine.argument[i] = (uint8_t)(0x81 + i);
        theirs.result[i] = (uint8_t)(0x21 + i);
        mine.result[i] = theirs.argument[i] = 0;
    }
    their_tail = 0;
    if (is_callee)
        s->call(relay);
    else
        ((void (*)(void *, int32_t, void *))relay)(mine.argument, TAIL, mine.result);
    keel_type entries[sizeof signature];
    keel_signature own;
    if (keel_signature_read(signature, entries, sizeof signature, &own, NULL) == KEEL_OK)
        keel_each_field(own.results, keel_host_data_model(), compare_field, t);
    trial_require_equal(t, "the argument after the struct", TAIL, (uint32_t)their_tail);
    keel_text_free(text);
}

/* ---- Scalars. Each C function gives a bit for each argument that is right. ---- */

static uint32_t take_variadic(double named, ...)
{
    va_list rest;
    va_start(rest, named);
    uint32_t right = named == 0.5;
    for (int32_t i = 1; i < 12; i += 3) {
        right |= (uint32_t)(va_arg(rest, int32_t) == -i) << i;
        right |= (uint32_t)(va_arg(rest, double) == i + 1) << (i + 1);
        right |= (uint32_t)(va_arg(rest, int64_t) == -(i + 2)) << (i + 2);
    }
    va_end(rest);
    return right;
}

static uint32_t take_small(int8_t a, uint8_t b, int16_t c, uint16_t d, uint32_t e, int32_t f)
{
    const bool right[] = {a == -1,         b == UINT8_MAX,  c == -1,
                          d == UINT16_MAX, e == UINT32_MAX, f == -1};
    uint32_t bits = 0;
    for (size_t i = 0; i < KEEL_COUNT(right); i++)
        bits |= (uint32_t)right[i] << i;
    return bits;
}

static void try_scalars(trial *t, const char *suspect, const keel_binding *take, const char *args,
                        uint32_t count)
{
    trial_begin(t, suspect, "calling C with %s", take->signature);
    char source[400];
    snprintf(
        source, sizeof source,
        "import @take%s\nfunc @pass() -> i32 {\n    %%right = call @take(%s)\n    ret %%right\n}\n",
        take->signature, args);
    keel_c_function *pass = NULL;
    keel_text *text = load(t, source, take, &pass);
    if (text)
        trial_require_equal(t, "a bit for each argument that arrived", KEEL_BIT(count) - 1,
                            (uint32_t)((int32_t(*)(void))pass)());
    keel_text_free(text);
}

void check_structs(trial *t)
{
    if (!trial_is_native(t, "structs and variadic calls"))
        return;
    if (!t->port->c_abi) {
        trial_begin(t, NULL, "structs and variadic calls");
        trial_skip(t, "the port has no c_abi, and so refuses them");
        return;
    }
    try_scalars(t, "c_abi.zero_extends_u32s, or the convention's widens_i32s",
                &(keel_binding){"take", "(i8, u8, i16, u16, u32, i32) -> i32",
                                (keel_c_function *)take_small, 0},
                "-1, -1, -1, -1, -1, -1", 6);
    try_scalars(t, "c_abi.as_integers or counts_floats",
                &(keel_binding){
                    "take",
                    "(f64, ..., i32, f64, i64, i32, f64, i64, i32, f64, i64, i32, f64, i64) -> i32",
                    (keel_c_function *)take_variadic, 0},
                "0.5, -1, 2, -3, -4, 5, -6, -7, 8, -9, -10, 11, -12", 13);
    for (int is_callee = 0; is_callee < 2; is_callee++)
        for (size_t i = 0; i < KEEL_COUNT(shapes); i++)
            try_shape(t, &shapes[i], is_callee);
}
