/* The fault listener. It offers a trap to the VM's handler, and else makes it look like a return to
 * whoever invoked the code. */
#include "code/trap.h"

#include "code/frames.h"
#include "ir/interp_guard.h"

/* What is behind a keel_trapped. */
typedef struct trap_record {
    keel_trapped shown;
    keel_fault *fault; /* NULL in the interpreter */
    keel_activation *linked;
} trap_record;

/* ---- What a handler can do ---- */

static keel_saved_register find_register(const keel_trapped *trap, keel_type *type, keel_reg reg)
{
    const keel_fault *fault = ((const trap_record *)trap)->fault;
    if (!fault || !fault->hooks || *type == KEEL_VOID || *type >= KEEL_TYPE_COUNT)
        return (keel_saved_register){0};
    const bool is_wide = trap->function.code->heap->space->machine->word_size == 8;
    if (*type == KEEL_I64 && !is_wide)
        return (keel_saved_register){0};
    if (*type == KEEL_PTR || *type == KEEL_REF)
        *type = is_wide ? KEEL_I64 : KEEL_I32;
    return fault->hooks->find_register(fault->context, reg, *type);
}

bool keel_trapped_get(const keel_trapped *trap, keel_type type, keel_reg reg, uint64_t *bits)
{
    const keel_saved_register saved = find_register(trap, &type, reg);
    if (!saved.bytes)
        return false;
    const uint64_t whole = keel_read(saved.bytes, saved.size, KEEL_HOST_ORDER);
    *bits = type == KEEL_I32 || type == KEEL_F32 ? (uint32_t)whole : whole;
    return true;
}

bool keel_trapped_set(keel_trapped *trap, keel_type type, keel_reg reg, uint64_t bits)
{
    const keel_saved_register saved = find_register(trap, &type, reg);
    if (!saved.bytes)
        return false;
    if (type == KEEL_I32)
        bits = saved.extends_sign ? (uint64_t)(int64_t)(int32_t)bits : (uint32_t)bits;
    if (type == KEEL_F32 && saved.fills_with_ones)
        bits |= UINT64_MAX << 32;
    keel_write(saved.bytes, saved.size, KEEL_HOST_ORDER, bits);
    if (saved.twin)
        keel_write(saved.twin, saved.size, KEEL_HOST_ORDER, bits);
    return true;
}

bool keel_trapped_link(keel_trapped *trap, keel_anchor *anchor)
{
    trap_record *record = (trap_record *)trap;
    if (!record->fault || !anchor->innermost)
        return false;
    record->linked = anchor->innermost;
    record->linked->trap = record->fault;
    return true;
}

/* ---- Machine code ---- */

static bool report_to_stub(const keel_machine_frame *stub, keel_cause cause, keel_addr pc)
{
    const keel_function *function = &stub->shape->function;
    keel_space *space = function->code->heap->space;
    const keel_addr address = keel_load_word(
        space, keel_frame_top(stub) - keel_column(function->row, KEEL_FUNCTION_ENTRY));
    uint64_t *cells = space->view(space, address, KEEL_CELL_PINS * sizeof *cells);
    if (!cells)
        return false;
    keel_write(&cells[KEEL_CELL_CAUSE], sizeof *cells, space->machine->byte_order, cause);
    keel_write(&cells[KEEL_CELL_TRAP_PC], sizeof *cells, space->machine->byte_order, pc);
    return true;
}

/* A thread resumes with the register window that is at its sp. */
static bool move_window(keel_space *space, keel_addr window, keel_addr sp)
{
    const uint32_t size = space->machine->windows.saved_bytes;
    if (!size)
        return true;
    const void *from = space->view(space, window, size);
    void *to = space->view(space, sp, size);
    if (from && to)
        memmove(to, from, size);
    return from && to;
}

static bool unwind(keel_shapes *shapes, keel_machine_frame frame, keel_fault *fault,
                   keel_cause cause)
{
    do {
        if (!keel_frame_step(shapes, &frame))
            return false;
    } while (!frame.shape->is_stub);

    const keel_addr sp = frame.sp - keel_reserved_bytes(shapes->heap);
    if (!report_to_stub(&frame, cause, fault->pc) ||
        !move_window(shapes->heap->space, frame.window, sp))
        return false;
    fault->pc = frame.shape->pc;
    fault->sp = sp;
    return true;
}

/* Only a prologue's trap has a depth of its own. */
static bool is_stack_check(const keel_frame_shape *shape, keel_cause cause)
{
    return cause == KEEL_TRAP_STACK_OVERFLOW &&
           keel_value_at(shape->function.code, KEEL_TABLE_DEPTHS, shape->pc, KEEL_ABSENT) !=
               KEEL_ABSENT;
}

/* Takes back what the prologue had done, which leaves every argument as it came. */
static void enter_again(const keel_machine_frame *frame, keel_fault *fault)
{
    const keel_heap *heap = frame->shape->function.code->heap;
    const uint32_t pushed = fault->link ? 0 : heap->space->machine->word_size;
    if (fault->window && frame->shape->depth)
        fault->hooks->close_window(fault->context);
    fault->sp = keel_frame_top(frame) - pushed - keel_reserved_bytes(heap);
    fault->pc = keel_function_address(&frame->shape->function);
}

