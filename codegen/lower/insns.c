/* The fast tier's emitting pass: each instruction gets its registers and goes to its emitter. */
#include "lower/calls.h"
#include "lower/edges.h"

/* ---- Arithmetic ---- */

KEEL_INLINE bool is_in_memory(const keel_place *place)
{
    return (place->reg == KEEL_NO_REG) & (place->bit != KEEL_BIT_CONSTANT);
}

/* Passes an operand that is used straight from its slot. The result's register is freed first, or
 * the eviction could take that slot. */
static keel_address pass_in_memory(keel_fast *f, keel_name name, uint32_t use, keel_name result)
{
    const keel_address slot = keel_slot_of(f, name);
    const keel_place *place = keel_place_of(f, result);
    if (place->reg == KEEL_NO_REG)
        keel_pick(f, f->regs_of[place->type], 0, 0);
    keel_pass(f, name, use);
    return slot;
}

KEEL_INLINE void pass_two(keel_fast *f, const keel_insn *insn, const uint32_t *uses)
{
    keel_pass(f, insn->in[0], uses[0]);
    keel_pass(f, insn->in[1], uses[1]);
}

/* Passes over an instruction that has no effect and whose result is not used, as is one that was
 * folded into another. */
KEEL_INLINE bool skips(keel_fast *f, const keel_insn *insn, const uint32_t *uses, uint32_t operands)
{
    if (KEEL_LIKELY(!keel_dies(f, uses[operands])))
        return false;
    for (uint32_t i = 0; i < operands; i++)
        keel_pass(f, i < 3 ? insn->in[i] : insn->index, uses[i]);
    return true;
}

KEEL_INLINE void lower_copy(keel_fast *f, const keel_insn *insn)
{
    const uint32_t lives =
        (uint32_t)(f->uses - f->fn->uses.items) << KEEL_VERDICT_BITS | KEEL_LIVES;
    const uint32_t both_live[] = {lives, lives};
    const uint32_t *uses = KEEL_UNLIKELY(insn->detail) ? both_live : keel_take_uses(f, 2);
    const keel_name source = insn->in[0];
    const keel_reg ra = keel_place_of(f, source)->reg;
    if (skips(f, insn, uses, 1))
        return;
    if (ra != KEEL_NO_REG) {
        keel_pass(f, source, uses[0]);
        const keel_reg rd = keel_result(f, insn->out, uses[1], KEEL_BIT(ra));
        keel_emit_unary(&f->buffer, &f->rules.of[KEEL_OP_COPY][insn->type], rd, ra);
    } else if (keel_is_constant(f, source)) {
        f->target->constant(&f->buffer, f->rules.machine_types[insn->type],
                            keel_fresh_result(f, insn->out, uses[1]), keel_constant_of(f, source));
    } else {
        const keel_address slot = pass_in_memory(f, source, uses[0], insn->out);
        keel_emit_transfer(&f->buffer, &f->rules.of[KEEL_OP_LOAD][insn->type],
                           keel_fresh_result(f, insn->out, uses[1]), slot);
    }
}

KEEL_INLINE void lower_unary(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 2);
    if (skips(f, insn, uses, 1))
        return;
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const keel_reg ra = keel_operand(f, insn->in[0], 0);
    keel_pass(f, insn->in[0], uses[0]);
    if (KEEL_UNLIKELY(rule->clobbers))
        keel_vacate(f, rule->clobbers, KEEL_BIT(ra));
    keel_emit_unary(&f->buffer, rule, keel_result(f, insn->out, uses[1], KEEL_BIT(ra)), ra);
}

static void lower_fix_nan(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 2);
    if (skips(f, insn, uses, 1))
        return;
    const keel_reg ra = keel_operand(f, insn->in[0], 0);
    keel_pass(f, insn->in[0], uses[0]);
    const keel_reg rd = keel_result(f, insn->out, uses[1], KEEL_BIT(ra));
    keel_emit_unary(&f->buffer, &f->rules.of[KEEL_OP_COPY][insn->type], rd, ra);
    keel_emit_fix_nan(&f->buffer, insn->type, rd);
}

