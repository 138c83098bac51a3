/* The roles of registers, and frames: saved registers, locals, alignment and the stack's guard. */
#include "probe.h"

#include <keel/ctx.h>
#include <keel/fault.h>

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

ASM_TEST(frames, each_register_has_one_role_across_a_call)
{
    const keel_regs temporaries = registers_in(KEEL_ROLE_TEMPORARY);
    const keel_regs kept = registers_in(KEEL_ROLE_SAVED);
    cr_assert_eq(temporaries & kept, 0);
    cr_assert_eq((registers_in(KEEL_ROLE_ARGUMENT) | registers_in(KEEL_ROLE_RESULT)) & ~temporaries,
                 0);
    cr_assert_eq(keel_count_bits(registers_in(KEEL_ROLE_STACK)), 1);
    cr_assert_eq(registers_in(KEEL_ROLE_STACK) & (temporaries | kept), 0);
}

static void spoil(keel_regs regs)
{
    static const keel_type types[] = {KEEL_PTR, KEEL_F64};
    for (size_t t = 0; t < KEEL_COUNT(types); t++)
        for (uint32_t i = 0; i < registers_for(types[t])->count; i++)
            if (keel_has_bit(regs, nth(types[t], i)))
                keel_asm_const(as, types[t], nth(types[t], i), 0);
}

static uint32_t fills;

static void fill(uint8_t *locals, uintptr_t size)
{
    cr_assert_eq((uintptr_t)locals % keel_host_machine()->stack_alignment, 0);
    memset(locals, 0xee, size);
    fills++;
}

/* A function that overwrites all that its frame allows: the registers that it saves, and every
 * local byte. */
static keel_symbol emit_vandal(keel_symbol filler, keel_regs kept, uint32_t local_bytes)
{
    const keel_symbol vandal = begin_as("vandal", "()");
    const keel_address locals = keel_asm_enter(as, kept, local_bytes);
    spoil(kept);
    keel_asm_load_address(as, temp(0), locals);
    keel_asm_const(as, KEEL_PTR, temp(1), local_bytes);
    keel_asm_call_with(as, filler, KEEL_REGS(temp(0), temp(1)));
    keel_asm_ret(as);
    return vandal;
}

static void check_frame(keel_regs kept, uint32_t local_bytes)
{
    const keel_binding binding = {"fill", "(ptr, ptr)", (void (*)(void))fill, 0};
    const keel_symbol vandal =
        emit_vandal(keel_asm_import(as, binding.name, binding.signature), kept, local_bytes);
    keel_code *code = place_with(&binding, 1);

    probe_begin(KEEL_PTR);
    keel_asm_const(as, KEEL_PTR, temp(0), (int64_t)keel_code_address(code, vandal));
    keel_asm_call_reg(as, temp(0));
    probe_excuse(registers_in(KEEL_ROLE_TEMPORARY));
    probe_end(KEEL_PTR, KEEL_NO_REG);
    fills = 0;
    const char *why = probe_run(0, false);
    cr_assert_null(why, "saving %#" PRIx64 " with %u bytes of locals: %s", kept, local_bytes, why);
    cr_assert_eq(fills, 1);
    keel_code_free(code);
}

/* The next subset of `all`, and after the last, the empty one. */
static keel_regs next_subset(keel_regs set, keel_regs all)
{
    return (set - all) & all;
}

/* Where there are too many sets to try, it takes the first ones, and then some of the others. */
ASM_TEST(frames, a_frame_restores_any_set_of_registers_and_has_aligned_locals_of_its_own)
{
    static const uint32_t sizes[] = {0, 1, 8, 9, 16, 112, 120, 128, 136, 1028, 4088, 4096, 70000};
    const keel_regs all = registers_in(KEEL_ROLE_SAVED);
    keel_regs kept = 0;
    for (uint32_t sets = 0; sets < 256 && (kept || !sets); sets++, kept = next_subset(kept, all))
        for (size_t i = 0; i < KEEL_COUNT(sizes); i++)
            check_frame(kept, sizes[i]);
    for (uint32_t i = 0; i < 256; i++)
        check_frame(all & (awkward(i) ^ awkward(i) >> 32), sizes[i % KEEL_COUNT(sizes)]);
    check_frame(all, 1 << 20);
}

