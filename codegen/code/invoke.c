/* Entering a function of either tier from C. */
#include "code/activation.h"
#include "code/frames.h"
#include "code/trap.h"
#include "ir/interp.h"

#include <inttypes.h>

_Static_assert(KEEL_CELL_VALUES - KEEL_CELL_PINS == KEEL_MAX_PINS, "each pin has a cell");

/* A program that throws has these two anyway, and any other need not load libgcc_s for them. */
#ifndef KEEL_HOST_LINKS_UNWINDER
__asm__(".weak __gcc_personality_v0, _Unwind_Resume");
#endif

/* The cells of a stub: where the host writes them, and where the stub finds them. */
typedef struct stub_cells {
    uint64_t *host;
    keel_addr address;
    keel_arity arity;
} stub_cells;

static uint32_t pin_count_of(const keel_function *function)
{
    uint32_t count = keel_column(function->row, KEEL_FUNCTION_FLAGS) >> KEEL_FUNCTION_PINS_SHIFT;
    return count < KEEL_MAX_PINS ? count : KEEL_MAX_PINS;
}

/* Copies between the host's byte order and the target's, in either direction. */
KEEL_INLINE void copy_cells(uint64_t *to, const uint64_t *from, uint32_t count,
                            keel_byte_order order)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = keel_read(&from[i], sizeof *from, order);
}

KEEL_INLINE keel_status call_stub(keel_activation *activation, const keel_function *function,
                                  const stub_cells *cells)
{
    static const uint64_t no_pins[KEEL_MAX_PINS];
    keel_invocation *invocation = activation->invocation;
    keel_space *space = activation->heap->space;
    keel_byte_order order = space->machine->byte_order;
    uint64_t *host = cells->host;
    keel_write(&host[KEEL_CELL_CALLEE], sizeof *host, order, invocation->function);
    host[KEEL_CELL_CAUSE] = KEEL_TRAP_NONE;
    const uint32_t pin_count = pin_count_of(function);
    copy_cells(&host[KEEL_CELL_PINS], invocation->pins ? invocation->pins : no_pins, pin_count,
               order);
    copy_cells(&host[KEEL_CELL_VALUES], invocation->args, cells->arity.params, order);

    keel_addr stub = function->code->address + keel_column(function->row, KEEL_FUNCTION_ENTRY);
    keel_status status = KEEL_UNLIKELY(space->guest)
                             ? space->guest->call(space, stub, cells->address, keel_unwind_to_stub,
                                                  activation->heap, activation->error)
                             : space->call(space, stub, cells->address, activation->error);
    if (status != KEEL_OK)
        return status;
    if (host[KEEL_CELL_CAUSE] != KEEL_TRAP_NONE) {
        invocation->cause = (keel_cause)keel_read(&host[KEEL_CELL_CAUSE], sizeof *host, order);
        invocation->trap_pc = keel_read(&host[KEEL_CELL_TRAP_PC], sizeof *host, order);
        return KEEL_TRAPPED;
    }
    if (invocation->pins)
        copy_cells(invocation->pins, &host[KEEL_CELL_PINS], pin_count, order);
    copy_cells(invocation->results, &host[KEEL_CELL_VALUES], cells->arity.results, order);
    return KEEL_OK;
}

static keel_status interpret(keel_activation *activation, const keel_function *function)
{
    keel_invocation *invocation = activation->invocation;
    uint64_t pins[KEEL_MAX_PINS] = {0};
    const uint32_t pin_count = invocation->pins ? pin_count_of(function) : 0;
    copy_cells(pins, invocation->pins, pin_count, KEEL_HOST_ORDER);
    keel_interp_frame frame = {
        .code = function->code,
        .function = (const uint8_t *)(uintptr_t)invocation->function,
        .args = invocation->args,
        .results = invocation->results,
        .pins = pins,
    };
    keel_note_interpreting(activation);
    const keel_status status = keel_interp_run(activation, &frame);
    if (status == KEEL_OK)
        copy_cells(invocation->pins, pins, pin_count, KEEL_HOST_ORDER);
    return status;
}

/* `cells` is NULL for an interpreted function. */
KEEL_INLINE keel_status call(keel_activation *activation, const keel_function *function,
                             const stub_cells *cells)
{
    return cells ? call_stub(activation, function, cells) : interpret(activation, function);
}

/* Where keel_raise arrives. It is a function of its own so that nothing is live across the jump. */
static __attribute__((noinline)) keel_status call_unless_raised(keel_activation *activation,
                                                                const keel_function *function,
                                                                const stub_cells *cells)
{
    activation->stack_mark = (uintptr_t)__builtin_frame_address(0);
    if (_setjmp(activation->raised) != 0)
        return KEEL_TRAPPED;
    return call(activation, function, cells);
}

