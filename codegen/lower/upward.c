/* Keeps parallel values on the upward stack, and passes them there.
 *
 * A function's slots are numbered from 0 to `max`: first the block of its arguments and results,
 * then its spills. Those from max + 1 on are the block of the function that it calls. */
#include "lower/upward.h"

uint32_t keel_least_upward_size(const keel_fn *fn)
{
    const uint32_t block = fn->signatures->records.items[fn->sig.index].passing.upward_slots;
    for (keel_name name = 0; name < fn->names.count; name++)
        if (fn->names.items[name].type == KEEL_PAR)
            return block ? block : 1;
    return 0;
}

void keel_open_upward(keel_fast *f)
{
    const keel_target *target = f->target;
    f->regs_of[KEEL_PAR] = keel_class_of(target, KEEL_PAR)->allocatable & f->allocatable;
    f->next_upward = f->fn->signatures->records.items[f->fn->sig.index].passing.upward_slots;
    f->free_upward.count = 0;
}

/* The stack's pointer stands just above slot `max`. */
static int32_t offset_of(const keel_fast *f, uint32_t index)
{
    const int32_t max = (int32_t)f->frame.upward_size - 1;
    return (int32_t)index - max - 1;
}

void keel_take_upward_slot(const keel_fast *f, keel_place *place, uint32_t index)
{
    place->slot = (uint64_t)(uint32_t)offset_of(f, index) + 1;
}

void keel_find_upward_slot(keel_fast *f, keel_place *place)
{
    if (place->borrows_slot && f->free_upward.count)
        place->slot = f->free_upward.items[--f->free_upward.count];
    else
        keel_take_upward_slot(f, place, f->next_upward++);
}

static void transfer(keel_fast *f, keel_op op, keel_reg reg, uint32_t index)
{
    keel_emit_transfer(&f->buffer, &f->rules.of[op][KEEL_PAR], reg,
                       keel_at(f->target->sp, offset_of(f, index)));
}

static void push_param(keel_fast *f, keel_name name, uint32_t index)
{
    keel_reg reg = keel_place_of(f, name)->reg;
    if (reg == KEEL_NO_REG) {
        reg = keel_scratch_for(f, KEEL_PAR);
        keel_load_name(f, name, reg);
    }
    transfer(f, KEEL_OP_STORE, reg, index);
}

/* The slot that is the only place where the name is, or UINT32_MAX. */
static uint32_t only_slot(keel_fast *f, keel_name name)
{
    if (keel_place_of(f, name)->reg != KEEL_NO_REG || keel_is_constant(f, name))
        return UINT32_MAX;
    return (uint32_t)(keel_slot_of(f, name).offset - offset_of(f, 0));
}

#define EACH_PARALLEL(i, f, list)                   \
    for (uint32_t i = 0; (i) < (list).count; (i)++) \
        if (keel_place_of(f, (list).names[i])->type == KEEL_PAR)

/* They go in order, so one whose slot would be overwritten before its turn waits above them all. */
static void replace_block(keel_fast *f, keel_operand_list list)
{
    const uint32_t aside = f->frame.upward_size + list.sig->passing.upward_slots;
    EACH_PARALLEL(i, f, list)
    {
        const uint32_t to = list.locations[i].offset;
        if (only_slot(f, list.names[i]) < to)
            push_param(f, list.names[i], aside + to);
    }
    EACH_PARALLEL(i, f, list)
    {
        const uint32_t from = only_slot(f, list.names[i]);
        const uint32_t to = list.locations[i].offset;
        if (from < to) {
            transfer(f, KEEL_OP_LOAD, keel_scratch_for(f, KEEL_PAR), aside + to);
            transfer(f, KEEL_OP_STORE, keel_scratch_for(f, KEEL_PAR), to);
        } else if (from > to) {
            push_param(f, list.names[i], to);
        }
    }
}

void keel_push_params(keel_fast *f, keel_operand_list list, bool leaves)
{
    if (leaves) {
        replace_block(f, list);
        return;
    }
    EACH_PARALLEL(i, f, list)
    push_param(f, list.names[i], f->frame.upward_size + list.locations[i].offset);
}

void keel_pop_params(keel_fast *f, const keel_insn *call, keel_operand_list list,
                     const uint32_t *uses)
{
    for (uint32_t i = 0; i < list.sig->result_count; i++)
        if (keel_place_of(f, call->out + i)->type == KEEL_PAR && !keel_dies(f, uses[i]))
            transfer(f, KEEL_OP_LOAD, keel_fresh_result(f, call->out + i, uses[i]),
                     f->frame.upward_size + list.locations[list.count + i].offset);
}