/* Any binary operation. What is not in a register is best second, where it may be used as it is. */
static void lower_any_binary(keel_fast *f, const keel_insn *insn, const uint32_t *uses)
{
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const bool commutes = keel_ops[insn->op].shape == KEEL_SHAPE_COMMUTATIVE;
    const keel_place *first = keel_place_of(f, insn->in[0]);
    const keel_place *second = keel_place_of(f, insn->in[1]);
    const uint32_t swaps = commutes & (first->reg == KEEL_NO_REG) &
                           ((second->reg != KEEL_NO_REG) | (first->bit == KEEL_BIT_CONSTANT));
    const keel_name a = insn->in[swaps];
    const keel_name b = insn->in[1 - swaps];
    const keel_place *place = keel_place_of(f, b);

    const keel_reg ra = keel_operand(f, a, KEEL_BIT(place->reg));
    if (place->bit == KEEL_BIT_CONSTANT && rule->imm) {
        keel_pass(f, a, uses[swaps]);
        rule->imm(&f->buffer, rule->encoding, keel_result(f, insn->out, uses[2], KEEL_BIT(ra)), ra,
                  keel_constant_of(f, b));
        return;
    }
    if (is_in_memory(place) && rule->mem &&
        (keel_dies(f, uses[1 - swaps]) || !(f->free & f->regs_of[insn->type]))) {
        keel_pass(f, a, uses[swaps]);
        const keel_address slot = pass_in_memory(f, b, uses[1 - swaps], insn->out);
        rule->mem(&f->buffer, rule->encoding, keel_result(f, insn->out, uses[2], KEEL_BIT(ra)), ra,
                  slot);
        return;
    }

    keel_reg rb = place->bit == KEEL_BIT_CONSTANT ? KEEL_NO_REG : keel_operand(f, b, KEEL_BIT(ra));
    pass_two(f, insn, uses);
    if (rule->clobbers)
        keel_vacate(f, rule->clobbers, KEEL_BIT(ra) | KEEL_BIT(rb));
    const keel_reg rd =
        keel_result(f, insn->out, uses[2], KEEL_BIT(ra) | (keel_regs)commutes << rb);
    /* A constant that has no immediate form waits in the scratch register. */
    if (rb == KEEL_NO_REG) {
        rb = keel_scratch_for(f, insn->type);
        keel_load_name(f, b, rb);
    }
    rule->regs(&f->buffer, rule->encoding, rd, ra, rb);
}

/* The two commonest cases are taken here, with less ado. */
KEEL_INLINE void emit_binary(keel_fast *f, const keel_insn *insn, const uint32_t *uses)
{
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const keel_place *second = keel_place_of(f, insn->in[1]);
    const keel_reg ra = keel_place_of(f, insn->in[0])->reg;
    const keel_reg rb = second->reg;
    if ((ra != KEEL_NO_REG) & (second->bit == KEEL_BIT_CONSTANT) & (rule->imm != NULL)) {
        keel_pass(f, insn->in[0], uses[0]);
        rule->imm(&f->buffer, rule->encoding, keel_result(f, insn->out, uses[2], KEEL_BIT(ra)), ra,
                  (int64_t)second->bits);
    } else if ((ra != KEEL_NO_REG) & (rb != KEEL_NO_REG) & !rule->clobbers) {
        const keel_regs commutes = keel_ops[insn->op].shape == KEEL_SHAPE_COMMUTATIVE;
        pass_two(f, insn, uses);
        rule->regs(&f->buffer, rule->encoding,
                   keel_result(f, insn->out, uses[2], KEEL_BIT(ra) | commutes << rb), ra, rb);
    } else {
        lower_any_binary(f, insn, uses);
    }
}

KEEL_INLINE void lower_binary(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 3);
    if (!skips(f, insn, uses, 2))
        emit_binary(f, insn, uses);
}

/* A raw or a half operation. A low half's carry matters as long as the next instruction's result
 * does, though its own may not. */
static void lower_machine_binary(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 3);
    const bool carries = insn->op == KEEL_OP_ADD_LOW || insn->op == KEEL_OP_SUB_LOW;
    if (keel_dies(f, uses[2]) &&
        (!carries || (insn[1].op != KEEL_OP_COPY && keel_dies(f, uses[5])))) {
        pass_two(f, insn, uses);
        return;
    }
    emit_binary(f, insn, uses);
    keel_drop_if_dead(f, insn->out, uses[2]);
}

/* ---- Memory ---- */

static keel_address address_with_constant(keel_fast *f, const keel_insn *insn, keel_reg base,
                                          keel_regs locked)
{
    const bool is_narrow = keel_place_of(f, insn->in[1])->type == KEEL_I32;
    const uint64_t bits = (uint64_t)keel_constant_of(f, insn->in[1]);
    const uint64_t scaled = (is_narrow ? (uint32_t)bits : bits) << insn->detail;
    const int64_t offset = (int64_t)(scaled + (uint64_t)insn->offset);
    if (offset == (int32_t)offset)
        return keel_at(base, (int32_t)offset);
    return keel_at_index(base, keel_bring(f, insn->in[1], locked), insn->detail, is_narrow,
                         insn->offset);
}

