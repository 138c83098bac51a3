/* The assembler's calls, and the values that pass between a program's registers and the places
 * where the C convention has them.
 *
 * Stack arguments, and values on their way to or from a foreign register, need memory that the
 * frame does not have. So sp moves down for as long as they are passing. */
#include "emit/asm.h"
#include "lower/moves.h"

enum {
    /* A call leaves less than twice this untouched, so that with what its callee's frame leaves, it
     * stays within a guard page. */
    PROBE_STEP = 512
};

/* A keel_parts, with the program's registers. */
typedef struct parts {
    const keel_type *types;
    const keel_location *locations;
    const keel_reg *regs;
    uint32_t count;
} parts;

/* It lasts until the next is made. */
typedef struct plan {
    parts params;
    parts results;
    keel_passing passing;
} plan;

/* ---- Plans ---- */

static parts split(keel_asm *a, const keel_type *types, uint32_t count, keel_type *to,
                   const keel_location *locations)
{
    parts list = {.types = to, .locations = locations};
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t part_count = keel_parts_of(types[i], a->target->machine->word_size);
        for (uint32_t part = 0; part < part_count; part++)
            to[list.count++] = part_count == 1 ? types[i] : KEEL_I32;
    }
    return list;
}

static bool make_plan(keel_asm *a, const char *what, const char *text, plan *p)
{
    if (!keel_asm_require(a, text && *text, what, "the function has no signature"))
        return false;
    const uint64_t most = strlen(text) / 3 + 1; /* values, of up to two parts */
    if (!KEEL_RESERVE(a->unit.allocator, a->types, 3 * most) ||
        !KEEL_RESERVE(a->unit.allocator, a->locations, 2 * most)) {
        keel_unit_out_of_memory(&a->unit);
        return false;
    }
    keel_signature s;
    keel_error error;
    const keel_status status = keel_signature_read(text, a->types.items, (size_t)most, &s, &error);
    if (!keel_asm_require(a, status == KEEL_OK, what, error.message) ||
        !keel_asm_require(a, s.conv == KEEL_CONV_C, what, KEEL_NOT_C))
        return false;

    keel_type *types = a->types.items + most;
    keel_location *locations = a->locations.items;
    p->passing = keel_place_signature(a->target, &s, locations);
    p->params = split(a, s.params, s.param_count, types, locations);
    p->results =
        split(a, s.results, s.result_count, types + p->params.count, locations + p->params.count);
    return true;
}

static const char *signature_of(const keel_asm *a, keel_symbol symbol)
{
    return keel_unit_string(&a->unit, a->unit.symbols.items[symbol.index].signature);
}

static bool make_own_plan(keel_asm *a, const char *what, plan *p)
{
    return keel_asm_require(a, a->is_open, what, "") &&
           make_plan(a, what, signature_of(a, a->function), p);
}

static bool require_count(keel_asm *a, const char *what, uint32_t count, uint32_t wanted)
{
    return keel_asm_require(a, count == wanted, what,
                            a->target->machine->word_size == 4
                                ? "it needs a register for each value, and two for an i64"
                                : "it needs a register for each value");
}

/* Checks the program's registers, and gives them to the list. */
static bool assign(keel_asm *a, const char *what, parts *list, const keel_reg *regs, bool arrive)
{
    keel_regs taken = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_reg reg = regs[i];
        if (arrive && reg == KEEL_NO_REG)
            continue;
        if (!keel_asm_can_hold(a, list->types[i], reg, reg, reg)) {
            keel_asm_refuse(a, what, keel_asm_misfit(a, list->types[i]));
            return false;
        }
        if (!keel_asm_require(a, !arrive || !keel_has_bit(taken, reg), what,
                              "two values go to one register"))
            return false;
        taken |= KEEL_BIT(reg);
    }
    list->regs = regs;
    return true;
}

/* ---- Moving values ---- */

static void move_sp(keel_asm *a, int32_t bytes)
{
    const keel_reg sp = a->target->sp;
    if (bytes)
        a->target->address(&a->head.buffer, a->head.rules.machine_types[KEEL_PTR], sp,
                           keel_at(sp, bytes));
}

static void transfer(keel_asm *a, keel_op op, keel_type type, keel_reg reg, int32_t offset)
{
    keel_emit_transfer(&a->head.buffer, &a->head.rules.of[op][type], reg,
                       keel_at(a->target->sp, offset));
}

static keel_parts placed(const parts *list)
{
    return (keel_parts){list->types, list->locations, list->count};
}

