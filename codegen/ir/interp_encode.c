/* Turning a function's IR into the interpreter's form, and giving each value a cell. */
#include "code/tables.h"
#include "emit/maps.h"
#include "ir/interp.h"
#include "ir/interp_format.h"
#include "ir/interp_roots.h"

#include <keel/par_op.h>

enum {
    FUNCTION_ALIGNMENT = 16,
    /* A ref is the low word of its cell. */
    LOW_WORD = KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? sizeof(uint64_t) - sizeof(uintptr_t) : 0,
};

typedef struct name_state {
    uint32_t cell;     /* 0 for a local value that holds none at present */
    uint32_t last_use; /* the last instruction that reads it */
} name_state;

/* A word that will hold the way to a block. */
typedef struct target_word {
    uint32_t at;
    uint32_t block;
} target_word;

/* A call, which is waiting for its stack map until the frame is laid out. */
typedef struct safepoint {
    uint32_t at;
    uint32_t roots; /* a list of keel_interp_roots */
} safepoint;

typedef KEEL_ARRAY(uint32_t) cell_list;

typedef struct encoder {
    keel_fn *fn;
    keel_unit *unit;
    keel_bytes *bytes;
    name_state *names;
    uint32_t *block_starts;
    KEEL_ARRAY(target_word) targets;
    cell_list free_cells;
    cell_list free_rows; /* the first cells of those that have held a parallel value */
    cell_list dying_rows;
    cell_list dying;    /* cells that are free once the present instruction has read them */
    cell_list operands; /* of a call or a return, ready before its first word is put */
    uint32_t insn;      /* the index of the present one */
    uint32_t cell_count;
    uint32_t variable_count;
    uint32_t outgoing_count;
    keel_interp_roots roots;
    KEEL_ARRAY(safepoint) safepoints;
    uint32_t slot_bytes; /* the function's own, and then the copies of its struct parameters */
    uint32_t copy_cells; /* the first of two for making those */
    bool out_of_memory;
} encoder;

/* ---- Words ---- */

static void put(encoder *e, uint32_t word)
{
    if (!KEEL_RESERVE(e->fn->allocator, *e->bytes, sizeof word)) {
        e->out_of_memory = true;
        return;
    }
    keel_write_le32(e->bytes->items + e->bytes->count, word);
    e->bytes->count += sizeof word;
}

static void put_verb(encoder *e, uint32_t verb, keel_type type, uint32_t detail)
{
    put(e, KEEL_INTERP_OPCODE(verb, type) | detail << 16);
}

static void put_bits(encoder *e, keel_name constant)
{
    const keel_name_info *info = &e->fn->names.items[constant];
    put(e, (uint32_t)info->bits);
    put(e, info->type == KEEL_I32 || info->type == KEEL_F32 ? 0 : (uint32_t)(info->bits >> 32));
}

static void put_target(encoder *e, uint32_t block)
{
    if (!KEEL_PUSH(e->fn->allocator, e->targets, (target_word){e->bytes->count, block}))
        e->out_of_memory = true;
    put(e, 0);
}

/* ---- Cells ---- */

static void push(encoder *e, cell_list *list, uint32_t cell)
{
    if (!KEEL_PUSH(e->fn->allocator, *list, cell))
        e->out_of_memory = true;
}

static uint32_t take_cell(encoder *e)
{
    return e->free_cells.count > 0 ? e->free_cells.items[--e->free_cells.count] : e->cell_count++;
}

static bool is_parallel(const encoder *e, keel_name name)
{
    return e->fn->names.items[name].type == KEEL_PAR;
}

static uint32_t width_of(keel_type type)
{
    return type == KEEL_PAR ? KEEL_PAR_CELLS : 1;
}

static uint32_t cells_for(const keel_type *types, uint32_t count)
{
    uint32_t cells = 0;
    for (uint32_t i = 0; i < count; i++)
        cells += width_of(types[i]);
    return cells;
}

static uint32_t new_cells(encoder *e, keel_type type)
{
    e->cell_count += width_of(type);
    return e->cell_count - width_of(type);
}

/* The cells for a parallel value. Unless it `lasts`, they are as a scratch cell. */
static uint32_t take_row(encoder *e, bool lasts)
{
    const uint32_t row =
        e->free_rows.count > 0 ? e->free_rows.items[--e->free_rows.count] : new_cells(e, KEEL_PAR);
    if (!lasts)
        push(e, &e->dying_rows, row);
    return row;
}

