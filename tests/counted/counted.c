/* Calls and returns whose counts are known only at run time. */
#include "port.h"

#include <keel/invoke.h>
#include <keel/ir_counted.h>
#include <keel/targets.h>

#include <stdio.h>
#include <string.h>

enum {
    CAPACITY = 40,
    TOO_MANY = KEEL_TRAP_USER,
    STALE = 0x5a5a,
};

typedef struct thread {
    uintptr_t before;
    uintptr_t area[CAPACITY];
    uintptr_t after;
} thread;

typedef struct rig {
    keel_compiler *compiler;
    keel_packing packing;
    keel_sig sig; /* from a pack to a pack */
} rig;

static rig open_rig(keel_tier tier, uint32_t held)
{
    const keel_compiler_options options = {
        .target = keel_target_host(), .tier = tier, .pin_count = 1};
    rig r = {keel_compiler_new(&options, NULL), {held, CAPACITY, 0, offsetof(thread, area)}, {0}};
    cr_assert_not_null(r.compiler);
    keel_type types[1 + KEEL_MAX_HELD] = {KEEL_I32};
    memset(types + 1, KEEL_REF, KEEL_MAX_HELD);
    r.sig = keel_sig_of(r.compiler,
                        &(keel_signature){types, types, 1 + held, 1 + held, KEEL_CONV_KEEL});
    return r;
}

static keel_fn *begin_with_pack(const rig *r, keel_symbol symbol, keel_value *pack)
{
    keel_fn *fn = keel_fn_begin(r->compiler, symbol);
    for (uint32_t i = 0; i <= r->packing.held; i++)
        pack[i] = keel_param(fn, i);
    return fn;
}

static void end_with_refusal(keel_fn *fn, keel_block too_many)
{
    keel_block_start(fn, too_many);
    keel_trap(fn, TOO_MANY);
    keel_fn_end(fn);
}

/* Returns all of its arguments but the last, by a tail call of the identity. */
static keel_symbol define_but_last(const rig *r)
{
    keel_value pack[1 + KEEL_MAX_HELD];
    const keel_symbol identity = keel_declare(r->compiler, "identity", r->sig);
    keel_fn *fn = begin_with_pack(r, identity, pack);
    keel_ret(fn, pack, 1 + r->packing.held);
    keel_fn_end(fn);

    const keel_symbol but_last = keel_declare(r->compiler, "but_last", r->sig);
    fn = begin_with_pack(r, but_last, pack);
    const keel_block too_many = keel_block_new(fn);
    const keel_value all = keel_unpack_all(fn, &r->packing, pack);
    keel_pack_array(fn, &r->packing, all, keel_sub(fn, pack[0], keel_i32(fn, 1)), too_many, pack);
    keel_tail_call(fn, identity, pack);
    end_with_refusal(fn, too_many);
    return but_last;
}

/* (array, count) -> (the count of but_last's results, the last that is held) */
static void define_apply(const rig *r, keel_symbol callee)
{
    const keel_symbol apply = keel_declare(
        r->compiler, "apply", keel_sig_parse(r->compiler, "keel (ptr, i32) -> (i32, ref)"));
    keel_export(r->compiler, apply);
    keel_fn *fn = keel_fn_begin(r->compiler, apply);
    keel_value pack[1 + KEEL_MAX_HELD];
    keel_value results[1 + KEEL_MAX_HELD];
    const keel_block too_many = keel_block_new(fn);
    keel_pack_array(fn, &r->packing, keel_param(fn, 0), keel_param(fn, 1), too_many, pack);
    keel_call(fn, callee, pack, results);
    keel_unpack_all(fn, &r->packing, results);
    const uint32_t held = r->packing.held;
    keel_ret(fn, (keel_value[]){results[0], held ? results[held] : keel_const(fn, KEEL_REF, 0)}, 2);
    end_with_refusal(fn, too_many);
}

