/* Each port at its own reaches. All are generated and checked on the host, and a port's code is run
 * where it is native. */
#include "watched.h"

#include <unistd.h>

enum {
    STEP = KEEL_OP_BYTES - 8
};

static bool is_native(void)
{
    return strcmp(watched_port()->machine->name, keel_host_machine()->name) == 0;
}

/* The buffer, the object and the heap each hold a copy. */
static bool has_memory_for(uint32_t bytes)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) >
           UINT64_C(4) * bytes;
}

static bool has_short_loads(const keel_target *port)
{
    for (uint32_t kind = 0; kind < port->fixup_kind_count; kind++)
        if (port->fixup_kinds[kind].reach && port->fixup_kinds[kind].reach < port->branch_reach)
            return true;
    return false;
}

/* `body` spans the reach of a branch, or else that of a load from the pool. */
static void on_ports_with_islands(void (*body)(void), bool spans_the_branch_reach)
{
    uint32_t tried = 0;
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_target *port = keel_target_at(i);
        watch(port);
        if (!port->branch_reach || (!is_native() && IS_EMULATED) ||
            !(spans_the_branch_reach ? has_memory_for(port->branch_reach) : has_short_loads(port)))
            continue;
        as = keel_asm_new(watched_port(), 0, NULL, NULL);
        heap = keel_heap_new(watched_space(), NULL, NULL);
        body();
        keel_heap_free(heap);
        keel_asm_free(as);
        tried++;
    }
    if (!tried)
        cr_skip_test("no port to try here has a limited reach, and the memory to exceed it");
}

static keel_reg temporary(keel_type type, uint32_t index)
{
    return keel_asm_reg(as, KEEL_ROLE_TEMPORARY, type, index);
}

static void add(keel_reg reg, int64_t value)
{
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, reg, reg, value);
}

static void define_adder(keel_symbol function, keel_symbol callee, int64_t value)
{
    const keel_reg x = temporary(KEEL_PTR, 0);
    begin_unary(function, x);
    if (callee.index != function.index)
        keel_asm_call_with(as, callee, KEEL_REGS(x, x));
    add(x, value);
    return_word(x);
}

/* Branches and calls cross one function in both directions, and calls also cross all of it. */
static void cross_a_huge_function(void)
{
    const keel_reg x = temporary(KEEL_PTR, 0);
    const keel_symbol early_leaf = declare_unary();
    const keel_symbol early = declare_unary();
    const keel_symbol huge = declare_unary();
    const keel_symbol late_leaf = declare_unary();
    const keel_symbol late = declare_unary();
    define_adder(early_leaf, early_leaf, 1);
    define_adder(early, late_leaf, 20);

    begin_unary(huge, x);
    const keel_label top = keel_asm_label(as);
    const keel_label bottom = keel_asm_label(as);
    keel_asm_bind(as, top);
    keel_asm_call_with(as, late_leaf, KEEL_REGS(x, x));
    keel_asm_branch_imm(as, KEEL_ANY_BITS, KEEL_PTR, x, 1, bottom);
    keel_asm_branch_imm(as, KEEL_LT, KEEL_PTR, x, 1000, bottom);
    add(x, 5000);
    keel_asm_jump(as, bottom);
    fill_by(watched_port()->branch_reach + 4, STEP);
    keel_asm_bind(as, bottom);
    keel_asm_call_with(as, early_leaf, KEEL_REGS(x, x));
    keel_asm_branch_imm(as, KEEL_LT, KEEL_PTR, x, 2000, top);
    return_word(x);

    define_adder(late_leaf, late_leaf, 300);
    define_adder(late, early_leaf, 4000);
    const keel_object *object = finish();
    cr_assert_gt(object->size, watched_port()->branch_reach);
    cr_assert_eq(object->reloc_count, 0);
    cr_assert_geq(count_data(object, KEEL_DATA_VENEER).items, 5);
    cr_assert_gt(watched.farthest_branch, watched_port()->branch_reach / 4 * 3);
    if (!is_native())
        return;
    const keel_code *code = place();
    cr_assert_eq(call(code, early, 0, 0), 320);
    cr_assert_eq(call(code, late, 0, 0), 4001);
    cr_assert_eq(call(code, huge, 0, 0), 5 * 301 + 5000);
}

