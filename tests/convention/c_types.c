/* C's types in signatures: their text, their layout, and what is refused. */
#include <keel/c_abi.h>
#include <keel/ir_sites.h>
#include <keel/registers.h>
#include <keel/targets.h>

#include <criterion/criterion.h>

#include <stdlib.h>

static keel_type entries[256];
static keel_signature signature;
static keel_error error;

static keel_status read_text(const char *text)
{
    return keel_signature_read(text, entries, strlen(text), &signature, &error);
}

Test(c_types, every_spelling_has_one_canonical_text)
{
    static const char *const cases[][2] = {
        {"(u8,bool)->u32", "(u8, bool) -> u32"},
        {"(ptr,...)", "(ptr, ...)"},
        {"c({i8[ 120 ],{f32}[2]} , ... , f64)->({i16[3]})",
         "({i8[120], {f32}[2]}, ..., f64) -> {i16[3]}"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        char text[64];
        cr_assert_eq(read_text(cases[i][0]), KEEL_OK, "%s", error.message);
        keel_signature_write(&signature, text, sizeof text);
        cr_expect_str_eq(text, cases[i][1]);
    }
}

Test(c_types, a_shape_that_is_not_supported_is_refused_with_its_cause)
{
    static const struct {
        const char *text;
        keel_status status;
        const char *cause;
    } cases[] = {
        {"({})", KEEL_MALFORMED, "column 3: expected a type"},
        {"({i8)", KEEL_MALFORMED, "expected ',' or '}'"},
        {"({i8[]})", KEEL_MALFORMED, "expected a length"},
        {"({i8[2][2]})", KEEL_MALFORMED, "expected ',' or '}'"},
        {"(i8[2])", KEEL_MALFORMED, "expected ',' or ')'"},
        {"(union {i32, f32})", KEEL_MALFORMED, "expected a type"},
        {"({i8[0]})", KEEL_INVALID, "cannot start with 0"},
        {"({ref})", KEEL_INVALID, "cannot hold a ref"},
        {"({...})", KEEL_INVALID, "cannot hold '...'"},
        {"(i32, ..., ...)", KEEL_INVALID, "comes once"},
        {"() -> ...", KEEL_INVALID, "comes once"},
        {"(ptr, ..., f32)", KEEL_INVALID, "C promotes"},
        {"(ptr, ..., u16)", KEEL_INVALID, "C promotes"},
        {"() -> ({i8}, i8)", KEEL_INVALID, "one result at most"},
        {"keel (u8)", KEEL_INVALID, "only the C convention"},
        {"({u8[65535]}) -> {u8}", KEEL_LIMIT, "more than 65535 bytes"},
        {"({{ptr[4294967297]}[4294967296]})", KEEL_LIMIT, "more than 65535 bytes"},
        {"({{{{{{{{{{{{{{{{{i8}}}}}}}}}}}}}}}}})", KEEL_LIMIT, "nested too deeply"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        cr_expect_eq(read_text(cases[i].text), cases[i].status, "%s", cases[i].text);
        cr_expect(strstr(error.message, cases[i].cause), "%s", error.message);
    }
    cr_expect_eq(read_text("({{{{{{{{{{{{{{{{i8}}}}}}}}}}}}}}}})"), KEEL_OK);
}

Test(c_types, any_list_of_entries_is_refused_or_is_the_signature_that_its_text_gives)
{
    static const keel_type alphabet[] = {KEEL_U8,       KEEL_F64,       KEEL_STRUCT,
                                         KEEL_ELLIPSIS, KEEL_DIGIT + 2, KEEL_STRUCT_END};
    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.target = keel_target_named("arm")}, NULL);
    uint32_t accepted = 0;
    for (uint32_t choice = 0; choice < 6 * 6 * 6 * 6 * 6 * 6; choice++) {
        keel_type list[5];
        uint32_t rest = choice;
        for (size_t i = 0; i < KEEL_COUNT(list); i++, rest /= 6)
            list[i] = alphabet[rest % 6];
        const keel_signature made = {list, list + rest, rest, 5 - rest, KEEL_CONV_C};
        keel_compiler_reset(compiler);
        const keel_sig sig = keel_sig_of(compiler, &made);
        if (keel_compiler_error(compiler)->status != KEEL_OK)
            continue;
        char text[64];
        keel_signature_write(&made, text, sizeof text);
        cr_assert_eq(keel_sig_parse(compiler, text).index, sig.index, "%s", text);
        accepted++;
    }
    cr_expect_gt(accepted, 100);
    keel_compiler_free(compiler);
}

