/* The assembler's atomics and fences. */
#include "emit/asm.h"
#include "emit/orders.h"

enum {
    MOST_BORROWED = 3,
    BORROWED_BYTES = 32, /* a multiple of every stack's alignment */
};

static void fence(keel_asm *a, keel_barrier barrier)
{
    if (barrier != KEEL_NO_BARRIER && a->target->fence)
        a->target->fence(&a->head.buffer, barrier);
}

static bool require_order(keel_asm *a, const char *what, keel_order order, keel_order unfit)
{
    return keel_asm_require(a, a->is_open && order <= KEEL_SEQ_CST && order != unfit, what,
                            "it cannot have that order");
}

static bool require_type(keel_asm *a, const char *what, keel_type type)
{
    return keel_asm_require(a, !keel_type_is_float(type), what, "the type is a float");
}

void keel_asm_fence(keel_asm *a, keel_order order)
{
    if (require_order(a, "fence", order, KEEL_RELAXED))
        fence(a, keel_fence_barrier(order));
}

/* The access stays where it is, and so out of every delay slot. */
static void ordered_access(keel_asm *a, keel_op op, keel_type type, keel_reg reg, keel_address at,
                           keel_barriers barriers)
{
    keel_buffer *b = &a->head.buffer;
    fence(a, barriers.before);
    keel_buffer_fence(b, b->cursor);
    keel_asm_access(a, keel_family_of(op), op, type, reg, at);
    keel_buffer_fence(b, b->cursor);
    fence(a, barriers.after);
}

void keel_asm_atomic_load(keel_asm *a, keel_type type, keel_reg rd, keel_address from,
                          keel_order order)
{
    static const char what[] = "atomic_load";
    if (require_order(a, what, order, KEEL_RELEASE) && require_type(a, what, type))
        ordered_access(a, KEEL_OP_LOAD, type, rd, from, keel_load_barriers(order));
}

void keel_asm_atomic_store(keel_asm *a, keel_type type, keel_reg rs, keel_address to,
                           keel_order order)
{
    static const char what[] = "atomic_store";
    if (require_order(a, what, order, KEEL_ACQUIRE) && require_type(a, what, type))
        ordered_access(a, KEEL_OP_STORE, type, rs, to, keel_store_barriers(order));
}

/* ---- Changing a word ---- */

static uint32_t native_changes(const keel_asm *a)
{
    return a->target->atomics ? a->target->atomics(a->head.buffer.features) : 0;
}

bool keel_asm_has_atomic(const keel_asm *a, keel_rmw rmw)
{
    return rmw < KEEL_RMW_COUNT &&
           native_changes(a) & (KEEL_BIT(rmw) | KEEL_BIT(KEEL_RMW_COMPARE_SWAP));
}

/* Registers of the program's that wait on the stack while an operation uses them. */
typedef struct loan {
    keel_reg regs[MOST_BORROWED];
    uint32_t count;
} loan;

static void move_loan(keel_asm *a, const loan *l, keel_op op)
{
    for (uint32_t i = 0; i < l->count; i++)
        keel_asm_on_stack(a, op, KEEL_PTR, l->regs[i], (int32_t)(i * sizeof(uint64_t)));
}

/* A signal handler may look at the pins, so those are the last to be taken. */
static loan borrow(keel_asm *a, uint32_t count, keel_regs busy)
{
    loan l = {.count = count};
    keel_regs idle = keel_class_of(a->target, KEEL_PTR)->allocatable & ~busy;
    for (uint32_t i = 0; i < count; i++) {
        l.regs[i] = (keel_reg)keel_lowest_bit(idle & ~a->pins ? idle & ~a->pins : idle);
        idle &= ~KEEL_BIT(l.regs[i]);
    }
    keel_asm_move_sp(a, count ? -BORROWED_BYTES : 0);
    move_loan(a, &l, KEEL_OP_STORE);
    return l;
}

static void give_back(keel_asm *a, const loan *l)
{
    move_loan(a, l, KEEL_OP_LOAD);
    keel_asm_move_sp(a, l->count ? BORROWED_BYTES : 0);
}

/* `type` is the machine's, and `spare` are two more registers. */
static void retry_until_unchanged(keel_asm *a, keel_rmw rmw, keel_type type, keel_atomic_regs regs,
                                  const keel_reg *spare)
{
    const keel_atomic_regs attempt = {regs.rd, regs.address, spare[0], spare[1]};
    const keel_label again = keel_asm_label(a);
    keel_asm_load(a, KEEL_OP_LOAD, type, regs.rd, keel_at(regs.address, 0));
    keel_asm_bind(a, again);
    keel_asm_move(a, type, attempt.expected, regs.rd);
    if (rmw == KEEL_RMW_SWAP)
        keel_asm_move(a, type, attempt.value, regs.value);
    else
        keel_asm_binary(a, keel_rmw_op(rmw), type, attempt.value, regs.rd, regs.value);
    a->target->atomic(&a->head.buffer, KEEL_RMW_COMPARE_SWAP, type, attempt);
    keel_asm_branch(a, KEEL_NE, type, regs.rd, attempt.expected, again);
}

static bool can_change(keel_asm *a, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    const char *what = keel_rmw_names[rmw];
    if (!require_type(a, what, type) || !keel_asm_require_word(a, regs.address, what) ||
        !keel_asm_require(a, keel_asm_can_hold(a, type, regs.rd, regs.value, regs.expected), what,
                          KEEL_BAD_REGISTER) ||
        !keel_asm_require(a, type != KEEL_REF || rmw <= KEEL_RMW_SWAP, what,
                          "a ref can only be swapped"))
        return false;
    if (keel_asm_has_atomic(a, rmw))
        return true;
    keel_fail_first(&a->unit.error, KEEL_UNSUPPORTED,
                    "%s: the target's features have no compare-and-swap", what);
    return false;
}

static void change(keel_asm *a, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    if (!can_change(a, rmw, type, regs))
        return;
    type = a->head.rules.machine_types[type];
    const keel_reg rd = regs.rd;
    const keel_regs operands =
        KEEL_BIT(regs.address) | KEEL_BIT(regs.value) | KEEL_BIT(regs.expected);
    const bool is_native = keel_has_bit(native_changes(a), rmw);
    const bool coincides = keel_has_bit(operands, rd);
    const loan l = borrow(a, (is_native ? 0U : 2U) + coincides, operands | KEEL_BIT(rd));
    if (coincides)
        regs.rd = l.regs[l.count - 1];
    if (is_native)
        a->target->atomic(&a->head.buffer, rmw, type, regs);
    else
        retry_until_unchanged(a, rmw, type, regs, l.regs);
    if (coincides)
        keel_asm_move(a, type, rd, regs.rd);
    give_back(a, &l);
}

void keel_asm_atomic(keel_asm *a, keel_rmw rmw, keel_type type, keel_reg rd, keel_reg address,
                     keel_reg value)
{
    if (keel_asm_require(a, rmw != KEEL_RMW_COMPARE_SWAP && rmw < KEEL_RMW_COUNT, "atomic",
                         "it is not a change with one operand"))
        change(a, rmw, type, (keel_atomic_regs){rd, address, value, value});
}

void keel_asm_compare_swap(keel_asm *a, keel_type type, keel_reg rd, keel_reg address,
                           keel_reg expected, keel_reg desired)
{
    change(a, KEEL_RMW_COMPARE_SWAP, type, (keel_atomic_regs){rd, address, desired, expected});
}