/* A cell that lasts until the next call of end_reads. */
static uint32_t scratch_cell(encoder *e)
{
    uint32_t cell = take_cell(e);
    push(e, &e->dying, cell);
    return cell;
}

/* Every instruction reads all of its operands before it writes, so its result may take their cells.
 */
static void end_reads(encoder *e)
{
    while (e->dying.count > 0)
        push(e, &e->free_cells, e->dying.items[--e->dying.count]);
    while (KEEL_UNLIKELY(e->dying_rows.count > 0))
        push(e, &e->free_rows, e->dying_rows.items[--e->dying_rows.count]);
}

static bool is_constant(const encoder *e, keel_name name)
{
    return e->fn->names.items[name].kind == KEEL_NAME_CONSTANT;
}

/* Whether it is in every stack map, and so has a cell to itself that is never garbage. */
static bool is_lasting_root(const encoder *e, keel_name name)
{
    const keel_name_info *info = &e->fn->names.items[name];
    return name >= e->roots.first_lasting && info->type == KEEL_REF &&
           info->kind >= KEEL_NAME_LOCAL && info->kind <= KEEL_NAME_VARIABLE;
}

static void put_parallel(encoder *e, keel_par_op op, uint32_t out, const uint32_t in[3])
{
    put_verb(e, KEEL_VERB_PARALLEL, KEEL_VOID, op);
    put(e, out);
    for (size_t i = 0; i < 3; i++)
        put(e, in[i]);
}

static void put_constant(encoder *e, uint32_t cell, keel_name constant)
{
    keel_type type = e->fn->names.items[constant].type;
    put_verb(e, KEEL_VERB_CONSTANT, type >= KEEL_PTR ? KEEL_PTR : KEEL_VOID, 0);
    put(e, cell);
    put_bits(e, constant);
    if (type == KEEL_PAR)
        put_parallel(e, KEEL_PAR_SPLAT, cell, (const uint32_t[3]){cell});
}

/* The cell from which to read an operand. A constant is put in one first. */
static uint32_t read_cell(encoder *e, keel_name name)
{
    const keel_name_info *info = &e->fn->names.items[name];
    if (name == 0 || (info->kind == KEEL_NAME_CONSTANT && info->bits == 0 && !is_parallel(e, name)))
        return KEEL_ZERO_CELL;
    if (info->kind == KEEL_NAME_CONSTANT) {
        uint32_t cell = is_parallel(e, name) ? take_row(e, false) : scratch_cell(e);
        put_constant(e, cell, name);
        return cell;
    }
    name_state *state = &e->names[name];
    if (info->kind == KEEL_NAME_LOCAL && state->last_use == e->insn && !is_lasting_root(e, name)) {
        state->last_use = 0; /* in case it is an operand twice */
        push(e, is_parallel(e, name) ? &e->dying_rows : &e->dying, state->cell);
    }
    return state->cell;
}

static uint32_t write_cell(encoder *e, keel_name name)
{
    name_state *state = &e->names[name];
    if (state->cell == 0 && is_parallel(e, name))
        state->cell = take_row(e, state->last_use > e->insn);
    else if (state->cell == 0)
        state->cell = state->last_use > e->insn ? take_cell(e) : scratch_cell(e);
    return state->cell;
}

/* The cell for the only result, once the operands are read. */
static uint32_t result_cell(encoder *e, const keel_insn *insn)
{
    end_reads(e);
    return write_cell(e, insn->out);
}

static keel_signature callee_signature(const keel_fn *fn, const keel_insn *call)
{
    return keel_signature_at(fn->compiler,
                             (keel_sig){fn->lists.items[call->index + KEEL_CALL_SIG]});
}

static void find_last_uses(encoder *e)
{
    const keel_fn *fn = e->fn;
    for (uint32_t i = 0; i < fn->insns.count; i++) {
        const keel_insn *insn = &fn->insns.items[i];
        for (uint32_t n = 0, count = keel_read_total(fn, insn); n < count; n++)
            e->names[keel_name_read(fn, insn, n)].last_use = i;
    }
}

static void give_cells_to(encoder *e, keel_name_kind kind)
{
    for (keel_name name = KEEL_FIRST_PARAM; name < e->fn->names.count; name++) {
        if (e->names[name].cell == 0 && e->fn->names.items[name].kind == kind)
            e->names[name].cell = new_cells(e, e->fn->names.items[name].type);
    }
}

