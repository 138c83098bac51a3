/* The rules that keel/machine.h and keel/port.h state for a port's data. */
#include <keel/descriptor.h>

#include "emit/rules.h"

#include <keel/c_abi.h>
#include <keel/compiler.h>

#include <stdio.h>

enum {
    SMALLEST_PAGE = 4096,
    MAX_FEATURES = 64,
    MAX_RELOC_KINDS = 256,
    MAX_ALIGNMENT = 64,
    LEAST_BRANCH_REACH = 2048,
    LEAST_POOL_REACH = 256,
    LEAST_UNPINNED = 4,
    INTEGER_TYPES = 1 << KEEL_I32 | 1 << KEEL_I64,
};

typedef struct audit {
    const keel_target *target;
    keel_regs allocatable;
    char place[64]; /* what the fields are members of, with its final dot */
    keel_status status;
    keel_error *error;
} audit;

/* Keeps the first rule that is broken. False once there is one. */
static KEEL_PRINTF(3, 4) bool require(audit *a, bool holds, const char *format, ...)
{
    if (!holds && a->status == KEEL_OK) {
        keel_error detail;
        va_list arguments;
        va_start(arguments, format);
        keel_vfail(&detail, KEEL_INVALID, format, arguments);
        va_end(arguments);
        a->status = keel_fail(a->error, KEEL_INVALID, "%s%s", a->place, detail.message);
    }
    return a->status == KEEL_OK;
}

static KEEL_PRINTF(2, 3) void look_at(audit *a, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(a->place, sizeof a->place, format, arguments);
    va_end(arguments);
}

static void look_at_target(audit *a)
{
    a->place[0] = '\0';
}

/* `fault` says what is wrong with any register in the set. */
static void forbid(audit *a, const char *field, keel_regs regs, const char *fault)
{
    require(a, !regs, "%s: register %u %s", field, regs ? keel_lowest_bit(regs) : 0, fault);
}

static void require_power_of_two(audit *a, const char *field, uint32_t value, uint32_t least)
{
    require(a, keel_count_bits(value) == 1 && value >= least,
            "%s: %u is not a power of two of at least %u", field, value, least);
}

static keel_regs reg_set(audit *a, const char *field, keel_reg reg)
{
    return require(a, reg < KEEL_NO_REG, "%s: %u is not a register: they are below %d", field, reg,
                   KEEL_NO_REG)
               ? KEEL_BIT(reg)
               : 0;
}

static keel_regs list_set(audit *a, const char *field, const keel_reg_list *list)
{
    keel_regs set = 0;
    if (!require(a, list->count <= KEEL_MAX_CONV_REGS, "%s: it has more than %d registers", field,
                 KEEL_MAX_CONV_REGS))
        return 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_regs reg = reg_set(a, field, list->regs[i]);
        forbid(a, field, set & reg, "is listed twice");
        set |= reg;
    }
    return set;
}

/* ---- The machine ---- */

static void check_relocs(audit *a, const keel_machine *m)
{
    if (!require(a, m->reloc_kind_count <= (m->reloc_kinds ? MAX_RELOC_KINDS : 0),
                 "reloc_kind_count: it must count reloc_kinds, and be at most %d", MAX_RELOC_KINDS))
        return;
    for (uint32_t i = 0; m->reloc_kinds && i < m->reloc_kind_count; i++) {
        const keel_reloc_kind *kind = &m->reloc_kinds[i];
        look_at(a, "machine.reloc_kinds[%u].", i);
        require(a, kind->name, "name: it is NULL");
        require(a, kind->size > 0, "size: it is 0");
        require(a, kind->apply, "apply: it is NULL");
        require(a, !kind->use_slot || m->subprims.area.size, "use_slot: the machine has no slots");
        require(a,
                !kind->reach || (a->target->branch_reach && kind->reach >= a->target->branch_reach),
                "reach: it is %u, but branch_reach, the least of all, is %u", kind->reach,
                a->target->branch_reach);
    }
}

