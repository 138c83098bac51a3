/* A VM's handler sees each trap, changes registers, and says how the code goes on. */
#include "vm.h"

#include <keel/vm.h>

TestSuite(traps, .timeout = 120);

static keel_trapped seen;
static uint32_t calls;
static keel_trap_answer answer;
static void (*act)(keel_trapped *trap);
static uintptr_t *page;

static keel_trap_answer handle(keel_trapped *trap, void *user)
{
    MUST(user == &vm && ++calls < 1000);
    seen = *trap;
    if (act)
        act(trap);
    return answer;
}

static keel_addr load(keel_trap_answer with, void (*action)(keel_trapped *))
{
    answer = with;
    act = action;
    calls = 0;
    page = keel_vm_map(keel_vm_page_size(), KEEL_ACCESS_NONE, NULL);
    MUST_SUCCEED(keel_heap_on_trap(vm.heap, handle, &vm, &error));
    return keel_code_find(place(finish()), "f");
}

static keel_cause cause_of(keel_addr function, uint64_t arg)
{
    keel_invocation call = {0};
    cr_assert_eq(try_invoke(&vm.main, function, arg, &call), KEEL_TRAPPED);
    cr_assert_eq(call.trap_pc, seen.pc);
    return call.cause;
}

/* f(p) returns the word at p, plus 1. If it is built, it calls bottom() first. */
static void make_load(void)
{
    if (vm.assembler) {
        keel_asm *a = vm.assembler;
        const keel_reg r = temporary(0);
        begin_assembled("f");
        keel_asm_receive(a, &r, 1);
        keel_asm_position(a, 5);
        keel_asm_guarded(a, KEEL_OP_LOAD, KEEL_PTR, r, keel_at(r, 0));
        keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_PTR, r, r, 1);
        keel_asm_return(a, &r, 1);
        return;
    }
    keel_fn *fn = begin_built("f");
    keel_call(fn, imports[BOTTOM], NULL, NULL);
    keel_position(fn, 5);
    const keel_mem word = {.base = keel_param(fn, 0), .flags = KEEL_MEM_MAY_TRAP};
    const keel_value sum =
        keel_add(fn, keel_load_mem(fn, KEEL_OP_LOAD, KEEL_PTR, &word), keel_ptr(fn, 1));
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
}

static void open_page(keel_trapped *trap)
{
    MUST(trap->can_retry && trap->address - (uintptr_t)page < sizeof(uintptr_t));
    MUST(keel_vm_protect(page, keel_vm_page_size(), KEEL_ACCESS_WRITE, NULL) == KEEL_OK);
    *page = 41;
}

static keel_addr nest;

/* So that the trap follows another invocation on the same thread. */
static void run_nest(mutator *self)
{
    self->at_bottom = collect;
    invoke(self, nest, 1);
}

WAY_TEST(traps, an_access_is_tried_again_once_its_page_is_there)
{
    nest = load_nest();
    vm.main.at_bottom = run_nest;
    make_load();
    const keel_addr f = load(KEEL_RETRY, open_page);
    cr_assert_eq(invoke(&vm.main, f, (uintptr_t)page), 42);
    cr_assert(calls == 1 && seen.cause == KEEL_TRAP_MEMORY && seen.function.position == 5);
    cr_assert_eq(seen.function.address, f);
}

static void rename_cause(keel_trapped *trap)
{
    trap->cause = KEEL_TRAP_USER + 9;
}

WAY_TEST(traps, a_trap_unwinds_with_the_cause_that_the_handler_gives)
{
    make_load();
    const keel_addr f = load(KEEL_UNWIND, rename_cause);
    cr_assert_eq(cause_of(f, (uintptr_t)page), KEEL_TRAP_USER + 9);
    keel_heap_on_trap(vm.heap, NULL, NULL, NULL);
    cr_assert_eq(cause_of(f, (uintptr_t)page), KEEL_TRAP_MEMORY);
    cr_assert_eq(calls, 1);
}

TIER_TEST(traps, a_trap_that_cannot_go_on_unwinds_whatever_the_answer)
{
    keel_fn *fn = begin_built("f");
    const keel_value quotient = keel_binary(fn, KEEL_OP_UDIV, keel_ptr(fn, 1), keel_param(fn, 0));
    keel_ret(fn, &quotient, 1);
    keel_fn_end(fn);
    const keel_addr f = load(KEEL_RETRY, NULL);
    for (answer = KEEL_RETRY; answer <= KEEL_SKIP; answer++)
        cr_assert_eq(cause_of(f, 0), KEEL_TRAP_DIVIDE_BY_ZERO);
    cr_assert(calls == 2 && !seen.can_retry && !seen.can_skip);
}

