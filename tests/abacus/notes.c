/* What Abacus's compiler notes and thesis state, and what Keel adds to their convention. */
#include "guest.h"

#include <keel/ir_parallel.h>

enum {
    ABACUS_1 = 0,
    WITH_ARITHMETIC = 1,
    BOTH = 2,
    RETURN = 0x400000,
    PLANE = KEEL_PAR_BYTES,
    FAR_CODE = 0x10000,
};

static const keel_object *compile(guest *g, keel_features features, const char *source)
{
    const keel_text_options options = {
        "test", {.target = g->target, .features = features}, !g->block};
    keel_error error;
    g->text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert_not_null(g->text, "%s", error.message);
    return g->text->object;
}

/* About to run the first function of the source. */
static guest start(keel_features features, const char *source, uint32_t pmar)
{
    guest g = open_block("abacus");
    cr_assert_eq(
        keel_object_place(compile(&g, features, source), g.block + FAR_CODE, FAR_CODE, 0, NULL),
        KEEL_OK);
    set(&g, "pc", FAR_CODE);
    set(&g, "r1", RETURN);
    set(&g, "r16", DATA);
    set(&g, "pmar", pmar);
    return g;
}

typedef char line[64];

static void keep_text(keel_sim *sim, keel_addr pc, const char *text, void *last)
{
    (void)sim, (void)pc;
    snprintf(last, sizeof(line), "%s", text);
}

/* Runs up to and through the next instruction that starts so. Returns the cycles of them all. */
static uint64_t run_through(const guest *g, const char *text)
{
    const uint64_t before = keel_sim_count(g->sim).cycles;
    line last = "";
    cr_assert_eq(keel_sim_trace(g->sim, keep_text, last, NULL), KEEL_OK);
    while (strncmp(last, text, strlen(text)) != 0)
        cr_assert_eq(keel_sim_run(g->sim, 1).kind, KEEL_STOP_LIMIT, "no %s", text);
    keel_sim_trace(g->sim, NULL, NULL, NULL);
    return keel_sim_count(g->sim).cycles - before;
}

static void expect_plane(const guest *g, uint32_t address, uint32_t lane)
{
    for (uint32_t at = 0; at < PLANE; at += 4)
        cr_assert_eq(peek(g, address * PLANE + at), lane * 0x10001, "at %u", address);
}

Test(abacus, two_arguments_and_three_results_at_40)
{
    for (keel_features features = 0; features < BOTH; features++) {
        guest g =
            start(features,
                  "func @caller() -> i32 {\n %a, %b, %c = call @foo(7, 3)\n"
                  " %ab = mul %a, %b\n %abc = add %ab, %c\n %r = reduce_max %abc\n ret %r\n}\n"
                  "func @foo keel (%x: par, %y: par) -> (par, par, par) {\n"
                  " %sum = add %x, %y\n ret %y, %x, %sum\n}\n",
                  39);
        run_through(&g, "jsr");
        cr_assert_eq(get(&g, "pmar"), 40);
        expect_plane(&g, 40, 7);
        expect_plane(&g, 41, 3);
        run_through(&g, "rts");
        cr_assert_eq(get(&g, "pmar"), 40);
        expect_plane(&g, 40, 3);
        expect_plane(&g, 41, 7);
        expect_plane(&g, 42, 10);
        run_through(&g, "rts");
        cr_assert_eq(get(&g, "r16"), 31);
        cr_assert_eq(get(&g, "pmar"), 39);
        close_guest(&g);
    }
}

Test(abacus, parameter_4_is_at_offset_0_when_max_is_3)
{
    guest g = start(WITH_ARITHMETIC,
                    "func @f keel (%a: par, %b: par, %c: par, %d: par) {\n call @g(%d)\n ret\n}\n"
                    "func @g keel (%x: par) {\n ret\n}\n",
                    40);
    run_through(&g, "add-pmar 4");
    run_through(&g, "load p14, PMAR[-1]");
    cr_assert_eq(run_through(&g, "store PMAR[0], p14"), 40);
    close_guest(&g);
}

Test(abacus, an_absolute_load_takes_40_cycles_or_41)
{
    for (keel_features features = 0; features < BOTH; features++) {
        guest g = start(features,
                        "func @f(%at: ptr) -> i32 {\n %a: par = load [%at]\n"
                        " %b: par = load [%at + 128]\n %c = add %a, %b\n"
                        " %r = reduce_or %c\n ret %r\n}\n",
                        40);
        run_through(&g, "load p");
        cr_assert_eq(run_through(&g, "load p"), features ? 40 : 41);
        cr_assert_eq(run_through(&g, "padd"), 4, "the chip's rate");
        run_through(&g, "rts");
        cr_assert_eq(get(&g, "pmar"), 40);
        close_guest(&g);
    }
}

