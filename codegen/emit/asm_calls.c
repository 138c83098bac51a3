/* The assembler's calls, and the values that pass between a program's registers and the places
 * where a convention has them.
 *
 * Stack arguments, and values on their way to or from a foreign register, need memory that the
 * frame does not have. So sp moves down for as long as they are passing. */
#include "emit/asm.h"

#include "emit/exits.h"
#include "emit/moves.h"

enum {
    /* A call leaves less than twice this untouched, so that with what its callee's frame leaves, it
     * stays within a guard page. */
    PROBE_STEP = 512
};

typedef keel_asm_parts parts;
typedef keel_asm_plan plan;

/* ---- Checks ---- */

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

/* From the program's registers to the convention's places, along with the `moves` so far. */
static void send(keel_asm *a, const parts *list, keel_view from, keel_moves *moves)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_location at = list->locations[i];
        if (at.reg != KEEL_NO_REG)
            keel_add_move(moves, keel_reg_in(a->target, from, at.reg), list->regs[i]);
        else
            keel_asm_on_stack(a, KEEL_OP_STORE, list->types[i], list->regs[i],
                              keel_offset_in(from, at));
    }
    keel_emit_moves(&a->head.buffer, &a->head.rules, moves);
    if (KEEL_UNLIKELY(list->needs_finishing))
        keel_finish_sending(&a->head.buffer, &a->head.rules, keel_asm_placed(list), from);
}

/* The other way. Returns the registers that took a value. */
static keel_regs take(keel_asm *a, const parts *list, keel_view from, keel_conv conv)
{
    if (KEEL_UNLIKELY(list->needs_finishing))
        keel_start_taking(&a->head.buffer, &a->head.rules, keel_asm_placed(list), from);
    keel_moves moves;
    moves.pending = 0;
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
            keel_asm_on_stack(a, KEEL_OP_LOAD, list->types[i], reg,
                              keel_offset_in(from, list->locations[i]));
        else if (list->types[i] == KEEL_I32 && a->target->conventions[conv].has_loose_i32s)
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
    const uint32_t start = a->frame == &a->own_frame ? a->prologue_end : a->extras.entry_start;
    plan p;
    if (!keel_asm_make_own_plan(a, what, &p) ||
        !keel_asm_require(a, keel_asm_bytes_so_far(a) == start, what,
                          "only keel_asm_enter may come before it") ||
        !require_count(a, what, count, p.params.count) || !assign(a, what, &p.params, regs, true))
        return;
    const int32_t room = foreign_room(&p, &p.params);
    keel_asm_move_sp(a, -room);
    take(a, &p.params, callee_view(a, &p, room), p.signature.conv);
    keel_asm_move_sp(a, room);
}

/* NULL after refusing. */
static const keel_location *find_param(keel_asm *a, const char *what, uint32_t index, plan *p)
{
    return keel_asm_make_own_plan(a, what, p) &&
                   keel_asm_require(a, index < p->params.count, what, "there is no such parameter")
               ? &p->params.locations[index]
               : NULL;
}

keel_address keel_asm_param_address(keel_asm *a, uint32_t index)
{
    plan p;
    const keel_location *at = find_param(a, "param_address", index, &p);
    return at && at->reg == KEEL_NO_REG && at->foreign == KEEL_NO_REG
               ? keel_at(a->target->sp, keel_offset_in(callee_view(a, &p, 0), *at))
               : keel_at(KEEL_NO_REG, 0);
}

keel_reg keel_asm_param_reg(keel_asm *a, uint32_t index)
{
    plan p;
    const keel_location *at = find_param(a, "param_reg", index, &p);
    return at ? at->reg : KEEL_NO_REG;
}

void keel_asm_return(keel_asm *a, const keel_reg *regs, uint32_t count)
{
    const char *const what = "return";
    plan p;
    if (!keel_asm_make_own_plan(a, what, &p) || !require_count(a, what, count, p.results.count) ||
        !assign(a, what, &p.results, regs, false))
        return;
    const int32_t room = foreign_room(&p, &p.results);
    keel_asm_move_sp(a, -room);
    send(a, &p.results, callee_view(a, &p, room), &(keel_moves){0});
    keel_asm_move_sp(a, room);
    keel_asm_ret(a);
}

