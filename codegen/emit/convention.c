/* Reads a port's description of a calling convention. */
#include "emit/placer.h"

#include <keel/c_abi.h>

enum {
    DOUBLEWORD = 8
};

typedef keel_placer placer;

static const keel_reg_list *list_for(const placer *p, keel_type type)
{
    return p->has_results ? keel_result_regs(p->target, p->convention, type)
                          : &p->convention->args[p->target->class_of[type]];
}

static keel_location in_register(const placer *p, keel_type type, keel_reg reg)
{
    return keel_has_bit(p->target->classes[p->target->class_of[type]].allocatable, reg)
               ? (keel_location){.reg = reg, .foreign = KEEL_NO_REG}
               : (keel_location){.reg = KEEL_NO_REG, .foreign = reg};
}

/* `offset` is that of the value's first word. */
static keel_location on_stack(const placer *p, keel_type type, uint32_t offset)
{
    const keel_machine *machine = p->target->machine;
    const uint32_t size = keel_type_size(type, machine->word_size);
    if (machine->byte_order == KEEL_BIG_ENDIAN && size < machine->word_size)
        offset += machine->word_size - size;
    return (keel_location){.offset = offset, .reg = KEEL_NO_REG, .foreign = KEEL_NO_REG};
}

static keel_reg take_register(placer *p, keel_type type)
{
    const uint8_t group = p->target->class_of[type];
    if (type == KEEL_F64 && p->convention->skips_halves)
        p->spare_halves = 0;
    if (type == KEEL_F32 && p->spare_halves) {
        const uint32_t index = keel_lowest_bit(p->spare_halves);
        p->spare_halves &= p->spare_halves - 1;
        return p->convention->upper_halves.regs[index];
    }
    if (p->taken[group] >= list_for(p, type)->count) {
        p->spare_halves = type == KEEL_F64 ? 0 : p->spare_halves;
        return KEEL_NO_REG;
    }
    const uint8_t index = p->taken[group]++;
    if (type == KEEL_F32 && index < p->convention->upper_halves.count)
        p->spare_halves = 1U << index;
    return list_for(p, type)->regs[index];
}

keel_location keel_place_on_stack(placer *p, keel_type type, uint32_t alignment)
{
    const uint32_t word = p->target->machine->word_size;
    const uint32_t offset = (uint32_t)keel_align_up(p->offset, alignment);
    p->offset = offset + (uint32_t)keel_align_up(keel_type_size(type, word), word);
    return on_stack(p, type, offset);
}

static keel_location place_by_class(placer *p, keel_type type, uint32_t alignment)
{
    const keel_reg reg = take_register(p, type);
    return reg != KEEL_NO_REG ? in_register(p, type, reg) : keel_place_on_stack(p, type, alignment);
}

/* By slot or by word. */
static keel_location place_in_order(placer *p, keel_type type, uint32_t alignment)
{
    const uint32_t word = p->target->machine->word_size;
    const keel_reg_list *integers = list_for(p, KEEL_PTR);
    const keel_reg_list *own = list_for(p, type);
    const uint32_t first = (uint32_t)keel_align_up(p->words, alignment / word);
    const uint32_t count = (keel_type_size(type, word) + word - 1) / word;
    const uint32_t home = p->convention->home_bytes + (first - integers->count) * word;
    p->words = first + count;
    p->has_integers |= own == integers;
    if (p->words > integers->count)
        p->offset = home + count * word;

    if (own == integers || p->convention->placing == KEEL_PLACE_BY_SLOT)
        return first < own->count ? in_register(p, type, own->regs[first])
                                  : on_stack(p, type, home);
    const keel_reg reg = p->has_integers ? KEEL_NO_REG : take_register(p, type);
    if (reg != KEEL_NO_REG)
        return in_register(p, type, reg);
    keel_location location = on_stack(p, type, home);
    if (first < integers->count) {
        location.foreign = integers->regs[first];
        location.words = (uint8_t)(p->words > integers->count ? integers->count - first : count);
    }
    return location;
}