Test(abacus, a_load_that_adjusts_the_stack_takes_47_cycles_on_an_abacus_1)
{
    static const char source[] =
        "func @f keel (%a: par) -> i32 {\n %r = reduce_or %a\n ret %r\n}\n";
    guest g = start(ABACUS_1, source, 40);
    cr_assert_eq(run_through(&g, "load p"), 47);
    close_guest(&g);
    g = start(WITH_ARITHMETIC, source, 40);
    cr_assert_eq(run_through(&g, "add-pmar"), 1);
    cr_assert_eq(run_through(&g, "load p"), 40);
    close_guest(&g);
}

Test(abacus, a_plane_must_be_aligned)
{
    for (keel_features features = 0; features < BOTH; features++) {
        guest g = start(features, "func @f(%at: ptr) {\n store [%at + 2], 1:par\n ret\n}\n", 40);
        const keel_stop stop = keel_sim_run(g.sim, 100);
        cr_assert(stop.kind == KEEL_STOP_MISALIGNED && stop.address == DATA + 2);
        close_guest(&g);
    }
}

static guest load(keel_features features, const char *source)
{
    guest g = open_space("abacus");
    keel_binding bindings[KEEL_SWITCH_ROUTINES];
    cr_assert_eq(keel_sim_switch(g.sim, bindings, NULL), KEEL_OK);
    g.code = keel_heap_place(g.heap, compile(&g, features, source), bindings, KEEL_SWITCH_ROUTINES,
                             NULL);
    cr_assert_not_null(g.code);
    return g;
}

Test(abacus, each_thread_has_its_own_pmar)
{
    for (keel_features features = 0; features < BOTH; features++) {
        guest g = load(
            features,
            "import @keel_ctx_make(ptr, ptr, ptr, ptr) -> ptr\n"
            "import @keel_ctx_switch(ptr, ptr, ptr, ptr) -> ptr\n"
            "func @from(%from: ptr, %a: ptr, %b: ptr) -> ptr {\n ret %from\n}\n"
            "func @thread(%out: ptr, %main: ptr) {\n %mine = splat 1000\n"
            " %again = call @keel_ctx_switch(%main, @from, 0, 0)\n store [%out], %mine\n"
            " %never = call @keel_ctx_switch(%again, @from, 0, 0)\n trap 16\n}\n"
            "func @main(%block: ptr) -> i32 {\n %mine = splat 7\n %stack = add %block, 128\n"
            " %new = call @keel_ctx_make(%stack, 4000, @thread, %block)\n"
            " %paused = call @keel_ctx_switch(%new, @from, 0, 0)\n %more = add %mine, 1\n"
            " %done = call @keel_ctx_switch(%paused, @from, 0, 0)\n %its: par = load [%block]\n"
            " %both = add %its, %more\n %r = reduce_add %both\n ret %r\n}\n");
        keel_addr block = 0;
        cr_assert_eq(g.space->map(g.space, 8192, KEEL_ACCESS_WRITE, &block, NULL), KEEL_OK);
        cr_assert_eq(result_of(&g, "main", ARGS(block)), 64 * 1008);
        close_guest(&g);
    }
}

Test(abacus, overflowing_the_pmar_stack_ends_the_call)
{
    guest g = load(
        ABACUS_1,
        "func @down keel (%x: par, %n: i32) -> par {\n jump_unless %n, end\n"
        " %less = sub %n, 1\n %r = call @down(%x, %less)\n %s = add %r, %x\n ret %s\n"
        "end:\n ret %x\n}\n"
        "func @f(%n: i32) -> i32 {\n %x = call @down(1, %n)\n %r = reduce_min %x\n ret %r\n}\n");
    uint64_t result = 0;
    keel_invocation call = {
        .function = keel_code_find(g.code, "f"), .args = ARGS(5000), .results = &result};
    cr_assert_neq(keel_invoke(g.heap, &call, NULL), KEEL_OK);
    cr_assert_eq(result_of(&g, "f", ARGS(500)), 501);
    close_guest(&g);
}

