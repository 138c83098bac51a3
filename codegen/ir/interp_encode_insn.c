/* Turns each instruction into the interpreter's words. */
#include "ir/interp_encoder.h"

static bool is_constant(const keel_encoder *e, keel_name name)
{
    return e->fn->names.items[name].kind == KEEL_NAME_CONSTANT;
}

/* The cell for the only result, once the operands are read. */
static uint32_t result_cell(keel_encoder *e, const keel_insn *insn)
{
    keel_end_reads(e);
    return keel_write_cell(e, insn->out);
}

/* The two operands of an operation or a test, of which the second may stay a constant. */
typedef struct operand_pair {
    uint32_t a;
    uint32_t b;
    keel_name constant; /* in place of b, unless it is 0 */
    bool swapped;
} operand_pair;

static operand_pair read_pair(keel_encoder *e, const keel_insn *insn, bool may_swap)
{
    bool swapped = may_swap && is_constant(e, insn->in[0]) && !is_constant(e, insn->in[1]);
    operand_pair pair = {.a = keel_read_cell(e, insn->in[swapped]), .swapped = swapped};
    keel_name second = insn->in[!swapped];
    if (is_constant(e, second))
        pair.constant = second;
    else
        pair.b = keel_read_cell(e, second);
    return pair;
}

static void put_pair(keel_encoder *e, const operand_pair *pair)
{
    keel_put(e, pair->a);
    if (pair->constant)
        keel_put_bits(e, pair->constant);
    else
        keel_put(e, pair->b);
}

static void encode_unary(keel_encoder *e, const keel_insn *insn)
{
    if (insn->op == KEEL_OP_COPY && is_constant(e, insn->in[0])) {
        keel_put_constant(e, result_cell(e, insn), insn->in[0]);
        return;
    }
    uint32_t a = keel_read_cell(e, insn->in[0]);
    if (insn->type == KEEL_PAR) { /* a copy */
        keel_put_parallel(e, KEEL_PAR_OR, result_cell(e, insn), (const uint32_t[3]){a, a});
        return;
    }
    keel_put_verb(e, KEEL_VERB_OP + insn->op, insn->type, 0);
    keel_put(e, result_cell(e, insn));
    keel_put(e, a);
}

static void encode_binary(keel_encoder *e, const keel_insn *insn)
{
    operand_pair pair = read_pair(e, insn, keel_ops[insn->op].shape == KEEL_SHAPE_COMMUTATIVE);
    keel_put_verb(e, (pair.constant ? KEEL_VERB_OP_K : KEEL_VERB_OP) + (uint32_t)insn->op,
                  insn->type, 0);
    keel_put(e, result_cell(e, insn));
    put_pair(e, &pair);
}

static keel_type atomic_type(keel_type type)
{
    return keel_type_size(type, sizeof(void *)) == 4 ? KEEL_I32 : KEEL_PTR;
}

/* Any other access may be made a byte at a time. */
static bool is_atomic_access(const keel_insn *insn)
{
    return (insn->flags & ~KEEL_MERGED_LATE) == KEEL_MEM_VOLATILE &&
           (insn->op == KEEL_OP_LOAD || insn->op == KEEL_OP_STORE) &&
           keel_type_size(insn->type, sizeof(void *)) <= sizeof(void *);
}

static void encode_access(keel_encoder *e, const keel_insn *insn, bool is_store)
{
    uint32_t mode = insn->flags & KEEL_MEM_MAY_TRAP ? KEEL_MODE_GUARDED : KEEL_MODE_NATIVE;
    if (insn->flags & KEEL_MEM_LITTLE)
        mode += KEEL_MODE_LITTLE;
    else if (insn->flags & KEEL_MEM_BIG)
        mode += KEEL_MODE_BIG;
    uint32_t base = keel_read_cell(e, insn->in[0]);
    uint32_t index = keel_read_cell(e, insn->in[1]);
    uint32_t value = is_store ? keel_read_cell(e, insn->in[2]) : result_cell(e, insn);
    if (insn->type == KEEL_PAR)
        keel_put_verb(e, is_store ? KEEL_VERB_PAR_STORE : KEEL_VERB_PAR_LOAD, KEEL_VOID,
                      insn->detail);
    else if (is_atomic_access(insn))
        keel_put_verb(e, is_store ? KEEL_VERB_ATOMIC_STORE : KEEL_VERB_ATOMIC_LOAD,
                      atomic_type(insn->type), insn->detail);
    else
        keel_put_verb(e, KEEL_ACCESS_VERB(insn->op, mode), insn->type, insn->detail);
    keel_put(e, value);
    keel_put(e, base);
    keel_put(e, index);
    keel_put(e, insn->index);
}

