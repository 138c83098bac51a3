/* The commonest operations of keel/asm.h. They are inline because their operation and type are
 * nearly always constants, which leaves a few loads to check them and one call to emit them.
 * Nothing else here is for a program to use. */
#ifndef KEEL_ASM_INLINE_H
#define KEEL_ASM_INLINE_H

#include <keel/asm.h>
#include <keel/port.h>

KEEL_BEGIN_DECLS

/* The start of a keel_asm. The tables hold sets of types and take any byte as an index, so that one
 * AND checks an operation and all of its registers. */
typedef struct keel_asm_head {
    keel_buffer buffer;
    uint8_t op_types[KEEL_FAMILY_COUNT][256];
    uint8_t cond_types[256];
    uint8_t reg_types[256];
    uint8_t base_types[256]; /* these two hold every type, or none */
    uint8_t index_types[256];
    keel_rules rules;
} keel_asm_head;

/* These record why a check failed. */
KEEL_API KEEL_COLD void keel_asm_refuse_op(keel_asm *a, keel_family family, keel_op op,
                                           keel_type type);
KEEL_API KEEL_COLD void keel_asm_refuse_branch(keel_asm *a, keel_cond cond, keel_type type,
                                               keel_label target);
KEEL_API KEEL_COLD void keel_asm_refuse_bind(keel_asm *a, keel_label label);

/* Loads a constant into its class's scratch register, and returns that. */
KEEL_API keel_reg keel_asm_scratch_const(keel_asm *a, keel_type type, int64_t bits);

KEEL_INLINE keel_asm_head *keel_asm_head_of(keel_asm *a)
{
    return (keel_asm_head *)(void *)a;
}

/* Whether `type` is among `types`, and all of the registers can hold it. */
KEEL_INLINE bool keel_asm_suits(const keel_asm_head *h, uint32_t types, keel_type type, keel_reg r0,
                                keel_reg r1, keel_reg r2)
{
    return type < KEEL_TYPE_COUNT &&
           (types & h->reg_types[r0] & h->reg_types[r1] & h->reg_types[r2] & 1U << type);
}

KEEL_INLINE uint32_t keel_asm_address_types(const keel_asm_head *h, keel_address at)
{
    return at.shift <= KEEL_MAX_INDEX_SHIFT ? h->base_types[at.base] & h->index_types[at.index] : 0;
}

KEEL_INLINE bool keel_asm_has_label(const keel_asm_head *h, keel_label label)
{
    return label.index - 1 < h->buffer.labels.count - 1;
}

KEEL_INLINE void keel_asm_operate(keel_asm *a, keel_family family, keel_op op, keel_type type,
                                  keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_asm_head *h = keel_asm_head_of(a);
    if (KEEL_LIKELY(keel_asm_suits(h, h->op_types[family][op], type, rd, ra, rb)))
        h->rules.of[op][type].regs(&h->buffer, h->rules.of[op][type].encoding, rd, ra, rb);
    else
        keel_asm_refuse_op(a, family, op, type);
}

KEEL_INLINE void keel_asm_move(keel_asm *a, keel_type type, keel_reg rd, keel_reg ra)
{
    keel_asm_operate(a, KEEL_FAMILY_UNARY, KEEL_OP_COPY, type, rd, ra, ra);
}

KEEL_INLINE void keel_asm_binary(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra,
                                 keel_reg rb)
{
    keel_asm_operate(a, KEEL_FAMILY_BINARY, op, type, rd, ra, rb);
}

KEEL_INLINE keel_type keel_asm_machine_type(const keel_asm_head *h, keel_type type)
{
    return type < KEEL_PTR ? type : h->rules.machine_types[KEEL_PTR];
}