/* Only the deepest call touches its frame, so the others would step over a guard page. */
Test(abacus, a_threads_pmar_stack_ends_with_its_block)
{
    enum {
        STACK = 1 << 16,
        SIZE = 4 * STACK,
        PLANES = STACK / 2 / PLANE
    };
    for (keel_features features = 0; features < BOTH; features++) {
        guest g = load(
            features,
            "import @keel_ctx_make(ptr, ptr, ptr, ptr) -> ptr\n"
            "import @keel_ctx_switch(ptr, ptr, ptr, ptr) -> ptr\n"
            "func @from(%from: ptr, %a: ptr, %b: ptr) -> ptr {\n ret %from\n}\n"
            "func @same keel (%x: par) -> par {\n ret %x\n}\n"
            "func @down keel (%n: ptr) {\n jump_unless %n, end\n %less = sub %n, 1\n"
            " call @down(%less)\n ret\nend:\n %x = call @same(1)\n %y = call @same(2)\n"
            " %both = add %x, %y\n %z = call @same(%both)\n ret\n}\n"
            "func @thread(%n: ptr, %main: ptr) {\n"
            " %again = call @keel_ctx_switch(%main, @from, 0, 0)\n call @down(%n)\n"
            " %never = call @keel_ctx_switch(%again, @from, 0, 0)\n trap 16\n}\n"
            "func @main(%block: ptr, %n: ptr) -> i32 {\n"
            " %new = call @keel_ctx_make(%block, 65536, @thread, %n)\n"
            " %paused = call @keel_ctx_switch(%new, @from, 0, 0)\n"
            " %done = call @keel_ctx_switch(%paused, @from, 0, 0)\n call @down(%n)\n ret 1\n}\n");
        keel_addr block = 0;
        cr_assert_eq(g.space->map(g.space, SIZE, KEEL_ACCESS_WRITE, &block, NULL), KEEL_OK);
        uint64_t result = 0;
        keel_invocation call = {.function = keel_code_find(g.code, "main"),
                                .args = ARGS(block, PLANES + 1),
                                .results = &result};
        cr_assert_neq(keel_invoke(g.heap, &call, NULL), KEEL_OK);
        const uint8_t *after = g.space->view(g.space, block + STACK, SIZE - STACK);
        cr_assert(after[0] == 0 && memcmp(after, after + 1, SIZE - STACK - 1) == 0);
        cr_assert_eq(result_of(&g, "main", ARGS(block, PLANES / 4)), 1);
        close_guest(&g);
    }
}

static void expect_refusal(const char *target, const char *source, const char *cause)
{
    const keel_text_options options = {"test", {.target = keel_target_named(target)}, false};
    keel_error error;
    cr_assert_null(keel_text_read(source, strlen(source), &options, &error), "%s", source);
    cr_assert_not_null(strstr(error.message, cause), "%s", error.message);
}

Test(abacus, misuse_of_parallel_values_is_refused_by_name)
{
    static const char *const uses[] = {
        "func @f keel (%a: par) {\n ret\n}\n",
        "func @f() {\n var $a: par\n ret\n}\n",
        "func @f() {\n %a = splat 1\n ret\n}\n",
        "func @f(%p: ptr) {\n %a: par = load [%p]\n ret\n}\n",
        "func @f(%p: ptr) {\n store [%p], 1:par\n ret\n}\n",
    };
    cr_assert(keel_has_parallel(keel_target_named("abacus")) &&
              !keel_has_parallel(keel_target_named("arm")));
    for (size_t i = 0; i < KEEL_COUNT(uses); i++)
        expect_refusal("arm", uses[i], "no parallel values");
    expect_refusal("abacus", "func @f(%a: par) {\n ret\n}\n", "only Keel's convention");
    expect_refusal("abacus", "export func @f keel (%a: par) {\n ret\n}\n", "use its address");
    expect_refusal("abacus", "func @f keel (%a: par) {\n %b = clz %a\n ret\n}\n", "is par");
    expect_refusal("abacus", "func @f keel (%a: par) {\n %b = add %a, 1:i32\n ret\n}\n",
                   "expected par");
    expect_refusal("abacus", "func @f keel (%a: par) {\n %b: i32 = load [%a]\n ret\n}\n", "is par");
    expect_refusal("abacus", "func @f keel (%a: par) {\n jump_if %a, on\non:\n ret\n}\n", "is par");
    expect_refusal("abacus", "func @f(%p: ptr) {\n store8 [%p], 1:par\n ret\n}\n", "is par");
    expect_refusal("abacus",
                   "import @exit(ptr, i32, ptr)\n"
                   "func @f(%p: ptr) {\n guard %p, [1:par], call @exit(%p, 0)\n ret\n}\n",
                   "guard: value 1 is par");
    expect_refusal("abacus", "func @f(%p: ptr) {\n store [%p], 1:par big\n ret\n}\n", "no flags");
}