/* A parallel operation, or a compare-and-swap. */
static void encode_ternary(keel_encoder *e, const keel_insn *insn)
{
    uint32_t cells[KEEL_COUNT(insn->in)];
    for (size_t i = 0; i < KEEL_COUNT(cells); i++)
        cells[i] = keel_read_cell(e, insn->in[i]);
    if (insn->op == KEEL_INSN_PARALLEL)
        keel_put_verb(e, KEEL_VERB_PARALLEL, KEEL_VOID, insn->detail);
    else
        keel_put_verb(e, KEEL_VERB_COMPARE_SWAP, atomic_type(insn->type), 0);
    keel_put(e, result_cell(e, insn));
    for (size_t i = 0; i < KEEL_COUNT(cells); i++)
        keel_put(e, cells[i]);
}

static void encode_site(keel_encoder *e, const keel_insn *insn)
{
    const keel_site_spec *spec = &e->fn->sites.items[insn->index];
    const uint32_t start = e->bytes->count;
    const uint32_t word = (uint32_t)keel_interp_site_word(start);
    keel_put_verb(e, KEEL_VERB_SITE, KEEL_VOID, 0);
    keel_put(e, result_cell(e, insn));
    for (uint32_t i = 0; i < 3; i++)
        keel_put(e, 0);
    if (e->out_of_memory)
        return;
    keel_write(e->bytes->items + word, sizeof(uintptr_t), KEEL_HOST_ORDER, spec->bits);
    keel_unit_note_site(e->unit, word, spec);
}

static void encode_with_catcher(keel_encoder *e, const keel_insn *insn, keel_verb verb)
{
    uint32_t catcher = keel_read_cell(e, insn->in[0]);
    keel_put_verb(e, verb, KEEL_VOID, 0);
    keel_put(e, catcher);
}

/* Puts the first word of a comparison or a branch. Its second word and the pair come next. */
static operand_pair begin_test(keel_encoder *e, const keel_insn *insn, keel_cond cond,
                               keel_verb verb)
{
    operand_pair pair = read_pair(e, insn, true);
    if (pair.swapped)
        cond = keel_conds[cond].swapped;
    _Static_assert(KEEL_VERB_COMPARE_K - KEEL_VERB_COMPARE == KEEL_VERB_BRANCH_K - KEEL_VERB_BRANCH,
                   "both have their form with a constant at the same distance");
    keel_put_verb(e, verb + (pair.constant ? KEEL_VERB_BRANCH_K - KEEL_VERB_BRANCH : 0U) + cond,
                  insn->type, 0);
    return pair;
}

static void encode_compare(keel_encoder *e, const keel_insn *insn)
{
    operand_pair pair = begin_test(e, insn, insn->detail, KEEL_VERB_COMPARE);
    keel_put(e, result_cell(e, insn));
    put_pair(e, &pair);
}

static operand_pair begin_overflow_test(keel_encoder *e, const keel_insn *insn)
{
    operand_pair pair = {.a = keel_read_cell(e, insn->in[0])};
    pair.b = keel_read_cell(e, insn->in[1]);
    keel_put_verb(e, KEEL_VERB_OVERFLOW,
                  keel_type_size(insn->type, sizeof(void *)) == 4 ? KEEL_I32 : KEEL_I64,
                  insn->detail);
    return pair;
}

static void encode_branch(keel_encoder *e, const keel_insn *insn)
{
    operand_pair pair = insn->detail < KEEL_COND_COUNT
                            ? begin_test(e, insn, insn->detail, KEEL_VERB_BRANCH)
                            : begin_overflow_test(e, insn);
    keel_put_target(e, insn->index);
    put_pair(e, &pair);
}

void keel_put_jump(keel_encoder *e, uint32_t block)
{
    keel_put_verb(e, KEEL_VERB_JUMP, KEEL_VOID, 0);
    keel_put_target(e, block);
}

static void put_trap(keel_encoder *e, keel_cause cause)
{
    keel_put_verb(e, KEEL_VERB_TRAP, KEEL_VOID, 0);
    keel_put(e, cause);
}

/* The opposite test, which jumps over its own words and those of a trap. */
static void encode_trap_if(keel_encoder *e, const keel_insn *insn)
{
    operand_pair pair =
        begin_test(e, insn, keel_cond_negate(insn->detail, insn->type), KEEL_VERB_BRANCH);
    keel_put(e, pair.constant ? 6 * 4 : 5 * 4);
    put_pair(e, &pair);
    put_trap(e, insn->index);
}

/* A cell that is not zero if the instruction's test holds. */
static uint32_t read_test(keel_encoder *e, const keel_insn *insn)
{
    if (insn->detail == KEEL_NE && !keel_type_is_float(insn->type) && is_constant(e, insn->in[1]) &&
        e->fn->names.items[insn->in[1]].bits == 0)
        return keel_read_cell(e, insn->in[0]);
    operand_pair pair = begin_test(e, insn, insn->detail, KEEL_VERB_COMPARE);
    uint32_t test = keel_scratch_cell(e);
    keel_put(e, test);
    put_pair(e, &pair);
    return test;
}

