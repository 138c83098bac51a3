/* Reads a port's description of a calling convention. */
#include "emit/convention.h"

enum {
    DOUBLEWORD = 8
};

/* The parameters' way through the registers and up the stack, or the results'. */
typedef struct placer {
    const keel_target *target;
    const keel_convention *convention;
    bool has_results; /* the parameters are done */
    bool has_integers;
    uint32_t words; /* by slot or by word: those taken, in registers too */
    uint8_t taken[KEEL_MAX_CLASSES];
    keel_reg spare_half;
    uint32_t offset;
    keel_location *next;
} placer;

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
    const keel_reg spare = p->spare_half;
    if (type == KEEL_F32 && spare != KEEL_NO_REG) {
        p->spare_half = KEEL_NO_REG;
        return spare;
    }
    if (p->taken[group] >= list_for(p, type)->count) {
        p->spare_half = type == KEEL_F64 ? KEEL_NO_REG : spare;
        return KEEL_NO_REG;
    }
    const uint8_t index = p->taken[group]++;
    if (type == KEEL_F32 && index < p->convention->upper_halves.count)
        p->spare_half = p->convention->upper_halves.regs[index];
    return list_for(p, type)->regs[index];
}

static keel_location place_by_class(placer *p, keel_type type, uint32_t alignment)
{
    const keel_reg reg = take_register(p, type);
    if (reg != KEEL_NO_REG)
        return in_register(p, type, reg);
    const uint32_t word = p->target->machine->word_size;
    const uint32_t offset = (uint32_t)keel_align_up(p->offset, alignment);
    p->offset = offset + (uint32_t)keel_align_up(keel_type_size(type, word), word);
    return on_stack(p, type, offset);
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

static keel_location place_part(placer *p, keel_type type, uint32_t alignment)
{
    keel_location location = p->has_results || p->convention->placing == KEEL_PLACE_BY_CLASS
                                 ? place_by_class(p, type, alignment)
                                 : place_in_order(p, type, alignment);
    location.is_widened = p->convention->widens_i32s && type == KEEL_I32;
    return location;
}

static void place_value(placer *p, keel_type type)
{
    const keel_machine *machine = p->target->machine;
    const uint32_t word = machine->word_size;
    const bool aligns = p->convention->aligns_doublewords && keel_type_size(type, word) > word;
    const uint32_t alignment = aligns ? DOUBLEWORD : word;
    if (keel_parts_of(type, word) == 1) {
        *p->next++ = place_part(p, type, alignment);
        return;
    }
    uint8_t *taken = &p->taken[p->target->class_of[KEEL_I32]];
    *taken = (uint8_t)(*taken + (aligns & *taken));
    const bool is_high_first = machine->byte_order == KEEL_BIG_ENDIAN;
    p->next[is_high_first] = place_part(p, KEEL_I32, alignment);
    p->next[!is_high_first] = place_part(p, KEEL_I32, word);
    p->next += 2;
}

/* Returns the end of their part of the stack. */
static uint32_t place_values(placer *p, const keel_type *types, uint32_t count)
{
    p->spare_half = KEEL_NO_REG;
    memset(p->taken, 0, sizeof p->taken);
    for (uint32_t i = 0; i < count; i++)
        place_value(p, types[i]);
    return p->offset = (uint32_t)keel_align_up(p->offset, p->target->machine->stack_alignment);
}

keel_passing keel_place_signature(const keel_target *target, const keel_signature *signature,
                                  keel_location *locations)
{
    const keel_convention *convention = &target->conventions[signature->conv];
    placer p = {.target = target,
                .convention = convention,
                .offset = convention->home_bytes,
                .next = locations};
    keel_passing passing = {0};
    passing.arg_bytes = place_values(&p, signature->params, signature->param_count);
    passing.pops = convention->callee_pops ? passing.arg_bytes : 0;
    p.has_results = true;
    place_values(&p, signature->results, signature->result_count);

    for (keel_location *location = locations; location != p.next; location++) {
        passing.has_foreign |= location->foreign != KEEL_NO_REG;
        passing.needs_finishing |= passing.has_foreign || location->is_widened;
        if (keel_only_waits(*location)) {
            location->offset = p.offset;
            p.offset += DOUBLEWORD;
        }
    }
    passing.stack_bytes = (uint32_t)keel_align_up(p.offset, target->machine->stack_alignment);
    return passing;
}
