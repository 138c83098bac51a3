/* An emitter gives the same result whichever registers it is given, and however they coincide. */
#include "operands.h"

#include "checks.h"

typedef struct operation {
    keel_op op;
    keel_type type;
    keel_reg rd, ra, rb;
} operation;

/* Stores the result in that word of the memory, through `base`, which is not rd. */
static void emit_operation(probe *p, operation o, keel_reg base, uint32_t index)
{
    const bool is_binary = keel_family_of(o.op) == KEEL_FAMILY_BINARY;
    /* As a float it is from 2 to 4, which every conversion takes. */
    const uint64_t first = o.type == KEEL_F32   ? 0x40490fdb
                           : o.type == KEEL_F64 ? 0x400921fb54442d18
                                                : 0xf123456789abcdef;
    keel_asm_const(p->a, keel_ops[o.op].results[o.type], o.rd, 0);
    keel_asm_const(p->a, o.type, o.ra, (int64_t)first);
    if (is_binary) {
        keel_asm_const(p->a, o.type, o.rb, (int64_t)probe_pattern(p->t, o.type, 3));
        keel_asm_binary(p->a, o.op, o.type, o.rd, o.ra, o.rb);
    } else {
        keel_asm_unary(p->a, o.op, o.type, o.rd, o.ra);
    }
    keel_asm_const(p->a, KEEL_PTR, base, (int64_t)p->memory);
    keel_asm_store(p->a, KEEL_OP_STORE, keel_ops[o.op].results[o.type], o.rd,
                   keel_at(base, 8 * (int32_t)index));
}

static keel_regs class_of(const trial *t, keel_type type)
{
    return t->port->classes[t->port->class_of[type]].allocatable;
}

static keel_reg lowest_but(keel_regs regs, keel_reg one, keel_reg other)
{
    return (keel_reg)keel_lowest_bit(regs & ~KEEL_BIT(one) & ~KEEL_BIT(other));
}

/* The first has three separate registers. The rest put each register in each place, which also
 * makes rd each of the others. */
static uint32_t list_operations(const trial *t, keel_op op, keel_type type, operation *list)
{
    const keel_regs sources = class_of(t, type);
    const keel_regs results = class_of(t, keel_ops[op].results[type]);
    const keel_reg ra = lowest_but(sources, KEEL_NO_REG, KEEL_NO_REG);
    const keel_reg rb = lowest_but(sources, ra, ra);
    const keel_reg rd = lowest_but(results, ra, rb);
    uint32_t count = 0;
    list[count++] = (operation){op, type, rd, ra, rb};
    KEEL_EACH_BIT(reg, results)
        list[count++] = (operation){op, type, (keel_reg)reg, ra, rb};
    KEEL_EACH_BIT(reg, sources & ~KEEL_BIT(ra) & ~KEEL_BIT(rb)) {
        list[count++] = (operation){op, type, rd, (keel_reg)reg, rb};
        list[count++] = (operation){op, type, rd, ra, (keel_reg)reg};
    }
    return count;
}

void try_operands(probe *p, keel_op op, keel_type type)
{
    trial *t = p->t;
    const keel_type result = keel_ops[op].results[type];
    operation list[1 + 3 * KEEL_NO_REG];
    const uint32_t count = list_operations(t, op, type, list);
    keel_asm_enter(p->a,
                   keel_asm_all_saved(p->a) &
                       (class_of(t, type) | class_of(t, result) | class_of(t, KEEL_PTR)),
                   0);
    for (uint32_t i = 0; i < count; i++)
        emit_operation(p, list[i], list[i].rd == p->x ? p->y : p->x, i);
    keel_asm_ret(p->a);
    if (!probe_place(p))
        return;
    probe_call(p, 0, 0);
    const uint32_t size = keel_type_size(result, p->word_size);
    const unsigned long long expected = probe_read(p, 0, size);
    for (uint32_t i = 1; i < count; i++) {
        const unsigned long long actual = probe_read(p, 8 * i, size);
        trial_require(
            t, actual == expected,
            "with rd, ra, rb = %d, %d, %d it gave 0x%llx, but with %d, %d, %d it gave 0x%llx",
            list[0].rd, list[0].ra, list[0].rb, expected, list[i].rd, list[i].ra, list[i].rb,
            actual);
    }
}

static void try_address(trial *t, keel_reg reg, bool of_label)
{
    probe *p = probe_begin(t, of_label ? "the hook `label_address`" : "the hook `symbol_address`",
                           "the address of the function's start, in register %d", reg);
    const keel_label start = keel_asm_label(p->a);
    keel_asm_bind(p->a, start);
    keel_asm_enter(p->a, keel_asm_all_saved(p->a) & KEEL_BIT(reg), 0);
    keel_asm_const(p->a, KEEL_PTR, reg, 0);
    if (of_label)
        keel_asm_label_address(p->a, reg, start);
    else
        keel_asm_symbol_address(p->a, reg, p->entry);
    keel_asm_return(p->a, KEEL_REGS(reg));
    if (probe_place(p))
        probe_expect(p, 0, 0, keel_code_address(p->code, p->entry));
}

