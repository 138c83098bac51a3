/* Each case goes between every tier, the C compiler's code and libffi, as caller and as callee. A
 * struct ends where a page that cannot be touched begins. */
#include "cases.h"
#include "fuzz/random.h"
#include "support.h"

#include <keel/c_type.h>
#include <keel/ffi_call.h>
#include <keel/ir.h>

#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_ENTRIES = 2048,
    UNTOUCHED = 0xa5,
};

void *sent[RESULT + 1];
void *seen[RESULT + 1];

/* An argument or the result. */
typedef struct value {
    const keel_type *type; /* NULL if there is none */
    uint32_t size;
    uint64_t bits; /* as the builder takes it: a small integer has noise above it */
    int64_t whole; /* an integer, as C reads it */
} value;

static const c_case *current;
static keel_signature declared;
static keel_signature held;
static value values[RESULT + 1];
static uint32_t param_count;
static uint8_t as_sent[RESULT + 1][MOST_BYTES];
static rng noise = {1};

static bool is_struct(const value *v)
{
    return v->type && *v->type == KEEL_STRUCT;
}

static bool is_integer(const value *v)
{
    return !is_struct(v) && keel_held_type(*v->type) <= KEEL_I64;
}

static uint32_t seen_size(const value *v)
{
    return is_integer(v) ? sizeof(int64_t) : v->size;
}

/* ---- Values ---- */

