/* Checks that a port's data agree with one another. Each function returns the first fault, or NULL.
 */
#include <keel/compiler.h>
#include <keel/port.h>
#include <keel/targets.h>

enum {
    LEAST_BRANCH_REACH = 2048,
    FEWEST_UNPINNED = 4,
};

static bool is_power_of_two(uint32_t value)
{
    return keel_count_bits(value) == 1;
}

static const char *fault_of_machine(const keel_machine *machine)
{
    if (machine->word_size != 4 && machine->word_size != 8)
        return "word_size is neither 4 nor 8";
    if (machine->byte_order != KEEL_LITTLE_ENDIAN && machine->byte_order != KEEL_BIG_ENDIAN)
        return "byte_order is neither little nor big";
    if (!is_power_of_two(machine->largest_page))
        return "largest_page is not a power of two";
    if (!is_power_of_two(machine->stack_alignment) || machine->stack_alignment < machine->word_size)
        return "stack_alignment is not a power of two of a word or more";
    if (machine->feature_count > 64 || (machine->feature_count && !machine->feature_names))
        return "feature_names does not have feature_count names, of 64 at most";
    for (uint32_t i = 0; i < machine->reloc_kind_count; i++)
        if (!machine->reloc_kinds || !machine->reloc_kinds[i].name ||
            !machine->reloc_kinds[i].apply)
            return "one of reloc_kinds has no name or no apply";
    return NULL;
}

static const char *fault_of_classes(const keel_target *target)
{
    if (target->class_count < 1 || target->class_count > KEEL_MAX_CLASSES)
        return "class_count is 0 or more than KEEL_MAX_CLASSES";
    for (size_t type = 0; type < KEEL_COUNT(target->class_of); type++)
        if (target->class_of[type] >= target->class_count)
            return "class_of names a class past class_count";
    keel_regs taken = KEEL_BIT(KEEL_NO_REG);
    for (uint32_t i = 0; i < target->class_count; i++) {
        const keel_reg_class *class = &target->classes[i];
        if (!class->allocatable || (class->allocatable & taken))
            return "a class's allocatable is empty, or has KEEL_NO_REG or another's register";
        taken |= class->allocatable;
        if (class->scratch > KEEL_NO_REG || keel_has_bit(taken, class->scratch))
            return "a class's scratch is allocatable, or is no register";
    }
    if (target->sp > KEEL_NO_REG || keel_has_bit(taken, target->sp))
        return "sp is allocatable, or is no register";
    return NULL;
}

/* Adds to `regs`. False if the list is too long, or has one twice or what is no register. */
static bool gather(const keel_reg_list *list, keel_regs *regs)
{
    keel_regs listed = 0;
    for (uint32_t i = 0; i < list->count && i < KEEL_MAX_CONV_REGS; i++)
        listed |= list->regs[i] < KEEL_NO_REG ? KEEL_BIT(list->regs[i]) : 0;
    *regs |= listed;
    return keel_count_bits(listed) == list->count;
}

static const char *fault_of_roles(const keel_target *target)
{
    keel_regs args = 0;
    keel_regs results = 0;
    keel_regs pins = 0;
    for (const keel_convention *c = target->conventions; c < target->conventions + KEEL_CONV_COUNT;
         c++)
        for (uint32_t i = 0; i < KEEL_MAX_CLASSES; i++)
            if (!gather(&c->args[i], &args) || !gather(&c->results[i], &results))
                return "a convention's args or results has a register twice, or a wrong one";

    const keel_regs integers = target->classes[target->class_of[KEEL_PTR]].allocatable;
    if (!gather(&target->pins, &pins) || target->pins.count > KEEL_MAX_PINS || (pins & ~integers))
        return "pins is not up to KEEL_MAX_PINS different allocatable integer registers";
    if (pins & (args | results))
        return "one of pins is a convention's argument or result";
    if (keel_count_bits(integers & ~pins) < FEWEST_UNPINNED)
        return "pins leaves fewer than four allocatable integer registers";
    if (target->call_target > KEEL_NO_REG ||
        !keel_has_bit(integers & ~args & ~pins, target->call_target))
        return "call_target is not allocatable, or is an argument or a pin";
    return NULL;
}

static const char *fault_of_layout(const keel_target *target)
{
    if (!is_power_of_two(target->function_alignment) || !is_power_of_two(target->loop_alignment))
        return "function_alignment or loop_alignment is not a power of two";
    if (target->branch_reach && target->branch_reach < LEAST_BRANCH_REACH)
        return "branch_reach is less than 2 KiB";
    for (uint32_t i = 0; i < target->fixup_kind_count; i++)
        if (!target->fixup_kinds || target->fixup_kinds[i].short_size > target->fixup_kinds[i].size)
            return "one of fixup_kinds is missing, or has a short_size above its size";
    return NULL;
}

keel_status keel_target_check(const keel_target *target, keel_error *error)
{
    if (!target || !target->machine || !target->machine->name || !*target->machine->name)
        return keel_fail(error, KEEL_INVALID, "a port needs a machine with a name");
    const char *fault = target->summary && target->tested ? fault_of_machine(target->machine)
                                                          : "summary or tested is NULL";
    fault = fault ? fault : fault_of_classes(target);
    fault = fault ? fault : fault_of_roles(target);
    fault = fault ? fault : fault_of_layout(target);
    return fault ? keel_fail(error, KEEL_INVALID, "%s: %s", target->machine->name, fault) : KEEL_OK;
}