static bool check_machine(audit *a, const keel_machine *m)
{
    if (!require(a, m, "machine: it is NULL"))
        return false;
    look_at(a, "machine.");
    require(a, m->name && m->name[0], "name: it is empty");
    require(a, m->word_size == 4 || m->word_size == 8, "word_size: %u is not 4 or 8 bytes",
            m->word_size);
    require(a, m->byte_order == KEEL_LITTLE_ENDIAN || m->byte_order == KEEL_BIG_ENDIAN,
            "byte_order: it is neither order");
    require_power_of_two(a, "largest_page", m->largest_page, SMALLEST_PAGE);
    require_power_of_two(a, "stack_alignment", m->stack_alignment, m->word_size);
    require(a, m->windows.saved_bytes <= m->windows.reserved_bytes,
            "windows.reserved_bytes: they do not include saved_bytes");
    require(a, !m->windows.saved_bytes || m->windows.link_offset < m->windows.saved_bytes,
            "windows.link_offset: it is outside saved_bytes");
    require(a, m->feature_count <= (m->feature_names ? MAX_FEATURES : 0),
            "feature_count: it must count feature_names, and be at most %d", MAX_FEATURES);
    for (uint32_t i = 0; a->status == KEEL_OK && m->feature_names && i < m->feature_count; i++)
        require(a, m->feature_names[i] && m->feature_names[i][0], "feature_names[%u]: it is empty",
                i);
    require(a, !m->subprims.area.size || (m->subprims.slot_size && m->subprims.write_jump),
            "subprims: an area needs slot_size and write_jump");
    check_relocs(a, m);
    return a->status == KEEL_OK;
}

/* ---- Registers ---- */

static bool check_classes(audit *a)
{
    const keel_target *t = a->target;
    look_at_target(a);
    if (!require(a, t->class_count >= 1 && t->class_count <= KEEL_MAX_CLASSES,
                 "class_count: %u is not from 1 to %d", t->class_count, KEEL_MAX_CLASSES))
        return false;
    for (uint32_t type = KEEL_I32; type < KEEL_TYPE_END; type++)
        require(a, t->class_of[type] < t->class_count, "class_of: %s has class %u, of only %u",
                keel_type_name((keel_type)type), t->class_of[type], t->class_count);
    require(a,
            t->class_of[KEEL_PTR] == t->class_of[KEEL_I32] &&
                t->class_of[KEEL_REF] == t->class_of[KEEL_I32],
            "class_of: ptr and ref must have the class of i32");

    keel_regs reserved = reg_set(a, "sp", t->sp);
    for (uint32_t i = 0; i < t->class_count; i++) {
        const keel_reg_class *members = &t->classes[i];
        look_at(a, "classes[%u].", i);
        require(a, members->allocatable, "allocatable: it is empty");
        forbid(a, "allocatable", members->allocatable & KEEL_BIT(KEEL_NO_REG), "is KEEL_NO_REG");
        forbid(a, "allocatable", members->allocatable & a->allocatable, "is in another class too");
        forbid(a, "allocatable", members->allocatable & reserved, "is sp, or a scratch register");
        a->allocatable |= members->allocatable;
        const keel_regs scratch = reg_set(a, "scratch", members->scratch);
        forbid(a, "scratch", scratch & a->allocatable, "is allocatable");
        forbid(a, "scratch", scratch & reserved, "is sp, or another class's scratch");
        reserved |= scratch;
        require(a,
                members->widest >= KEEL_I32 && members->widest < KEEL_TYPE_END &&
                    t->class_of[members->widest] == i,
                "widest: it is not a type of this class");
    }
    if (a->status != KEEL_OK)
        return false;
    look_at(a, "classes[%u].", t->class_of[KEEL_PTR]);
    return require(a,
                   t->classes[t->class_of[KEEL_PTR]].widest ==
                       (t->machine->word_size == 8 ? KEEL_I64 : KEEL_I32),
                   "widest: it is not the integer type of the word");
}

/* The registers in the lists of all classes. Only C's convention may name a foreign one. */
static keel_regs check_lists(audit *a, const char *field, const keel_reg_list *lists, bool is_c)
{
    keel_regs all = 0;
    for (uint32_t i = 0; i < a->target->class_count; i++) {
        const keel_regs set = list_set(a, field, &lists[i]);
        const keel_regs strays = set & ~a->target->classes[i].allocatable;
        forbid(a, field, strays & a->allocatable, "is listed under the wrong class");
        forbid(a, field, is_c ? 0 : strays, "is not allocatable");
        all |= set;
    }
    return all;
}