Test(true_reaches, a_function_may_be_longer_than_a_branch_reaches)
{
    on_ports_with_islands(cross_a_huge_function, true);
}

/* Each function calls the one that is as far from the object's other end. */
static void cross_a_huge_object(void)
{
    enum {
        COUNT = 65
    };
    keel_symbol functions[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        functions[i] = declare_unary();
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t next = i <= COUNT / 2 ? COUNT - 1 - i : COUNT - i;
        define_adder(functions[i], functions[next], i);
        fill_by(watched_port()->branch_reach / 224 * 4, STEP);
    }
    cr_assert_eq(finish()->reloc_count, 0);
    cr_assert_geq(count_data(finish(), KEEL_DATA_VENEER).items, 8);
    cr_assert_gt(watched.farthest_call, watched_port()->branch_reach / 16 * 15);
    if (is_native())
        cr_assert_eq(call(place(), functions[0], 0, 0), COUNT * (COUNT - 1) / 2);
}

Test(true_reaches, an_object_may_be_longer_than_a_call_reaches)
{
    on_ports_with_islands(cross_a_huge_object, true);
}

static const double awkward = 0x1.23456789abcdep7;

/* Loads a double from the pool, and returns its register. */
static keel_reg begin_with_a_double(keel_symbol function)
{
    int64_t bits = 0;
    memcpy(&bits, &awkward, sizeof bits);
    keel_asm_begin(as, function);
    keel_asm_enter(as, 0, 0);
    keel_asm_const(as, KEEL_F64, temporary(KEEL_F64, 0), bits);
    return temporary(KEEL_F64, 0);
}

static void load_a_double_before(uint32_t gap)
{
    const keel_symbol function = keel_asm_declare_as(as, "f", "() -> f64");
    const keel_reg reg = begin_with_a_double(function);
    fill_by(gap - gap % 512, STEP);
    fill(gap % 512);
    keel_asm_return(as, &reg, 1);
    cr_assert_eq(count_data(finish(), KEEL_DATA_POOL).bytes, sizeof awkward);
    if (is_native()) {
        keel_code *code = place();
        cr_assert_eq(((double (*)(void))keel_code_pointer(code, function))(), awkward);
        keel_code_free(code);
    }
    keel_asm_reset(as);
}

static void sweep_each_load_reach(void)
{
    const keel_target *port = watched_port();
    for (uint32_t kind = 0; kind < port->fixup_kind_count; kind++) {
        const uint32_t reach = port->fixup_kinds[kind].reach / 4 * 4;
        const uint32_t step = reach > 4096 ? 36 : 4;
        if (reach && reach < port->branch_reach / 2)
            for (uint32_t gap = reach - 2 * KEEL_OP_BYTES; gap < reach + 16; gap += step)
                load_a_double_before(gap);
    }
    cr_assert_gt(watched.farthest_load, 0);
}

Test(true_reaches, a_pooled_constant_survives_code_as_long_as_its_reach)
{
    on_ports_with_islands(sweep_each_load_reach, false);
}

/* The pool falls due among calls, each of which must end as far after its relocation as the first.
 */
static void call_until_the_pool_is_placed(void)
{
    const keel_buffer *b = &keel_asm_head_of(as)->buffer;
    for (uint32_t lead = 0; lead < 32; lead += 4) {
        const keel_symbol callees[] = {declare_unary(), keel_asm_import(as, "g", "()")};
        begin_with_a_double(callees[0]);
        fill(lead / 8 * 4);
        for (uint32_t calls = 0, first_length = 0; b->pool.count; calls++) {
            keel_asm_call(as, callees[lead / 4 % 2]);
            const uint32_t length =
                keel_buffer_size(b) - b->notes[KEEL_NOTE_RELOC].items[calls].mark.offset;
            first_length = calls ? first_length : length;
            if (length != first_length)
                cr_assert_fail("call %u is parted from its return address", calls);
        }
        cr_assert_eq(b->notes[KEEL_NOTE_DATA].count, 1);
        keel_asm_reset(as);
    }
}

Test(true_reaches, no_pool_comes_between_a_call_and_its_return_address)
{
    on_ports_with_islands(call_until_the_pool_is_placed, false);
}
