/* The stubs by which keel_invoke enters assembled functions: see keel_cell. The compiler builds
 * its own in IR, which can pass structs, but a program that only assembles links no builder.
 *
 * From sp up, a stub's locals are the call's part of the stack, the address of the cells, and room
 * for each result. Results may fill every register, so they wait there. */
#include "emit/asm.h"

#include <keel/c_type.h>

enum {
    CELL_BYTES = 8,
    RECENT_STUBS = 16,
};

void keel_asm_export(keel_asm *a, keel_symbol function)
{
    if (function.index >= a->unit.symbols.count ||
        a->unit.symbols.items[function.index].import != KEEL_ABSENT)
        keel_fail_first(&a->unit.error, KEEL_INVALID,
                        "export: symbol %u is not a function of this object", function.index);
    else if (!*keel_asm_signature_of(a, function))
        keel_unit_refuse_symbol(&a->unit, function.index, "export: it has no signature");
    else if (keel_unit_is_open(&a->unit) && !KEEL_PUSH(a->unit.allocator, a->exports, function))
        keel_unit_out_of_memory(&a->unit);
}

typedef struct stub {
    keel_asm *a;
    keel_asm_plan plan;
    keel_reg cells;
    int32_t cells_slot;
    uint32_t pin_count;
} stub;

/* Where a cell has a value of `type`. For a half of a wider value, `is_high` says which. */
static keel_address in_cell(const stub *s, uint32_t cell, keel_type type, bool is_high)
{
    const keel_machine *machine = s->a->target->machine;
    const bool is_second = keel_type_size(type, machine->word_size) < CELL_BYTES &&
                           is_high != (machine->byte_order == KEEL_BIG_ENDIAN);
    return keel_at(s->cells, (int32_t)(cell * CELL_BYTES) + (is_second ? CELL_BYTES / 2 : 0));
}

static void emit_access(const stub *s, keel_op op, keel_type type, keel_reg reg, keel_address at)
{
    keel_emit_transfer(&s->a->head.buffer, &s->a->head.rules.of[op][type], reg, at);
}

static keel_reg scratch_for(const stub *s, keel_type type)
{
    return keel_class_of(s->a->target, type)->scratch;
}

static uint32_t parts_of(const stub *s, keel_type type)
{
    return keel_parts_of(type, s->a->target->machine->word_size);
}

static void send_arguments(const stub *s)
{
    keel_asm *a = s->a;
    const keel_view view = {a->frame->locals, a->frame->locals, NULL};
    const keel_asm_parts *params = &s->plan.params;
    for (uint32_t i = 0; i < s->pin_count; i++)
        emit_access(s, KEEL_OP_LOAD, KEEL_PTR, a->target->pins.regs[i],
                    in_cell(s, KEEL_CELL_PINS + i, KEEL_PTR, false));
    for (uint32_t i = 0, part = 0; i < s->plan.signature.param_count; i++) {
        for (uint32_t half = 0; half < parts_of(s, s->plan.signature.params[i]); half++, part++) {
            const keel_type type = params->types[part];
            const keel_location at = params->locations[part];
            const keel_reg reg = at.reg != KEEL_NO_REG ? at.reg : scratch_for(s, type);
            emit_access(s, KEEL_OP_LOAD, type, reg, in_cell(s, KEEL_CELL_VALUES + i, type, half));
            if (at.reg == KEEL_NO_REG)
                keel_asm_on_stack(a, KEEL_OP_STORE, type, reg, keel_offset_in(view, at));
        }
    }
    emit_access(s, KEEL_OP_LOAD, KEEL_PTR, s->cells, in_cell(s, KEEL_CELL_CALLEE, KEEL_PTR, false));
    keel_finish_sending(&a->head.buffer, &a->head.rules, keel_asm_placed(params), view);
}

static int32_t result_slot(const stub *s, uint32_t part)
{
    const keel_location at = s->plan.results.locations[part];
    return at.reg != KEEL_NO_REG ? s->cells_slot + (int32_t)(1 + part) * CELL_BYTES
                                 : s->a->frame->locals + (int32_t)at.offset;
}

static void set_results_aside(const stub *s)
{
    keel_asm *a = s->a;
    const keel_asm_parts *results = &s->plan.results;
    keel_start_taking(&a->head.buffer, &a->head.rules, keel_asm_placed(results),
                      (keel_view){a->frame->locals, a->frame->locals, NULL});
    for (uint32_t i = 0; i < results->count; i++)
        if (results->locations[i].reg != KEEL_NO_REG)
            keel_asm_on_stack(a, KEEL_OP_STORE, results->types[i], results->locations[i].reg,
                              result_slot(s, i));
}

/* Fills the other half of a cell that holds a narrow value. */
static void extend_cell(const stub *s, uint32_t cell, keel_type type)
{
    if (keel_type_size(type, s->a->target->machine->word_size) < CELL_BYTES)
        emit_access(s, KEEL_OP_STORE, KEEL_I32, keel_asm_scratch_const(s->a, KEEL_I32, 0),
                    in_cell(s, cell, KEEL_I32, true));
}

