/* Where the array meets the rest: the host, the walker, the assembler, kept IR and wild code. */
#include "guest.h"

#include "fuzz/random.h"

#include <keel/asm_vm.h>
#include <keel/keep.h>
#include <keel/roots.h>

enum {
    PROGRAMS = 4000,
    PROGRAM_WORDS = 8,
    OPCODE_BITS = 7,
    WRITABLE_BYTES = 2 * KEEL_PAR_BYTES,
    MOVED_BY = 0x1000,
};

static void expect_cause(const keel_error *error, const char *cause)
{
    cr_assert(error->status != KEEL_OK && strstr(error->message, cause), "%s", error->message);
}

static keel_anchor anchor;

static keel_addr move_ref(keel_addr ref, void *user)
{
    (void)user;
    return ref + MOVED_BY;
}

static void collect(void)
{
    cr_assert_eq(keel_visit_stack(&anchor, move_ref, NULL, NULL), KEEL_OK);
}

/* Each ref moves once, and no lane moves at all. */
static void collect_beside_lanes(keel_space *space, keel_compiler_options how, keel_addr twin)
{
    static const char source[] =
        "import @collect()\n"
        "func @inner keel (%x: par, %a: ref, %y: par, %b: ref, %anchor: ptr) -> (par, ref, ref) {\n"
        " var $z: par, $c: ref\n $z = add %x, %y\n $c = %b\n call_out %anchor, @collect()\n"
        " %sum = add $z, %x\n ret %sum, %a, $c\n}\n"
        "func @f keel (%r: ref, %anchor: ptr) -> (i32, ref, ref, ref) {\n %x = splat 8\n"
        " %s, %a, %b = call @inner(%x, %r, 16, %r, %anchor)\n %t = add %s, %x\n"
        " %total = reduce_add %t\n ret %total, %a, %b, %r\n}\n";
    keel_error error;
    keel_text *text =
        keel_text_read(source, strlen(source), &(keel_text_options){"test", how, true}, &error);
    cr_assert_not_null(text, "%s", error.message);
    keel_heap *heap = keel_heap_new(space, NULL, NULL);
    const keel_code *code =
        keel_heap_place(heap, text->object, &(keel_binding){"collect", "()", collect, 0}, 1, NULL);
    uint64_t results[4];
    keel_invocation call = {.function = keel_code_find(code, "f"),
                            .args = ARGS(8, twin),
                            .results = results,
                            .anchor = &anchor};
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_OK, "%s", error.message);
    cr_assert_eq(results[0], 40 * KEEL_PAR_LANES);
    for (size_t i = 1; i < KEEL_COUNT(results); i++)
        cr_assert_eq(results[i], 8 + MOVED_BY, "result %zu", i);

    call.function = keel_code_find(code, "inner");
    cr_assert_neq(keel_invoke(heap, &call, &error), KEEL_OK);
    expect_cause(&error, "export");
    keel_heap_free(heap);
    keel_text_free(text);
}

Test(abacus, a_collector_moves_the_refs_between_parallel_values)
{
    collect_beside_lanes(keel_host_space(), (keel_compiler_options){.tier = KEEL_TIER_INTERP},
                         (uintptr_t)&anchor);
    guest g = open_space("abacus");
    keel_addr twin = 0;
    cr_assert_eq(keel_sim_share_anchor(g.sim, &anchor, &twin, NULL), KEEL_OK);
    collect_beside_lanes(g.space, (keel_compiler_options){.target = g.target}, twin);
    close_guest(&g);
}

Test(abacus, the_host_passes_no_parallel_value)
{
    guest g = open_space("abacus");
    keel_error error;
    keel_addr bound = 0;
    keel_sim_call(g.sim, CODE, "keel (par)", ARGS(0), NULL, &error);
    expect_cause(&error, "by its address");
    g.space->bind(g.space, collect, "(par)", &bound, &error);
    expect_cause(&error, "only Keel's convention");
    close_guest(&g);
}

Test(abacus, no_assembler_takes_a_parallel_value)
{
    for (size_t port = 0; keel_target_at(port); port++) {
        keel_asm *a = keel_asm_new(keel_target_at(port), 0, NULL, NULL);
        cr_assert_not(keel_asm_supports(a, KEEL_OP_ADD, KEEL_PAR));
        cr_assert_eq(keel_asm_reg(a, (keel_role)0, KEEL_PAR, 0), KEEL_NO_REG);
        keel_asm_reset(a);
        const keel_symbol f = keel_asm_declare_as(a, "f", "keel (par) -> par");
        keel_asm_begin(a, f);
        keel_asm_export(a, f);
        keel_asm_ret(a);
        cr_assert_null(keel_asm_finish(a));
        expect_cause(keel_asm_error(a), "parallel");
        keel_asm_free(a);
    }
}

Test(abacus, kept_ir_needs_a_target_with_the_type)
{
    static const char ir[] = "func @f keel (%x: par) -> par {\n %y = west %x\n ret %y\n}\n";
    for (size_t port = 0; keel_target_at(port); port++) {
        const keel_compiler_options how = {.target = keel_target_at(port)};
        keel_error error;
        keel_kept *kept = keel_keep_text(ir, strlen(ir), &how, &error);
        cr_assert_eq(kept != NULL, how.target == keel_target_named("abacus"));
        if (!kept)
            expect_cause(&error, "no parallel values");
        keel_kept_free(kept);
    }
}

/* Unlike plain noise, it often has an address that is nearly right. */
Test(abacus, wild_code_and_a_wild_pmar_stay_within_their_bounds)
{
    static const uint32_t wild[] = {
        0,          1,          DATA - 128, DATA,       DATA + 256,       DATA / 128,
        BLOCK_SIZE, 0x80000000, UINT32_MAX, 0xffffff80, BLOCK_SIZE - 128, 0x2000000 + DATA / 128};
    static uint8_t expected[BLOCK_SIZE];
    guest g = open_block("abacus");
    memset(g.block, 0x55, BLOCK_SIZE);
    memcpy(expected, g.block, BLOCK_SIZE);
    keel_sim_bound(g.sim, KEEL_USE_WRITE, (keel_range){DATA, WRITABLE_BYTES});
    uint32_t planes_refused = 0;
    for (uint64_t n = 1; n <= PROGRAMS * batch_count(); n++) {
        rng seed = {n};
        uint32_t words[PROGRAM_WORDS];
        for (size_t i = 0; i < PROGRAM_WORDS; i += 2) {
            words[i] = (uint32_t)random_bits(&seed) | 1U << OPCODE_BITS;
            words[i + 1] = one_in(&seed, 2) ? 0 : ONE_OF(&seed, wild);
            char base[8];
            snprintf(base, sizeof base, "r%u", words[i] >> 13 & 31);
            set(&g, base, ONE_OF(&seed, wild));
        }
        put_words(&g, words, PROGRAM_WORDS);
        set(&g, "pmar", ONE_OF(&seed, wild));
        set(&g, "pc", CODE);
        const keel_stop stop = keel_sim_run(g.sim, PROGRAM_WORDS);
        planes_refused += stop.kind == KEEL_STOP_WRITE && stop.size == KEEL_PAR_BYTES;
    }
    memcpy(expected + CODE, g.block + CODE, PROGRAM_WORDS * sizeof(uint32_t));
    memcpy(expected + DATA, g.block + DATA, WRITABLE_BYTES);
    cr_assert_eq(memcmp(expected, g.block, BLOCK_SIZE), 0);
    cr_assert_gt(planes_refused, 0);
    close_guest(&g);
}