/* ---- The caller's side ---- */

/* Moves sp down, in steps that cannot pass over a guard page. */
static void make_room(keel_asm *a, uint32_t bytes)
{
    const keel_reg scratch = keel_word_scratch(a->target);
    while (bytes) {
        const uint32_t step = bytes < PROBE_STEP ? bytes : PROBE_STEP;
        if (a->frame->local_bytes >= PROBE_STEP || step == PROBE_STEP)
            keel_asm_on_stack(a, KEEL_OP_LOAD, KEEL_PTR, scratch, 0);
        keel_asm_move_sp(a, -(int32_t)step);
        bytes -= step;
        /* Or its first touch could come as the window is saved, when a fault cannot be resumed. */
        if (a->frame->has_window && !bytes)
            keel_asm_on_stack(a, KEEL_OP_LOAD, KEEL_PTR, scratch,
                              -a->target->machine->windows.reserved_bytes);
    }
}

static bool overwrites(const keel_asm *a, const parts *params, keel_view view, keel_reg reg)
{
    for (uint32_t i = 0; i < params->count; i++) {
        const keel_location at = params->locations[i];
        if (at.reg != KEEL_NO_REG && keel_reg_in(a->target, view, at.reg) == reg)
            return params->regs[i] != reg || at.is_widened;
        if (reg >= at.foreign && reg < at.foreign + at.words + at.is_bits)
            return true;
    }
    return false;
}

/* Where a call leads. A patchable one starts as the callee's symbol. */
typedef struct destination {
    keel_callee callee;
    const char *signature;
    keel_site *site; /* NULL, or where to put the number of a patchable one */
} destination;

/* Comes once the arguments are in place, so `through` may be the scratch register. */
static keel_callee reach(keel_asm *a, const destination *to, keel_reg through)
{
    if (!to->site)
        return to->callee;
    *to->site = keel_asm_symbol_site(a, through, to->callee.symbol);
    return (keel_callee){.reg = through};
}

/* Returns the label to bind at the return address, or 0 if no link was asked for. */
KEEL_INLINE keel_label link_exit(keel_asm *a, int32_t rise)
{
    const keel_address anchor = a->extras.anchor;
    if (KEEL_LIKELY(anchor.base == KEEL_NO_REG))
        return (keel_label){0};
    a->extras.anchor.base = KEEL_NO_REG;
    return keel_emit_exit(&a->head.buffer, &a->head.rules, a->frame, rise, anchor);
}

inline void keel_asm_transfer_control(keel_asm *a, keel_callee callee, uint32_t room, uint32_t pops,
                                      keel_label returned)
{
    keel_buffer *b = &a->head.buffer;
    a->target->call(b, callee);
    if (room != pops)
        keel_buffer_note(b, KEEL_NOTE_DEPTH, b->cursor, a->frame->depth + room - pops);
    if (KEEL_LIKELY(!a->has_extras))
        return;
    if (returned.index)
        keel_buffer_bind(b, returned);
    keel_note_encoded_map(b, a->extras.map);
}

/* Stores or loads each of `regs` but those `skipped`, in the words from `offset` up. */
static void move_waiting(keel_asm *a, keel_op op, keel_regs regs, keel_regs skipped, int32_t offset)
{
    KEEL_EACH_BIT(reg, regs) {
        if (!keel_has_bit(skipped, reg))
            keel_asm_on_stack(a, op, KEEL_PTR, (keel_reg)reg, offset);
        offset += (int32_t)a->target->machine->word_size;
    }
}