static void store_results(const stub *s)
{
    for (uint32_t i = 0; i < s->pin_count; i++) {
        emit_access(s, KEEL_OP_STORE, KEEL_PTR, s->a->target->pins.regs[i],
                    in_cell(s, KEEL_CELL_PINS + i, KEEL_PTR, false));
        extend_cell(s, KEEL_CELL_PINS + i, KEEL_PTR);
    }
    for (uint32_t i = 0, part = 0; i < s->plan.signature.result_count; i++) {
        for (uint32_t half = 0; half < parts_of(s, s->plan.signature.results[i]); half++, part++) {
            const keel_type type = s->plan.results.types[part];
            keel_asm_on_stack(s->a, KEEL_OP_LOAD, type, scratch_for(s, type), result_slot(s, part));
            emit_access(s, KEEL_OP_STORE, type, scratch_for(s, type),
                        in_cell(s, KEEL_CELL_VALUES + i, type, half));
        }
        extend_cell(s, KEEL_CELL_VALUES + i, keel_held_type(s->plan.signature.results[i]));
    }
}

static void emit_body(const stub *s)
{
    keel_asm *a = s->a;
    const uint32_t pops = s->plan.passing.pops;
    keel_asm_on_stack(a, KEEL_OP_STORE, KEEL_PTR, s->cells, s->cells_slot);
    send_arguments(s);
    keel_asm_transfer_control(a, (keel_callee){.reg = s->cells}, 0, pops, (keel_label){0});
    keel_asm_move_sp(a, -(int32_t)pops);
    set_results_aside(s);

    const keel_label done = keel_asm_label(a);
    const bool is_first_taken = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_I32, 0) == s->cells;
    const keel_reg cause = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_I32, is_first_taken);
    keel_asm_on_stack(a, KEEL_OP_LOAD, KEEL_PTR, s->cells, s->cells_slot);
    emit_access(s, KEEL_OP_LOAD, KEEL_I32, cause, in_cell(s, KEEL_CELL_CAUSE, KEEL_I32, false));
    keel_asm_branch_imm(a, KEEL_NE, KEEL_I32, cause, KEEL_TRAP_NONE, done);
    store_results(s);
    keel_asm_bind(a, done);
    keel_asm_ret(a);
}

/* Returns the stub's offset, or KEEL_ABSENT. */
static uint32_t add_stub(keel_asm *a, keel_symbol function)
{
    const keel_symbol symbol = keel_asm_declare_as(a, "(entry stub)", "(ptr)");
    stub s = {.a = a, .cells = a->target->call_target};
    keel_asm_begin(a, symbol);
    a->function = function; /* for an error to name */
    if (keel_unit_failed(&a->unit) ||
        !keel_asm_make_plan(a, "export", keel_asm_signature_of(a, function), &s.plan))
        return KEEL_ABSENT;
    a->function = symbol;
    const uint32_t outgoing = (uint32_t)keel_align_up(s.plan.passing.stack_bytes, CELL_BYTES);
    const keel_address locals = keel_asm_enter(a, keel_asm_all_saved(a),
                                               outgoing + (1 + s.plan.results.count) * CELL_BYTES);
    keel_asm_receive(a, &s.cells, 1);
    if (keel_unit_failed(&a->unit))
        return KEEL_ABSENT;
    s.cells_slot = locals.offset + (int32_t)outgoing;
    s.pin_count = s.plan.signature.conv == KEEL_CONV_KEEL ? a->pin_count : 0;
    keel_asm_extras_of(a)->flags |= KEEL_FUNCTION_IS_STUB;
    emit_body(&s);
    keel_asm_end_function(a);
    if (keel_unit_failed(&a->unit))
        return KEEL_ABSENT;
    keel_write_le32(keel_unit_column(&a->unit, symbol, KEEL_FUNCTION_ENTRY),
                    a->own_frame.depth - (uint32_t)s.cells_slot);
    return keel_read_le32(keel_unit_column(&a->unit, symbol, KEEL_FUNCTION_OFFSET));
}

/* An object has few signatures as a rule, so only the latest stubs are looked at for sharing. */
typedef struct recent_stubs {
    keel_symbol callees[RECENT_STUBS];
    uint32_t count;
} recent_stubs;

static uint32_t stub_for(keel_asm *a, recent_stubs *recent, keel_symbol function)
{
    for (uint32_t i = 0; i < recent->count && i < RECENT_STUBS; i++)
        if (strcmp(keel_asm_signature_of(a, recent->callees[i]),
                   keel_asm_signature_of(a, function)) == 0)
            return keel_read_le32(
                keel_unit_column(&a->unit, recent->callees[i], KEEL_FUNCTION_ENTRY));
    recent->callees[recent->count++ % RECENT_STUBS] = function;
    return add_stub(a, function);
}

void keel_asm_add_stubs(keel_asm *a)
{
    recent_stubs recent = {0};
    for (uint32_t i = 0; i < a->exports.count && keel_unit_is_whole(&a->unit); i++)
        keel_unit_export(&a->unit, a->exports.items[i], stub_for(a, &recent, a->exports.items[i]));
    a->exports.count = 0;
}
