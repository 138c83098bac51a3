/* The fault listener, which makes a trap look like a return to whoever invoked the code. */
#include "code/frames.h"
#include "ir/interp_guard.h"

#include <keel/invoke.h>

static bool report_to_stub(const keel_machine_frame *stub, keel_cause cause, keel_addr pc)
{
    keel_space *space = stub->function.code->heap->space;
    keel_addr address = 0;
    if (!keel_frame_word(stub, KEEL_FUNCTION_ENTRY, &address))
        return false;
    uint64_t *cells = space->view(space, address, KEEL_CELL_PINS * sizeof *cells);
    if (!cells)
        return false;
    keel_write(&cells[KEEL_CELL_CAUSE], sizeof *cells, space->machine->byte_order, cause);
    keel_write(&cells[KEEL_CELL_TRAP_PC], sizeof *cells, space->machine->byte_order, pc);
    return true;
}

/* A thread resumes with the register window that is at its sp. */
static bool move_window(const keel_machine_frame *frame, keel_addr sp)
{
    keel_space *space = frame->function.code->heap->space;
    const uint32_t size = space->machine->windows.saved_bytes;
    if (!size)
        return true;
    const void *from = space->view(space, frame->window, size);
    void *to = space->view(space, sp, size);
    if (from && to)
        memmove(to, from, size);
    return from && to;
}

bool keel_unwind_to_stub(keel_fault *fault, void *user)
{
    const keel_heap *heap = user;
    keel_machine_frame frame;
    if (!keel_frame_at_trap(heap, fault, &frame))
        return false;
    keel_cause cause = keel_code_trap_at(frame.function.code, fault->pc);
    if (cause == KEEL_TRAP_NONE)
        return false;
    do {
        if (!keel_frame_step(&frame))
            return false;
    } while (!keel_frame_is_stub(&frame));

    const keel_addr sp = frame.sp - keel_reserved_bytes(heap);
    if (!report_to_stub(&frame, cause, fault->pc) || !move_window(&frame, sp))
        return false;
    fault->pc = frame.pc;
    fault->sp = sp;
    return true;
}

static bool take_fault(keel_fault *fault, void *user)
{
    const keel_heap *heap = user;
    return (heap->space->native && keel_unwind_to_stub(fault, user)) ||
           keel_interp_take_fault(fault);
}

keel_status keel_heap_catch_traps(keel_heap *heap, keel_error *error)
{
    keel_status status = KEEL_OK;
    pthread_mutex_lock(&heap->lock);
    if (!heap->listener) {
        status = keel_fault_listen(take_fault, heap, error);
        if (status == KEEL_OK)
            heap->listener = take_fault;
    }
    pthread_mutex_unlock(&heap->lock);
    return status;
}