static void lower_the_limit(keel_trapped *trap)
{
    MUST(trap->cause == KEEL_TRAP_STACK_OVERFLOW && trap->can_retry);
    vm.main.thread.stack_limit -= 1024;
}

/* sum(n, a1 ... a9) adds up its parameters, by a recursion whose frames have a slot. */
static void build_sum(keel_symbol sum, uint32_t slot_bytes)
{
    keel_fn *fn = keel_fn_begin(vm.compiler, sum);
    keel_check_stack(fn, 0, offsetof(keel_thread, stack_limit));
    const keel_value slot = keel_slot_address(fn, keel_slot_new(fn, slot_bytes, WORD));
    const keel_block last = keel_block_new(fn);
    keel_value args[10], total = keel_ptr(fn, 0), rest;
    for (uint32_t i = 0; i < KEEL_COUNT(args); i++) {
        args[i] = keel_param(fn, i);
        total = keel_add(fn, total, args[i]);
    }
    keel_store_mem(fn, KEEL_OP_STORE, &(keel_mem){.base = slot, .flags = KEEL_MEM_VOLATILE}, total);
    keel_jump_unless(fn, args[0], last);
    args[0] = keel_sub(fn, args[0], keel_ptr(fn, 1));
    keel_call(fn, sum, args, &rest);
    rest = keel_add(fn, rest, total);
    keel_ret(fn, &rest, 1);
    keel_block_start(fn, last);
    keel_ret(fn, &total, 1);
    keel_fn_end(fn);
}

TIER_TEST(traps, a_failed_stack_check_calls_the_vm_and_enters_again)
{
    for (uint32_t slot_bytes = 64; slot_bytes <= 8192; slot_bytes *= 128) {
        keel_fn *fn = begin_built("f");
        const keel_symbol sum = keel_declare(
            vm.compiler, "sum",
            keel_sig_parse(vm.compiler,
                           "keel (ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr) -> ptr"));
        keel_value args[10] = {keel_param(fn, 0)}, result;
        for (uint32_t i = 1; i < KEEL_COUNT(args); i++)
            args[i] = keel_ptr(fn, 1U << i);
        keel_call(fn, sum, args, &result);
        keel_ret(fn, &result, 1);
        keel_fn_end(fn);
        build_sum(sum, slot_bytes);
        const keel_addr f = load(KEEL_RETRY, lower_the_limit);
        vm.main.thread.stack_limit = (uintptr_t)__builtin_frame_address(0);
        cr_assert_eq(invoke(&vm.main, f, 40), 41 * (20 + 1022));
        cr_assert(calls > 2 && strcmp(seen.function.name, "sum") == 0);
    }
}

/* ---- Registers ---- */

static struct {
    keel_type type;
    keel_reg reg;
    uint64_t mask;
} subject;

static const uint64_t before = 0x40123456c0654321, after = 0xc0fedcbac0abcdef;

static void swap_register(keel_trapped *trap)
{
    uint64_t bits = 0;
    MUST(keel_trapped_get(trap, subject.type, subject.reg, &bits) &&
         bits == (before & subject.mask));
    MUST(keel_trapped_set(trap, subject.type, subject.reg, after & subject.mask));
    MUST(!keel_trapped_get(trap, KEEL_PTR, keel_asm_reg(vm.assembler, KEEL_ROLE_STACK, KEEL_PTR, 0),
                           &bits));
    MUST(!keel_trapped_set(trap, keel_type_is_float(subject.type) ? KEEL_PTR : KEEL_F64,
                           subject.reg, 0));
}

/* f returns 1 if the subject has its new value after a trap. */
static void try_register(keel_role role)
{
    keel_asm *a = vm.assembler;
    const keel_type type = subject.type;
    const keel_reg result = temporary(0);
    const keel_reg first = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, type, 0);
    const keel_reg other = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, type, subject.reg == first);
    begin_assembled("f");
    keel_asm_enter(a, role == KEEL_ROLE_SAVED ? KEEL_BIT(subject.reg) : 0, WORD);
    keel_asm_const(a, type, subject.reg, (int64_t)(before & subject.mask));
    keel_asm_resumable_trap(a, KEEL_TRAP_USER);
    keel_asm_const(a, type, other, (int64_t)(after & subject.mask));
    keel_asm_compare(a, KEEL_EQ, type, result, subject.reg, other);
    keel_asm_unary(a, KEEL_OP_U_TO_PTR, KEEL_I32, result, result);
    keel_asm_return(a, &result, 1);
    cr_assert_eq(invoke(&vm.main, load(KEEL_SKIP, swap_register), 0), 1, "%s in register %d",
                 keel_type_name(type), subject.reg);
}

