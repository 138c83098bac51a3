/* Encodes calls, returns and parameters for the interpreter. */
#include "ir/interp_encoder.h"

static void push_operand(keel_encoder *e, keel_type type, uint32_t cell)
{
    for (uint32_t i = 0; i < keel_cells_of(type); i++)
        keel_push_cell(e, &e->operands, cell + i);
}

static void read_operands(keel_encoder *e, uint32_t list, uint32_t count)
{
    e->operands.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const keel_name name = e->fn->lists.items[list + i];
        push_operand(e, e->fn->names.items[name].type, keel_read_cell(e, name));
    }
}

static void put_ret(keel_encoder *e)
{
    keel_put_verb(e, KEEL_VERB_RET, KEEL_VOID, 0);
    for (uint32_t i = 0; i < e->operands.count; i++)
        keel_put(e, e->operands.items[i]);
}

static void put_typed_operands(keel_encoder *e, const keel_type *types)
{
    for (uint32_t i = 0; i < e->operands.count; types++)
        for (uint32_t end = i + keel_cells_of(*types); i < end && i < e->operands.count; i++)
            keel_put(e, e->operands.items[i] * 8 + *types);
}

/* After the call's first word, which is where a frame that stands at it has its pc. */
static void note_safepoint(keel_encoder *e)
{
    const keel_interp_safepoint here = {e->bytes->count,
                                        e->roots.at_call ? e->roots.at_call[e->insn] : 0};
    const bool has_roots =
        here.roots || e->fn->slot_refs || e->roots.first_lasting < e->fn->names.count;
    if (has_roots && !KEEL_PUSH(e->fn->allocator, e->safepoints, here))
        e->out_of_memory = true;
}

/* ---- C's small integers and structs: see abi/plan.h ---- */

static const keel_c_plan *plan_of(const keel_encoder *e, uint32_t sig)
{
    return e->fn->signatures->records.items[sig].plan;
}

static void put_entries(keel_encoder *e, const keel_signature *declared)
{
    const uint32_t count = declared->param_count + declared->result_count;
    keel_put_verb(e, KEEL_VERB_JUMP, KEEL_VOID, 0);
    keel_put(e, 4 * (3 + (count + 3) / 4));
    keel_put(e, declared->param_count);
    keel_put(e, declared->result_count);
    for (uint32_t i = 0; i < count; i += 4) {
        uint8_t word[4] = {0};
        memcpy(word, declared->params + i, count - i < 4 ? count - i : 4);
        keel_put(e, keel_read_le32(word));
    }
}

/* A plain copy, unless the type is a small integer. */
static void put_converted(keel_encoder *e, keel_type type, uint32_t to, uint32_t from)
{
    const keel_narrowing how = keel_narrowing_to(type);
    const bool has_constant = type == KEEL_BOOL || how.op == KEEL_OP_AND;
    keel_put_verb(e,
                  type == KEEL_BOOL
                      ? KEEL_VERB_COMPARE_K + KEEL_NE
                      : (has_constant ? KEEL_VERB_OP_K : KEEL_VERB_OP) + (uint32_t)how.op,
                  keel_held_type(type), 0);
    keel_put(e, to);
    keel_put(e, from);
    if (has_constant) {
        keel_put(e, how.mask);
        keel_put(e, 0);
    }
}

static void put_transfer(keel_encoder *e, keel_op op, uint32_t value, uint32_t base,
                         uint32_t offset)
{
    keel_put_verb(e, KEEL_ACCESS_VERB(op, KEEL_MODE_NATIVE), KEEL_I64, 0);
    keel_put(e, value);
    keel_put(e, base);
    keel_put(e, KEEL_ZERO_CELL);
    keel_put(e, offset);
}

/* Makes a parameter that points to a caller's struct point to a copy among the slots. */
static void copy_struct(keel_encoder *e, uint32_t param, uint32_t size)
{
    if (!e->copy_cells) {
        e->copy_cells = e->cell_count;
        e->cell_count += 2;
    }
    const uint32_t source = e->copy_cells;
    const uint32_t bits = source + 1;
    const uint32_t slot = (uint32_t)keel_align_up(e->slot_bytes, 8);
    e->slot_bytes = slot + size;
    put_converted(e, KEEL_PTR, source, param);
    keel_put_address(e, KEEL_VERB_SLOT_ADDRESS, param, slot);
    for (uint32_t offset = 0, step = 0; offset < size; offset += step) {
        step = size - offset < 8 ? 1 : 8;
        put_transfer(e, step == 1 ? KEEL_OP_LOAD_U8 : KEEL_OP_LOAD, bits, source, offset);
        put_transfer(e, step == 1 ? KEEL_OP_STORE8 : KEEL_OP_STORE, bits, param, offset);
    }
}

