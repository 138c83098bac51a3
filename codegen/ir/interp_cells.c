/* Gives each value a cell in the interpreter's frame, and takes it back at its last use. */
#include "ir/interp_encoder.h"

static uint32_t take_cell(keel_encoder *e)
{
    return e->free_cells.count > 0 ? e->free_cells.items[--e->free_cells.count] : e->cell_count++;
}

static bool is_parallel(const keel_encoder *e, keel_name name)
{
    return e->fn->names.items[name].type == KEEL_PAR;
}

static uint32_t new_cells(keel_encoder *e, keel_type type)
{
    e->cell_count += keel_cells_of(type);
    return e->cell_count - keel_cells_of(type);
}

uint32_t keel_take_row(keel_encoder *e, bool lasts)
{
    const uint32_t row =
        e->free_rows.count > 0 ? e->free_rows.items[--e->free_rows.count] : new_cells(e, KEEL_PAR);
    if (!lasts)
        keel_push_cell(e, &e->dying_rows, row);
    return row;
}

uint32_t keel_scratch_cell(keel_encoder *e)
{
    uint32_t cell = take_cell(e);
    keel_push_cell(e, &e->dying, cell);
    return cell;
}

void keel_end_reads(keel_encoder *e)
{
    while (e->dying.count > 0)
        keel_push_cell(e, &e->free_cells, e->dying.items[--e->dying.count]);
    while (KEEL_UNLIKELY(e->dying_rows.count > 0))
        keel_push_cell(e, &e->free_rows, e->dying_rows.items[--e->dying_rows.count]);
}

bool keel_is_lasting_root(const keel_encoder *e, keel_name name)
{
    const keel_name_info *info = &e->fn->names.items[name];
    return name >= e->roots.first_lasting && info->type == KEEL_REF &&
           info->kind >= KEEL_NAME_LOCAL && info->kind <= KEEL_NAME_VARIABLE;
}

void keel_put_constant(keel_encoder *e, uint32_t cell, keel_name constant)
{
    keel_type type = e->fn->names.items[constant].type;
    keel_put_verb(e, KEEL_VERB_CONSTANT, type >= KEEL_PTR ? KEEL_PTR : KEEL_VOID, 0);
    keel_put(e, cell);
    keel_put_bits(e, constant);
    if (type == KEEL_PAR)
        keel_put_parallel(e, KEEL_PAR_SPLAT, cell, (const uint32_t[3]){cell});
}

uint32_t keel_read_cell(keel_encoder *e, keel_name name)
{
    const keel_name_info *info = &e->fn->names.items[name];
    if (name == 0 || (info->kind == KEEL_NAME_CONSTANT && info->bits == 0 && !is_parallel(e, name)))
        return KEEL_ZERO_CELL;
    if (info->kind == KEEL_NAME_CONSTANT) {
        uint32_t cell = is_parallel(e, name) ? keel_take_row(e, false) : keel_scratch_cell(e);
        keel_put_constant(e, cell, name);
        return cell;
    }
    keel_cell_state *state = &e->names[name];
    if (info->kind == KEEL_NAME_LOCAL && state->last_use == e->insn &&
        !keel_is_lasting_root(e, name)) {
        state->last_use = 0; /* in case it is an operand twice */
        keel_push_cell(e, is_parallel(e, name) ? &e->dying_rows : &e->dying, state->cell);
    }
    return state->cell;
}

uint32_t keel_write_cell(keel_encoder *e, keel_name name)
{
    keel_cell_state *state = &e->names[name];
    if (state->cell == 0 && is_parallel(e, name))
        state->cell = keel_take_row(e, state->last_use > e->insn);
    else if (state->cell == 0)
        state->cell = state->last_use > e->insn ? take_cell(e) : keel_scratch_cell(e);
    return state->cell;
}

static void find_last_uses(keel_encoder *e)
{
    const keel_fn *fn = e->fn;
    for (uint32_t i = 0; i < fn->insns.count; i++) {
        const keel_insn *insn = &fn->insns.items[i];
        for (uint32_t n = 0, count = keel_read_total(fn, insn); n < count; n++)
            e->names[keel_name_read(fn, insn, n)].last_use = i;
    }
}

static void give_cells_to(keel_encoder *e, keel_name_kind kind)
{
    for (keel_name name = KEEL_FIRST_PARAM; name < e->fn->names.count; name++) {
        if (e->names[name].cell == 0 && e->fn->names.items[name].kind == kind)
            e->names[name].cell = new_cells(e, e->fn->names.items[name].type);
    }
}

void keel_plan_cells(keel_encoder *e, const keel_signature *own)
{
    find_last_uses(e);
    for (keel_name name = 0; name < KEEL_FIRST_PARAM + own->param_count; name++)
        e->names[name].cell = new_cells(e, e->fn->names.items[name].type);
    const uint32_t first_variable = e->cell_count;
    for (keel_name name = e->roots.first_lasting; name < e->fn->names.count; name++)
        if (e->names[name].cell == 0 && keel_is_lasting_root(e, name))
            e->names[name].cell = e->cell_count++;
    give_cells_to(e, KEEL_NAME_VARIABLE);
    e->variable_count = e->cell_count - first_variable;
    give_cells_to(e, KEEL_NAME_SHARED);
}