/* Where a skip goes on, or 0. */
static keel_addr end_of_trap(const keel_code *code, const keel_fault *fault)
{
    const uint32_t offset = keel_value_at(code, KEEL_TABLE_RESUMES, fault->pc, KEEL_ABSENT);
    if (offset < code->size)
        return code->address + offset;
    const bool is_access = fault->kind == KEEL_FAULT_MEMORY && fault->hooks;
    return is_access ? fault->hooks->after_access(fault->pc) : 0;
}

static bool jump(const keel_heap *heap, const keel_trapped *trap, keel_fault *fault)
{
    const keel_addr sp = trap->sp - keel_reserved_bytes(heap);
    if (sp != fault->sp && !move_window(heap->space, fault->window, sp))
        return false;
    fault->pc = trap->pc;
    fault->sp = sp;
    return true;
}

/* True if the code goes on. */
static bool ask_handler(const keel_machine_frame *frame, keel_fault *fault, keel_cause *cause)
{
    const keel_function *function = &frame->shape->function;
    const keel_heap *heap = function->code->heap;
    const bool restarts = is_stack_check(frame->shape, *cause) && (fault->hooks || !fault->window);
    const keel_addr next = end_of_trap(function->code, fault);
    const bool can_retry = restarts || next || fault->kind == KEEL_FAULT_MEMORY;
    trap_record record = {.shown = {.cause = *cause,
                                    .pc = fault->pc,
                                    .sp = frame->sp,
                                    .address = fault->address,
                                    .function = keel_function_describe(function, fault->pc),
                                    .can_retry = can_retry,
                                    .can_skip = next != 0},
                          .fault = fault};
    const keel_trap_answer answer = heap->trap_handler(&record.shown, heap->trap_user);
    if (record.linked)
        record.linked->trap = NULL;
    if (record.shown.cause != KEEL_TRAP_NONE)
        *cause = record.shown.cause;

    if (answer == KEEL_RETRY && restarts)
        enter_again(frame, fault);
    if (answer == KEEL_SKIP && next)
        fault->pc = next;
    return (answer == KEEL_RETRY && can_retry) || (answer == KEEL_SKIP && next) ||
           (answer == KEEL_JUMP && jump(heap, &record.shown, fault));
}

bool keel_unwind_to_stub(keel_fault *fault, void *user)
{
    const keel_heap *heap = user;
    keel_shapes shapes;
    keel_shapes_start(&shapes, heap);
    const keel_machine_frame frame = keel_frame_at_trap(&shapes, fault);
    keel_cause cause =
        frame.shape ? keel_code_trap_at(frame.shape->function.code, fault->pc) : KEEL_TRAP_NONE;
    if (cause == KEEL_TRAP_NONE)
        return false;
    return (heap->trap_handler && ask_handler(&frame, fault, &cause)) ||
           unwind(&shapes, frame, fault, cause);
}

/* ---- The interpreter ---- */

static _Thread_local keel_activation *interpreting;

/* It is a call, as a fiber may have changed threads since its caller last found the variable. */
__attribute__((noinline)) void keel_note_interpreting(keel_activation *activation)
{
    interpreting = activation;
}

static bool ask_about_interpreted(keel_activation *activation, keel_trapped trap)
{
    const keel_heap *heap = activation->heap;
    keel_invocation *invocation = activation->invocation;
    trap_record record = {.shown = trap};
    if (heap->trap_handler && keel_heap_lookup(heap, trap.pc, &record.shown.function)) {
        const keel_trap_answer answer = heap->trap_handler(&record.shown, heap->trap_user);
        keel_note_interpreting(activation);
        if (answer == KEEL_RETRY && trap.can_retry)
            return true;
    }
    invocation->cause = record.shown.cause != KEEL_TRAP_NONE ? record.shown.cause : trap.cause;
    invocation->trap_pc = trap.pc;
    return false;
}

bool keel_offer_trap(keel_activation *activation, keel_cause cause, const uint8_t *ip,
                     bool can_retry)
{
    const keel_trapped trap = {.cause = cause, .pc = (uintptr_t)ip, .can_retry = can_retry};
    return ask_about_interpreted(activation, trap);
}

static bool take_interpreted(keel_fault *fault)
{
    keel_fault landed = *fault;
    if (!keel_interp_take_fault(&landed))
        return false;
    const keel_trapped trap = {.cause = KEEL_TRAP_MEMORY,
                               .pc = interpreting->invocation->trap_pc,
                               .address = fault->address,
                               .can_retry = true};
    if (!ask_about_interpreted(interpreting, trap))
        *fault = landed;
    return true;
}

/* ---- Listening ---- */

static bool take_fault(keel_fault *fault, void *user)
{
    const keel_heap *heap = user;
    return (heap->space->native && keel_unwind_to_stub(fault, user)) || take_interpreted(fault);
}

keel_status keel_heap_on_trap(keel_heap *heap, keel_trap_handler *handler, void *user,
                              keel_error *error)
{
    heap->trap_handler = handler;
    heap->trap_user = user;
    return keel_heap_catch_traps(heap, error);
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