/* The end of the page that has this index. */
static uint8_t *fence(uint32_t index)
{
    static uint8_t *pages;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t count = 2 * (size_t)(RESULT + 1);
    if (!pages) {
        pages = mmap(NULL, 2 * count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        cr_assert_neq(pages, MAP_FAILED);
        for (size_t i = 0; i < count; i++)
            cr_assert_eq(mprotect(pages + 2 * i * page, page, PROT_READ | PROT_WRITE), 0);
    }
    return pages + (2 * (size_t)index + 1) * page;
}

/* No float is a NaN, which the x87 could change. */
static uint64_t draw_bits(keel_type type, uint32_t size)
{
    const uint64_t bits = random_bits(&noise) >> (64 - 8 * size);
    if (keel_type_is_float(type))
        return bits & ~KEEL_BIT(8 * size - 2);
    return type == KEEL_BOOL ? bits & 1 : bits;
}

static bool draw_field(keel_field field, void *bytes)
{
    keel_write((uint8_t *)bytes + field.offset, field.size, KEEL_HOST_ORDER,
               draw_bits(field.type, field.size));
    return true;
}

static void draw_scalar(value *v, void *bytes)
{
    const keel_type type = *v->type;
    const uint32_t spare = 64 - 8 * v->size;
    v->bits = draw_bits(type, v->size);
    keel_write(bytes, v->size, KEEL_HOST_ORDER, v->bits);
    const bool is_signed = type == KEEL_I8 || type == KEEL_I16 || type == KEEL_I32;
    v->whole = is_signed ? (int64_t)(v->bits << spare) >> spare : (int64_t)v->bits;
    if (type == KEEL_BOOL)
        v->bits <<= below(&noise, 32);
    else if (v->size < 4)
        v->bits |= (uint32_t)(random_bits(&noise) << 8 * v->size);
}

/* Returns the entry after it. */
static const keel_type *draw_value(uint32_t index, const keel_type *type)
{
    const keel_c_layout layout = keel_c_layout_of(type, keel_host_data_model());
    value *v = &values[index];
    cr_assert_leq(layout.size, MOST_BYTES);
    *v = (value){.type = type, .size = layout.size};
    sent[index] = fence(2 * index) - v->size;
    seen[index] = fence(2 * index + 1) - seen_size(v);
    if (is_struct(v)) {
        keel_each_field(type, keel_host_data_model(), draw_field, sent[index]);
        v->bits = (uintptr_t)sent[index];
    } else {
        draw_scalar(v, sent[index]);
    }
    memcpy(as_sent[index], sent[index], v->size);
    memset(seen[index], UNTOUCHED, seen_size(v));
    return type + layout.entry_count;
}

static void start_case(const c_case *c)
{
    static keel_type entries[MOST_ENTRIES];
    static keel_type held_types[MOST_ENTRIES];
    keel_error error;
    current = c;
    cr_assert_eq(keel_signature_read(c->signature, entries, MOST_ENTRIES, &declared, &error),
                 KEEL_OK, "%s", error.message);
    held = keel_held_signature(&declared, held_types);
    memset(values, 0, sizeof values);
    param_count = 0;
    for (const keel_type *at = declared.params; at < declared.params + declared.param_count;)
        at = *at == KEEL_ELLIPSIS ? at + 1 : draw_value(param_count++, at);
    if (declared.result_count)
        draw_value(RESULT, declared.results);
    size_t bytes = 0;
    for (const value *v = values; v <= &values[RESULT]; v++)
        bytes += is_struct(v) ? v->size : 0;
    cr_assert_eq(bytes, c->struct_bytes, "the sizes in %s", c->signature);
}

static bool is_same_field(keel_field field, void *index)
{
    const uint32_t i = *(const uint32_t *)index;
    return !memcmp(as_sent[i] + field.offset, (uint8_t *)seen[i] + field.offset, field.size);
}

static bool has_arrived(uint32_t index)
{
    const value *v = &values[index];
    if (is_struct(v))
        return keel_each_field(v->type, keel_host_data_model(), is_same_field, &index);
    return !memcmp(seen[index], is_integer(v) ? (const void *)&v->whole : as_sent[index],
                   seen_size(v));
}

/* Also readies the next call. */
static void check(const char *caller, const char *callee)
{
    for (uint32_t i = 0; i <= RESULT; i++) {
        if (!values[i].type)
            continue;
        const bool is_intact = !memcmp(sent[i], as_sent[i], values[i].size);
        if (!has_arrived(i) || !is_intact)
            cr_expect_fail("%s calls %s: value %u of %s %s", caller, callee,
                           i == RESULT ? param_count : i, current->signature,
                           is_intact ? "went astray" : "was not copied");
        memcpy(sent[i], as_sent[i], values[i].size);
        memset(seen[i], UNTOUCHED, seen_size(&values[i]));
    }
}

/* ---- Generated code ---- */

static keel_value address(keel_fn *fn, const void *pointer)
{
    return keel_ptr(fn, (uintptr_t)pointer);
}

static void copy_bytes(keel_fn *fn, keel_value to, keel_value from, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        keel_store_mem(
            fn, KEEL_OP_STORE8, &(keel_mem){.base = to, .offset = i},
            keel_load_mem(fn, KEEL_OP_LOAD_U8, KEEL_I32, &(keel_mem){.base = from, .offset = i}));
}

static keel_value build_sent(keel_fn *fn, uint32_t index)
{
    const keel_type type = keel_held_type(*values[index].type);
    const bool is_low_end = KEEL_HOST_ORDER == KEEL_BIG_ENDIAN;
    const uint32_t skip = is_low_end ? 8 - keel_type_size(type, sizeof(void *)) : 0;
    return keel_load(fn, type, address(fn, &values[index].bits), skip);
}

/* A callee then spoils its struct, which is its own. */
static void build_seeing(keel_fn *fn, uint32_t index, keel_value received)
{
    const value *v = &values[index];
    const keel_value to = address(fn, seen[index]);
    if (is_struct(v)) {
        copy_bytes(fn, to, received, v->size);
        copy_bytes(fn, received, address(fn, current->signature), 1);
    } else if (is_integer(v)) {
        const keel_op widen = *v->type == KEEL_U32 ? KEEL_OP_U_TO_I64 : KEEL_OP_S_TO_I64;
        keel_store(fn, to, 0, keel_unary(fn, widen, received));
    } else {
        keel_store(fn, to, 0, received);
    }
}

static void build_callee(keel_fn *fn)
{
    for (uint32_t i = 0; i < param_count; i++)
        build_seeing(fn, i, keel_param(fn, i));
    if (is_struct(&values[RESULT]))
        copy_bytes(fn, keel_param(fn, param_count), address(fn, sent[RESULT]), values[RESULT].size);
    const keel_value result = held.result_count ? build_sent(fn, RESULT) : KEEL_NO_VALUE;
    keel_ret(fn, &result, held.result_count);
    keel_fn_end(fn);
}

static void build_caller(keel_fn *fn, const keel_call_spec *callee)
{
    keel_value args[RESULT + 1];
    keel_value result = KEEL_NO_VALUE;
    for (uint32_t i = 0; i < param_count; i++)
        args[i] = build_sent(fn, i);
    args[param_count] = address(fn, seen[RESULT]);
    keel_call_with(fn, callee, args, &result);
    if (held.result_count)
        build_seeing(fn, RESULT, result);
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);
}