/* All but the local values keep one cell throughout. The lasting roots and the variables are
 * together, to be zeroed. */
static void give_lasting_cells(encoder *e, const keel_signature *own)
{
    for (keel_name name = 0; name < KEEL_FIRST_PARAM + own->param_count; name++)
        e->names[name].cell = new_cells(e, e->fn->names.items[name].type);
    const uint32_t first_variable = e->cell_count;
    for (keel_name name = e->roots.first_lasting; name < e->fn->names.count; name++)
        if (e->names[name].cell == 0 && is_lasting_root(e, name))
            e->names[name].cell = e->cell_count++;
    give_cells_to(e, KEEL_NAME_VARIABLE);
    e->variable_count = e->cell_count - first_variable;
    give_cells_to(e, KEEL_NAME_SHARED);
}

/* ---- Instructions ---- */

/* The two operands of an operation or a test, of which the second may stay a constant. */
typedef struct operand_pair {
    uint32_t a;
    uint32_t b;
    keel_name constant; /* in place of b, unless it is 0 */
    bool swapped;
} operand_pair;

static operand_pair read_pair(encoder *e, const keel_insn *insn, bool may_swap)
{
    bool swapped = may_swap && is_constant(e, insn->in[0]) && !is_constant(e, insn->in[1]);
    operand_pair pair = {.a = read_cell(e, insn->in[swapped]), .swapped = swapped};
    keel_name second = insn->in[!swapped];
    if (is_constant(e, second))
        pair.constant = second;
    else
        pair.b = read_cell(e, second);
    return pair;
}

static void put_pair(encoder *e, const operand_pair *pair)
{
    put(e, pair->a);
    if (pair->constant)
        put_bits(e, pair->constant);
    else
        put(e, pair->b);
}

static void encode_unary(encoder *e, const keel_insn *insn)
{
    if (insn->op == KEEL_OP_COPY && is_constant(e, insn->in[0])) {
        put_constant(e, result_cell(e, insn), insn->in[0]);
        return;
    }
    uint32_t a = read_cell(e, insn->in[0]);
    if (insn->type == KEEL_PAR) { /* a copy */
        put_parallel(e, KEEL_PAR_OR, result_cell(e, insn), (const uint32_t[3]){a, a});
        return;
    }
    put_verb(e, KEEL_VERB_OP + insn->op, insn->type, 0);
    put(e, result_cell(e, insn));
    put(e, a);
}

