/* The interpreter's loop: a handler for each operation and type, each of which jumps to the next.
 */
#include "ir/interp.h"

#include "code/trap.h"
#include "ir/eval.h"
#include "ir/interp_call.h"
#include "ir/interp_guard.h"
#include "ir/interp_parallel.h"

#include <keel/ir_exits.h>

enum {
    WORD_SIZE = sizeof(void *),
    SMALLEST_PAGE = 4096,
    PROBE_STEP = SMALLEST_PAGE / 2,
    FRAME_ALIGNMENT = 16,
    /* At least what a call takes of the stack beside its cells and slots. */
    CALL_OVERHEAD = 512,
};

typedef uint8_t any_u8;
typedef uint16_t any_u16 __attribute__((aligned(1), may_alias));
typedef uint32_t any_u32 __attribute__((aligned(1), may_alias));
typedef uint64_t any_u64 __attribute__((aligned(1), may_alias));

/* Macros and not functions, since a guarded access must call nothing. */
#define PEEK(at, size)                         \
    ((size) == 1   ? *(volatile any_u8 *)(at)  \
     : (size) == 2 ? *(volatile any_u16 *)(at) \
     : (size) == 4 ? *(volatile any_u32 *)(at) \
                   : *(volatile any_u64 *)(at))
#define POKE(at, size, value)                                      \
    ((size) == 1   ? *(volatile any_u8 *)(at) = (uint8_t)(value)   \
     : (size) == 2 ? *(volatile any_u16 *)(at) = (uint16_t)(value) \
     : (size) == 4 ? *(volatile any_u32 *)(at) = (uint32_t)(value) \
                   : (*(volatile any_u64 *)(at) = (value)))