ASM_TEST(traps, every_register_is_read_and_changed)
{
    const keel_type types[] = {KEEL_I32, KEEL_PTR, KEEL_F32, KEEL_F64};
    for (size_t t = 0; t < KEEL_COUNT(types); t++) {
        subject.type = types[t];
        subject.mask = keel_type_size(types[t], WORD) == 4 ? UINT32_MAX : UINT64_MAX;
        for (keel_role role = KEEL_ROLE_TEMPORARY; role <= KEEL_ROLE_SAVED; role++) {
            for (uint32_t i = 0;
                 (subject.reg = keel_asm_reg(vm.assembler, role, types[t], i)) != KEEL_NO_REG; i++)
                try_register(role);
        }
    }
}

static void set_to_one_and_a_half(keel_trapped *trap)
{
    MUST(keel_trapped_set(trap, KEEL_F32, subject.reg, 0x3fc00000));
}

ASM_TEST(traps, an_f32_that_is_set_where_an_f64_was_is_a_number)
{
    keel_asm *a = vm.assembler;
    const keel_reg result = temporary(0);
    const keel_reg x = subject.reg = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_F64, 0);
    const keel_reg three = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_F64, 1);
    begin_assembled("f");
    keel_asm_const(a, KEEL_F64, x, 0x4000000000000000);
    keel_asm_resumable_trap(a, KEEL_TRAP_USER);
    keel_asm_binary(a, KEEL_OP_ADD, KEEL_F32, x, x, x);
    keel_asm_const(a, KEEL_F32, three, 0x40400000);
    keel_asm_compare(a, KEEL_EQ, KEEL_F32, result, x, three);
    keel_asm_unary(a, KEEL_OP_U_TO_PTR, KEEL_I32, result, result);
    keel_asm_return(a, &result, 1);
    cr_assert_eq(invoke(&vm.main, load(KEEL_SKIP, set_to_one_and_a_half), 0), 1);
}

ASM_TEST(traps, each_form_of_access_is_skipped_whole)
{
    keel_asm *a = vm.assembler;
    const keel_reg base = temporary(0), count = temporary(1);
    const keel_address places[] = {keel_at(base, 0), keel_at(base, 8), keel_at(base, 2048),
                                   keel_at_index(base, count, 3, false, 0)};
    uint32_t accesses = 0;
    begin_assembled("f");
    keel_asm_receive(a, &base, 1);
    keel_asm_const(a, KEEL_PTR, count, 0);
    for (keel_op op = KEEL_OP_LOAD; op <= KEEL_OP_STORE32; op++) {
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++) {
            const keel_reg value =
                keel_type_is_float(type) ? keel_asm_reg(a, KEEL_ROLE_TEMPORARY, type, 0) : count;
            for (size_t i = 0; i < KEEL_COUNT(places) && keel_asm_supports(a, op, type); i++) {
                keel_asm_guarded(a, op, type, value, places[i]);
                keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_PTR, count, count, 1);
                accesses++;
            }
        }
    }
    keel_asm_return(a, &count, 1);
    const keel_addr f = load(KEEL_SKIP, NULL);
    cr_assert_eq(invoke(&vm.main, f, (uintptr_t)page), accesses);
    cr_assert_eq(calls, accesses);
}

static void skipping_works_for_stores_of_constants(void)
{
    keel_fn *fn = begin_built("f");
    const keel_op ops[] = {KEEL_OP_STORE, KEEL_OP_STORE8, KEEL_OP_STORE16};
    for (size_t i = 0; i < KEEL_COUNT(ops); i++) {
        const keel_mem at = {
            .base = keel_param(fn, 0), .offset = 8 * (int64_t)i, .flags = KEEL_MEM_MAY_TRAP};
        keel_store_mem(fn, ops[i], &at, keel_i32(fn, 0x0b0f0b0f));
    }
    const keel_value result = keel_ptr(fn, 6);
    keel_ret(fn, &result, 1);
    keel_fn_end(fn);
    const keel_addr f = load(KEEL_SKIP, NULL);
    cr_assert_eq(invoke(&vm.main, f, (uintptr_t)page), 6);
    cr_assert_eq(calls, KEEL_COUNT(ops));
}
COMPILED_WAYS(traps, skipping_works_for_stores_of_constants)

