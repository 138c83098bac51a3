/* The roles of registers, and frames: saved registers, locals, alignment and the stack's guard. */
#include "support.h"

#include <keel/ctx.h>
#include <keel/fault.h>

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

/* A function that gives each saved register a value, calls `callee`, and returns how many differ.
 */
static keel_symbol emit_witness(keel_symbol callee)
{
    const keel_symbol witness = begin("witness");
    keel_asm_enter(as, registers_in(KEEL_ROLE_SAVED), 0);
    for (uint32_t i = 0; saved(i) != KEEL_NO_REG; i++)
        keel_asm_const(as, KEEL_PTR, saved(i), 1000 + i);
    keel_asm_call(as, callee);
    keel_asm_const(as, KEEL_PTR, result(), 0);
    for (uint32_t i = 0; saved(i) != KEEL_NO_REG; i++) {
        const keel_label same = keel_asm_label(as);
        keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, saved(i), 1000 + i, same);
        keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, result(), result(), 1);
        keel_asm_bind(as, same);
    }
    keel_asm_ret(as);
    return witness;
}

static uint32_t fills;

static void fill(uint8_t *locals, uintptr_t size)
{
    cr_assert_eq((uintptr_t)locals % keel_host_machine()->stack_alignment, 0);
    memset(locals, 0xee, size);
    fills++;
}

/* Overwrites all that its frame allows: the registers that it saves, and every local byte. */
static void check_frame(keel_regs kept, uint32_t local_bytes)
{
    const keel_binding binding = {"fill", "(ptr, ptr)", (void (*)(void))fill, 0};
    const keel_symbol import = keel_asm_import(as, binding.name, binding.signature);
    const keel_symbol vandal = begin("vandal");
    const keel_address locals = keel_asm_enter(as, kept, local_bytes);
    for (uint32_t i = 0; saved(i) != KEEL_NO_REG; i++)
        if (kept & KEEL_BIT(saved(i)))
            keel_asm_const(as, KEEL_PTR, saved(i), -1);
    keel_asm_load_address(as, argument(0), locals);
    keel_asm_const(as, KEEL_PTR, argument(1), local_bytes);
    keel_asm_call(as, import);
    keel_asm_ret(as);
    const keel_symbol witness = emit_witness(vandal);

    keel_code *code = place_with(&binding, 1);
    fills = 0;
    cr_assert_eq(call(code, witness, 0, 0), 0, "%u bytes of locals", local_bytes);
    cr_assert_eq(fills, 1);
    keel_code_free(code);
}

ASM_TEST(frames, a_frame_restores_any_set_of_registers_and_has_aligned_locals_of_its_own)
{
    static const uint32_t sizes[] = {0, 1, 8, 9, 16, 112, 120, 128, 136, 4088, 4096, 70000};
    const keel_regs all = registers_in(KEEL_ROLE_SAVED);
    keel_regs kept = 0;
    for (uint32_t sets = 0; sets < 256; sets++) {
        for (size_t i = 0; i < KEEL_COUNT(sizes); i++)
            check_frame(kept, sizes[i]);
        kept = (kept - all) & all; /* the next subset */
        if (!kept)
            break;
    }
    check_frame(all, 1 << 20);
}

/* ---- A stack with a guard of one page, and memory that can be written below that ---- */

enum {
    BELOW_GUARD = 1 << 20,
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

/* Notes the touch, and lets the code go on. */
static bool open_guard(keel_fault *fault, void *user)
{
    descent *d = user;
    d->hit = fault->address - (uintptr_t)d->guard < d->page;
    return d->hit && mprotect(d->guard, d->page, PROT_READ | PROT_WRITE) == 0;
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

/* Calls itself as often as its argument says, and never touches its locals. */
static keel_symbol emit_descent(uint32_t local_bytes)
{
    const keel_symbol f = begin("descend");
    const keel_label done = keel_asm_label(as);
    keel_asm_enter(as, 0, local_bytes);
    keel_asm_branch_imm(as, KEEL_EQ, KEEL_PTR, argument(0), 0, done);
    keel_asm_binary_imm(as, KEEL_OP_SUB, KEEL_PTR, argument(0), argument(0), 1);
    keel_asm_call(as, f);
    keel_asm_bind(as, done);
    keel_asm_ret(as);
    return f;
}

static void check_descents(descent *d, uint32_t local_bytes)
{
    const size_t step = keel_host_machine()->stack_alignment;
    d->function = emit_descent(local_bytes);
    d->code = place();
    for (size_t room = ROOM_FOR_C; room < ROOM_FOR_C + d->page; room += step) {
        d->hit = false;
        cr_assert_eq(mprotect(d->guard, d->page, PROT_NONE), 0);
        keel_ctx *context = keel_ctx_make(d->guard + d->page, room, descend, d);
        keel_ctx_switch(context, note_context, &d->caller, NULL);
        cr_assert(d->hit, "%u bytes of locals stepped over a guard %zu below", local_bytes, room);
    }
}

ASM_TEST(frames, a_large_frame_never_steps_over_a_guard_page)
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
            check_descents(&d, bytes);
    check_descents(&d, 100000);

    keel_fault_unlisten(open_guard, &d);
    munmap(memory, size);
}