typedef struct compiled {
    keel_code *code;
    keel_symbol callee;
    keel_symbol calls_import; /* which is the C compiler's callee */
    keel_symbol calls_pointer;
} compiled;

static compiled compile(keel_tier tier)
{
    const keel_compiler_options options = options_for(tier);
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    const keel_sig sig = keel_sig_of(compiler, &declared);
    const keel_symbol import = keel_import_function(compiler, "c", sig);
    compiled c = {.callee = keel_declare(compiler, "callee", sig)};
    c.calls_import = keel_declare(compiler, "calls_import", keel_sig_parse(compiler, "()"));
    c.calls_pointer = keel_declare(compiler, "calls_pointer", keel_sig_parse(compiler, "(ptr)"));
    keel_export(compiler, c.callee);
    keel_export(compiler, c.calls_import);
    keel_export(compiler, c.calls_pointer);
    build_callee(keel_fn_begin(compiler, c.callee));
    build_caller(keel_fn_begin(compiler, c.calls_import), &(keel_call_spec){.symbol = import});
    keel_fn *fn = keel_fn_begin(compiler, c.calls_pointer);
    build_caller(fn, &(keel_call_spec){.pointer = keel_param(fn, 0), .sig = sig});

    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert_not_null(object, "%s: %s", current->signature,
                       keel_compiler_error(compiler)->message);
    c.code = place(object, &(keel_binding){"c", current->signature, current->callee, 0}, 1);
    keel_compiler_free(compiler);
    return c;
}

/* ---- Calls ---- */

/* Through keel_invoke, or through libffi if there is a `pointer`. */
static void call_with_bits(keel_addr function, keel_c_function *pointer)
{
    uint64_t bits[RESULT + 1];
    for (uint32_t i = 0; i < param_count; i++)
        bits[i] = values[i].bits;
    bits[param_count] = (uintptr_t)seen[RESULT];
    if (pointer)
        cr_assert(keel_ffi_call(&declared, pointer, bits));
    else
        cr_assert_eq(invoke(function, bits, bits), KEEL_TRAP_NONE);
    const value *v = &values[RESULT];
    if (held.result_count) {
        const bool is_signed = held.results[0] == KEEL_I32 && *v->type != KEEL_U32;
        keel_write(seen[RESULT], seen_size(v), KEEL_HOST_ORDER,
                   is_signed ? (uint64_t)(int32_t)bits[0] : bits[0]);
    }
}

static void check_tier(keel_tier tier)
{
    const char *name = tier_name(tier);
    const compiled c = compile(tier);
    const uint64_t own = keel_code_address(c.code, c.callee);
    const uint64_t theirs = (uintptr_t)current->callee;
    invoke(keel_code_address(c.code, c.calls_import), NULL, NULL);
    check(name, "C");
    invoke(keel_code_address(c.code, c.calls_pointer), &theirs, NULL);
    check(name, "a pointer to C");
    invoke(keel_code_address(c.code, c.calls_pointer), &own, NULL);
    check(name, "itself");
    call_with_bits(own, NULL);
    check("keel_invoke", name);
    if (tier != KEEL_TIER_INTERP) {
        current->caller(keel_code_pointer(c.code, c.callee));
        check("C", name);
        call_with_bits(0, keel_code_pointer(c.code, c.callee));
        check("libffi", name);
    }
    keel_code_free(c.code);
}

static void check_group(const char *group)
{
    uint32_t checked = 0;
    for (size_t i = 0; i < case_count; i++) {
        if (strcmp(cases[i].group, group) != 0)
            continue;
        start_case(&cases[i]);
        for (size_t tier = 0; tier < tier_count; tier++)
            check_tier(tiers[tier]);
        checked++;
    }
    cr_assert_gt(checked, 0);
}

Test(c_abi, struct_meets_the_last_argument_register)
{
    check_group("struct_meets_the_last_argument_register");
}

Test(c_abi, variadic_call_is_not_treated_as_an_ordinary_one)
{
    check_group("variadic_call");
}

Test(c_abi, small_and_unsigned_integers_are_extended_as_c_relies_on)
{
    check_group("small_integers");
}

Test(c_abi, floats_in_structs_take_the_registers_that_c_gives_them)
{
    check_group("float_aggregates");
}

Test(c_abi, no_access_reaches_past_the_end_of_a_struct)
{
    check_group("odd_sizes");
}

Test(c_abi, random_signatures_agree_with_c)
{
    check_group("random");
}