/* Some ports make these in halves or in bytes, or choose how as they run. */
static void skipping_passes_an_access_of_several_parts(void)
{
    keel_fn *fn = begin_built("f");
    const keel_value at = keel_param(fn, 0);
    const uint32_t flags[] = {0, KEEL_MEM_UNALIGNED};
    uint32_t accesses = 0;
    for (size_t i = 0; i < 2 * KEEL_COUNT(flags); i++, accesses += 2) {
        const keel_mem mem = {.base = at,
                              .offset = flags[i / 2] ? (int64_t)i % 2 : 0,
                              .flags = flags[i / 2] | KEEL_MEM_MAY_TRAP | KEEL_MEM_VOLATILE};
        keel_store_mem(fn, KEEL_OP_STORE, &mem, keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I64, &mem));
    }
    keel_ret(fn, &at, 1);
    keel_fn_end(fn);
    const keel_addr f = load(KEEL_SKIP, NULL);
    cr_assert_eq(invoke(&vm.main, f, (uintptr_t)page), (uintptr_t)page);
    cr_assert_geq(calls, accesses);
}
COMPILED_WAYS(traps, skipping_passes_an_access_of_several_parts)

static void jump_to_register(keel_trapped *trap)
{
    MUST(!trap->can_skip && keel_trapped_get(trap, KEEL_PTR, temporary(1), &trap->pc));
}

ASM_TEST(traps, a_handler_resumes_elsewhere)
{
    keel_asm *a = vm.assembler;
    const keel_reg r = temporary(0);
    begin_assembled("f");
    const keel_label elsewhere = keel_asm_label(a);
    keel_asm_receive(a, &r, 1);
    keel_asm_label_address(a, temporary(1), elsewhere);
    keel_asm_trap(a, KEEL_TRAP_USER);
    keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_PTR, r, r, 1);
    keel_asm_bind(a, elsewhere);
    keel_asm_return(a, &r, 1);
    cr_assert_eq(invoke(&vm.main, load(KEEL_JUMP, jump_to_register), 8), 8);
}

static void collect_with_register(keel_trapped *trap)
{
    uint64_t ref = 0;
    MUST(keel_trapped_link(trap, vm.main.anchor) &&
         keel_trapped_get(trap, KEEL_REF, temporary(0), &ref));
    MUST(keel_trapped_set(trap, KEEL_REF, temporary(0), collect_holding(&vm.main, (uintptr_t)ref)));
}

/* f(n) keeps a cell in its frame and calls leaf(cell), which has no frame. Both trap. */
ASM_TEST(traps, a_handler_collects_from_a_frame_and_from_a_leaf)
{
    keel_asm *a = vm.assembler;
    const keel_reg r = temporary(0), s = temporary(1);
    begin_assembled("f");
    const keel_symbol leaf = keel_asm_declare_as(a, "leaf", "keel (ref) -> ptr");
    const keel_address local = keel_asm_enter(a, 0, WORD);
    keel_asm_receive(a, &r, 1);
    keel_asm_call_with(a, imports[ALLOC], KEEL_REGS(r, r));
    keel_asm_store(a, KEEL_OP_STORE, KEEL_PTR, r, local);
    keel_asm_stack_map(a,
                       &(keel_stack_map){&(keel_ref_run){(uint32_t)local.offset, 1}, NULL, 1, 0});
    keel_asm_resumable_trap(a, KEEL_TRAP_USER);
    keel_asm_call_with(a, leaf, KEEL_REGS(r, r));
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, s, local);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, s, keel_at(s, VALUE_AT));
    keel_asm_binary(a, KEEL_OP_ADD, KEEL_PTR, r, r, s);
    keel_asm_return(a, &r, 1);
    keel_asm_begin(a, leaf);
    keel_asm_receive(a, &r, 1);
    keel_asm_resumable_trap(a, KEEL_TRAP_USER);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, r, keel_at(r, VALUE_AT));
    keel_asm_return(a, &r, 1);
    cr_assert_eq(invoke(&vm.main, load(KEEL_SKIP, collect_with_register), 21), 42);
    cr_assert_eq(vm.collections, 3);
}