static void encode_binary(encoder *e, const keel_insn *insn)
{
    operand_pair pair = read_pair(e, insn, keel_ops[insn->op].shape == KEEL_SHAPE_COMMUTATIVE);
    put_verb(e, (pair.constant ? KEEL_VERB_OP_K : KEEL_VERB_OP) + (uint32_t)insn->op, insn->type,
             0);
    put(e, result_cell(e, insn));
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

static void encode_access(encoder *e, const keel_insn *insn, bool is_store)
{
    uint32_t mode = insn->flags & KEEL_MEM_MAY_TRAP ? KEEL_MODE_GUARDED : KEEL_MODE_NATIVE;
    if (insn->flags & KEEL_MEM_LITTLE)
        mode += KEEL_MODE_LITTLE;
    else if (insn->flags & KEEL_MEM_BIG)
        mode += KEEL_MODE_BIG;
    uint32_t base = read_cell(e, insn->in[0]);
    uint32_t index = read_cell(e, insn->in[1]);
    uint32_t value = is_store ? read_cell(e, insn->in[2]) : result_cell(e, insn);
    if (insn->type == KEEL_PAR)
        put_verb(e, is_store ? KEEL_VERB_PAR_STORE : KEEL_VERB_PAR_LOAD, KEEL_VOID, insn->detail);
    else if (is_atomic_access(insn))
        put_verb(e, is_store ? KEEL_VERB_ATOMIC_STORE : KEEL_VERB_ATOMIC_LOAD,
                 atomic_type(insn->type), insn->detail);
    else
        put_verb(e, KEEL_ACCESS_VERB(insn->op, mode), insn->type, insn->detail);
    put(e, value);
    put(e, base);
    put(e, index);
    put(e, insn->index);
}

/* A parallel operation, or a compare-and-swap. */
static void encode_ternary(encoder *e, const keel_insn *insn)
{
    uint32_t cells[KEEL_COUNT(insn->in)];
    for (size_t i = 0; i < KEEL_COUNT(cells); i++)
        cells[i] = read_cell(e, insn->in[i]);
    if (insn->op == KEEL_INSN_PARALLEL)
        put_verb(e, KEEL_VERB_PARALLEL, KEEL_VOID, insn->detail);
    else
        put_verb(e, KEEL_VERB_COMPARE_SWAP, atomic_type(insn->type), 0);
    put(e, result_cell(e, insn));
    for (size_t i = 0; i < KEEL_COUNT(cells); i++)
        put(e, cells[i]);
}

static void encode_site(encoder *e, const keel_insn *insn)
{
    const keel_site_spec *spec = &e->fn->sites.items[insn->index];
    const uint32_t start = e->bytes->count;
    const uint32_t word = (uint32_t)keel_interp_site_word(start);
    put_verb(e, KEEL_VERB_SITE, KEEL_VOID, 0);
    put(e, result_cell(e, insn));
    for (uint32_t i = 0; i < 3; i++)
        put(e, 0);
    if (e->out_of_memory)
        return;
    keel_write(e->bytes->items + word, sizeof(uintptr_t), KEEL_HOST_ORDER, spec->bits);
    keel_unit_note_site(e->unit, word, spec);
}

static void encode_with_catcher(encoder *e, const keel_insn *insn, keel_verb verb)
{
    uint32_t catcher = read_cell(e, insn->in[0]);
    put_verb(e, verb, KEEL_VOID, 0);
    put(e, catcher);
}

/* Puts the first word of a comparison or a branch. Its second word and the pair come next. */
static operand_pair begin_test(encoder *e, const keel_insn *insn, keel_cond cond, keel_verb verb)
{
    operand_pair pair = read_pair(e, insn, true);
    if (pair.swapped)
        cond = keel_conds[cond].swapped;
    _Static_assert(KEEL_VERB_COMPARE_K - KEEL_VERB_COMPARE == KEEL_VERB_BRANCH_K - KEEL_VERB_BRANCH,
                   "both have their form with a constant at the same distance");
    put_verb(e, verb + (pair.constant ? KEEL_VERB_BRANCH_K - KEEL_VERB_BRANCH : 0U) + cond,
             insn->type, 0);
    return pair;
}

static void encode_compare(encoder *e, const keel_insn *insn)
{
    operand_pair pair = begin_test(e, insn, insn->detail, KEEL_VERB_COMPARE);
    put(e, result_cell(e, insn));
    put_pair(e, &pair);
}

static operand_pair begin_overflow_test(encoder *e, const keel_insn *insn)
{
    operand_pair pair = {.a = read_cell(e, insn->in[0])};
    pair.b = read_cell(e, insn->in[1]);
    put_verb(e, KEEL_VERB_OVERFLOW,
             keel_type_size(insn->type, sizeof(void *)) == 4 ? KEEL_I32 : KEEL_I64, insn->detail);
    return pair;
}

static void encode_branch(encoder *e, const keel_insn *insn)
{
    operand_pair pair = insn->detail < KEEL_COND_COUNT
                            ? begin_test(e, insn, insn->detail, KEEL_VERB_BRANCH)
                            : begin_overflow_test(e, insn);
    put_target(e, insn->index);
    put_pair(e, &pair);
}

static void put_jump(encoder *e, uint32_t block)
{
    put_verb(e, KEEL_VERB_JUMP, KEEL_VOID, 0);
    put_target(e, block);
}

static void put_trap(encoder *e, keel_cause cause)
{
    put_verb(e, KEEL_VERB_TRAP, KEEL_VOID, 0);
    put(e, cause);
}

/* The opposite test, which jumps over its own words and those of a trap. */
static void encode_trap_if(encoder *e, const keel_insn *insn)
{
    operand_pair pair =
        begin_test(e, insn, keel_cond_negate(insn->detail, insn->type), KEEL_VERB_BRANCH);
    put(e, pair.constant ? 6 * 4 : 5 * 4);
    put_pair(e, &pair);
    put_trap(e, insn->index);
}

/* A cell that is not zero if the instruction's test holds. */
static uint32_t read_test(encoder *e, const keel_insn *insn)
{
    if (insn->detail == KEEL_NE && !keel_type_is_float(insn->type) && is_constant(e, insn->in[1]) &&
        e->fn->names.items[insn->in[1]].bits == 0)
        return read_cell(e, insn->in[0]);
    operand_pair pair = begin_test(e, insn, insn->detail, KEEL_VERB_COMPARE);
    uint32_t test = scratch_cell(e);
    put(e, test);
    put_pair(e, &pair);
    return test;
}

static void encode_select(encoder *e, const keel_insn *insn)
{
    uint32_t test = read_test(e, insn);
    uint32_t then = read_cell(e, insn->in[2]);
    uint32_t otherwise = read_cell(e, insn->index);
    put_verb(e, KEEL_VERB_SELECT, KEEL_VOID, 0);
    put(e, result_cell(e, insn));
    put(e, test);
    put(e, then);
    put(e, otherwise);
}

static void put_address(encoder *e, keel_verb verb, uint32_t cell, uint32_t which)
{
    put_verb(e, verb, KEEL_VOID, 0);
    put(e, cell);
    put(e, which);
}

static void put_symbol_address(encoder *e, uint32_t cell, uint32_t symbol)
{
    keel_symbol_info info = keel_symbol_at(e->fn->compiler, (keel_symbol){symbol});
    if (info.is_import)
        put_address(e, KEEL_VERB_IMPORT_ADDRESS, cell, info.import_index);
    else
        put_address(e, KEEL_VERB_SYMBOL_ADDRESS, cell, symbol);
}

static void encode_switch(encoder *e, const keel_insn *insn)
{
    const uint32_t *list = &e->fn->lists.items[insn->index];
    uint32_t index = read_cell(e, insn->in[0]);
    put_verb(e, KEEL_VERB_SWITCH, KEEL_VOID, 0);
    put(e, index);
    put(e, list[0]);
    for (uint32_t i = 0; i < list[0]; i++)
        put_target(e, list[2 + i]);
    put_target(e, list[1]);
}

static void push_operand(encoder *e, keel_type type, uint32_t cell)
{
    for (uint32_t i = 0; i < width_of(type); i++)
        push(e, &e->operands, cell + i);
}

static void read_operands(encoder *e, uint32_t list, uint32_t count)
{
    e->operands.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const keel_name name = e->fn->lists.items[list + i];
        push_operand(e, e->fn->names.items[name].type, read_cell(e, name));
    }
}

