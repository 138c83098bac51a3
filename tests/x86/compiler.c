/* The compiler's code: it reaches the forms that are there for it, and keeps to its features. */
#include "expect.h"

#include <keel/ir.h>
#include <keel/text.h>

#include <fnmatch.h>
#include <stdio.h>

/* Each function's code holds these patterns in this order. They leave the registers open. */
typedef struct sample {
    const char *source;
    const char *patterns[5];
} sample;

static const sample x86_64_samples[] = {
    {"func @g keel () -> i64 {\n ret 1\n}\n"
     "func @f keel (%a: i64) -> i64 {\n %x = call @g()\n %r = sub %x, %a\n ret %r\n}",
     {"call @-*", "sub r*,QWORD PTR ?rsp*", "ret"}},
    {"import @g() -> f32\nfunc @f(%a: f32) -> f32 {\n %x = call @g()\n %r = fdiv %x, %a\n ret "
     "%r\n}",
     {"call *", "vdivss xmm*,xmm0,DWORD PTR ?rsp*"}},
    {"func @f(%p: ptr, %i: ptr) {\n store16 [%p + %i*2], 7:i32\n store [%p], -1:i64\n"
     " store [%p + 8], 1.0:f32\n store [%p + 16], 0x123456789:i64\n ret\n}",
     {"mov WORD PTR ?rdi+rsi?2?,0x7", "mov QWORD PTR ?rdi?,0xffffffffffffffff",
      "mov DWORD PTR ?rdi+0x8?,0x3f800000", "movabs r*,0x123456789"}},
    {"func @f(%a: i64, %b: i64) -> i64 {\n %r = select ult %a, %b, %a, %b\n ret %r\n}",
     {"cmp rdi,rsi", "cmov*"}},
    {"import @g(ptr)\nfunc @f() {\n slot &s: 8192 align 16\n call @g(&s)\n ret\n}",
     {"test DWORD PTR ?rsp+r11?1?,eax", "sub rsp,0x20??", "call QWORD PTR ?g?", "add rsp,0x20??"}},
    {"func @g keel () {\n ret\n}\nfunc @f() {\n call @g()\n ret\n}",
     {"push rbx", "push r15", "call @-*", "pop r15", "pop rbx"}},
    {"pins 1\nfunc @f keel () {\n check_stack [$pin0 + 8]\n call @f()\n ret\n}",
     {"cmp rsp,QWORD PTR ?r15+0x8?", "jb @+*", "ud2"}},
    {"func @f keel (%a: i64, %p: ptr) {\n tail_call %p(%a) as keel (i64)\n}", {"jmp r*"}},
    {"func @g keel (i64, i64, i64, i64, i64, i64, i64, i64, i64, i64) {\n ret\n}\n"
     "func @f keel () {\n tail_call @g(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)\n}",
     {"ret 0x10", "movsd QWORD PTR ?rsp+*,xmm15", "push r11", "jmp @-*"}},
    {"func @f(%i: i32) -> i32 {\n switch %i, [a, b, c, a, b, c, b, a], c\na:\n ret 1\nb:\n ret 2\n"
     "c:\n ret 3\n}",
     {"lea r11,?@+4?", "movsxd r*,DWORD PTR ?r11+r*4?", "jmp r*", "(data)"}},
};

static const sample i386_samples[] = {
    {"func @f keel (%a: i64, %p: ptr) -> i64 {\n %b: i64 = load [%p]\n %c = add %a, %b\n"
     " %r = sub %c, 0x100000002\n ret %r\n}",
     {"add e*", "adc e*", "sub e*,0x2", "sbb e*,0x1"}},
    {"func @f keel (%a: i64, %b: i64) -> i64 {\n %r = mul %a, %b\n ret %r\n}", {"mul e*"}},
    {"import @g() -> f64\nfunc @f() -> f32 {\n %x = call @g()\n %r = demote %x\n ret %r\n}",
     {"call DWORD PTR ?g?", "fstp QWORD PTR ?esp*", "vcvtsd2ss *", "fld DWORD PTR ?esp*", "ret"}},
    {"pins 1\nfunc @f keel () {\n check_stack [$pin0 + 8]\n call @f()\n ret\n}",
     {"cmp esp,DWORD PTR ?ebp+0x8?", "jb @+*", "ud2"}},
};

static void check_sample(const char *source, const char *const *patterns, size_t count)
{
    const keel_text_options options = {
        .compiler = {.target = keel_target_named(PORT_NAME), .features = ALL_FEATURES}};
    keel_error error = {0};
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert_not_null(text, "%s", error.message);
    listing lines = disassemble(text->object);
    char code[4096] = "";
    size_t found = 0;
    for (uint32_t i = 0; i < lines.count; i++) {
        snprintf(code + strlen(code), sizeof code - strlen(code), "%s\n", lines.items[i].text);
        found += found < count && patterns[found] &&
                 fnmatch(patterns[found], lines.items[i].text, 0) == 0;
    }
    if (found < count && patterns[found])
        cr_expect_fail("no \"%s\" in the code of\n%s\n%s", patterns[found], source, code);
    free_listing(&lines);
    keel_text_free(text);
}

