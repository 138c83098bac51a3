/* Mistakes in a hook. Each function here is the hook, with the mistake that it is named for. */
#include "mistakes.h"

static void constant_extends_sign(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    sound->constant(b, type, rd, bits == (uint32_t)bits ? (int32_t)bits : bits);
}

static void misaligned_stack(keel_frame *frame)
{
    sound->lay_out_frame(frame);
    frame->depth += frame->calls ? sound->machine->word_size : 0;
}

static void wrong_return_depth(keel_frame *frame)
{
    sound->lay_out_frame(frame);
    frame->return_depth += frame->saved ? sound->machine->word_size : 0;
}

static void swapped_condition(keel_buffer *b, keel_test test, keel_label target)
{
    test.cond = test.cond == KEEL_ULE && test.type == KEEL_I64 ? KEEL_UGE : test.cond;
    sound->branch(b, test, target);
}

static void compare_ignores_sign(keel_buffer *b, keel_test test, keel_reg rd)
{
    test.cond = test.cond == KEEL_LT && test.type == KEEL_I32 ? KEEL_ULT : test.cond;
    sound->compare(b, test, rd);
}

static void branch_ignores_nans(keel_buffer *b, keel_test test, keel_label target)
{
    test.cond = test.cond == KEEL_UGT && test.type == KEEL_F32 ? KEEL_GT : test.cond;
    sound->branch(b, test, target);
}

static void overflow_of_wrong_width(keel_buffer *b, keel_test test, keel_label target)
{
    test.type = test.cond >= KEEL_ADD_OVERFLOWS && test.rb != KEEL_NO_REG ? KEEL_I32 : test.type;
    sound->branch(b, test, target);
}

static void jump_clobbers_scratch(keel_buffer *b, keel_label target)
{
    sound->constant(b, KEEL_I32, sound->classes[0].scratch, 1);
    sound->jump(b, target);
}

static void endless_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets,
                               uint32_t count)
{
    const keel_label again = keel_buffer_label(b);
    keel_buffer_bind(b, again);
    sound->jump(b, again);
    sound->jump_table(b, index, targets, count);
}

static void crashing_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    if (test.cond == KEEL_UGT)
        __builtin_trap();
    sound->select(b, test, type, regs);
}

static void tail_call_drops_arguments(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                                      keel_callee callee)
{
    sound->tail_call(b, frame, arg_bytes ? arg_bytes - sound->machine->stack_alignment : 0, callee);
}

static void frame_skips_its_probes(keel_buffer *b, const keel_frame *frame)
{
    const uint32_t skipped = frame->checks_stack ? 0 : frame->local_bytes / 4096 * 4096;
    keel_frame rest = *frame;
    rest.depth -= skipped;
    sound->enter(b, &rest);
    if (skipped)
        sound->address(b, KEEL_I64, sound->sp, keel_at(sound->sp, -(int32_t)skipped));
}

static void trap_loses_its_cause(keel_buffer *b, keel_cause cause)
{
    sound->trap(b, cause >= KEEL_TRAP_USER ? KEEL_TRAP_UNREACHABLE : cause);
}

static void atomic_of_wrong_width(keel_buffer *b, keel_rmw rmw, keel_type type,
                                  keel_atomic_regs regs)
{
    sound->atomic(b, rmw, rmw == KEEL_RMW_SWAP ? KEEL_I32 : type, regs);
}

/* Compare-and-swap works in the first register, which may have held the new value. */
static void atomic_loses_its_value(keel_buffer *b, keel_rmw rmw, keel_type type,
                                   keel_atomic_regs regs)
{
    if (rmw == KEEL_RMW_COMPARE_SWAP && regs.value == 0)
        regs.value = regs.expected;
    sound->atomic(b, rmw, type, regs);
}

/* It ignores rd for all but the first two registers. */
static void label_address_in_wrong_register(keel_buffer *b, keel_reg rd, keel_label label)
{
    const keel_regs lower = sound->classes[0].allocatable & (KEEL_BIT(rd) - 1);
    sound->label_address(b, keel_count_bits(lower) < 2 ? rd : sound->classes[0].scratch, label);
}

/* Only a throw moves sp by more than a frame. */
static void address_keeps_sp(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    sound->address(b, type, rd, rd == sound->sp ? keel_at(rd, at.offset) : at);
}

/* The return address that a catcher records is a little short. */
static void label_address_falls_short(keel_buffer *b, keel_reg rd, keel_label label)
{
    sound->label_address(b, rd, label);
    if (rd == sound->classes[0].scratch)
        sound->address(b, KEEL_I64, rd, keel_at(rd, -1));
}

static void unrecorded_site(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    (void)form;
    sound->constant(b, KEEL_I64, rd, (int64_t)bits);
}

/* A call through a register does not end at its return address. */
static void call_ends_late(keel_buffer *b, keel_callee callee)
{
    sound->call(b, callee);
    if (callee.reg != KEEL_NO_REG) {
        sound->fill_with_nops(b->cursor, 4);
        keel_buffer_advance(b, b->cursor + 4);
    }
}

/* So does one that lies far into its function, as if a longer form were padded at its end. */
static void distant_call_ends_late(keel_buffer *b, keel_callee callee)
{
    (keel_buffer_size(b) > INT8_MAX ? call_ends_late : sound->call)(b, callee);
}

/* ---- A depth that is not the one that the code makes ---- */

static keel_frame true_frame(const keel_frame *frame)
{
    keel_frame result = *frame;
    sound->lay_out_frame(&result);
    return result;
}

static void overstate_depth(keel_frame *frame)
{
    sound->lay_out_frame(frame);
    frame->depth += frame->local_bytes ? sound->machine->stack_alignment : 0;
}

static void enter_truly(keel_buffer *b, const keel_frame *frame)
{
    const keel_frame real = true_frame(frame);
    sound->enter(b, &real);
}

static void leave_truly(keel_buffer *b, const keel_frame *frame)
{
    const keel_frame real = true_frame(frame);
    sound->leave(b, &real);
}

static void wrong_frame_depth(void)
{
    harmed.lay_out_frame = overstate_depth;
    harmed.enter = enter_truly;
    harmed.leave = leave_truly;
}

#define EACH_MISTAKE(X)                               \
    X(constant, constant_extends_sign)                \
    X(lay_out_frame, misaligned_stack)                \
    X(lay_out_frame, wrong_return_depth)              \
    X(branch, swapped_condition)                      \
    X(compare, compare_ignores_sign)                  \
    X(branch, branch_ignores_nans)                    \
    X(branch, overflow_of_wrong_width)                \
    X(jump, jump_clobbers_scratch)                    \
    X(jump_table, endless_jump_table)                 \
    X(select, crashing_select)                        \
    X(tail_call, tail_call_drops_arguments)           \
    X(trap, trap_loses_its_cause)                     \
    X(enter, frame_skips_its_probes)                  \
    X(atomic, atomic_loses_its_value)                 \
    X(atomic, atomic_of_wrong_width)                  \
    X(label_address, label_address_in_wrong_register) \
    X(address, address_keeps_sp)                      \
    X(label_address, label_address_falls_short)       \
    X(patchable_word, unrecorded_site)                \
    X(call, distant_call_ends_late)                   \
    X(call, call_ends_late)

#define PLANTER(hook, name)        \
    static void plant_##name(void) \
    {                              \
        harmed.hook = name;        \
    }
#define ENTRY(hook, name) {#name, plant_##name},

EACH_MISTAKE(PLANTER)

const mistake hook_mistakes[] = {EACH_MISTAKE(ENTRY) MISTAKE(wrong_frame_depth), {0}};