static void put_ret(encoder *e)
{
    put_verb(e, KEEL_VERB_RET, KEEL_VOID, 0);
    for (uint32_t i = 0; i < e->operands.count; i++)
        put(e, e->operands.items[i]);
}

static void put_typed_operands(encoder *e, const keel_type *types)
{
    for (uint32_t i = 0; i < e->operands.count; types++)
        for (uint32_t end = i + width_of(*types); i < end && i < e->operands.count; i++)
            put(e, e->operands.items[i] * 8 + *types);
}

/* After the call's first word, which is where a frame that stands at it has its pc. */
static void note_safepoint(encoder *e)
{
    const safepoint here = {e->bytes->count, e->roots.at_call ? e->roots.at_call[e->insn] : 0};
    const bool has_roots =
        here.roots || e->fn->slot_refs || e->roots.first_lasting < e->fn->names.count;
    if (has_roots && !KEEL_PUSH(e->fn->allocator, e->safepoints, here))
        e->out_of_memory = true;
}

/* ---- C's small integers and structs: see abi/plan.h ---- */

static const keel_c_plan *plan_of(const encoder *e, uint32_t sig)
{
    return e->fn->signatures->records.items[sig].plan;
}

static void put_entries(encoder *e, const keel_signature *declared)
{
    const uint32_t count = declared->param_count + declared->result_count;
    put_verb(e, KEEL_VERB_JUMP, KEEL_VOID, 0);
    put(e, 4 * (3 + (count + 3) / 4));
    put(e, declared->param_count);
    put(e, declared->result_count);
    for (uint32_t i = 0; i < count; i += 4) {
        uint8_t word[4] = {0};
        memcpy(word, declared->params + i, count - i < 4 ? count - i : 4);
        put(e, keel_read_le32(word));
    }
}

/* A plain copy, unless the type is a small integer. */
static void put_converted(encoder *e, keel_type type, uint32_t to, uint32_t from)
{
    const keel_narrowing how = keel_narrowing_to(type);
    const bool has_constant = type == KEEL_BOOL || how.op == KEEL_OP_AND;
    put_verb(e,
             type == KEEL_BOOL ? KEEL_VERB_COMPARE_K + KEEL_NE
                               : (has_constant ? KEEL_VERB_OP_K : KEEL_VERB_OP) + (uint32_t)how.op,
             keel_held_type(type), 0);
    put(e, to);
    put(e, from);
    if (has_constant) {
        put(e, how.mask);
        put(e, 0);
    }
}