static void encode_select(keel_encoder *e, const keel_insn *insn)
{
    uint32_t test = read_test(e, insn);
    uint32_t then = keel_read_cell(e, insn->in[2]);
    uint32_t otherwise = keel_read_cell(e, insn->index);
    keel_put_verb(e, KEEL_VERB_SELECT, KEEL_VOID, 0);
    keel_put(e, result_cell(e, insn));
    keel_put(e, test);
    keel_put(e, then);
    keel_put(e, otherwise);
}

void keel_put_address(keel_encoder *e, keel_verb verb, uint32_t cell, uint32_t which)
{
    keel_put_verb(e, verb, KEEL_VOID, 0);
    keel_put(e, cell);
    keel_put(e, which);
}

void keel_put_symbol_address(keel_encoder *e, uint32_t cell, uint32_t symbol)
{
    keel_symbol_info info = keel_symbol_at(e->fn->compiler, (keel_symbol){symbol});
    if (info.is_import)
        keel_put_address(e, KEEL_VERB_IMPORT_ADDRESS, cell, info.import_index);
    else
        keel_put_address(e, KEEL_VERB_SYMBOL_ADDRESS, cell, symbol);
}

static void encode_switch(keel_encoder *e, const keel_insn *insn)
{
    const uint32_t *list = &e->fn->lists.items[insn->index];
    uint32_t index = keel_read_cell(e, insn->in[0]);
    keel_put_verb(e, KEEL_VERB_SWITCH, KEEL_VOID, 0);
    keel_put(e, index);
    keel_put(e, list[0]);
    for (uint32_t i = 0; i < list[0]; i++)
        keel_put_target(e, list[2 + i]);
    keel_put_target(e, list[1]);
}

static void encode_operation(keel_encoder *e, const keel_insn *insn)
{
    keel_shape shape = keel_ops[insn->op].shape;
    if (shape == KEEL_SHAPE_UNARY)
        encode_unary(e, insn);
    else if (shape == KEEL_SHAPE_LOAD || shape == KEEL_SHAPE_STORE)
        encode_access(e, insn, shape == KEEL_SHAPE_STORE);
    else
        encode_binary(e, insn);
}

void keel_encode_insn(keel_encoder *e, const keel_insn *insn)
{
    switch (insn->op) {
    case KEEL_INSN_COMPARE:
        encode_compare(e, insn);
        break;
    case KEEL_INSN_SLOT_ADDRESS:
        keel_put_address(e, KEEL_VERB_SLOT_ADDRESS, result_cell(e, insn),
                         e->fn->slots.items[insn->index].offset);
        break;
    case KEEL_INSN_SYMBOL_ADDRESS:
        keel_put_symbol_address(e, result_cell(e, insn), insn->index);
        break;
    case KEEL_INSN_TRAP_IF:
        encode_trap_if(e, insn);
        break;
    case KEEL_INSN_LINK_EXIT:
        /* Interpreted frames are always linked to their activation, so the anchor only dies here.
         */
        if (!is_constant(e, insn->in[0]))
            keel_read_cell(e, insn->in[0]);
        break;
    case KEEL_INSN_LINK_CATCH:
        encode_with_catcher(e, insn, KEEL_VERB_LINK_CATCH);
        break;
    case KEEL_INSN_THROW:
        encode_with_catcher(e, insn, KEEL_VERB_THROW);
        break;
    case KEEL_INSN_STACK_POINTER:
        keel_put_verb(e, KEEL_VERB_STACK_POINTER, KEEL_VOID, 0);
        keel_put(e, result_cell(e, insn));
        break;
    case KEEL_INSN_SITE:
        encode_site(e, insn);
        break;
    case KEEL_INSN_POSITION:
        keel_unit_note_position(e->unit, e->bytes->count, insn->index);
        break;
    case KEEL_INSN_FENCE:
        keel_put_verb(e, KEEL_VERB_FENCE, KEEL_VOID, 0);
        break;
    case KEEL_INSN_ATOMIC:
    case KEEL_INSN_PARALLEL:
        encode_ternary(e, insn);
        break;
    case KEEL_INSN_ENTRY:
        break; /* it follows the body */
    case KEEL_INSN_SELECT:
        encode_select(e, insn);
        break;
    case KEEL_INSN_CALL:
    case KEEL_INSN_TAIL_CALL:
        keel_encode_call(e, insn, insn->op == KEEL_INSN_TAIL_CALL);
        break;
    case KEEL_INSN_BLOCK:
        e->block_starts[insn->index] = e->bytes->count;
        break;
    case KEEL_INSN_BRANCH:
        encode_branch(e, insn);
        break;
    case KEEL_INSN_JUMP:
        if (e->insn + 1 < e->fn->insns.count && insn[1].index == insn->index)
            break; /* that block is the next */
        keel_put_jump(e, insn->index);
        break;
    case KEEL_INSN_SWITCH:
        encode_switch(e, insn);
        break;
    case KEEL_INSN_RET:
        keel_encode_ret(e, insn);
        break;
    case KEEL_INSN_TRAP:
        put_trap(e, insn->index);
        break;
    default:
        encode_operation(e, insn);
        break;
    }
    keel_end_reads(e);
}