keel_location keel_place_part(placer *p, keel_type type, uint32_t alignment)
{
    keel_location location = p->has_results || p->convention->placing == KEEL_PLACE_BY_CLASS
                                 ? place_by_class(p, type, alignment)
                                 : place_in_order(p, type, alignment);
    location.is_widened = p->convention->widens_i32s && type == KEEL_I32;
    return location;
}

/* The integer register that a float argument takes for lack of its own, or KEEL_NO_REG. */
static keel_reg spill_to_integer(placer *p, keel_type type)
{
    const uint32_t word = p->target->machine->word_size;
    const bool spills = keel_type_is_float(type) && keel_type_size(type, word) <= word &&
                        !p->has_results && !p->convention->callee_pops &&
                        p->taken[p->target->class_of[type]] >= list_for(p, type)->count;
    return spills ? take_register(p, KEEL_PTR) : KEEL_NO_REG;
}

void keel_place_value(placer *p, keel_type type)
{
    const keel_machine *machine = p->target->machine;
    const uint32_t word = machine->word_size;
    if (KEEL_UNLIKELY(type == KEEL_U32)) {
        *p->next = keel_place_part(p, KEEL_I32, word);
        p->next++->is_unsigned = p->target->c_abi && p->target->c_abi->zero_extends_u32s;
        return;
    }
    if (KEEL_UNLIKELY(type == KEEL_PAR)) {
        *p->next++ =
            (keel_location){.offset = p->upward_slot++, .reg = KEEL_NO_REG, .foreign = KEEL_NO_REG};
        if (p->passing.upward_slots < p->upward_slot)
            p->passing.upward_slots = p->upward_slot;
        return;
    }
    const keel_reg integer =
        p->convention->floats_spill_to_integers ? spill_to_integer(p, type) : KEEL_NO_REG;
    if (KEEL_UNLIKELY(integer != KEEL_NO_REG)) {
        *p->next++ = (keel_location){.reg = KEEL_NO_REG, .foreign = integer, .is_bits = true};
        return;
    }
    const bool aligns = p->convention->aligns_doublewords && keel_type_size(type, word) > word;
    const uint32_t alignment = aligns ? DOUBLEWORD : word;
    if (keel_parts_of(type, word) == 1) {
        *p->next++ = keel_place_part(p, type, alignment);
        return;
    }
    if (aligns)
        keel_skip_odd_register(p);
    const bool is_high_first = machine->byte_order == KEEL_BIG_ENDIAN;
    p->next[is_high_first] = keel_place_part(p, KEEL_I32, alignment);
    p->next[!is_high_first] = keel_place_part(p, KEEL_I32, word);
    p->next += 2;
}

void keel_start_results(placer *p)
{
    p->offset = (uint32_t)keel_align_up(p->offset, p->target->machine->stack_alignment);
    p->passing.arg_bytes = p->offset;
    p->passing.pops = p->convention->callee_pops ? p->offset : 0;
    p->has_results = true;
    p->upward_slot = 0;
    p->spare_halves = 0;
    memset(p->taken, 0, sizeof p->taken);
}

keel_passing keel_finish_placing(placer *p, keel_location *locations)
{
    const uint32_t alignment = p->target->machine->stack_alignment;
    keel_passing passing = p->passing;
    uint32_t offset = (uint32_t)keel_align_up(p->offset, alignment);
    for (keel_location *location = locations; location != p->next; location++) {
        passing.has_foreign |= location->foreign != KEEL_NO_REG;
        passing.needs_finishing |= passing.has_foreign || location->is_widened;
        if (keel_only_waits(*location)) {
            location->offset = offset;
            offset += DOUBLEWORD;
        }
    }
    passing.stack_bytes = (uint32_t)keel_align_up(offset, alignment);
    return passing;
}

keel_passing keel_place_signature(const keel_target *target, const keel_signature *signature,
                                  keel_location *locations)
{
    placer p = keel_start_placing(target, &target->conventions[signature->conv], locations);
    for (uint32_t i = 0; i < signature->param_count; i++)
        keel_place_value(&p, signature->params[i]);
    keel_start_results(&p);
    for (uint32_t i = 0; i < signature->result_count; i++)
        keel_place_value(&p, signature->results[i]);
    return keel_finish_placing(&p, locations);
}