/* () -> (the count, the last) of but_last's results for the values 1 to 12 */
static void define_fixed(const rig *r, keel_symbol callee)
{
    const keel_symbol fixed =
        keel_declare(r->compiler, "fixed", keel_sig_parse(r->compiler, "keel () -> (i32, ref)"));
    keel_export(r->compiler, fixed);
    keel_fn *fn = keel_fn_begin(r->compiler, fixed);
    keel_value values[12];
    for (uint32_t i = 0; i < KEEL_COUNT(values); i++)
        values[i] = keel_const(fn, KEEL_REF, i + 1);
    keel_value pack[1 + KEEL_MAX_HELD];
    keel_pack(fn, &r->packing, values, KEEL_COUNT(values), pack);
    keel_call(fn, callee, pack, pack);
    keel_ret(fn, (keel_value[]){pack[0], keel_unpack(fn, &r->packing, pack, 10)}, 2);
    keel_fn_end(fn);
}

static keel_cause invoke(keel_heap *heap, keel_addr function, thread *t, const uint64_t *args,
                         uint64_t results[2])
{
    for (size_t i = 0; i < CAPACITY; i++)
        t->area[i] = STALE;
    t->before = t->after = STALE;
    uint64_t pins[KEEL_MAX_PINS] = {(uintptr_t)t};
    keel_invocation call = {.function = function, .args = args, .pins = pins};
    call.results = results;
    const keel_status status = keel_invoke(heap, &call, NULL);
    cr_assert(status == KEEL_OK || status == KEEL_TRAPPED);
    cr_assert(t->before == STALE && t->after == STALE);
    return call.cause;
}

static void check_every_count(keel_heap *heap, const keel_code *code, uint32_t held)
{
    thread t;
    uint64_t results[2];
    uintptr_t array[CAPACITY + 1];
    for (uint32_t i = 0; i <= CAPACITY; i++)
        array[i] = 100 + i;
    for (uint32_t count = 0; count <= CAPACITY + 1; count++) {
        const uint64_t args[] = {(uintptr_t)array, count};
        const keel_cause cause = invoke(heap, keel_code_find(code, "apply"), &t, args, results);
        cr_assert_eq(cause, count == 0 || count > CAPACITY ? TOO_MANY : KEEL_TRAP_NONE);
        if (cause)
            continue;
        cr_assert_eq(results[0], count - 1);
        cr_assert_eq(results[1], held && held < count ? array[held - 1] : 0);
        cr_assert_eq(memcmp(t.area, array, (count - 1) * sizeof *array), 0);
    }
    cr_assert_eq(invoke(heap, keel_code_find(code, "fixed"), &t, NULL, results), KEEL_TRAP_NONE);
    cr_assert(results[0] == 11 && results[1] == 11);
}

Test(counted, every_count_arrives_and_returns_on_every_tier)
{
    static const keel_tier tiers[] = {KEEL_TIER_INTERP, KEEL_TIER_FAST, KEEL_TIER_OPT};
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, NULL);
    for (size_t i = 0; i < (HOST_HAS_PORT ? KEEL_COUNT(tiers) : 1); i++) {
        for (uint32_t held = 0; held <= KEEL_MAX_HELD; held++) {
            const rig r = open_rig(tiers[i], held);
            const keel_symbol but_last = define_but_last(&r);
            define_apply(&r, but_last);
            define_fixed(&r, but_last);
            const keel_object *object = keel_compiler_finish(r.compiler);
            cr_assert_not_null(object, "%s", keel_compiler_error(r.compiler)->message);
            check_every_count(heap, keel_heap_place(heap, object, NULL, 0, NULL), held);
            keel_compiler_free(r.compiler);
        }
    }
    keel_heap_free(heap);
}

Test(counted, a_value_past_the_area_is_refused)
{
    const rig r = open_rig(KEEL_TIER_INTERP, 2);
    keel_value pack[3];
    keel_fn *fn = begin_with_pack(&r, keel_declare(r.compiler, "f", r.sig), pack);
    keel_unpack(fn, &r.packing, pack, CAPACITY);
    cr_assert_str_eq(keel_compiler_error(r.compiler)->message,
                     "f: unpack: the area has room for 40 values");
    keel_compiler_free(r.compiler);
}
