/* Stepping through generated frames. */
#include "code/frames.h"

/* `within` is an address in the function. */
static bool open_frame(const keel_heap *heap, keel_addr within, keel_addr pc, keel_addr sp,
                       keel_machine_frame *frame)
{
    keel_function *function = &frame->function;
    if (!keel_function_at(heap, within, function) || function->code->interpreted)
        return false;
    uint32_t usual_depth = keel_column(function->row, KEEL_FUNCTION_DEPTH);
    frame->pc = pc;
    frame->sp = sp;
    frame->top = sp + keel_value_at(function->code, KEEL_TABLE_DEPTHS, pc, usual_depth);
    return true;
}

bool keel_frame_at_trap(const keel_heap *heap, const keel_fault *fault, keel_machine_frame *frame)
{
    frame->link = fault->link;
    frame->window = fault->window;
    return open_frame(heap, fault->pc, fault->pc, fault->sp + keel_reserved_bytes(heap), frame);
}

/* `sp` is the one that the return gives. A return address may be just past its function's end. */
static bool open_at_return(const keel_heap *heap, keel_addr pc, keel_addr sp,
                           keel_machine_frame *frame)
{
    return open_frame(heap, pc - 1, pc, sp, frame);
}

/* Its window could be anywhere, as a callee that makes a tail call moves it. */
bool keel_frame_at_exit(const keel_heap *heap, const keel_anchor *anchor, keel_machine_frame *frame)
{
    frame->link = anchor->exit_link;
    frame->window = 0;
    return open_at_return(heap, anchor->exit_pc, anchor->exit_sp, frame);
}

static bool read_word(const keel_machine_frame *frame, keel_addr address, keel_addr *word)
{
    keel_space *space = frame->function.code->heap->space;
    const keel_machine *machine = space->machine;
    const void *bytes = space->view(space, address, machine->word_size);
    if (bytes)
        *word = keel_read(bytes, machine->word_size, machine->byte_order);
    return bytes != NULL;
}

bool keel_frame_word(const keel_machine_frame *frame, keel_function_column column, keel_addr *word)
{
    return read_word(frame, frame->top - keel_column(frame->function.row, column), word);
}

static bool read_return_address(const keel_machine_frame *frame, keel_addr *pc)
{
    const keel_windows *windows = &frame->function.code->heap->space->machine->windows;
    if (!windows->saved_bytes)
        return keel_frame_word(frame, KEEL_FUNCTION_RETURN, pc);
    *pc = frame->link;
    if (frame->window && !read_word(frame, frame->window + windows->link_offset, pc))
        return false;
    *pc += windows->link_skip;
    return true;
}

bool keel_frame_step(keel_machine_frame *frame)
{
    const keel_heap *heap = frame->function.code->heap;
    const uint32_t return_depth = keel_column(frame->function.row, KEEL_FUNCTION_RETURN);
    const bool is_saved = return_depth > 0 && return_depth <= frame->top - frame->sp;
    const keel_addr sp = frame->top + keel_column(frame->function.row, KEEL_FUNCTION_POPS);
    /* The caller's window is where its sp is before the arguments are popped, or else is this one.
     */
    const keel_addr window = is_saved ? frame->top - keel_reserved_bytes(heap) : frame->window;
    keel_addr pc = frame->link;
    if (!(is_saved ? read_return_address(frame, &pc) : pc != 0) ||
        !open_at_return(heap, pc, sp, frame))
        return false;
    frame->link = 0;
    frame->window = window;
    return true;
}