/* From the program's registers to the convention's places, along with the `moves` so far. */
static void send(keel_asm *a, const parts *list, keel_view from, keel_moves *moves)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_location at = list->locations[i];
        if (at.reg != KEEL_NO_REG)
            keel_add_move(moves, at.reg, list->regs[i]);
        else
            transfer(a, KEEL_OP_STORE, list->types[i], list->regs[i], keel_offset_in(from, at));
    }
    keel_emit_moves(&a->head.buffer, &a->head.rules, moves);
    keel_finish_sending(&a->head.buffer, &a->head.rules, placed(list), from);
}

/* The other way. Returns the registers that took a value. */
static keel_regs take(keel_asm *a, const parts *list, keel_view from)
{
    keel_start_taking(&a->head.buffer, &a->head.rules, placed(list), from);
    keel_moves moves = {0};
    for (uint32_t i = 0; i < list->count; i++)
        if (list->regs[i] != KEEL_NO_REG && list->locations[i].reg != KEEL_NO_REG)
            keel_add_move(&moves, list->regs[i], list->locations[i].reg);
    keel_emit_moves(&a->head.buffer, &a->head.rules, &moves);

    keel_regs taken = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_reg reg = list->regs[i];
        if (reg == KEEL_NO_REG)
            continue;
        if (list->locations[i].reg == KEEL_NO_REG)
            transfer(a, KEEL_OP_LOAD, list->types[i], reg,
                     keel_offset_in(from, list->locations[i]));
        else if (list->types[i] == KEEL_I32 && a->target->conventions[KEEL_CONV_C].has_loose_i32s)
            keel_emit_unary(&a->head.buffer, &a->head.rules.of[KEEL_OP_WRAP][KEEL_I32], reg, reg);
        taken |= KEEL_BIT(reg);
    }
    return taken;
}

/* ---- The callee's side ---- */

/* The bytes below the frame that the list's foreign registers pass through. */
static int32_t foreign_room(const plan *p, const parts *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (keel_only_waits(list->locations[i]))
            return (int32_t)(p->passing.stack_bytes - p->passing.arg_bytes);
    return 0;
}

static keel_view callee_view(const keel_asm *a, const plan *p, int32_t room)
{
    return (keel_view){room + (int32_t)a->frame->depth, -(int32_t)p->passing.arg_bytes, NULL};
}

void keel_asm_receive(keel_asm *a, const keel_reg *regs, uint32_t count)
{
    const char *const what = "receive";
    const uint32_t prologue_bytes = a->frame == &a->own_frame ? a->prologue_bytes : 0;
    plan p;
    if (!make_own_plan(a, what, &p) ||
        !keel_asm_require(a, keel_asm_bytes_so_far(a) == prologue_bytes, what,
                          "only keel_asm_enter may come before it") ||
        !require_count(a, what, count, p.params.count) || !assign(a, what, &p.params, regs, true))
        return;
    const int32_t room = foreign_room(&p, &p.params);
    move_sp(a, -room);
    take(a, &p.params, callee_view(a, &p, room));
    move_sp(a, room);
}

keel_address keel_asm_param_address(keel_asm *a, uint32_t index)
{
    const char *const what = "param_address";
    plan p;
    if (make_own_plan(a, what, &p) &&
        keel_asm_require(a, index < p.params.count, what, "there is no such parameter")) {
        const keel_location at = p.params.locations[index];
        if (at.reg == KEEL_NO_REG && at.foreign == KEEL_NO_REG)
            return keel_at(a->target->sp, keel_offset_in(callee_view(a, &p, 0), at));
    }
    return keel_at(KEEL_NO_REG, 0);
}

void keel_asm_return(keel_asm *a, const keel_reg *regs, uint32_t count)
{
    const char *const what = "return";
    plan p;
    if (!make_own_plan(a, what, &p) || !require_count(a, what, count, p.results.count) ||
        !assign(a, what, &p.results, regs, false))
        return;
    const int32_t room = foreign_room(&p, &p.results);
    move_sp(a, -room);
    send(a, &p.results, callee_view(a, &p, room), &(keel_moves){0});
    move_sp(a, room);
    keel_asm_ret(a);
}

/* ---- The caller's side ---- */

