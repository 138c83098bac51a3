/* Stepping through generated frames. */
#include "code/frames.h"

/* `within` is an address in the function. A return address may be just past its end. */
static bool open_frame(const keel_heap *heap, keel_addr within, keel_addr pc, keel_addr sp,
                       keel_machine_frame *frame)
{
    if (!keel_function_at(heap, within, &frame->function) || frame->function.code->interpreted)
        return false;
    frame->pc = pc;
    frame->sp = sp;
    frame->top = sp + keel_column(frame->function.row, KEEL_FUNCTION_DEPTH);
    return true;
}

/* Allows for the places where sp is not where the function usually has it. */
static bool correct_depth(keel_machine_frame *frame)
{
    uint32_t usual = (uint32_t)(frame->top - frame->sp);
    frame->top =
        frame->sp + keel_value_at(frame->function.code, KEEL_TABLE_DEPTHS, frame->pc, usual);
    return true;
}

bool keel_frame_at_trap(const keel_heap *heap, keel_addr pc, keel_addr sp,
                        keel_machine_frame *frame)
{
    return open_frame(heap, pc, pc, sp, frame) && correct_depth(frame);
}

/* An exit records the frame's own sp, whatever the callee will pop. */
bool keel_frame_at_exit(const keel_heap *heap, keel_addr pc, keel_addr sp,
                        keel_machine_frame *frame)
{
    return open_frame(heap, pc - 1, pc, sp, frame);
}

bool keel_frame_word(const keel_machine_frame *frame, keel_function_column column, keel_addr *word)
{
    keel_space *space = frame->function.code->heap->space;
    const keel_machine *machine = space->machine;
    keel_addr address = frame->top - keel_column(frame->function.row, column);
    const void *bytes = space->view(space, address, machine->word_size);
    if (bytes)
        *word = keel_read(bytes, machine->word_size, machine->byte_order);
    return bytes != NULL;
}

bool keel_frame_step(keel_machine_frame *frame)
{
    keel_addr pc = 0;
    keel_addr sp = frame->top + keel_column(frame->function.row, KEEL_FUNCTION_POPS);
    /* A frame with no depth on record, such as the assembler's, would lead to itself. */
    return sp > frame->sp && keel_frame_word(frame, KEEL_FUNCTION_RETURN, &pc) &&
           open_frame(frame->function.code->heap, pc - 1, pc, sp, frame) && correct_depth(frame);
}