/* Loads in[0] and in[1], and leaves them to be passed. An absent index is the constant 0. */
KEEL_INLINE keel_address address_of(keel_fast *f, const keel_insn *insn, keel_regs locked)
{
    const keel_place *index = keel_place_of(f, insn->in[1]);
    const keel_reg base = keel_operand(f, insn->in[0], locked | KEEL_BIT(index->reg));
    if (KEEL_UNLIKELY(index->reg == KEEL_NO_REG)) {
        if (index->bit == KEEL_BIT_CONSTANT)
            return address_with_constant(f, insn, base, locked | KEEL_BIT(base));
        keel_bring(f, insn->in[1], locked | KEEL_BIT(base));
    }
    return keel_at_index(base, index->reg, insn->detail, index->type == KEEL_I32, insn->offset);
}

/* A pin is the commonest base, and never dies. */
KEEL_INLINE void pass_address(keel_fast *f, const keel_insn *insn, const uint32_t *uses)
{
    if (insn->in[0] >= KEEL_FIRST_PARAM)
        keel_pass(f, insn->in[0], uses[0]);
    keel_pass(f, insn->in[1], uses[1]);
}

KEEL_INLINE uint32_t encoding_of(const keel_fast *f, const keel_rule *rule, const keel_insn *access)
{
    return rule->encoding |
           (f->access_bits[access->flags % KEEL_COUNT(f->access_bits)] & rule->takes);
}

/* No volatile access moves into a delay slot, where it could pass another. */
KEEL_INLINE void end_access(keel_fast *f, const keel_insn *access)
{
    if (KEEL_UNLIKELY(access->flags & KEEL_MEM_VOLATILE))
        keel_buffer_fence(&f->buffer, f->buffer.cursor);
}

KEEL_INLINE void lower_load(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 3);
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const keel_address at = address_of(f, insn, 0);
    pass_address(f, insn, uses);
    const keel_reg rd = keel_fresh_result(f, insn->out, uses[2]);
    keel_drop_if_dead(f, insn->out, uses[2]);
    rule->access(&f->buffer, encoding_of(f, rule, insn), rd, at);
}

KEEL_INLINE void lower_store(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 3);
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const keel_name value = insn->in[2];
    const keel_address at = address_of(f, insn, KEEL_BIT(keel_place_of(f, value)->reg));
    if (keel_is_constant(f, value) && rule->store_imm) {
        pass_address(f, insn, uses);
        rule->store_imm(&f->buffer, encoding_of(f, rule, insn), keel_constant_of(f, value), at);
        return;
    }
    const keel_reg rs = keel_operand(f, value, KEEL_BIT(at.base) | KEEL_BIT(at.index));
    pass_address(f, insn, uses);
    keel_pass(f, value, uses[2]);
    rule->access(&f->buffer, encoding_of(f, rule, insn), rs, at);
}

static void lower_add_shifted(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 3);
    if (skips(f, insn, uses, 2))
        return;
    const keel_address at = address_of(f, insn, 0);
    pass_two(f, insn, uses);
    f->target->address(&f->buffer, f->rules.machine_types[insn->type],
                       keel_fresh_result(f, insn->out, uses[2]), at);
}

static void lower_address(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 1);
    if (skips(f, insn, uses, 0))
        return;
    const keel_reg rd = keel_fresh_result(f, insn->out, uses[0]);
    if (insn->op == KEEL_INSN_SYMBOL_ADDRESS) {
        f->target->symbol_address(&f->buffer, rd,
                                  keel_unit_callee(f->unit, (keel_symbol){insn->index}));
        return;
    }
    const int32_t offset = insn->op == KEEL_INSN_SLOT_ADDRESS
                               ? f->own_slots + (int32_t)f->fn->slots.items[insn->index].offset
                               : 0;
    f->target->address(&f->buffer, f->rules.machine_types[KEEL_PTR], rd,
                       keel_at(f->target->sp, offset));
}

static void lower_site(keel_fast *f, const keel_insn *insn)
{
    const uint32_t use = *keel_take_uses(f, 1);
    const keel_reg rd = keel_fresh_result(f, insn->out, use);
    keel_drop_if_dead(f, insn->out, use);
    keel_emit_site(&f->buffer, rd, &f->fn->sites.items[insn->index]);
}