void keel_encode_params(keel_encoder *e)
{
    const keel_c_plan *plan = plan_of(e, e->fn->sig.index);
    e->slot_bytes = e->fn->slot_bytes;
    for (uint32_t i = 0; plan && i < plan->param_count; i++) {
        const keel_c_value *param = &plan->values[i];
        if (keel_is_struct(param))
            copy_struct(e, KEEL_FIRST_PARAM + i, param->layout.size);
        else if (*param->type >= KEEL_TYPE_COUNT)
            put_converted(e, *param->type, KEEL_FIRST_PARAM + i, KEEL_FIRST_PARAM + i);
    }
}

/* It is the one operand, if there is any. */
static void convert_result(keel_encoder *e)
{
    const keel_c_plan *plan = plan_of(e, e->fn->sig.index);
    if (plan && e->operands.count) {
        const uint32_t cell = keel_scratch_cell(e);
        put_converted(e, *plan->result->type, cell, e->operands.items[0]);
        e->operands.items[0] = cell;
    }
}

/* ---- The instructions ---- */

void keel_encode_ret(keel_encoder *e, const keel_insn *insn)
{
    read_operands(e, insn->index, keel_list_of(e->fn, insn).count);
    convert_result(e);
    put_ret(e);
}

static keel_signature callee_signature(const keel_fn *fn, const keel_insn *call)
{
    return keel_signature_at(fn->compiler,
                             (keel_sig){fn->lists.items[call->index + KEEL_CALL_SIG]});
}

void keel_encode_call(keel_encoder *e, const keel_insn *insn, bool is_tail)
{
    keel_signature signature = callee_signature(e->fn, insn);
    uint32_t callee = e->fn->lists.items[insn->index + KEEL_CALL_SYMBOL];
    const keel_c_plan *plan = plan_of(e, e->fn->lists.items[insn->index + KEEL_CALL_SIG]);
    keel_verb verb = KEEL_VERB_CALL_INDIRECT;
    if (insn->in[0]) {
        callee = keel_read_cell(e, insn->in[0]);
    } else if (keel_symbol_at(e->fn->compiler, (keel_symbol){callee}).is_import) {
        uint32_t cell = keel_scratch_cell(e);
        keel_put_symbol_address(e, cell, callee);
        callee = cell;
    } else {
        verb = KEEL_VERB_CALL;
    }
    read_operands(e, insn->index + KEEL_CALL_ARGS, signature.param_count);
    keel_put_verb(e, verb, KEEL_VOID,
                  (is_tail ? KEEL_CALL_IS_TAIL : 0U) | (plan ? KEEL_CALL_HAS_ENTRIES : 0U) |
                      (signature.conv == KEEL_CONV_KEEL ? KEEL_CALL_IS_KEEL : 0U));
    if (!is_tail)
        note_safepoint(e);
    keel_put(e, callee);
    const uint32_t params = keel_cells_for(signature.params, signature.param_count);
    const uint32_t results = keel_cells_for(signature.results, signature.result_count);
    keel_put(e, params);
    keel_put(e, results);
    put_typed_operands(e, signature.params);

    keel_end_reads(e);
    e->operands.count = 0;
    for (uint32_t i = 0; i < signature.result_count; i++)
        push_operand(e, signature.results[i],
                     !is_tail                           ? keel_write_cell(e, insn->out + i)
                     : signature.results[i] == KEEL_PAR ? keel_take_row(e, false)
                                                        : keel_scratch_cell(e));
    put_typed_operands(e, signature.results);
    if (is_tail)
        put_ret(e);
    if (plan)
        put_entries(e, &plan->declared);

    if (e->outgoing_count < params)
        e->outgoing_count = params;
    if (e->outgoing_count < results)
        e->outgoing_count = results;
}