KEEL_INLINE uint64_t reverse_if(bool reversed, uint32_t size, uint64_t bits)
{
    return reversed ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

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

/* ---- The words of the instruction at `ip` ---- */

#define WORD(index) keel_interp_word(ip, index)
#define CELL(index) cells[WORD(index)]
#define CONSTANT(index) keel_read(ip + 4 * (index), 8, KEEL_LITTLE_ENDIAN)
#define TYPED_CELL(index) cells[WORD(KEEL_CALL_WORD_VALUES + (size_t)(index)) / 8]
#define HEADER(word) keel_interp_word(frame->function, KEEL_HEADER_##word)

/* NOLINTBEGIN(bugprone-macro-parentheses): these make statements, labels and designators. */
#define DISPATCH() goto *handlers[keel_read(ip, 2, KEEL_LITTLE_ENDIAN)]
#define NEXT(words)                \
    do {                           \
        ip += 4 * (size_t)(words); \
        DISPATCH();                \
    } while (0)
#define JUMP(index)                \
    do {                           \
        ip += 4 * (size_t)(index); \
        ip += (int32_t)WORD(0);    \
        DISPATCH();                \
    } while (0)

/* ---- Handlers, from the tables of keel/op.h ----
 *
 * FOR_<types>(X, H, name) expands X(H, name, type, the type whose handler serves it). Each handler
 * H is then made twice: as its code, and as its entry in the table. */

#if UINTPTR_MAX > UINT32_MAX
#define FOR_WORD_TYPE(X, H, name, type) X##_ALIAS(H, name, type, I64)
#else
#define FOR_WORD_TYPE(X, H, name, type) X##_ALIAS(H, name, type, I32)
#endif

#define FOR_I64(X, H, name) X(H, name, I64)
#define FOR_F32(X, H, name) X(H, name, F32)
#define FOR_F64(X, H, name) X(H, name, F64)
#define FOR_FLOAT(X, H, name) X(H, name, F32) X(H, name, F64)
#define FOR_INTEGER(X, H, name) X(H, name, I32) X(H, name, I64) FOR_WORD_TYPE(X, H, name, PTR)
#define FOR_WORD(X, H, name) FOR_INTEGER(X, H, name) FOR_WORD_TYPE(X, H, name, REF)
#define FOR_NUMBER(X, H, name) FOR_INTEGER(X, H, name) FOR_FLOAT(X, H, name)
#define FOR_ANY(X, H, name) FOR_WORD(X, H, name) FOR_FLOAT(X, H, name)

#define CODE(H, name, type) H##_CODE(name, type)
#define CODE_ALIAS(H, name, type, handler)
#define ENTRY(H, name, type) H##_ENTRIES(name, type, type)
#define ENTRY_ALIAS(H, name, type, handler) H##_ENTRIES(name, type, handler)
#define AT(verb, type, label) [KEEL_INTERP_OPCODE(verb, KEEL_##type)] = &&label,

#define EVALUATE(label, name, type, second, words)                            \
    label : {                                                                 \
        uint64_t a = CELL(2);                                                 \
        uint64_t b = second;                                                  \
        keel_cause cause = keel_eval_trap(KEEL_OP_##name, KEEL_##type, a, b); \
        if (KEEL_UNLIKELY(cause != KEEL_TRAP_NONE))                           \
            return trap(activation, cause, ip);                               \
        CELL(1) = keel_eval(KEEL_OP_##name, KEEL_##type, WORD_SIZE, a, b);    \
        NEXT(words);                                                          \
    }

#define UNARY_CODE(name, type) EVALUATE(op_##name##_##type, name, type, 0, 3)
#define UNARY_ENTRIES(name, type, handler) \
    AT(KEEL_VERB_OP + KEEL_OP_##name, type, op_##name##_##handler)

#define BINARY_CODE(name, type)                          \
    EVALUATE(op_##name##_##type, name, type, CELL(3), 4) \
    EVALUATE(op_k_##name##_##type, name, type, CONSTANT(3), 5)
#define BINARY_ENTRIES(name, type, handler) \
    UNARY_ENTRIES(name, type, handler)      \
    AT(KEEL_VERB_OP_K + KEEL_OP_##name, type, op_k_##name##_##handler)

#define COMMUTATIVE_CODE BINARY_CODE
#define COMMUTATIVE_ENTRIES BINARY_ENTRIES

#define TEST(compare, branch, name, type, second, words)                 \
    compare:                                                             \
    CELL(1) = keel_eval_cond(KEEL_##name, KEEL_##type, CELL(2), second); \
    NEXT(words);                                                         \
    branch:                                                              \
    if (keel_eval_cond(KEEL_##name, KEEL_##type, CELL(2), second))       \
        JUMP(1);                                                         \
    NEXT(words);

#define COND_CODE(name, type)                                                     \
    TEST(compare_##name##_##type, branch_##name##_##type, name, type, CELL(3), 4) \
    TEST(compare_k_##name##_##type, branch_k_##name##_##type, name, type, CONSTANT(3), 5)
#define COND_ENTRIES(name, type, handler)                                     \
    AT(KEEL_VERB_COMPARE + KEEL_##name, type, compare_##name##_##handler)     \
    AT(KEEL_VERB_COMPARE_K + KEEL_##name, type, compare_k_##name##_##handler) \
    AT(KEEL_VERB_BRANCH + KEEL_##name, type, branch_##name##_##handler)       \
    AT(KEEL_VERB_BRANCH_K + KEEL_##name, type, branch_k_##name##_##handler)

#define ADDRESS() \
    ((uintptr_t)(CELL(2) + (CELL(3) << keel_interp_detail(ip))) + (uintptr_t)(int32_t)WORD(4))

/* The landing can read no variable, so the pc of a trap that may come is stored beforehand. */
#define PLAIN(access) access
#define GUARDED(access)                  \
    invocation->trap_pc = (uintptr_t)ip; \
    KEEL_GUARDED(access, LANDING)

#define LOAD(label, name, type, HOW, reversed)                                                    \
    label : {                                                                                     \
        const uint32_t size = keel_access_size(KEEL_OP_##name, KEEL_##type, sizeof(void *));      \
        uintptr_t at = ADDRESS();                                                                 \
        uint64_t raw;                                                                             \
        HOW(raw = PEEK(at, size));                                                                \
        CELL(1) = keel_eval_loaded(KEEL_OP_##name, KEEL_##type, reverse_if(reversed, size, raw)); \
        NEXT(5);                                                                                  \
    }

/* A host may split a store, so one that spans two pages first rewrites a byte of each. */
#define PLAIN_SPAN(at, size)
#define GUARDED_SPAN(at, size)                                                              \
    if (KEEL_UNLIKELY((at) % SMALLEST_PAGE > SMALLEST_PAGE - (size))) {                     \
        GUARDED(*(volatile any_u8 *)(at) |= 0; *(volatile any_u8 *)((at) + (size)-1) |= 0); \
    }

#define STORE(label, name, type, HOW, reversed)                                              \
    label : {                                                                                \
        const uint32_t size = keel_access_size(KEEL_OP_##name, KEEL_##type, sizeof(void *)); \
        uintptr_t at = ADDRESS();                                                            \
        uint64_t raw = reverse_if(reversed, size, CELL(1));                                  \
        HOW##_SPAN(at, size) HOW(POKE(at, size, raw));                                       \
        NEXT(5);                                                                             \
    }

#define ACCESS_CODE(ACCESS, name, type)                             \
    ACCESS(plain_##name##_##type, name, type, PLAIN, false)         \
    ACCESS(plain_reversed_##name##_##type, name, type, PLAIN, true) \
    ACCESS(guarded_##name##_##type, name, type, GUARDED, false)     \
    ACCESS(guarded_reversed_##name##_##type, name, type, GUARDED, true)

enum {
    MODE_SAME = KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? KEEL_MODE_BIG : KEEL_MODE_LITTLE,
    MODE_REVERSED = KEEL_MODE_LITTLE + KEEL_MODE_BIG - MODE_SAME,
};

#define ORDER_ENTRIES(name, type, mode, same, reversed)                         \
    AT(KEEL_ACCESS_VERB(KEEL_OP_##name, (mode) + KEEL_MODE_NATIVE), type, same) \
    AT(KEEL_ACCESS_VERB(KEEL_OP_##name, (mode) + MODE_SAME), type, same)        \
    AT(KEEL_ACCESS_VERB(KEEL_OP_##name, (mode) + MODE_REVERSED), type, reversed)

#define LOAD_CODE(name, type) ACCESS_CODE(LOAD, name, type)
#define STORE_CODE(name, type) ACCESS_CODE(STORE, name, type)
#define LOAD_ENTRIES(name, type, handler)                                                     \
    ORDER_ENTRIES(name, type, 0, plain_##name##_##handler, plain_reversed_##name##_##handler) \
    ORDER_ENTRIES(name, type, KEEL_MODE_GUARDED, guarded_##name##_##handler,                  \
                  guarded_reversed_##name##_##handler)
#define STORE_ENTRIES LOAD_ENTRIES

#define ATOMIC_CODE(type, word)                                                                 \
    atomic_load_##type : CELL(1) = __atomic_load_n((const word *)ADDRESS(), __ATOMIC_RELAXED);  \
    NEXT(5);                                                                                    \
    atomic_store_##type : __atomic_store_n((word *)ADDRESS(), (word)CELL(1), __ATOMIC_RELAXED); \
    NEXT(5);                                                                                    \
    compare_swap_##type:                                                                        \
    {                                                                                           \
        word found = (word)CELL(4);                                                             \
        __atomic_compare_exchange_n((word *)(uintptr_t)CELL(2), &found, (word)CELL(3), false,   \
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                        \
        CELL(1) = found;                                                                        \
        NEXT(5);                                                                                \
    }
#define ATOMIC_ENTRIES(type)                              \
    AT(KEEL_VERB_ATOMIC_LOAD, type, atomic_load_##type)   \
    AT(KEEL_VERB_ATOMIC_STORE, type, atomic_store_##type) \
    AT(KEEL_VERB_COMPARE_SWAP, type, compare_swap_##type)

#define OP_CODE(name, text, shape, types, result) FOR_##types(CODE, shape, name)
#define OP_ENTRIES(name, text, shape, types, result) FOR_##types(ENTRY, shape, name)
#define TEST_CODE(name, text, types) FOR_##types(CODE, COND, name)
#define TEST_ENTRIES(name, text, types) FOR_##types(ENTRY, COND, name)
/* NOLINTEND(bugprone-macro-parentheses) */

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