/* The result's register is none of the operands', even if it is one of their names. */
static void lower_atomic(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 4);
    keel_reg in[] = {KEEL_NO_REG, KEEL_NO_REG, KEEL_NO_REG};
    keel_regs locked = 0;
    for (uint32_t i = 0; i < KEEL_COUNT(in) && insn->in[i]; i++) {
        in[i] = keel_operand(f, insn->in[i], locked);
        locked |= KEEL_BIT(in[i]);
    }
    const keel_reg rd = keel_pick(f, f->regs_of[insn->type] & ~locked, 0, 0);
    for (uint32_t i = 0; i < KEEL_COUNT(in); i++)
        keel_pass(f, insn->in[i], uses[i]);
    f->target->atomic(&f->buffer, (keel_rmw)insn->detail, f->rules.machine_types[insn->type],
                      (keel_atomic_regs){rd, in[0], in[1], in[2]});
    keel_forget(f, insn->out);
    keel_produce(f, insn->out, uses[3], rd);
    keel_drop_if_dead(f, insn->out, uses[3]);
}

static void lower_parallel(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 4);
    if (skips(f, insn, uses, 3))
        return;
    keel_reg in[] = {KEEL_NO_REG, KEEL_NO_REG, KEEL_NO_REG};
    keel_regs locked = 0;
    for (uint32_t i = 0; i < KEEL_COUNT(in); i++)
        locked |= KEEL_BIT(keel_place_of(f, insn->in[i])->reg);
    for (uint32_t i = 0; i < keel_par_ops[insn->detail].operand_count; i++)
        locked |= KEEL_BIT(in[i] = keel_operand(f, insn->in[i], locked));
    pass_two(f, insn, uses);
    keel_pass(f, insn->in[2], uses[2]);
    f->target->parallel(&f->buffer, (keel_par_op)insn->detail,
                        keel_fresh_result(f, insn->out, uses[3]), in);
}

static void lower_fence(keel_fast *f, const keel_insn *insn)
{
    if (f->target->fence)
        f->target->fence(&f->buffer, (keel_barrier)insn->detail);
}

/* ---- Tests ---- */

static keel_test any_test_of(keel_fast *f, const keel_insn *insn, keel_regs locked)
{
    const uint32_t swaps = keel_is_constant(f, insn->in[0]);
    const keel_name a = insn->in[swaps];
    const keel_name b = insn->in[1 - swaps];
    const keel_type type = f->rules.machine_types[insn->type];
    const keel_reg ra = keel_operand(f, a, locked | KEEL_BIT(keel_place_of(f, b)->reg));
    const bool is_immediate = keel_is_constant(f, b) && !keel_type_is_float(type);
    const keel_reg rb = is_immediate ? KEEL_NO_REG : keel_operand(f, b, locked | KEEL_BIT(ra));
    const keel_cond cond = swaps ? keel_conds[insn->detail].swapped : (keel_cond)insn->detail;
    return (keel_test){cond, type, ra, rb, keel_constant_of(f, b)};
}

/* Loads in[0] and in[1], and leaves them to be passed. */
KEEL_INLINE keel_test test_of(keel_fast *f, const keel_insn *insn)
{
    const keel_place *second = keel_place_of(f, insn->in[1]);
    const keel_type type = f->rules.machine_types[insn->type];
    const keel_reg ra = keel_place_of(f, insn->in[0])->reg;
    const bool is_immediate = (second->bit == KEEL_BIT_CONSTANT) & (type <= KEEL_I64);
    if (KEEL_UNLIKELY((ra == KEEL_NO_REG) | ((second->reg == KEEL_NO_REG) & !is_immediate)))
        return any_test_of(f, insn, 0);
    return (keel_test){(keel_cond)insn->detail, type, ra, second->reg, (int64_t)second->bits};
}

KEEL_INLINE void lower_compare(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 3);
    if (keel_dies(f, uses[2])) {
        pass_two(f, insn, uses);
        return;
    }
    const keel_test test = any_test_of(f, insn, 0);
    pass_two(f, insn, uses);
    f->target->compare(&f->buffer, test, keel_fresh_result(f, insn->out, uses[2]));
}

static void lower_select(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 5);
    if (skips(f, insn, uses, 4))
        return;
    const keel_test test = test_of(f, insn);
    const keel_regs locked = KEEL_BIT(test.ra) | KEEL_BIT(test.rb);
    keel_reg regs[3];
    regs[1] = keel_operand(f, insn->in[2], locked | KEEL_BIT(keel_place_of(f, insn->index)->reg));
    regs[2] = keel_operand(f, insn->index, locked | KEEL_BIT(regs[1]));
    pass_two(f, insn, uses);
    keel_pass(f, insn->in[2], uses[2]);
    keel_pass(f, insn->index, uses[3]);
    regs[0] = keel_result(f, insn->out, uses[4], KEEL_BIT(regs[1]) | KEEL_BIT(regs[2]));
    f->target->select(&f->buffer, test, f->rules.machine_types[keel_place_of(f, insn->out)->type],
                      regs);
}