static void check_convention(audit *a, keel_conv conv, keel_regs pins)
{
    const keel_target *t = a->target;
    const keel_convention *c = &t->conventions[conv];
    const bool is_c = conv == KEEL_CONV_C;
    look_at(a, "conventions[%s].", is_c ? "KEEL_CONV_C" : "KEEL_CONV_KEEL");
    const keel_regs args =
        check_lists(a, "args", c->args, is_c) | list_set(a, "upper_halves", &c->upper_halves);
    const keel_regs results =
        check_lists(a, "results", c->results, is_c) | list_set(a, "f32_results", &c->f32_results);
    const keel_reg_list *words = &c->args[t->class_of[KEEL_PTR]];

    forbid(a, "args", args & pins, "is one of the pins");
    forbid(a, "args", args & KEEL_BIT(t->call_target), "is call_target");
    forbid(a, "results", results & pins, "is one of the pins");
    require(a, c->results[t->class_of[KEEL_PTR]].count, "results: there is no integer register");
    forbid(a, "preserved", c->preserved & (args | results), "carries an argument or a result");
    forbid(a, "preserved", c->preserved & ~a->allocatable, "is not allocatable");
    forbid(a, "preserved", t->window.own & ~c->preserved & a->allocatable,
           "is in window.own, and so must be listed");
    require(a, c->placing <= KEEL_PLACE_BY_WORD, "placing: it is not a keel_placing");
    for (uint32_t i = 1; a->status == KEEL_OK && i < words->count; i++)
        require(a, c->placing != KEEL_PLACE_BY_WORD || words->regs[i] == words->regs[0] + i,
                "args: KEEL_PLACE_BY_WORD needs consecutive integer registers");
    require(a, c->home_bytes % t->machine->word_size == 0, "home_bytes: they are not whole words");
    require(a, is_c || c->callee_pops, "callee_pops: tail calls need it");
    if (t->parallel)
        forbid(a, "preserved", c->preserved & t->classes[t->class_of[KEEL_PAR]].allocatable,
               "is parallel, which no call preserves");
}

static void check_roles(audit *a)
{
    const keel_target *t = a->target;
    const keel_regs words = t->classes[t->class_of[KEEL_PTR]].allocatable;
    look_at_target(a);
    const keel_regs pins = list_set(a, "pins", &t->pins);
    const keel_regs call_target = reg_set(a, "call_target", t->call_target);
    require(a, t->pins.count <= KEEL_MAX_PINS, "pins: there are more than %d", KEEL_MAX_PINS);
    forbid(a, "pins", pins & ~words, "is not an allocatable integer register");
    require(a, keel_count_bits(words & ~pins) >= LEAST_UNPINNED,
            "pins: they leave fewer than %d allocatable registers", LEAST_UNPINNED);
    forbid(a, "call_target", call_target & ~words, "is not an allocatable integer register");
    forbid(a, "call_target", call_target & pins, "is one of the pins");
    require(a, !t->window.own == !t->machine->windows.saved_bytes,
            "window: the target and its machine disagree on whether there are windows");
    for (uint32_t conv = 0; a->status == KEEL_OK && conv < KEEL_CONV_COUNT; conv++)
        check_convention(a, (keel_conv)conv, pins);
    if (t->c_abi) {
        look_at(a, "c_abi.");
        require(a, t->c_abi->classify, "classify: it is NULL");
        require_power_of_two(a, "widest_alignment", t->c_abi->widest_alignment, 4);
        check_lists(a, "results", t->c_abi->results, true);
    }
}

/* ---- Code ---- */