static void emit_call(keel_asm *a, destination to, const plan *p)
{
    /* A callee that is in an argument's way goes to call_target. If the convention preserves that,
     * it may hold a value of the program's, which waits above the arguments. So does a pin that C
     * may change. */
    const keel_machine *machine = a->target->machine;
    const keel_regs preserved = a->target->conventions[p->signature.conv].preserved;
    keel_regs waiting = p->signature.conv == KEEL_CONV_C ? a->pins & ~preserved : 0;
    keel_moves moves = {0};
    if (to.callee.reg != KEEL_NO_REG && overwrites(a, &p->params, (keel_view){0}, to.callee.reg)) {
        keel_add_move(&moves, a->target->call_target, to.callee.reg);
        to.callee.reg = a->target->call_target;
        waiting |= preserved & KEEL_BIT(to.callee.reg);
    }
    const uint32_t above = p->passing.stack_bytes;
    const uint32_t pops = p->passing.pops;
    const uint32_t needed = (uint32_t)keel_align_up(
        above + keel_count_bits(waiting) * machine->word_size, machine->stack_alignment);
    const uint32_t room = pops || needed > keel_asm_home_bytes(a) ? needed : 0;

    const keel_label returned = link_exit(a, (int32_t)pops - (int32_t)room);
    make_room(a, room);
    move_waiting(a, KEEL_OP_STORE, waiting, 0, (int32_t)above);
    send(a, &p->params, (keel_view){0}, &moves);
    keel_asm_transfer_control(a, reach(a, &to, keel_word_scratch(a->target)), room, pops, returned);
    const keel_view after = {-(int32_t)pops, -(int32_t)pops, NULL};
    const keel_regs taken = take(a, &p->results, after, p->signature.conv);
    move_waiting(a, KEEL_OP_LOAD, waiting, taken, (int32_t)(above - pops));
    keel_asm_move_sp(a, (int32_t)(room - pops));
}

/* Whether the frame keeps all that this function must, and a callee of `conv` need not. */
static bool keeps_enough(const keel_asm *a, keel_conv conv)
{
    return !(keel_asm_convention(a)->preserved & ~a->target->conventions[conv].preserved &
             ~a->frame->saved);
}

static void call_with(keel_asm *a, destination to, const keel_reg *regs, uint32_t count)
{
    const char *const what = "call";
    plan p;
    if (keel_asm_make_plan(a, what, to.signature, &p) &&
        keel_asm_require(a, keeps_enough(a, p.signature.conv), what,
                         "the frame must save every register that this callee does not keep") &&
        require_count(a, what, count, p.params.count + p.results.count) &&
        assign(a, what, &p.params, regs, false) &&
        (!p.results.count || assign(a, what, &p.results, regs + p.params.count, true)))
        emit_call(a, to, &p);
}

static destination to_symbol(const keel_asm *a, keel_symbol callee, keel_site *site)
{
    return (destination){keel_unit_callee(&a->unit, callee), keel_asm_signature_of(a, callee),
                         site};
}

static bool can_call(keel_asm *a, keel_symbol callee)
{
    return keel_asm_require_frame(a, "call") && keel_asm_require_symbol(a, callee, "call");
}

static bool can_call_reg(keel_asm *a, keel_reg callee)
{
    return keel_asm_require_frame(a, "call") && keel_asm_require_word(a, callee, "call");
}

void keel_asm_call(keel_asm *a, keel_symbol callee)
{
    if (can_call(a, callee))
        keel_asm_transfer_control(a, keel_unit_callee(&a->unit, callee), 0, 0, link_exit(a, 0));
}

void keel_asm_call_reg(keel_asm *a, keel_reg callee)
{
    if (can_call_reg(a, callee))
        keel_asm_transfer_control(a, (keel_callee){.reg = callee}, 0, 0, link_exit(a, 0));
}

void keel_asm_call_with(keel_asm *a, keel_symbol callee, const keel_reg *regs, uint32_t count)
{
    if (can_call(a, callee))
        call_with(a, to_symbol(a, callee, NULL), regs, count);
}

void keel_asm_call_reg_with(keel_asm *a, keel_reg callee, const char *signature,
                            const keel_reg *regs, uint32_t count)
{
    if (can_call_reg(a, callee))
        call_with(a, (destination){.callee.reg = callee, .signature = signature}, regs, count);
}

