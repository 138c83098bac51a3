/* Checks a VM's use of registers, and derives a target from it. */
#include "emit/buffer.h"

#include <keel/c_abi.h>
#include <keel/registers.h>

enum {
    FEWEST_UNPINNED = 4 /* what keel/port.h promises the register allocator */
};

typedef struct derived {
    keel_target target;
    const keel_allocator *allocator;
} derived;

/* ---- What a register can do ---- */

static keel_regs set_of(const keel_reg_list *list)
{
    keel_regs regs = 0;
    for (uint32_t i = 0; i < list->count; i++)
        regs |= KEEL_BIT(list->regs[i]);
    return regs;
}

/* Those that some instruction changes of its own accord, with all features or with none. */
static keel_regs clobbered(const keel_target *target)
{
    keel_regs regs = KEEL_BIT(target->call_target);
    const keel_type word = target->machine->word_size == 8 ? KEEL_I64 : KEEL_I32;
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++) {
        const bool is_asked = op != KEEL_OP_S_TO_PTR && op != KEEL_OP_U_TO_PTR &&
                              keel_family_of(op) < KEEL_FAMILY_LOAD;
        for (keel_type type = KEEL_I32; is_asked && type <= KEEL_F64; type++)
            if (keel_has_bit(keel_ops[op].types, type) && (type != KEEL_I64 || type == word))
                regs |= target->rule(op, type, 0).clobbers |
                        target->rule(op, type, ~(keel_features)0).clobbers;
    }
    return regs;
}

static keel_regs passed_by_c(const keel_target *target)
{
    const uint8_t group = target->class_of[KEEL_PTR];
    const keel_convention *c = &target->conventions[KEEL_CONV_C];
    const keel_c_abi *abi = target->c_abi;
    keel_regs regs = set_of(&c->args[group]) | set_of(&c->results[group]);
    if (abi)
        regs |= set_of(&abi->results[group]) |
                (keel_regs)(abi->result_address == KEEL_ADDRESS_IN_REGISTER) << abi->address_reg |
                (keel_regs)abi->counts_floats << abi->float_count_reg;
    return regs;
}

static keel_regs integers_of(const keel_target *target)
{
    return target->classes[target->class_of[KEEL_PTR]].allocatable;
}

static keel_regs candidates(const keel_target *target, keel_duty duty)
{
    keel_regs shared = 0; /* by a caller and its callee */
    for (uint32_t group = 0; group < target->class_count; group++)
        if (target->classes[group].widest != KEEL_PAR) /* those travel on a stack of their own */
            shared |= target->classes[group].allocatable & ~target->window.own;
    switch (duty) {
    case KEEL_DUTY_ARGUMENT:
        return shared & ~KEEL_BIT(target->call_target);
    case KEEL_DUTY_RESULT:
        /* A frame may restore such floats as one run, with any that lie between those it saved. */
        return shared & (integers_of(target) | ~target->conventions[KEEL_CONV_C].preserved);
    case KEEL_DUTY_PRESERVED:
        /* A port's frames know how to save just what C has them save. */
        return target->window.own |
               (shared & target->conventions[KEEL_CONV_C].preserved & ~clobbered(target));
    case KEEL_DUTY_PIN:
        return shared & integers_of(target) &
               ~(clobbered(target) | passed_by_c(target) | target->window.outs);
    default:
        return 0;
    }
}

keel_regs keel_target_candidates(const keel_target *target, keel_duty duty, keel_type type)
{
    if (!target || type == KEEL_VOID || type >= KEEL_TYPE_COUNT)
        return 0;
    return candidates(target, duty) & target->classes[target->class_of[type]].allocatable;
}

/* ---- A target's use ---- */

static keel_duty_regs joined(const keel_reg_list *lists, uint32_t count)
{
    keel_duty_regs all = {0};
    for (const keel_reg_list *list = lists; list < lists + count; list++)
        for (uint32_t i = 0; i < list->count && all.count < KEEL_MAX_DUTY_REGS; i++)
            all.regs[all.count++] = list->regs[i];
    return all;
}

keel_register_use keel_target_register_use(const keel_target *target)
{
    if (!target)
        return (keel_register_use){0};
    const keel_convention *own = &target->conventions[KEEL_CONV_KEEL];
    return (keel_register_use){.args = joined(own->args, target->class_count),
                               .results = joined(own->results, target->class_count),
                               .preserved = own->preserved,
                               .pins = joined(&target->pins, 1)};
}