void check_address_operands(trial *t)
{
    KEEL_EACH_BIT(reg, probe_registers(t, false)) {
        try_address(t, (keel_reg)reg, false);
        try_address(t, (keel_reg)reg, true);
    }
}

enum {
    ATOMIC_OPERANDS = 4
};

/* `regs` are rd, the address, the value and what is expected. Returns the word afterwards. */
static uint64_t try_atomic(trial *t, keel_rmw rmw, const keel_reg regs[ATOMIC_OPERANDS])
{
    probe *p =
        probe_begin(t, "the hook `atomic`", "%s with rd, address, value, expected = %d, %d, %d, %d",
                    keel_rmw_names[rmw], regs[0], regs[1], regs[2], regs[3]);
    const uint64_t old = probe_pattern(t, KEEL_PTR, 1);
    const uint64_t value = probe_pattern(t, KEEL_PTR, 6);
    keel_write(p->bytes, p->word_size, t->port->machine->byte_order, old);
    keel_asm_enter(p->a, keel_asm_all_saved(p->a) & probe_registers(t, false), 0);
    const uint64_t contents[ATOMIC_OPERANDS] = {0, p->memory, value, old};
    for (uint32_t i = 0; i < ATOMIC_OPERANDS; i++)
        keel_asm_const(p->a, KEEL_PTR, regs[i], (int64_t)contents[i]);
    if (rmw == KEEL_RMW_COMPARE_SWAP)
        keel_asm_compare_swap(p->a, KEEL_PTR, regs[0], regs[1], regs[3], regs[2]);
    else
        keel_asm_atomic(p->a, rmw, KEEL_PTR, regs[0], regs[1], regs[2]);
    keel_asm_store(p->a, KEEL_OP_STORE, KEEL_PTR, regs[2], keel_at(regs[1], 8));
    keel_asm_return(p->a, KEEL_REGS(regs[0]));
    if (probe_expect(p, 0, 0, old))
        trial_require_equal(t, "the value's register", value, probe_read(p, 8, p->word_size));
    return probe_read(p, 0, p->word_size);
}

/* The lowest registers, but with `reg` in one place. */
static void arrange(keel_regs all, uint32_t place, keel_reg reg, keel_reg regs[ATOMIC_OPERANDS])
{
    all &= ~KEEL_BIT(reg);
    for (uint32_t i = 0; i < ATOMIC_OPERANDS; i++) {
        regs[i] = i == place ? reg : (keel_reg)keel_lowest_bit(all);
        all &= ~KEEL_BIT(regs[i]);
    }
}

void check_atomic_operands(trial *t)
{
    const keel_regs all = probe_registers(t, false);
    KEEL_EACH_BIT(rmw, t->port->atomics ? t->port->atomics(t->space->features) : 0) {
        keel_reg regs[ATOMIC_OPERANDS];
        arrange(all, 0, (keel_reg)keel_lowest_bit(all), regs);
        const uint64_t first = try_atomic(t, (keel_rmw)rmw, regs);
        for (uint32_t place = 0; place < ATOMIC_OPERANDS; place++) {
            KEEL_EACH_BIT(reg, all) {
                arrange(all, place, (keel_reg)reg, regs);
                trial_require_equal(t, "the word, against what the lowest registers left", first,
                                    try_atomic(t, (keel_rmw)rmw, regs));
            }
        }
    }
}

/* As a throw does, which the assembler does not offer. */
void check_address_into_sp(trial *t)
{
    if (t->port->throw_to)
        return;
    probe *p = probe_begin(t, "the hook `address`, into sp", "setting sp from another register");
    const keel_type word = probe_type_of(t, p->x);
    const keel_reg sp = t->port->sp;
    const int32_t step = (int32_t)t->port->machine->stack_alignment;
    keel_asm_load_address(p->a, p->x, keel_at(sp, -step));
    t->target->address(p->b, word, sp, keel_at(p->x, 0));
    keel_asm_load_address(p->a, p->y, keel_at(sp, 0));
    t->target->address(p->b, word, sp, keel_at(sp, step));
    keel_asm_binary(p->a, KEEL_OP_SUB, KEEL_PTR, p->y, p->y, p->x);
    keel_asm_return(p->a, KEEL_REGS(p->y));
    probe_expect(p, 0, 0, 0);
}
