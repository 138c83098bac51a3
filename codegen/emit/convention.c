/* Reads a port's description of a calling convention. */
#include "emit/convention.h"

enum {
    DOUBLEWORD = 8
};

/* The parameters' way through the registers and up the stack, or the results'. */
typedef struct placer {
    const keel_target *target;
    const keel_convention *convention;
    const keel_reg_list *lists;
    uint8_t taken[KEEL_MAX_CLASSES];
    keel_reg spare_half;
    uint32_t offset;
    keel_location *next;
} placer;

static keel_reg take_register(placer *p, keel_type type)
{
    const uint8_t group = p->target->class_of[type];
    const keel_reg spare = p->spare_half;
    if (type == KEEL_F32 && spare != KEEL_NO_REG) {
        p->spare_half = KEEL_NO_REG;
        return spare;
    }
    if (p->taken[group] >= p->lists[group].count) {
        p->spare_half = type == KEEL_F64 ? KEEL_NO_REG : spare;
        return KEEL_NO_REG;
    }
    const uint8_t index = p->taken[group]++;
    if (type == KEEL_F32 && index < p->convention->upper_halves.count)
        p->spare_half = p->convention->upper_halves.regs[index];
    return p->lists[group].regs[index];
}

static keel_location place_part(placer *p, keel_type type, uint32_t alignment)
{
    const keel_reg reg = take_register(p, type);
    if (keel_has_bit(p->target->classes[p->target->class_of[type]].allocatable, reg))
        return (keel_location){.reg = reg, .foreign = KEEL_NO_REG};
    if (reg != KEEL_NO_REG)
        return (keel_location){.reg = KEEL_NO_REG, .foreign = reg};
    const uint32_t word = p->target->machine->word_size;
    const uint32_t offset = (uint32_t)keel_align_up(p->offset, alignment);
    p->offset = offset + (uint32_t)keel_align_up(keel_type_size(type, word), word);
    return (keel_location){offset, KEEL_NO_REG, KEEL_NO_REG};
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
static uint32_t place_values(placer *p, const keel_reg_list *lists, const keel_type *types,
                             uint32_t count)
{
    p->lists = lists;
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
    placer p = {.target = target, .convention = convention, .next = locations};
    keel_passing passing = {0};
    passing.arg_bytes =
        place_values(&p, convention->args, signature->params, signature->param_count);
    passing.pops = convention->callee_pops ? passing.arg_bytes : 0;
    place_values(&p, convention->results, signature->results, signature->result_count);

    for (keel_location *location = locations; location != p.next; location++) {
        if (location->foreign != KEEL_NO_REG) {
            passing.has_foreign = true;
            location->offset = p.offset;
            p.offset += DOUBLEWORD;
        }
    }
    passing.stack_bytes = (uint32_t)keel_align_up(p.offset, target->machine->stack_alignment);
    return passing;
}