/* ---- Deriving ---- */

static const char *const duty_names[KEEL_DUTY_COUNT] = {"an argument", "a result", "preserved",
                                                        "a pin"};

typedef struct assigner {
    keel_target target;
    keel_regs able[KEEL_DUTY_COUNT];
    keel_regs given[KEEL_DUTY_COUNT];
    keel_error error;
} assigner;

static bool assign(assigner *a, keel_duty duty, uint32_t reg)
{
    if (reg >= KEEL_NO_REG || !keel_has_bit(a->able[duty], reg))
        keel_fail_first(&a->error, KEEL_INVALID, "register %u cannot be %s", reg, duty_names[duty]);
    for (keel_duty other = 0; !a->error.status && other <= duty; other++)
        if (keel_has_bit(a->given[other], reg) && (other == duty || duty > KEEL_DUTY_RESULT))
            keel_fail(&a->error, KEEL_INVALID, "register %u is %s already, so it cannot be %s", reg,
                      duty_names[other], other == duty ? "one again" : duty_names[duty]);
    if (a->error.status)
        return false;
    a->given[duty] |= KEEL_BIT(reg);
    return true;
}

/* `lists` has one for each class, or just one for the pins. */
static void assign_list(assigner *a, keel_duty duty, const keel_duty_regs *regs,
                        keel_reg_list *lists)
{
    const bool is_pin = duty == KEEL_DUTY_PIN;
    const uint32_t most = is_pin ? KEEL_MAX_PINS : KEEL_MAX_CONV_REGS;
    memset(lists, 0, (is_pin ? 1 : KEEL_MAX_CLASSES) * sizeof *lists);
    if (regs->count > KEEL_MAX_DUTY_REGS)
        keel_fail_first(&a->error, KEEL_LIMIT, "a list has more than %d", KEEL_MAX_DUTY_REGS);
    for (uint32_t i = 0; i < regs->count && assign(a, duty, regs->regs[i]); i++) {
        uint32_t group = 0;
        while (!is_pin && !keel_has_bit(a->target.classes[group].allocatable, regs->regs[i]))
            group++;
        if (lists[group].count == most)
            keel_fail(&a->error, KEEL_LIMIT, "register %u cannot be %s: %u of its kind are already",
                      regs->regs[i], duty_names[duty], most);
        else
            lists[group].regs[lists[group].count++] = regs->regs[i];
    }
}

static void assign_all(assigner *a, const keel_register_use *use)
{
    keel_target *target = &a->target;
    keel_convention *own = &target->conventions[KEEL_CONV_KEEL];
    for (keel_duty duty = 0; duty < KEEL_DUTY_COUNT; duty++)
        a->able[duty] = candidates(target, duty);
    assign_list(a, KEEL_DUTY_ARGUMENT, &use->args, own->args);
    assign_list(a, KEEL_DUTY_RESULT, &use->results, own->results);
    KEEL_EACH_BIT(reg, use->preserved)
        assign(a, KEEL_DUTY_PRESERVED, (uint32_t)reg);
    own->preserved = use->preserved | target->window.own;
    assign_list(a, KEEL_DUTY_PIN, &use->pins, &target->pins);
    if (keel_count_bits(integers_of(target) & ~a->given[KEEL_DUTY_PIN]) < FEWEST_UNPINNED)
        keel_fail_first(&a->error, KEEL_LIMIT, "%u pins leave fewer than %d integer registers",
                        use->pins.count, FEWEST_UNPINNED);
}

keel_target *keel_target_derive(const keel_target *base, const keel_register_use *use,
                                const keel_allocator *allocator, keel_error *error)
{
    if (!base || !use) {
        keel_fail(error, KEEL_INVALID, "deriving needs a target, and a use of its registers");
        return NULL;
    }
    assigner a = {.target = *base};
    assign_all(&a, use);
    if (a.error.status) {
        keel_fail(error, a.error.status, "%s: %s", base->machine->name, a.error.message);
        return NULL;
    }
    derived *copy = keel_allocate(allocator, sizeof *copy);
    if (!copy) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a target");
        return NULL;
    }
    *copy = (derived){a.target, allocator};
    return &copy->target;
}

void keel_target_free(keel_target *target)
{
    if (target)
        keel_release(((derived *)target)->allocator, target);
}