static void check_layout(audit *a)
{
    const keel_target *t = a->target;
    look_at_target(a);
    require_power_of_two(a, "function_alignment", t->function_alignment, 1);
    require(a, t->function_alignment <= MAX_ALIGNMENT, "function_alignment: it is above %d",
            MAX_ALIGNMENT);
    require(a,
            keel_count_bits(t->loop_alignment) <= 1 && t->loop_alignment <= t->function_alignment,
            "loop_alignment: %u is not a power of two up to function_alignment", t->loop_alignment);
    require(a, !t->branch_reach || t->branch_reach >= LEAST_BRANCH_REACH,
            "branch_reach: %u is neither 0 nor at least %d", t->branch_reach, LEAST_BRANCH_REACH);
    if (!require(a, t->fixup_kind_count <= (t->fixup_kinds ? KEEL_FIXUP_ALIGN : 0),
                 "fixup_kind_count: it must count fixup_kinds, and be at most %d",
                 KEEL_FIXUP_ALIGN))
        return;
    for (uint32_t i = 0; t->fixup_kinds && i < t->fixup_kind_count; i++) {
        const keel_fixup_kind *kind = &t->fixup_kinds[i];
        look_at(a, "fixup_kinds[%u].", i);
        require(a, kind->size > 0 && kind->size <= KEEL_OP_BYTES, "size: %u is not from 1 to %d",
                kind->size, KEEL_OP_BYTES);
        require(a, kind->short_size > 0 && kind->short_size <= kind->size,
                "short_size: %u is not from 1 to size", kind->short_size);
        require(a, kind->short_back <= 0, "short_back: a distance backwards is negative");
        require(a, kind->short_forward >= 0, "short_forward: it is negative");
        require(a, !kind->reach || kind->reach >= LEAST_POOL_REACH,
                "reach: %u is neither 0 nor at least %d", kind->reach, LEAST_POOL_REACH);
    }
}

/* The hooks that come with others. */
static void check_options(audit *a)
{
    const keel_target *t = a->target;
    look_at_target(a);
    require(a, t->summary && t->tested, "summary, tested: one is NULL");
    require(a, !t->capstone_arch == !t->capstone_mode, "capstone_mode: it goes with capstone_arch");
    require(a, !t->throw_to || t->window.own, "throw_to: it is only for a machine with windows");
    require(a, !t->atomic || t->atomics, "atomics: it must say what `atomic` takes");
    require(a, !t->parallel == !t->recover_upward, "recover_upward: it goes with `parallel`");
    require(a, !t->parallel || t->class_of[KEEL_PAR] != t->class_of[KEEL_PTR],
            "class_of: `parallel` needs a class for par");
    require(a, !t->delay_slots || t->delay_slots->effects, "delay_slots.effects: it is NULL");
    for (uint32_t op = 0; op < KEEL_COUNT(t->overflow_types); op++)
        require(a, !(t->overflow_types[op] & ~INTEGER_TYPES),
                "overflow_types[%u]: only i32 and i64 have a bit", op);
}

static void check_rule(audit *a, keel_op op, keel_type type, keel_rule rule)
{
    const uint32_t flags = KEEL_UNALIGNED | KEEL_SWAPPED;
    look_at(a, "rule(%s, %s).", keel_ops[op].name, keel_type_name(type));
    require(a, rule.regs || !(rule.imm || rule.mem), "regs: the optional forms need it");
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD) {
        require(a, !(rule.takes & ~flags), "takes: it is only for KEEL_UNALIGNED and KEEL_SWAPPED");
        require(a, !(rule.encoding & (rule.takes | KEEL_MAY_TRAP)),
                "encoding: 0x%x uses a bit that shared code adds", rule.encoding);
    } else {
        forbid(a, "clobbers", rule.clobbers & KEEL_BIT(a->target->sp), "is sp");
        require(a, !rule.mem || !(rule.encoding & KEEL_MAY_TRAP),
                "encoding: 0x%x uses the bit of KEEL_MAY_TRAP", rule.encoding);
    }
}

static void check_rules(audit *a, keel_features features)
{
    keel_rules rules = {0};
    keel_rules_init(&rules, a->target, features);
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        for (keel_type type = KEEL_I32; type <= KEEL_F64; type++)
            check_rule(a, op, type, rules.of[op][type]);
}

keel_status keel_target_check(const keel_target *target, keel_error *error)
{
    audit a = {.target = target, .error = error};
    if (!require(&a, target, "the target is NULL") || !check_machine(&a, target->machine) ||
        !check_classes(&a))
        return a.status;
    check_roles(&a);
    check_layout(&a);
    check_options(&a);
    if (a.status == KEEL_OK && target->rule) {
        check_rules(&a, 0);
        check_rules(&a, keel_known_features(target->machine, ~(keel_features)0));
    }
    return a.status;
}