static bool note_offset(keel_field field, void *next)
{
    *(*(uint32_t **)next)++ = field.offset;
    return true;
}

Test(c_types, a_struct_is_laid_out_for_the_target)
{
    static const struct {
        const char *target;
        uint32_t size;
        uint32_t offsets[6];
    } cases[] = {
        {"x86_64", 48, {0, 8, 16, 24, 32, 40}},
        {"arm", 48, {0, 8, 16, 24, 32, 40}},
        {"i386", 32, {0, 4, 12, 16, 24, 28}},
    };
    cr_assert_eq(read_text("({bool, {f64, u16}[2], ptr})"), KEEL_OK);
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        const keel_data_model model = keel_target_data_model(keel_target_named(cases[i].target));
        uint32_t offsets[6];
        cr_expect(keel_each_field(entries, model, note_offset, &(uint32_t *){offsets}));
        cr_expect_eq(memcmp(offsets, cases[i].offsets, sizeof offsets), 0);
        cr_expect_eq(keel_c_layout_of(entries, model).size, cases[i].size);
    }
}

/* ---- The builder ---- */

typedef void body(keel_fn *fn, keel_compiler *compiler, keel_symbol self);

/* Builds "f", and leaves the compiler's error in `error`. The caller frees the compiler. */
static keel_compiler *build(keel_compiler_options options, const char *text, body *fill)
{
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    if (!compiler)
        return NULL;
    const keel_symbol f = keel_declare(compiler, "f", keel_sig_parse(compiler, text));
    keel_fn *fn = keel_fn_begin(compiler, f);
    fill(fn, compiler, f);
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);
    error = *keel_compiler_error(compiler);
    return compiler;
}

static void call_self(keel_fn *fn, keel_compiler *compiler, keel_symbol self)
{
    (void)compiler;
    keel_call(fn, self, (keel_value[]){keel_param(fn, 0), keel_param(fn, 1)}, NULL);
}

static void forget_the_room(keel_fn *fn, keel_compiler *compiler, keel_symbol self)
{
    (void)compiler;
    keel_call(fn, self, (keel_value[]){keel_param(fn, 0), KEEL_NO_VALUE}, NULL);
}

static void add_entry(keel_fn *fn, keel_compiler *compiler, keel_symbol self)
{
    (void)self;
    keel_entry(fn, keel_declare(compiler, "g", keel_sig_parse(compiler, "(u32)")),
               keel_block_new(fn));
}

static void expect_error(const keel_target *target, const char *text, body *fill, const char *cause)
{
    keel_compiler_free(build((keel_compiler_options){.target = target}, text, fill));
    cr_expect(error.status != KEEL_OK && strstr(error.message, cause), "%s", error.message);
}

Test(c_types, misuse_is_an_error_at_compile_time)
{
    keel_target bare = *keel_target_named("arm");
    expect_error(&bare, "(u8) -> {i8}", forget_the_room, "argument 2 is missing, expected ptr");
    expect_error(&bare, "(u32)", add_entry, "entry: the signature has more than plain types");
    bare.c_abi = NULL;
    expect_error(&bare, "(u8) -> {i8}", call_self, "arm has no structs or variadic calls");
}

Test(c_types, sparc_v8_follows_a_call_with_the_size_of_its_struct)
{
    keel_compiler *compiler = build((keel_compiler_options){.target = keel_target_named("sparc32")},
                                    "(i32) -> {u8[4101]}", call_self);
    const keel_object *object = keel_compiler_finish(compiler);
    uint32_t unimps = 0;
    for (size_t at = 0; at + 12 <= object->size; at += 4)
        if (object->bytes[at] >> 6 == 1) /* a call */
            unimps += keel_read(object->bytes + at + 8, 4, KEEL_BIG_ENDIAN) == 4101 % 4096;
    cr_expect_eq(unimps, 1);
    keel_compiler_free(compiler);
}

static void *resize_for_a_while(void *left, void *block, size_t size)
{
    if (size)
        return (*(int *)left)-- > 0 ? realloc(block, size) : NULL;
    free(block);
    return NULL;
}

Test(c_types, running_out_of_memory_at_any_point_is_an_error)
{
    for (int allowed = 0;; allowed++) {
        int left = allowed;
        const keel_allocator allocator = {resize_for_a_while, &left};
        const keel_compiler_options options = {.target = keel_target_named("mips"),
                                               .allocator = &allocator};
        keel_compiler_free(build(options, "({i64[40]}) -> {f32}", call_self));
        if (error.status == KEEL_OK)
            break;
        cr_assert_eq(error.status, KEEL_NO_MEMORY, "%s", error.message);
    }
}