KEEL_INLINE void keel_asm_binary_imm(keel_asm *a, keel_op op, keel_type type, keel_reg rd,
                                     keel_reg ra, int64_t imm)
{
    keel_asm_head *h = keel_asm_head_of(a);
    if (KEEL_UNLIKELY(!keel_asm_suits(h, h->op_types[KEEL_FAMILY_BINARY][op], type, rd, ra, ra))) {
        keel_asm_refuse_op(a, KEEL_FAMILY_BINARY, op, type);
        return;
    }
    const keel_rule *rule = &h->rules.of[op][type];
    if (KEEL_LIKELY(rule->imm))
        rule->imm(&h->buffer, rule->encoding, rd, ra,
                  keel_immediate(keel_asm_machine_type(h, type), imm));
    else
        rule->regs(&h->buffer, rule->encoding, rd, ra, keel_asm_scratch_const(a, type, imm));
}

KEEL_INLINE void keel_asm_access(keel_asm *a, keel_family family, keel_op op, keel_type type,
                                 keel_reg reg, keel_address at)
{
    keel_asm_head *h = keel_asm_head_of(a);
    const uint32_t types = h->op_types[family][op] & keel_asm_address_types(h, at);
    if (KEEL_LIKELY(keel_asm_suits(h, types, type, reg, reg, reg)))
        h->rules.of[op][type].access(&h->buffer, h->rules.of[op][type].encoding, reg, at);
    else
        keel_asm_refuse_op(a, family, op, type);
}

KEEL_INLINE void keel_asm_load(keel_asm *a, keel_op op, keel_type type, keel_reg rd,
                               keel_address from)
{
    keel_asm_access(a, KEEL_FAMILY_LOAD, op, type, rd, from);
}

KEEL_INLINE void keel_asm_store(keel_asm *a, keel_op op, keel_type type, keel_reg rs,
                                keel_address to)
{
    keel_asm_access(a, KEEL_FAMILY_STORE, op, type, rs, to);
}

KEEL_INLINE keel_label keel_asm_label(keel_asm *a)
{
    return keel_buffer_label(&keel_asm_head_of(a)->buffer);
}

KEEL_INLINE void keel_asm_bind(keel_asm *a, keel_label label)
{
    keel_asm_head *h = keel_asm_head_of(a);
    const uint32_t index = keel_asm_has_label(h, label) ? label.index : 0;
    if (KEEL_LIKELY(h->buffer.labels.items[index].offset == KEEL_UNBOUND))
        keel_buffer_bind(&h->buffer, label);
    else
        keel_asm_refuse_bind(a, label);
}

/* With `has_imm`, rb is ra again. */
KEEL_INLINE void keel_asm_branch_on(keel_asm *a, keel_test test, bool has_imm, keel_label target)
{
    keel_asm_head *h = keel_asm_head_of(a);
    if (KEEL_UNLIKELY(
            !keel_asm_suits(h, h->cond_types[test.cond], test.type, test.ra, test.rb, test.rb) ||
            !keel_asm_has_label(h, target))) {
        keel_asm_refuse_branch(a, test.cond, test.type, target);
        return;
    }
    test.type = keel_asm_machine_type(h, test.type);
    test.imm = keel_immediate(test.type, test.imm);
    if (has_imm)
        test.rb = keel_type_is_float(test.type) ? keel_asm_scratch_const(a, test.type, test.imm)
                                                : (keel_reg)KEEL_NO_REG;
    h->buffer.target->branch(&h->buffer, test, target);
}

KEEL_INLINE void keel_asm_branch(keel_asm *a, keel_cond cond, keel_type type, keel_reg ra,
                                 keel_reg rb, keel_label target)
{
    const keel_test test = {cond, type, ra, rb, 0};
    keel_asm_branch_on(a, test, false, target);
}

KEEL_INLINE void keel_asm_branch_imm(keel_asm *a, keel_cond cond, keel_type type, keel_reg ra,
                                     int64_t imm, keel_label target)
{
    const keel_test test = {cond, type, ra, ra, imm};
    keel_asm_branch_on(a, test, true, target);
}

KEEL_END_DECLS

#endif