/* ---- A stack with a guard of one page, and more memory below that ---- */

enum {
    BELOW_GUARD = 1 << 19,
    MOST_ARGUMENTS = 3000,
    ROOM_FOR_C = 2048,
};

typedef struct descent {
    const keel_code *code;
    keel_symbol function;
    uintptr_t depth;
    uint8_t *guard;
    size_t page;
    keel_ctx *caller;
    volatile bool hit;
} descent;

/* Notes whether the first touch is of the guard, and lets the code go on. */
static bool open_guard(keel_fault *fault, void *user)
{
    descent *d = user;
    d->hit = fault->address - (uintptr_t)d->guard < d->page;
    uint8_t *lowest = d->guard - BELOW_GUARD;
    return fault->address - (uintptr_t)lowest < BELOW_GUARD + d->page &&
           mprotect(lowest, BELOW_GUARD + d->page, PROT_READ | PROT_WRITE) == 0;
}

static void *note_context(keel_ctx *from, void *slot, void *value)
{
    *(keel_ctx **)slot = from;
    return value;
}

static void descend(void *arg, void *first)
{
    (void)first;
    descent *d = arg;
    call(d->code, d->function, d->depth, 0);
    keel_ctx_switch(d->caller, note_context, &d->caller, NULL);
}

/* Calls itself as often as its first argument says, and never touches its locals. */
static keel_symbol emit_descent(uint32_t local_bytes, uint32_t arity)
{
    static char signature[4 * MOST_ARGUMENTS + 2];
    static keel_reg regs[MOST_ARGUMENTS];
    for (size_t i = 0; i < arity; i++)
        sprintf(signature + 4 * i, "%cptr)", i ? ',' : '(');
    const keel_symbol f = begin("descend");
    const keel_label done = keel_asm_label(as);
    keel_asm_enter(as, 0, local_bytes);
    receive(temp(0));
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, temp(0), 0, done);
    keel_asm_binary_imm(as, KEEL_OP_SUB, KEEL_PTR, temp(0), temp(0), 1);
    keel_asm_symbol_address(as, temp(1), f);
    memset(regs, temp(0), arity);
    keel_asm_call_reg_with(as, temp(1), signature, regs, arity);
    keel_asm_bind(as, done);
    keel_asm_ret(as);
    return f;
}

static void check_descents(descent *d, uint32_t local_bytes, uint32_t arity)
{
    const size_t step = keel_host_machine()->stack_alignment;
    d->function = emit_descent(local_bytes, arity);
    d->code = place();
    for (size_t room = ROOM_FOR_C; room < ROOM_FOR_C + d->page; room += step) {
        d->hit = false;
        cr_assert_eq(mprotect(d->guard - BELOW_GUARD, BELOW_GUARD + d->page, PROT_NONE), 0);
        keel_ctx *context = keel_ctx_make(d->guard + d->page, room, descend, d);
        keel_ctx_switch(context, note_context, &d->caller, NULL);
        cr_assert(d->hit, "%u bytes of locals and %u arguments stepped over a guard %zu below",
                  local_bytes, arity, room);
    }
}

ASM_TEST(frames, a_large_frame_or_argument_list_never_steps_over_a_guard_page)
{
    const uint32_t page = keel_host_space()->page_size;
    const size_t size = BELOW_GUARD + 3 * page;
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(memory, MAP_FAILED);
    descent d = {.depth = 3, .guard = memory + BELOW_GUARD, .page = page};
    cr_assert_eq(keel_fault_prepare_thread(NULL), KEEL_OK);
    cr_assert_eq(keel_fault_listen(open_guard, &d, NULL), KEEL_OK);

    for (uint32_t pages = 1; pages <= 3; pages++)
        for (uint32_t bytes = pages * page - 24; bytes <= pages * page + 24; bytes += 16)
            check_descents(&d, bytes, 2);
    check_descents(&d, 100000, 2);
    check_descents(&d, page - 24, 40);
    check_descents(&d, 0, MOST_ARGUMENTS);

    keel_fault_unlisten(open_guard, &d);
    munmap(memory, size);
}