Test(compiler, memory_operands_stored_immediates_frames_and_tail_calls_take_their_forms)
{
    const sample *samples = IS_I386 ? i386_samples : x86_64_samples;
    const size_t count = IS_I386 ? KEEL_COUNT(i386_samples) : KEEL_COUNT(x86_64_samples);
    for (size_t i = 0; i < count; i++)
        check_sample(samples[i].source, samples[i].patterns, KEEL_COUNT(samples[i].patterns));
}

/* ---- Features ---- */

/* From the processor's manual. Whatever is not here is an error, so that an instruction that the
 * port comes to use cannot slip by. */
static const struct {
    const char *mnemonics; /* an extended glob */
    keel_features needs;
} instructions[] = {
    {"@(add|sub|and|or|xor|not|neg|imul|mul|div|idiv|cdq|cqo|cmp|test|lea|bswap|bsf|bsr)", 0},
    {"@(shl|shr|sar|rol|ror|mov|movabs|movzx|movsx|movsxd|xchg|push|pop|call|ret|ud2)", 0},
    {"@(j|set|cmov)@(mp|?(n)@(e|p|s|o)|@(a|b|g|l)?(e))", 0},
    {"@(add|sub|mul|div|sqrt|min|max|mov|cmpeq|ucomi)s[sd]", 0},
    {"@(@(and|andn|or|xor|mova)p[sd]|mov[dq]|cvts[sdi]2s[sd]|cvtts[sd]2si)", 0},
    {"@(adc|sbb|fld|fstp|pcmpeqd|ps[lr]l[dq]|pshufd|unpcklps)", 0},
    {"rounds[sd]", X86_SSE41},
    {"popcnt", X86_POPCNT},
    {"lzcnt", X86_LZCNT},
    {"@(tzcnt|andn|blsr|blsi|blsmsk|bextr)", X86_BMI1},
    {"@(shlx|shrx|sarx|rorx|bzhi|mulx)", X86_BMI2},
    {"v@(@(add|sub|mul|div|sqrt|round)s[sd]|@(and|xor)ps|cvts[sd]2s[sd])", X86_AVX},
};

static keel_features needs_of(const line *l)
{
    char mnemonic[LINE_SIZE] = "";
    memcpy(mnemonic, l->text, strcspn(l->text, " "));
    if (strcmp(mnemonic, "(data)") == 0)
        return 0;
    for (size_t i = 0; i < KEEL_COUNT(instructions); i++)
        if (fnmatch(instructions[i].mnemonics, mnemonic, FNM_EXTMATCH) == 0)
            return instructions[i].needs;
    cr_assert_fail("which feature has \"%s\"?", l->text);
    return 0;
}

/* The operation on a parameter and, if it is binary, on a load and a constant too. */
static void build_operation(keel_compiler *c, keel_op op, keel_type type)
{
    const keel_type params[] = {type, KEEL_PTR};
    const keel_signature signature = {params, &keel_ops[op].results[type], 2, 1, KEEL_CONV_C};
    keel_fn *fn = keel_fn_begin(c, keel_declare(c, keel_ops[op].name, keel_sig_of(c, &signature)));
    keel_value value = keel_param(fn, 0);
    if (keel_family_of(op) == KEEL_FAMILY_UNARY) {
        value = keel_unary(fn, op, value);
    } else {
        value = keel_binary(fn, op, value, keel_load(fn, type, keel_param(fn, 1), 0));
        value = keel_binary(fn, op, value, keel_const(fn, type, 7));
        value = keel_binary(fn, op, value, keel_param(fn, 0));
    }
    keel_ret(fn, &value, 1);
    keel_fn_end(fn);
}

/* The features that the code of all the IR's operations, expansions included, turns out to need. */
static keel_features features_used(keel_features allowed)
{
    const keel_compiler_options options = {.target = keel_target_named(PORT_NAME),
                                           .features = allowed};
    keel_compiler *c = keel_compiler_new(&options, NULL);
    for (keel_op op = 0; op < KEEL_OP_FIRST_RAW; op++)
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++)
            if (keel_family_of(op) < KEEL_FAMILY_LOAD && (keel_ops[op].types & KEEL_BIT(type)))
                build_operation(c, op, type);
    const keel_object *object = keel_compiler_finish(c);
    cr_assert_not_null(object, "%s", keel_compiler_error(c)->message);

    listing lines = disassemble(object);
    keel_features used = 0;
    for (uint32_t i = 0; i < lines.count; i++) {
        const keel_features needs = needs_of(&lines.items[i]);
        cr_assert_eq(needs & ~allowed, 0, "\"%s\" with the features %#x", lines.items[i].text,
                     (unsigned)allowed);
        used |= needs;
    }
    free_listing(&lines);
    keel_compiler_free(c);
    return used;
}

Test(compiler, code_uses_each_feature_that_it_is_given_and_no_other)
{
    cr_assert_eq(ALL_FEATURES, KEEL_BIT(keel_target_named(PORT_NAME)->machine->feature_count) - 1);
    for (keel_features allowed = 0; allowed <= ALL_FEATURES; allowed++) {
        /* With AVX, rounding takes its VEX form. */
        const keel_features hidden = allowed & X86_AVX ? X86_SSE41 : 0;
        cr_assert_eq(features_used(allowed), allowed & ~hidden, "%#x", (unsigned)allowed);
    }
}