static void put_transfer(encoder *e, keel_op op, uint32_t value, uint32_t base, uint32_t offset)
{
    put_verb(e, KEEL_ACCESS_VERB(op, KEEL_MODE_NATIVE), KEEL_I64, 0);
    put(e, value);
    put(e, base);
    put(e, KEEL_ZERO_CELL);
    put(e, offset);
}

/* Makes a parameter that points to a caller's struct point to a copy among the slots. */
static void copy_struct(encoder *e, uint32_t param, uint32_t size)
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
    put_address(e, KEEL_VERB_SLOT_ADDRESS, param, slot);
    for (uint32_t offset = 0, step = 0; offset < size; offset += step) {
        step = size - offset < 8 ? 1 : 8;
        put_transfer(e, step == 1 ? KEEL_OP_LOAD_U8 : KEEL_OP_LOAD, bits, source, offset);
        put_transfer(e, step == 1 ? KEEL_OP_STORE8 : KEEL_OP_STORE, bits, param, offset);
    }
}

static void convert_params(encoder *e)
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
static void convert_result(encoder *e)
{
    const keel_c_plan *plan = plan_of(e, e->fn->sig.index);
    if (plan && e->operands.count) {
        const uint32_t cell = scratch_cell(e);
        put_converted(e, *plan->result->type, cell, e->operands.items[0]);
        e->operands.items[0] = cell;
    }
}