keel_site keel_asm_patchable_call(keel_asm *a, keel_symbol callee, const keel_reg *regs,
                                  uint32_t count)
{
    keel_site site = {KEEL_ABSENT};
    if (can_call(a, callee))
        call_with(a, to_symbol(a, callee, &site), regs, count);
    return site;
}

/* ---- Tail calls ---- */

static const char tail_call[] = "tail_call";

/* The frame, with `arg_bytes` more at the start of its locals. */
static keel_frame with_arguments(keel_asm *a, uint32_t arg_bytes)
{
    keel_frame frame = *a->frame;
    if (arg_bytes) {
        frame.local_bytes += arg_bytes;
        a->target->lay_out_frame(&frame);
        make_room(a, frame.depth - a->frame->depth);
    }
    return frame;
}

static void emit_tail_call(keel_asm *a, destination to, const plan *p)
{
    const keel_view view = {a->frame->locals, a->frame->locals, a->frame};
    const bool is_plain_jump = !a->frame->calls && !a->frame->pops;
    const bool must_move =
        to.callee.reg != KEEL_NO_REG && (overwrites(a, &p->params, view, to.callee.reg) ||
                                         keel_has_bit(a->frame->saved, to.callee.reg));
    const keel_reg spare =
        is_plain_jump && to.site ? keel_word_scratch(a->target) : a->target->call_target;
    const bool needs_window =
        (must_move || to.site) && keel_has_bit(keel_asm_convention(a)->preserved, spare);
    if ((p->passing.arg_bytes || needs_window) && !keel_asm_require_frame(a, tail_call))
        return;
    keel_moves moves = {0};
    if (must_move) {
        keel_add_move(&moves, spare, to.callee.reg);
        to.callee.reg = spare;
    }
    const keel_frame frame = with_arguments(a, p->passing.arg_bytes);
    send(a, &p->params, view, &moves);
    a->target->tail_call(&a->head.buffer, is_plain_jump ? NULL : &frame, p->passing.arg_bytes,
                         reach(a, &to, spare));
}

static bool has_own_results(keel_asm *a, const keel_signature *callee)
{
    plan own;
    return keel_asm_make_own_plan(a, tail_call, &own) &&
           own.signature.result_count == callee->result_count &&
           memcmp(own.signature.results, callee->results,
                  callee->result_count * sizeof(keel_type)) == 0;
}

static void tail_call_with(keel_asm *a, destination to, const keel_reg *regs, uint32_t count)
{
    plan p;
    if (keel_asm_require(a, a->is_open, tail_call, "") &&
        keel_asm_make_plan(a, tail_call, to.signature, &p) &&
        keel_asm_require(a, a->extras.conv == KEEL_CONV_KEEL && p.signature.conv == KEEL_CONV_KEEL,
                         tail_call, "both functions need Keel's convention") &&
        keel_asm_require(a, has_own_results(a, &p.signature), tail_call,
                         "the callee has other results") &&
        require_count(a, tail_call, count, p.params.count) &&
        assign(a, tail_call, &p.params, regs, false))
        emit_tail_call(a, to, &p);
}

void keel_asm_tail_call(keel_asm *a, keel_symbol callee, const keel_reg *regs, uint32_t count)
{
    if (keel_asm_require_symbol(a, callee, tail_call))
        tail_call_with(a, to_symbol(a, callee, NULL), regs, count);
}

void keel_asm_tail_call_reg(keel_asm *a, keel_reg callee, const char *signature,
                            const keel_reg *regs, uint32_t count)
{
    if (keel_asm_require_word(a, callee, tail_call))
        tail_call_with(a, (destination){.callee.reg = callee, .signature = signature}, regs, count);
}

keel_site keel_asm_patchable_tail_call(keel_asm *a, keel_symbol callee, const keel_reg *regs,
                                       uint32_t count)
{
    keel_site site = {KEEL_ABSENT};
    if (keel_asm_require_symbol(a, callee, tail_call))
        tail_call_with(a, to_symbol(a, callee, &site), regs, count);
    return site;
}