/* Moves sp down, in steps that cannot pass over a guard page. */
static void make_room(keel_asm *a, uint32_t bytes)
{
    const keel_reg scratch = a->target->classes[a->target->class_of[KEEL_PTR]].scratch;
    while (bytes) {
        const uint32_t step = bytes < PROBE_STEP ? bytes : PROBE_STEP;
        if (a->frame->local_bytes >= PROBE_STEP || step == PROBE_STEP)
            transfer(a, KEEL_OP_LOAD, KEEL_PTR, scratch, 0);
        move_sp(a, -(int32_t)step);
        bytes -= step;
        /* Or its first touch could come as the window is saved, when a fault cannot be resumed. */
        if (a->frame->has_window && !bytes)
            transfer(a, KEEL_OP_LOAD, KEEL_PTR, scratch,
                     -a->target->machine->windows.reserved_bytes);
    }
}

static bool overwrites(const parts *params, keel_reg reg)
{
    for (uint32_t i = 0; i < params->count; i++) {
        const keel_location at = params->locations[i];
        if (at.reg == reg)
            return params->regs[i] != reg || at.is_widened;
        if (reg >= at.foreign && reg < at.foreign + at.words)
            return true;
    }
    return false;
}

static void emit_call(keel_asm *a, keel_callee callee, const plan *p)
{
    /* A callee that is in an argument's way goes to call_target. If C preserves that, it may hold
     * a value of the program's, which waits above the arguments. */
    const keel_reg target = a->target->call_target;
    const bool is_in_the_way = callee.reg != KEEL_NO_REG && overwrites(&p->params, callee.reg);
    const bool borrows =
        is_in_the_way && keel_has_bit(a->target->conventions[KEEL_CONV_C].preserved, target);
    const uint32_t above = p->passing.stack_bytes;
    const uint32_t needed = above + (borrows ? a->target->machine->stack_alignment : 0);
    const uint32_t room = needed > keel_asm_home_bytes(a) ? needed : 0;
    keel_moves moves = {0};
    if (is_in_the_way) {
        keel_add_move(&moves, target, callee.reg);
        callee.reg = target;
    }

    keel_buffer *b = &a->head.buffer;
    make_room(a, room);
    if (borrows)
        transfer(a, KEEL_OP_STORE, KEEL_PTR, target, (int32_t)above);
    send(a, &p->params, (keel_view){0}, &moves);
    a->target->call(b, callee);
    if (room)
        keel_buffer_note(b, KEEL_NOTE_DEPTH, b->cursor, a->frame->depth + room);
    const keel_regs taken = take(a, &p->results, (keel_view){0});
    if (borrows && !keel_has_bit(taken, target))
        transfer(a, KEEL_OP_LOAD, KEEL_PTR, target, (int32_t)above);
    move_sp(a, (int32_t)room);
}

static void call_with(keel_asm *a, keel_callee callee, const char *signature, const keel_reg *regs,
                      uint32_t count)
{
    const char *const what = "call";
    plan p;
    if (make_plan(a, what, signature, &p) &&
        require_count(a, what, count, p.params.count + p.results.count) &&
        assign(a, what, &p.params, regs, false) &&
        (!p.results.count || assign(a, what, &p.results, regs + p.params.count, true)))
        emit_call(a, callee, &p);
}

static bool require_frame(keel_asm *a)
{
    return keel_asm_require(a, a->is_open && a->frame->calls, "call",
                            "keel_asm_enter must come first");
}

static bool can_call(keel_asm *a, keel_symbol callee)
{
    return require_frame(a) && keel_asm_require_symbol(a, callee, "call");
}

static bool can_call_reg(keel_asm *a, keel_reg callee)
{
    return require_frame(a) &&
           keel_asm_require(a, keel_asm_can_hold(a, KEEL_PTR, callee, callee, callee), "call",
                            KEEL_BAD_REGISTER);
}

void keel_asm_call(keel_asm *a, keel_symbol callee)
{
    if (can_call(a, callee))
        a->target->call(&a->head.buffer, keel_unit_callee(&a->unit, callee));
}

void keel_asm_call_reg(keel_asm *a, keel_reg callee)
{
    if (can_call_reg(a, callee))
        a->target->call(&a->head.buffer, (keel_callee){.reg = callee});
}

void keel_asm_call_with(keel_asm *a, keel_symbol callee, const keel_reg *regs, uint32_t count)
{
    if (can_call(a, callee))
        call_with(a, keel_unit_callee(&a->unit, callee), signature_of(a, callee), regs, count);
}

void keel_asm_call_reg_with(keel_asm *a, keel_reg callee, const char *signature,
                            const keel_reg *regs, uint32_t count)
{
    if (can_call_reg(a, callee))
        call_with(a, (keel_callee){.reg = callee}, signature, regs, count);
}
