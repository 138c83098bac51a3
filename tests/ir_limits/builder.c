/* A front end that never stops is refused at the limit that docs/ir.md states. */
#include "caps.h"

#include <keel/ir_roots.h>
#include <keel/ir_sites.h>
#include <stdlib.h>

static keel_compiler *compiler;
static keel_fn *fn;
static keel_sig sig;

static void open_function(void)
{
    cap_resources();
    compiler = keel_compiler_new(&(keel_compiler_options){.tier = KEEL_TIER_INTERP}, NULL);
    cr_assert_not_null(compiler);
    sig = keel_sig_parse(compiler, "()");
    fn = keel_fn_begin(compiler, keel_declare(compiler, "f", sig));
}

static void free_compiler(void)
{
    keel_compiler_free(compiler);
}

TestSuite(limit, .init = open_function, .fini = free_compiler);

static void assert_refused(const char *message)
{
    const keel_error *error = keel_compiler_error(compiler);
    cr_assert(error->status == KEEL_LIMIT && strstr(error->message, message), "%s", error->message);
}

/* A function has a few of most things from its start. */
static void repeat_until_refused(void (*add)(void), uint32_t limit, const char *message)
{
    const keel_error *error = keel_compiler_error(compiler);
    uint32_t accepted = 0;
    for (add(); error->status == KEEL_OK && accepted <= limit; add())
        accepted++;
    assert_refused(message);
    cr_assert(accepted <= limit && accepted + 20 > limit, "%u were accepted", accepted);
}

/* Defines a test whose body adds one more. */
#define LIMIT_TEST(name, most, message)                  \
    static void add_##name(void);                        \
    Test(limit, of_##name)                               \
    {                                                    \
        repeat_until_refused(add_##name, most, message); \
    }                                                    \
    static void add_##name(void)

LIMIT_TEST(instructions, KEEL_MAX_FN_SIZE, "f: more than 8388608 instructions or values")
{
    keel_position(fn, 1);
}

LIMIT_TEST(values, KEEL_MAX_FN_SIZE, "f: more than 8388608 instructions or values")
{
    keel_i32(fn, 1);
}

LIMIT_TEST(blocks, KEEL_MAX_FN_SIZE, "f: more than 8388608 blocks")
{
    keel_block_new(fn);
}

LIMIT_TEST(slots, KEEL_MAX_FN_SIZE, "f: more than 8388608 slots")
{
    keel_slot_new(fn, 1, 1);
}

LIMIT_TEST(slot_bytes, KEEL_MAX_SLOT_BYTES / 4096, "more than 268435456 bytes of slots")
{
    keel_slot_new(fn, 4096, 8);
}

LIMIT_TEST(refs_in_slots, KEEL_MAX_SLOT_REFS, "more than 65536 refs")
{
    keel_ref_slot_new(fn, 1);
}

LIMIT_TEST(symbols, 1 << 24, "more than 16777200 symbols")
{
    keel_declare(compiler, "", sig);
}

LIMIT_TEST(entries, KEEL_MAX_ENTRIES, "entry: more than 1024")
{
    const keel_symbol entry = keel_declare(compiler, "", sig);
    keel_entry(fn, entry, keel_block_new(fn));
}

LIMIT_TEST(derived_pointers, KEEL_MAX_DERIVED, "more than 256 variables at once")
{
    const keel_var derived = keel_var_new(fn, KEEL_PTR);
    keel_derive(fn, derived, keel_var_new(fn, KEEL_REF));
}

Test(limit, of_parameters)
{
    static keel_type types[KEEL_MAX_ARITY + 1];
    memset(types, KEEL_I32, sizeof types);
    keel_sig_of(compiler, &(keel_signature){.params = types, .param_count = KEEL_MAX_ARITY});
    cr_assert_eq(keel_compiler_error(compiler)->status, KEEL_OK);
    keel_sig_of(compiler, &(keel_signature){.params = types, .param_count = KEEL_COUNT(types)});
    assert_refused("65535");
}

Test(limit, of_cases)
{
    keel_switch(fn, keel_i32(fn, 0), NULL, KEEL_MAX_FN_SIZE + 1, keel_block_new(fn));
    assert_refused("more than 8388608 cases");
}
