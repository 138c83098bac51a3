/* The interpreter's loop: its frames and calls, and handlers that each jump to the next. */
#include "ir/interp.h"

#include "code/trap.h"
#include "ir/interp_call.h"
#include "ir/interp_handlers.h"
#include "ir/interp_parallel.h"

#include <keel/ir_exits.h>

enum {
    PROBE_STEP = SMALLEST_PAGE / 2,
    FRAME_ALIGNMENT = 16,
    /* At least what a call takes of the stack beside its cells and slots. */
    CALL_OVERHEAD = 512,
};

/* Keeps the loop that it stands in from becoming a call or vector code: most are a few cells long,
 * and a wide load of cells that have just been stored stalls. */
#define KEEP_LOOP() __asm__ volatile("")

KEEL_INLINE void copy_cells(uint64_t *to, const uint64_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
        KEEP_LOOP();
    }
}

KEEL_INLINE void copy_pins(uint64_t *to, const uint64_t *from)
{
    memcpy(to, from, KEEL_MAX_PINS * sizeof *to);
}

/* Whether keel_check_stack lets the function take `size` more bytes below `sp`. */
KEEL_INLINE bool has_room(const uint8_t *function, const uint64_t *pins, uintptr_t sp, size_t size)
{
    uint32_t pin = keel_interp_word(function, KEEL_HEADER_LIMIT_PIN);
    if (pin == KEEL_ABSENT)
        return true;
    int32_t offset = (int32_t)keel_interp_word(function, KEEL_HEADER_LIMIT_OFFSET);
    uintptr_t limit = 0;
    memcpy(&limit, (const uint8_t *)(uintptr_t)pins[pin] + offset, sizeof limit);
    return sp >= limit && sp - limit >= size + CALL_OVERHEAD;
}

/* The VM's handler may move the limit, and ask for another try. */
static KEEL_COLD bool ask_for_room(keel_activation *activation, const uint8_t *function,
                                   const uint64_t *pins, uintptr_t sp, size_t size)
{
    while (keel_offer_trap(activation, KEEL_TRAP_STACK_OVERFLOW, function, true))
        if (has_room(function, pins, sp, size))
            return true;
    return false;
}

/* A tail call keeps the cells if they are enough. If not they at least double, so a chain of any
 * length takes less than four times its largest frame. */
KEEL_INLINE size_t growth_for(size_t size, size_t capacity)
{
    if (size <= capacity)
        return 0;
    return size > 2 * capacity ? size : 2 * capacity;
}

/* Takes and touches the next `size` bytes of the stack a step at a time, so that a frame of that
 * size cannot step over the stack's guard. */
static __attribute__((noinline)) void probe(size_t size)
{
    uintptr_t top = (uintptr_t)__builtin_frame_address(0);
    for (size_t depth = 0; depth + PROBE_STEP < size;) {
        volatile uint8_t *step = __builtin_alloca(PROBE_STEP);
        *step = 0;
        depth = top - (uintptr_t)step;
    }
}

static KEEL_COLD keel_status trap(keel_activation *activation, keel_cause cause, const uint8_t *ip)
{
    keel_offer_trap(activation, cause, ip, false);
    return KEEL_TRAPPED;
}

/* A throw goes back through the frames as a trap does, until it meets its own. */
static __attribute__((noinline)) keel_status start_throw(keel_activation *activation,
                                                         const keel_interp_frame *frame,
                                                         const keel_catcher *catcher)
{
    const keel_interp_frame *target = frame->caller;
    while (target && (uintptr_t)target != catcher->sp)
        target = target->caller;
    if (!target)
        return keel_interp_refuse_throw(activation, frame);
    copy_pins(&target->cells[KEEL_FIRST_PIN], &frame->cells[KEEL_FIRST_PIN]);
    activation->thrown_to = target;
    return KEEL_TRAPPED;
}

#ifdef KEEL_HOST_PROCESSOR
#define LANDING &activation->faulted
#define LAND_IN_RUN()
#define HAS_LANDED() _setjmp(activation->faulted)
#else
#define LANDING memory_fault
#define LAND_IN_RUN() \
    LANDING:          \
    return faulted()
#define HAS_LANDED() false

/* Opaque, so that the compiler cannot have the status waiting in a register at a guarded access. */
static KEEL_COLD keel_status faulted(void)
{
    volatile keel_status status = KEEL_TRAPPED;
    return status;
}
#endif

KEEL_INLINE const uint8_t *function_of(const keel_code *code, uint32_t symbol)
{
    uint32_t row = keel_column(keel_row(code, KEEL_TABLE_SYMBOLS, symbol), 0);
    return (const uint8_t *)(uintptr_t)code->address +
           keel_column(keel_row(code, KEEL_TABLE_FUNCTIONS, row), KEEL_FUNCTION_OFFSET);
}