KEEL_INLINE keel_test take_test(keel_fast *f, const keel_insn *insn)
{
    const uint32_t *uses = keel_take_uses(f, 2);
    const keel_test test = test_of(f, insn);
    pass_two(f, insn, uses);
    return test;
}

static void lower_trap_if(keel_fast *f, const keel_insn *insn)
{
    const keel_test test = take_test(f, insn);
    f->target->branch(&f->buffer, test, keel_trap_label(f, insn->index));
}

/* ---- The pass ---- */

static void lower_other(keel_fast *f, const keel_insn *insn)
{
    /* clang-format off */
    switch (insn->op) {
    case KEEL_OP_RAW_SDIV ... KEEL_OP_RAW_UREM: lower_machine_binary(f, insn); return;
    case KEEL_INSN_COMPARE:                     lower_compare(f, insn); return;
    case KEEL_INSN_SLOT_ADDRESS:
    case KEEL_INSN_STACK_POINTER:
    case KEEL_INSN_SYMBOL_ADDRESS:              lower_address(f, insn); return;
    case KEEL_INSN_ADD_SHIFTED:                 lower_add_shifted(f, insn); return;
    case KEEL_INSN_FIX_NAN:                     lower_fix_nan(f, insn); return;
    case KEEL_INSN_TRAP_IF:                     lower_trap_if(f, insn); return;
    case KEEL_INSN_LINK_EXIT:
    case KEEL_INSN_LINK_CATCH:                  keel_lower_link(f, insn); return;
    case KEEL_INSN_SITE:                        lower_site(f, insn); return;
    case KEEL_INSN_POSITION:                    keel_lower_position(f, insn->index); return;
    case KEEL_INSN_FENCE:                       lower_fence(f, insn); return;
    case KEEL_INSN_ATOMIC:                      lower_atomic(f, insn); return;
    case KEEL_INSN_PARALLEL:                    lower_parallel(f, insn); return;
    case KEEL_INSN_ENTRY:                       keel_lower_other_entry(f, insn->index); return;
    case KEEL_INSN_SELECT:                      lower_select(f, insn); return;
    default:                                    lower_unary(f, insn); return;
    case KEEL_INSN_SWITCH:                      keel_lower_switch(f, insn); break;
    case KEEL_INSN_RET:                         keel_lower_return(f, insn); break;
    case KEEL_INSN_TAIL_CALL:                   keel_lower_tail_call(f, insn); break;
    case KEEL_INSN_TRAP:                        f->target->trap(&f->buffer, insn->index); break;
    case KEEL_INSN_THROW:                       keel_lower_throw(f, insn); break;
    /* clang-format on */
    case KEEL_INSN_JUMP:
        if (f->fn->segments.items + f->fn->blocks.items[insn->index].segment == f->segment + 1)
            return;
        keel_lower_jump(f, insn->index);
        break;
    }
    keel_end_path(f);
}

/* The commonest are tested for in turn, which is predicted better than one jump through a table. */
KEEL_INLINE void lower(keel_fast *f, uint8_t op, const keel_insn *insn)
{
    if (op <= KEEL_OP_COPYSIGN) {
        lower_binary(f, insn);
    } else if (op >= KEEL_OP_LOAD && op <= KEEL_OP_LOAD_S32) {
        lower_load(f, insn);
        end_access(f, insn);
    } else if (op == KEEL_INSN_BRANCH) {
        keel_clean_untracked(f);
        keel_lower_branch(f, take_test(f, insn), insn->index);
    } else if (op == KEEL_INSN_BLOCK) {
        keel_lower_block(f, insn->index);
    } else if (op >= KEEL_OP_STORE && op <= KEEL_OP_STORE32) {
        lower_store(f, insn);
        end_access(f, insn);
    } else if (op == KEEL_OP_COPY) {
        lower_copy(f, insn);
    } else if (op == KEEL_INSN_CALL) {
        keel_lower_call(f, insn);
    } else if (op >= KEEL_OP_ADD_LOW && op <= KEEL_OP_JOIN_F64) {
        lower_machine_binary(f, insn);
    } else {
        lower_other(f, insn);
    }
}

void keel_lower_insns(keel_fast *f, const keel_insn *insn, const keel_insn *end)
{
    for (uint8_t next = insn->op; insn != end; insn++) {
        /* The op is often mispredicted, which is found out sooner if it is already loaded. There is
         * always room for one more instruction, so it can be read past the last. */
        const uint8_t op = next;
        next = insn[1].op;
        lower(f, op, insn);
    }
}