static void encode_call(encoder *e, const keel_insn *insn, bool is_tail)
{
    keel_signature signature = callee_signature(e->fn, insn);
    uint32_t callee = e->fn->lists.items[insn->index + KEEL_CALL_SYMBOL];
    const keel_c_plan *plan = plan_of(e, e->fn->lists.items[insn->index + KEEL_CALL_SIG]);
    keel_verb verb = KEEL_VERB_CALL_INDIRECT;
    if (insn->in[0]) {
        callee = read_cell(e, insn->in[0]);
    } else if (keel_symbol_at(e->fn->compiler, (keel_symbol){callee}).is_import) {
        uint32_t cell = scratch_cell(e);
        put_symbol_address(e, cell, callee);
        callee = cell;
    } else {
        verb = KEEL_VERB_CALL;
    }
    read_operands(e, insn->index + KEEL_CALL_ARGS, signature.param_count);
    put_verb(e, verb, KEEL_VOID,
             (is_tail ? KEEL_CALL_IS_TAIL : 0U) | (plan ? KEEL_CALL_HAS_ENTRIES : 0U) |
                 (signature.conv == KEEL_CONV_KEEL ? KEEL_CALL_IS_KEEL : 0U));
    if (!is_tail)
        note_safepoint(e);
    put(e, callee);
    const uint32_t params = cells_for(signature.params, signature.param_count);
    const uint32_t results = cells_for(signature.results, signature.result_count);
    put(e, params);
    put(e, results);
    put_typed_operands(e, signature.params);

    end_reads(e);
    e->operands.count = 0;
    for (uint32_t i = 0; i < signature.result_count; i++)
        push_operand(e, signature.results[i],
                     !is_tail                           ? write_cell(e, insn->out + i)
                     : signature.results[i] == KEEL_PAR ? take_row(e, false)
                                                        : scratch_cell(e));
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

static void encode_operation(encoder *e, const keel_insn *insn)
{
    keel_shape shape = keel_ops[insn->op].shape;
    if (shape == KEEL_SHAPE_UNARY)
        encode_unary(e, insn);
    else if (shape == KEEL_SHAPE_LOAD || shape == KEEL_SHAPE_STORE)
        encode_access(e, insn, shape == KEEL_SHAPE_STORE);
    else
        encode_binary(e, insn);
}

static void encode_insn(encoder *e, const keel_insn *insn, const keel_signature *own)
{
    switch (insn->op) {
    case KEEL_INSN_COMPARE:
        encode_compare(e, insn);
        break;
    case KEEL_INSN_SLOT_ADDRESS:
        put_address(e, KEEL_VERB_SLOT_ADDRESS, result_cell(e, insn),
                    e->fn->slots.items[insn->index].offset);
        break;
    case KEEL_INSN_SYMBOL_ADDRESS:
        put_symbol_address(e, result_cell(e, insn), insn->index);
        break;
    case KEEL_INSN_TRAP_IF:
        encode_trap_if(e, insn);
        break;
    case KEEL_INSN_LINK_EXIT:
        /* Interpreted frames are always linked to their activation, so the anchor only dies here.
         */
        if (!is_constant(e, insn->in[0]))
            read_cell(e, insn->in[0]);
        break;
    case KEEL_INSN_LINK_CATCH:
        encode_with_catcher(e, insn, KEEL_VERB_LINK_CATCH);
        break;
    case KEEL_INSN_THROW:
        encode_with_catcher(e, insn, KEEL_VERB_THROW);
        break;
    case KEEL_INSN_STACK_POINTER:
        put_verb(e, KEEL_VERB_STACK_POINTER, KEEL_VOID, 0);
        put(e, result_cell(e, insn));
        break;
    case KEEL_INSN_SITE:
        encode_site(e, insn);
        break;
    case KEEL_INSN_POSITION:
        keel_unit_note_position(e->unit, e->bytes->count, insn->index);
        break;
    case KEEL_INSN_FENCE:
        put_verb(e, KEEL_VERB_FENCE, KEEL_VOID, 0);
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
        encode_call(e, insn, insn->op == KEEL_INSN_TAIL_CALL);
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
        put_jump(e, insn->index);
        break;
    case KEEL_INSN_SWITCH:
        encode_switch(e, insn);
        break;
    case KEEL_INSN_RET:
        read_operands(e, insn->index, own->result_count);
        convert_result(e);
        put_ret(e);
        break;
    case KEEL_INSN_TRAP:
        put_trap(e, insn->index);
        break;
    default:
        encode_operation(e, insn);
        break;
    }
    end_reads(e);
}

/* ---- Stack maps ---- */

static uint32_t first_slot_cell(const encoder *e)
{
    return (uint32_t)keel_align_up(e->cell_count + e->outgoing_count, 2);
}

/* Whole cells make one run. Where a cell has two words, the other one is a ref that is zero. */
static void add_lasting_runs(const encoder *e, keel_map_builder *map)
{
    const keel_fn *fn = e->fn;
    for (keel_name name = e->roots.first_lasting; name < fn->names.count; name++)
        if (is_lasting_root(e, name))
            keel_map_add(map, 8 * e->names[name].cell, 8 / fn->word_size);
    keel_map_add(map, 8 * first_slot_cell(e) + keel_ref_slots_offset(fn), fn->slot_refs);
}

static void add_stack_maps(encoder *e)
{
    keel_map_builder lasting = {.unit = e->unit, .word_size = e->fn->word_size};
    keel_map_builder map = lasting;
    add_lasting_runs(e, &lasting);
    const keel_list_item *items = e->roots.items.items;
    for (uint32_t i = 0; i < e->safepoints.count && !keel_unit_failed(e->unit); i++) {
        keel_map_start(&map, e->unit, e->fn->word_size);
        for (uint32_t k = 0; k < lasting.runs.count; k++)
            keel_map_add(&map, lasting.runs.items[k].offset, lasting.runs.items[k].count);
        for (uint32_t at = e->safepoints.items[i].roots; at; at = items[at].next)
            keel_map_add(&map, 8 * e->names[items[at].value].cell + LOW_WORD, 1);
        const keel_stack_map whole = keel_map_so_far(&map);
        keel_unit_note_stack_map(e->unit, e->safepoints.items[i].at, &whole);
    }
    keel_release(e->fn->allocator, lasting.runs.items);
    keel_release(e->fn->allocator, map.runs.items);
}

/* ---- The function ---- */

static void write_header(const encoder *e, uint8_t *to, const keel_signature *own)
{
    const keel_fn *fn = e->fn;
    uint32_t slots = first_slot_cell(e);
    const uint32_t words[KEEL_HEADER_WORDS] = {
        [KEEL_HEADER_CONV] = own->conv,
        [KEEL_HEADER_PARAMS] = cells_for(own->params, own->param_count),
        [KEEL_HEADER_RESULTS] = cells_for(own->results, own->result_count),
        [KEEL_HEADER_VARIABLES] = e->variable_count,
        [KEEL_HEADER_OUTGOING] = e->cell_count,
        [KEEL_HEADER_SLOTS] = slots,
        [KEEL_HEADER_FRAME_SIZE] = slots * 8 + e->slot_bytes,
        [KEEL_HEADER_LIMIT_PIN] = fn->checks_stack ? fn->limit_pin : KEEL_ABSENT,
        [KEEL_HEADER_LIMIT_OFFSET] = fn->checks_stack ? (uint32_t)fn->limit_offset : 0,
    };
    for (size_t i = 0; i < KEEL_HEADER_WORDS; i++)
        keel_write_le32(to + 4 * i, words[i]);
}

/* Starts the function or one of its entries, with room for the header. Returns where. */
static uint32_t begin_entry(encoder *e)
{
    const uint32_t start = e->bytes->count;
    for (uint32_t i = 0; i < KEEL_HEADER_WORDS; i++)
        put(e, 0);
    if (e->fn->slot_refs) {
        put_verb(e, KEEL_VERB_CLEAR_SLOTS, KEEL_VOID, 0);
        put(e, keel_ref_slots_offset(e->fn));
        put(e, e->fn->slot_refs * e->fn->word_size);
    }
    convert_params(e);
    return start;
}

static void end_entry(encoder *e, uint32_t start)
{
    while (e->bytes->count % FUNCTION_ALIGNMENT != 0 && !e->out_of_memory)
        put(e, 0);
    if (e->out_of_memory)
        return;
    const keel_signature own = keel_signature_at(e->fn->compiler, e->fn->sig);
    write_header(e, e->bytes->items + start, &own);
}

/* The entries, which all have one size, lie from `body_end` on. */
static void define(const encoder *e, uint32_t start, uint32_t body_end, uint32_t flags)
{
    for (uint32_t i = 0; i < e->targets.count; i++) {
        const target_word *target = &e->targets.items[i];
        keel_write_le32(e->bytes->items + target->at, e->block_starts[target->block] - target->at);
    }
    keel_unit_define(e->unit, e->fn->symbol, start, NULL, flags);
    const uint32_t count = e->fn->entries.count;
    for (uint32_t i = 0; i < count; i++)
        keel_unit_note_entry(e->unit, body_end + (e->bytes->count - body_end) / count * i,
                             e->fn->entries.items[i]);
}

static void encode_function(encoder *e, uint32_t flags)
{
    keel_fn *fn = e->fn;
    const keel_signature own = keel_signature_at(fn->compiler, fn->sig);
    find_last_uses(e);
    give_lasting_cells(e, &own);

    keel_unit_add_header(e->unit, fn->header.items, fn->header.count);
    keel_unit_place_header(e->unit);
    const uint32_t start = begin_entry(e);
    for (; e->insn < fn->insns.count && !e->out_of_memory; e->insn++)
        encode_insn(e, &fn->insns.items[e->insn], &own);
    if (e->safepoints.count)
        add_stack_maps(e);
    end_entry(e, start);
    keel_unit_note_position(e->unit, e->bytes->count, 0);
    const uint32_t body_end = e->bytes->count;
    for (uint32_t i = 0; i < fn->entries.count; i++) {
        const uint32_t entry = begin_entry(e);
        put_jump(e, fn->insns.items[1 + i].index);
        end_entry(e, entry);
    }
    if (e->bytes->count - start > INT32_MAX)
        keel_fn_fail(fn, KEEL_LIMIT, "too large for the interpreter's jumps");
    if (!e->out_of_memory && !keel_unit_failed(e->unit))
        define(e, start, body_end, flags);
}

void keel_interp_compile(keel_fn *fn, uint32_t flags)
{
    const keel_allocator *allocator = fn->allocator;
    encoder e = {
        .fn = fn,
        .unit = keel_unit_of(fn),
        .bytes = &keel_unit_of(fn)->bytes,
        .names = keel_allocate(allocator, fn->names.count * sizeof(name_state)),
        .block_starts = keel_allocate(allocator, fn->blocks.count * sizeof(uint32_t)),
    };
    e.out_of_memory = !e.names || !e.block_starts || !keel_interp_find_roots(fn, &e.roots);
    if (!e.out_of_memory)
        encode_function(&e, flags);
    if (e.out_of_memory)
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory");

    void *const arrays[] = {e.names,
                            e.block_starts,
                            e.targets.items,
                            e.free_cells.items,
                            e.dying.items,
                            e.operands.items,
                            e.roots.at_call,
                            e.roots.items.items,
                            e.safepoints.items,
                            e.free_rows.items,
                            e.dying_rows.items};
    for (size_t i = 0; i < KEEL_COUNT(arrays); i++)
        keel_release(allocator, arrays[i]);
}