/* Runs one call, and the tail calls that follow from it. A memory trap leaves its cause unset. */
/* NOLINTNEXTLINE(readability-function-size): handlers must share a function. */
static keel_status run(keel_activation *activation, keel_interp_frame *frame)
{
    /* clang-format off */
    static const void *const handlers[KEEL_INTERP_OPCODE(KEEL_VERB_COUNT, 0)] = {
        AT(KEEL_VERB_CONSTANT, VOID, constant)
        AT(KEEL_VERB_CONSTANT, PTR, word_constant)
        AT(KEEL_VERB_SELECT, VOID, select)
        AT(KEEL_VERB_SLOT_ADDRESS, VOID, slot_address)
        AT(KEEL_VERB_SYMBOL_ADDRESS, VOID, symbol_address)
        AT(KEEL_VERB_IMPORT_ADDRESS, VOID, import_address)
        AT(KEEL_VERB_JUMP, VOID, jump)
        AT(KEEL_VERB_SWITCH, VOID, jump_by_table)
        AT(KEEL_VERB_CALL, VOID, call)
        AT(KEEL_VERB_CALL_INDIRECT, VOID, call_indirect)
        AT(KEEL_VERB_RET, VOID, ret)
        AT(KEEL_VERB_TRAP, VOID, explicit_trap)
        AT(KEEL_VERB_CLEAR_SLOTS, VOID, clear_slots)
        AT(KEEL_VERB_STACK_POINTER, VOID, stack_pointer)
        AT(KEEL_VERB_SITE, VOID, site)
        AT(KEEL_VERB_OVERFLOW, I32, overflow_32)
        AT(KEEL_VERB_OVERFLOW, I64, overflow_64)
        AT(KEEL_VERB_FENCE, VOID, fence)
        AT(KEEL_VERB_LINK_CATCH, VOID, link_catch)
        AT(KEEL_VERB_THROW, VOID, throw_to_catcher)
        AT(KEEL_VERB_PARALLEL, VOID, parallel)
        AT(KEEL_VERB_PAR_LOAD, VOID, par_load)
        AT(KEEL_VERB_PAR_STORE, VOID, par_store)
        ATOMIC_ENTRIES(I32)
        ATOMIC_ENTRIES(PTR)
        KEEL_IR_OPS(OP_ENTRIES)
        KEEL_CONDS(TEST_ENTRIES)
    };
    /* clang-format on */

    keel_invocation *const invocation = activation->invocation;
    const uint64_t *args = frame->args;
    const uint64_t *pins = frame->pins;
    uint64_t *cells = NULL;
    size_t capacity = 0;
    size_t more = HEADER(FRAME_SIZE); /* bytes to take in place of the cells, or 0 to keep those */
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    const uint8_t *ip = NULL;
    keel_interp_frame callee;

enter : {
    if (KEEL_UNLIKELY(!has_room(frame->function, pins, sp, more)) &&
        !ask_for_room(activation, frame->function, pins, sp, more))
        return KEEL_TRAPPED;
    if (more > 0 || !cells) {
        if (KEEL_UNLIKELY(more > PROBE_STEP))
            probe(more);
        uint8_t *memory = __builtin_alloca(more + FRAME_ALIGNMENT);
        cells = (uint64_t *)(memory + -(uintptr_t)memory % FRAME_ALIGNMENT);
        frame->cells = cells;
        capacity = more;
        cells[KEEL_ZERO_CELL] = 0;
        copy_pins(&cells[KEEL_FIRST_PIN], pins);
        pins = &cells[KEEL_FIRST_PIN];
    }

    /* After a tail call the arguments may be in these cells, but never below the parameters. */
    uint32_t param_count = HEADER(PARAMS);
    copy_cells(&cells[KEEL_FIRST_PARAM], args, param_count);
    uint64_t *variables = &cells[KEEL_FIRST_PARAM + param_count];
    for (size_t i = 0, count = HEADER(VARIABLES); i < count; i++) {
        variables[i] = 0;
        KEEP_LOOP();
    }
    ip = frame->function;
    NEXT(KEEL_HEADER_WORDS);
}

    KEEL_IR_OPS(OP_CODE)
    KEEL_CONDS(TEST_CODE)
    ATOMIC_CODE(I32, uint32_t)
    ATOMIC_CODE(PTR, uintptr_t)

constant:
    CELL(1) = CONSTANT(2);
    NEXT(4);

word_constant:
    CELL(1) = (uintptr_t)CONSTANT(2);
    NEXT(4);

select:
    CELL(1) = CELL(4 - (size_t)(CELL(2) != 0));
    NEXT(5);

slot_address:
    CELL(1) = (uintptr_t)&cells[HEADER(SLOTS)] + WORD(2);
    NEXT(3);

symbol_address:
    CELL(1) = (uintptr_t)function_of(frame->code, WORD(2));
    NEXT(3);

import_address:
    CELL(1) = ((const uintptr_t *)(uintptr_t)frame->code->cells)[WORD(2)];
    NEXT(3);

clear_slots:
    memset((uint8_t *)&cells[HEADER(SLOTS)] + WORD(1), 0, WORD(2));
    NEXT(3);

stack_pointer:
    CELL(1) = (uintptr_t)cells;
    NEXT(2);

site:
    CELL(1) =
        __atomic_load_n((const uintptr_t *)keel_interp_site_word((uintptr_t)ip), __ATOMIC_ACQUIRE);
    NEXT(5);

fence:
    __sync_synchronize();
    NEXT(1);

parallel:
    keel_interp_parallel((keel_par_op)keel_interp_detail(ip), &CELL(1), &CELL(2), &CELL(3),
                         &CELL(4));
    NEXT(5);

par_load:
    memcpy(&CELL(1), (const void *)ADDRESS(), KEEL_PAR_BYTES);
    NEXT(5);

par_store:
    memcpy((void *)ADDRESS(), &CELL(1), KEEL_PAR_BYTES);
    NEXT(5);

overflow_32:
    if (keel_eval_overflow((keel_cond)keel_interp_detail(ip), KEEL_I32, CELL(2), CELL(3)))
        JUMP(1);
    NEXT(4);

overflow_64:
    if (keel_eval_overflow((keel_cond)keel_interp_detail(ip), KEEL_I64, CELL(2), CELL(3)))
        JUMP(1);
    NEXT(4);

jump:
    JUMP(1);

jump_by_table:
    JUMP(3 + (CELL(1) < WORD(2) ? (size_t)CELL(1) : WORD(2)));

call:
    callee.code = frame->code;
    callee.function = function_of(frame->code, WORD(KEEL_CALL_WORD_CALLEE));
    goto pass_arguments;

call_indirect:
    callee.function = (const uint8_t *)(uintptr_t)CELL(KEEL_CALL_WORD_CALLEE);
    callee.code =
        (uintptr_t)callee.function - frame->code->address < frame->code->size ? frame->code : NULL;

pass_arguments : {
    uint64_t *values = &cells[HEADER(OUTGOING)];
    uint32_t param_count = WORD(KEEL_CALL_WORD_PARAMS);
    for (uint32_t i = 0; i < param_count; i++)
        values[i] = TYPED_CELL(i);
    frame->call = ip;

    keel_status status = KEEL_OK;
    if (!callee.code) {
        status = keel_interp_call_out(activation, frame, (uintptr_t)callee.function, values,
                                      &cells[KEEL_FIRST_PIN], &callee.code);
        keel_note_interpreting(activation);
    }
    if (callee.code) {
        if (KEEL_UNLIKELY(!keel_interp_call_fits(ip, callee.function)))
            return keel_interp_refuse_call(activation, frame, (uintptr_t)callee.function,
                                           "has another signature");
        if (keel_interp_detail(ip) & KEEL_CALL_IS_TAIL) {
            frame->code = callee.code;
            frame->function = callee.function;
            args = values;
            more = growth_for(HEADER(FRAME_SIZE), capacity);
            sp = (uintptr_t)cells;
            goto enter;
        }
        callee.caller = frame;
        callee.args = values;
        callee.results = values;
        callee.pins = &cells[KEEL_FIRST_PIN];
        status = run(activation, &callee);
    }
    /* The code may have moved. With a branch, the next instruction need not wait for the load. */
    if (KEEL_UNLIKELY(ip != frame->call))
        ip = *(const uint8_t *const volatile *)&frame->call;
    if (KEEL_UNLIKELY(status != KEEL_OK)) {
        if (activation->thrown_to != frame)
            return status;
        activation->thrown_to = NULL;
        NEXT(KEEL_CALL_WORD_VALUES + WORD(KEEL_CALL_WORD_PARAMS) + WORD(KEEL_CALL_WORD_RESULTS));
    }

    uint32_t result_count = WORD(KEEL_CALL_WORD_RESULTS);
    ip += 4 * (size_t)WORD(KEEL_CALL_WORD_PARAMS);
    for (uint32_t i = 0; i < result_count; i++)
        TYPED_CELL(i) = values[i];
    NEXT(KEEL_CALL_WORD_VALUES + result_count);
}

ret:
    for (size_t i = 0, count = HEADER(RESULTS); i < count; i++)
        frame->results[i] = CELL(1 + i);
    if (HEADER(CONV) == KEEL_CONV_KEEL)
        copy_pins(frame->pins, &cells[KEEL_FIRST_PIN]);
    return KEEL_OK;

link_catch:
    ((keel_catcher *)(uintptr_t)CELL(1))->sp = (uintptr_t)frame;
    NEXT(2);

throw_to_catcher:
    frame->call = ip;
    return start_throw(activation, frame, (const keel_catcher *)(uintptr_t)CELL(1));

explicit_trap:
    return trap(activation, WORD(1), ip);

    LAND_IN_RUN();
}

static keel_status run_guarded(keel_activation *activation, keel_interp_frame *frame)
{
    if (HAS_LANDED())
        return KEEL_TRAPPED;
    return run(activation, frame);
}

keel_status keel_interp_run(keel_activation *activation, keel_interp_frame *frame)
{
    keel_invocation *invocation = activation->invocation;
    activation->thrown_to = NULL;
    keel_status status = run_guarded(activation, frame);
    if (status != KEEL_TRAPPED)
        invocation->trap_pc = 0;
    else if (invocation->cause == KEEL_TRAP_NONE)
        invocation->cause = KEEL_TRAP_MEMORY;
    return status;
}