static void unlink_activation(keel_activation *const *activation)
{
    *(*activation)->invocation->anchor = (*activation)->outer;
}

static keel_status call_on_anchor(const keel_function *function, keel_invocation *invocation,
                                  const stub_cells *cells, keel_error *error)
{
    keel_activation activation; /* not zeroed, for the size of its jmp_buf */
    activation.heap = function->code->heap;
    activation.invocation = invocation;
    activation.error = error;
    activation.exit_frame = NULL;
    if (!invocation->anchor)
        return call(&activation, function, cells);

    /* A cleanup, so that a C++ exception that passes restores the anchor too. */
    keel_activation *const linked __attribute__((cleanup(unlink_activation))) = &activation;
    activation.invoked = function;
    activation.trap = NULL;
    activation.outer = *invocation->anchor;
    *invocation->anchor = (keel_anchor){.innermost = linked};
    return call_unless_raised(&activation, function, cells);
}

/* Code in a simulator cannot see the host's stack, so its cells are mapped in its own space. */
static keel_status call_with_mapped_cells(const keel_function *function,
                                          keel_invocation *invocation, stub_cells *cells,
                                          uint64_t size, keel_error *error)
{
    keel_space *space = function->code->heap->space;
    size = keel_align_up(size, space->page_size);
    keel_status status = space->map(space, size, KEEL_ACCESS_WRITE, &cells->address, error);
    if (status != KEEL_OK)
        return status;
    cells->host = space->view(space, cells->address, size);
    const uint32_t depth = space->guest ? space->guest->depth(space) : 0;
    status = call_on_anchor(function, invocation, cells, error);
    if (space->guest)
        space->guest->unwind(space, depth);
    space->unmap(space, cells->address, size);
    return status;
}

keel_status keel_activate(const keel_function *function, keel_invocation *invocation,
                          keel_error *error)
{
    if (function->code->interpreted)
        return call_on_anchor(function, invocation, NULL, error);

    keel_arity arity = keel_function_arity(function);
    stub_cells cells = {.arity = arity};
    uint32_t values = arity.params > arity.results ? arity.params : arity.results;
    if (values > KEEL_MAX_ARITY || keel_column(function->row, KEEL_FUNCTION_ENTRY) == KEEL_ABSENT)
        return keel_fail(error, KEEL_MALFORMED, "%s: exported with no stub that fits it",
                         keel_function_text(function, KEEL_FUNCTION_NAME));
    uint32_t count = KEEL_CELL_VALUES + values;
    if (!function->code->heap->space->native)
        return call_with_mapped_cells(function, invocation, &cells, count * sizeof(uint64_t),
                                      error);

    uint64_t on_stack[count];
    cells.host = on_stack;
    cells.address = (uintptr_t)on_stack;
    return call_on_anchor(function, invocation, &cells, error);
}

/* Names the function that trapped, or else the one that was invoked. */
static KEEL_COLD void describe_trap(const keel_function *invoked, const keel_invocation *invocation,
                                    keel_error *error)
{
    keel_function trapped;
    if (!keel_function_at(invoked->code->heap, invocation->trap_pc, &trapped))
        trapped = *invoked;
    const char *name = keel_function_text(&trapped, KEEL_FUNCTION_NAME);
    const char *cause = keel_cause_name(invocation->cause);
    if (cause)
        keel_fail(error, KEEL_TRAPPED, "%s: trap: %s", name, cause);
    else
        keel_fail(error, KEEL_TRAPPED, "%s: trap: cause %" PRIu32, name, invocation->cause);
}

keel_status keel_invoke(keel_heap *heap, keel_invocation *invocation, keel_error *error)
{
    invocation->cause = KEEL_TRAP_NONE;
    invocation->trap_pc = 0;
    keel_function function;
    if (!keel_function_at(heap, invocation->function, &function) ||
        keel_function_address(&function) != invocation->function)
        return keel_fail(error, KEEL_INVALID, "no function of this heap starts at 0x%" PRIx64,
                         invocation->function);
    if (!keel_function_has(&function, KEEL_FUNCTION_EXPORTED))
        return keel_fail(error, KEEL_INVALID, "%s: cannot be invoked, since it is not exported",
                         keel_function_text(&function, KEEL_FUNCTION_NAME));

    /* A stack check traps when there may be no room left for a signal's frame. */
    keel_status status = keel_fault_prepare_thread(error);
    if (status == KEEL_OK && !atomic_load_explicit(&heap->listener, memory_order_acquire))
        status = keel_heap_catch_traps(heap, error);
    if (status == KEEL_OK)
        status = keel_activate(&function, invocation, error);
    if (status == KEEL_TRAPPED && error)
        describe_trap(&function, invocation, error);
    return status;
}
