/* The portable assembler: checks each operation, and hands it to the port's emitter. */
#include "emit/asm_calls.h"
#include "emit/partial.h"

enum {
    MAX_LOCAL_BYTES = 1 << 28,
    MAX_TABLE_SIZE = 1 << 24,
};

/* None, if the target lacks the type. */
static keel_regs regs_for(const keel_asm *a, keel_type type)
{
    return keel_asm_supports(a, KEEL_OP_COPY, type)
               ? a->target->classes[a->target->class_of[type]].allocatable
               : 0;
}

static void fill_checks(keel_asm *a)
{
    for (keel_op op = 0; op < KEEL_OP_FIRST_HALF; op++) {
        uint8_t *types = &a->head.op_types[keel_family_of(op)][op];
        *types = keel_rules_types(&a->head.rules, op);
        for (keel_type type = KEEL_I32; !keel_has_floats(a->target) && type < KEEL_TYPE_COUNT;
             type++)
            *types &= (uint8_t) ~(keel_touches_floats(op, type) << type);
    }
    for (keel_cond cond = 0; cond < KEEL_COND_COUNT; cond++)
        a->head.cond_types[cond] = keel_conds[cond].types;
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        KEEL_EACH_BIT(reg, regs_for(a, type))
            a->head.reg_types[reg] |= (uint8_t)KEEL_BIT(type);
    }
    KEEL_EACH_BIT(reg, regs_for(a, KEEL_PTR))
        a->head.base_types[reg] = a->head.index_types[reg] = UINT8_MAX;
    a->head.base_types[a->target->sp] = a->head.index_types[KEEL_NO_REG] = UINT8_MAX;
}

static void forget_extras(keel_asm *a)
{
    a->has_extras = false;
    a->extras = (keel_asm_extras){.flags = KEEL_FUNCTION_C_ABI,
                                  .conv = KEEL_CONV_C,
                                  .map = KEEL_MAP_EMPTY,
                                  .anchor = keel_at(KEEL_NO_REG, 0)};
    a->no_frame.pops = 0;
}

keel_asm *keel_asm_new(const keel_target *target, keel_features features,
                       const keel_allocator *allocator, keel_error *error)
{
    if (!target) {
        keel_fail(error, KEEL_UNSUPPORTED, "the assembler needs a target");
        return NULL;
    }
    features = keel_known_features(target->machine, features);
    keel_asm *a = keel_allocate(allocator, sizeof *a);
    if (a)
        target = keel_complete_hooks(target, &a->completed);
    if (!a || !keel_unit_init(&a->unit, target->machine, features, allocator) ||
        !keel_buffer_init(&a->head.buffer, target, features, allocator, &a->unit.error)) {
        keel_asm_free(a);
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for an assembler");
        return NULL;
    }
    a->target = target;
    keel_rules_init(&a->head.rules, target, features);
    if (target->has_odd_nans)
        keel_rules_fix_nans(&a->head.rules);
    fill_checks(a);
    forget_extras(a);
    target->lay_out_frame(&a->no_frame);
    a->frame = &a->no_frame;
    return a;
}

void keel_asm_free(keel_asm *a)
{
    if (!a)
        return;
    keel_buffer_release(&a->head.buffer);
    keel_unit_release(&a->unit);
    keel_release(a->unit.allocator, a->exports.items);
    keel_release(a->unit.allocator, a->types.items);
    keel_release(a->unit.allocator, a->locations.items);
    keel_release(a->unit.allocator, a);
}

static bool is_empty(const keel_asm *a)
{
    return a->head.buffer.cursor == a->head.buffer.bytes.items;
}

static bool is_unused(const keel_asm *a)
{
    return is_empty(a) && a->head.buffer.labels.count == 1;
}

void keel_asm_reset(keel_asm *a)
{
    if (a->is_open || !is_unused(a))
        keel_buffer_clear(&a->head.buffer);
    a->is_open = false;
    a->exports.count = 0;
    keel_unit_reset(&a->unit);
}

const keel_error *keel_asm_error(const keel_asm *a)
{
    return &a->unit.error;
}

/* ---- Checks ---- */

void keel_asm_refuse(keel_asm *a, const char *what, const char *why)
{
    if (!a->is_open)
        keel_fail_first(&a->unit.error, KEEL_INVALID, "%s: no function is open", what);
    else
        keel_fail_first(&a->unit.error, KEEL_INVALID, "%s: %s: %s",
                        keel_unit_string(&a->unit, a->unit.symbols.items[a->function.index].name),
                        what, why);
}

KEEL_INLINE bool has_rule(const keel_asm *a, keel_family wanted, keel_op op, keel_type type)
{
    return type < KEEL_TYPE_COUNT && keel_has_bit(a->head.op_types[wanted][op], type);
}

static void refuse_if_no_floats(keel_asm *a, keel_op op, keel_type type)
{
    if (op < KEEL_OP_COUNT && keel_touches_floats(op, type) && !keel_has_floats(a->target))
        keel_buffer_lacks_floats(&a->head.buffer);
}

void keel_asm_refuse_op(keel_asm *a, keel_family wanted, keel_op op, keel_type type)
{
    refuse_if_no_floats(a, op, type);
    if (op >= KEEL_OP_COUNT || keel_family_of(op) != wanted)
        keel_asm_refuse(a, op < KEEL_OP_COUNT ? keel_ops[op].name : "operation",
                        "not one for this call");
    else if (!has_rule(a, wanted, op, type))
        keel_asm_refuse(a, keel_ops[op].name, "the target does not have it for this type");
    else
        keel_asm_refuse(a, keel_ops[op].name,
                        wanted < KEEL_FAMILY_LOAD ? KEEL_BAD_REGISTER : KEEL_BAD_ADDRESS);
}

const char *keel_asm_misfit(keel_asm *a, keel_type type)
{
    refuse_if_no_floats(a, KEEL_OP_COPY, type);
    if (type == KEEL_VOID || type >= KEEL_TYPE_COUNT)
        return "no value has this type";
    return regs_for(a, type) ? KEEL_BAD_REGISTER : "the target has no registers for this type";
}

static KEEL_COLD void refuse_test(keel_asm *a, const char *what, keel_cond cond, keel_type type)
{
    const bool applies = type < KEEL_TYPE_COUNT && keel_has_bit(a->head.cond_types[cond], type);
    keel_asm_refuse(
        a, what, applies ? keel_asm_misfit(a, type) : "the condition does not apply to this type");
}

void keel_asm_refuse_branch(keel_asm *a, keel_cond cond, keel_type type, keel_label target)
{
    if (keel_asm_has_label(&a->head, target))
        refuse_test(a, "branch", cond, type);
    else
        keel_asm_refuse(a, "branch", KEEL_BAD_LABEL);
}

void keel_asm_refuse_bind(keel_asm *a, keel_label label)
{
    keel_asm_refuse(a, "bind",
                    keel_asm_has_label(&a->head, label) ? "the label is bound already"
                                                        : KEEL_BAD_LABEL);
}

/* ---- What the target has ---- */

bool keel_asm_supports(const keel_asm *a, keel_op op, keel_type type)
{
    return op < KEEL_OP_COUNT && has_rule(a, keel_family_of(op), op, type);
}

static keel_reg nth_of_set(keel_regs set, uint32_t index)
{
    KEEL_EACH_BIT(reg, set)
        if (index-- == 0)
            return (keel_reg)reg;
    return KEEL_NO_REG;
}

/* A foreign register is not the program's to use. */
static keel_reg nth_of_list(const keel_asm *a, const keel_reg_list *list, keel_type type,
                            uint32_t index)
{
    return index < list->count && keel_has_bit(regs_for(a, type), list->regs[index])
               ? list->regs[index]
               : KEEL_NO_REG;
}

keel_reg keel_asm_reg(const keel_asm *a, keel_role role, keel_type type, uint32_t index)
{
    if (!regs_for(a, type))
        return KEEL_NO_REG;
    const keel_convention *c = &a->target->conventions[KEEL_CONV_C];
    switch (role) {
    case KEEL_ROLE_TEMPORARY:
        return nth_of_set(regs_for(a, type) & ~c->preserved & ~a->pins, index);
    case KEEL_ROLE_SAVED:
        return nth_of_set(regs_for(a, type) & c->preserved & ~a->pins, index);
    case KEEL_ROLE_ARGUMENT:
        /* Where two f32s share a register, the place of any but the first depends on the rest. */
        if (type == KEEL_F32 && index > 0 && c->upper_halves.count)
            return KEEL_NO_REG;
        /* So does a float's, where the classes are not counted apart. */
        if (keel_type_is_float(type) && c->placing != KEEL_PLACE_BY_CLASS)
            return KEEL_NO_REG;
        return nth_of_list(a, &c->args[a->target->class_of[type]], type, index);
    case KEEL_ROLE_RESULT:
        return nth_of_list(a, keel_result_regs(a->target, c, type), type, index);
    case KEEL_ROLE_STACK:
        return nth_of_set(KEEL_BIT(a->target->sp), index);
    case KEEL_ROLE_PIN:
        return index < a->pin_count ? nth_of_list(a, &a->target->pins, type, index) : KEEL_NO_REG;
    }
    return KEEL_NO_REG;
}

keel_regs keel_asm_all_saved(const keel_asm *a)
{
    return a->target->conventions[KEEL_CONV_C].preserved;
}

void keel_asm_use_pins(keel_asm *a, uint32_t count)
{
    const keel_reg_list *pins = &a->target->pins;
    if (count > pins->count) {
        keel_fail_first(&a->unit.error, KEEL_LIMIT, "%u pins, but there can be %u at most", count,
                        pins->count);
    } else if (a->is_open || a->unit.tables[KEEL_TABLE_FUNCTIONS].count) {
        keel_fail_first(&a->unit.error, KEEL_INVALID, "use_pins: it comes after a function");
    } else {
        a->pin_count = count;
        a->pins = 0;
        for (uint32_t i = 0; i < count; i++)
            a->pins |= KEEL_BIT(pins->regs[i]);
    }
}

/* ---- Functions ---- */

keel_symbol keel_asm_declare(keel_asm *a, const char *name)
{
    return keel_unit_declare(&a->unit, name, 0, false);
}

static keel_symbol declare_as(keel_asm *a, const char *name, const char *signature, bool imported)
{
    uint32_t text = 0;
    if (signature && keel_unit_is_open(&a->unit)) {
        keel_signature parsed;
        keel_type *types = keel_unit_read_signature(&a->unit, signature, &parsed);
        if (types)
            text = keel_unit_write_signature(&a->unit, &parsed);
        keel_release(a->unit.allocator, types);
    }
    return keel_unit_declare(&a->unit, name, text, imported);
}

keel_symbol keel_asm_declare_as(keel_asm *a, const char *name, const char *signature)
{
    return declare_as(a, name, signature, false);
}

keel_symbol keel_asm_import(keel_asm *a, const char *name, const char *signature)
{
    return declare_as(a, name, signature, true);
}

/* A function's row has the depth of its frame, so each trap that came with none needs its own. */
static void note_bare_traps(keel_asm *a)
{
    keel_buffer *b = &a->head.buffer;
    const uint32_t first = a->extras.first_bare_trap;
    const uint32_t end = b->notes[KEEL_NOTE_TRAP].count;
    if (first >= end)
        return;
    if (!KEEL_RESERVE(b->allocator, b->notes[KEEL_NOTE_DEPTH], end - first + 2 * KEEL_OP_RECORDS)) {
        keel_unit_out_of_memory(&a->unit);
        return;
    }
    for (uint32_t i = first; i < end; i++)
        b->notes[KEEL_NOTE_DEPTH].items[b->notes[KEEL_NOTE_DEPTH].count++] =
            (keel_note){b->notes[KEEL_NOTE_TRAP].items[i].mark, a->no_frame.depth};
    a->extras.first_bare_trap = end;
}

static __attribute__((noinline)) void end_with_extras(keel_asm *a)
{
    if (a->extras.anchor.base != KEEL_NO_REG)
        keel_asm_refuse(a, "link_exit", "no call follows it");
    if (a->extras.has_entered && a->frame == &a->no_frame) {
        note_bare_traps(a);
        a->frame = &a->own_frame;
    }
}

inline void keel_asm_end_function(keel_asm *a)
{
    /* Operations do not pay to check for an open function. What they emit without one is seen here.
     */
    if (a->is_open) {
        if (KEEL_UNLIKELY(a->has_extras))
            end_with_extras(a);
        keel_unit_add_code(&a->unit, a->function, &a->head.buffer, a->frame, a->extras.flags);
    } else if (!is_unused(a)) {
        keel_asm_refuse(a, "an operation", "");
    }
    a->is_open = false;
}

static __attribute__((noinline)) void begin_with_extras(keel_asm *a)
{
    if (a->has_extras)
        forget_extras(a);
    /* Only a signature that names a convention starts with a letter. */
    keel_asm_plan p;
    if (*keel_asm_signature_of(a, a->function) <= '(' || !keel_asm_make_own_plan(a, "begin", &p))
        return;
    keel_asm_extras *extras = keel_asm_extras_of(a);
    extras->conv = p.signature.conv;
    extras->flags = a->pin_count << KEEL_FUNCTION_PINS_SHIFT;
    a->no_frame.pops = p.passing.pops;
}

void keel_asm_begin(keel_asm *a, keel_symbol function)
{
    keel_asm_end_function(a);
    if (!keel_unit_can_define(&a->unit, function))
        return;
    a->function = function;
    a->is_open = true;
    a->frame = &a->no_frame;
    if (a->has_extras | a->unit.symbols.items[function.index].signature)
        begin_with_extras(a);
}

void keel_asm_entry(keel_asm *a, keel_symbol entry)
{
    if (!keel_asm_require(a, a->is_open, "entry", "") || !keel_unit_can_define(&a->unit, entry) ||
        !keel_asm_require(
            a, strcmp(keel_asm_signature_of(a, entry), keel_asm_signature_of(a, a->function)) == 0,
            "entry", "it has another signature"))
        return;
    keel_buffer *b = &a->head.buffer;
    keel_asm_extras *extras = keel_asm_extras_of(a);
    if (a->frame == &a->own_frame) {
        a->target->trap(b, KEEL_TRAP_UNREACHABLE);
        extras->has_entered = true;
        extras->first_bare_trap = b->notes[KEEL_NOTE_TRAP].count;
        a->frame = &a->no_frame;
    }
    keel_note_entry(b, entry);
    extras->entry_start = keel_asm_bytes_so_far(a);
    extras->map = KEEL_MAP_EMPTY;
}

/* A program finds its arguments, and leaves its results, in the same registers with a window as
 * without. So they are copied into the window, and out. */
static void cross_window(keel_asm *a, const keel_reg_list *lists, bool inwards)
{
    const keel_reg_list *list = &lists[a->target->class_of[KEEL_PTR]];
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_reg regs[] = {list->regs[i], keel_own_reg(a->target, a->frame, list->regs[i])};
        keel_emit_move(&a->head.buffer, &a->head.rules, regs[!inwards], regs[inwards]);
    }
}

/* What an entry adds to keel_asm_enter. */
static void enter_again(keel_asm *a, keel_regs saved, uint32_t local_bytes)
{
    note_bare_traps(a);
    keel_asm_require(a,
                     !a->extras.has_entered ||
                         (saved == a->own_frame.saved && local_bytes == a->own_frame.local_bytes),
                     "enter", "an earlier entry has another frame");
}

keel_address keel_asm_enter(keel_asm *a, keel_regs saved, uint32_t local_bytes)
{
    const keel_convention *convention = keel_asm_convention(a);
    const keel_regs savable = keel_asm_all_saved(a) | convention->preserved;
    if (keel_asm_require(a, a->is_open && keel_asm_bytes_so_far(a) == a->extras.entry_start,
                         "enter", "it must come first") &&
        keel_asm_require(a, !(saved & ~savable), "enter",
                         "a register is not one that C calls keep") &&
        keel_asm_require(a, local_bytes <= MAX_LOCAL_BYTES, "enter",
                         "the frame is above 256 MiB")) {
        saved &= convention->preserved;
        local_bytes += keel_asm_home_bytes(a);
        if (KEEL_UNLIKELY(a->has_extras))
            enter_again(a, saved, local_bytes);
        a->own_frame = (keel_frame){
            .saved = saved, .local_bytes = local_bytes, .pops = a->no_frame.pops, .calls = true};
        a->target->lay_out_frame(&a->own_frame);
        a->frame = &a->own_frame;
        a->target->enter(&a->head.buffer, a->frame);
        if (a->frame->has_window)
            cross_window(a, convention->args, true);
        a->prologue_end = keel_asm_bytes_so_far(a);
    }
    return keel_at(a->target->sp, a->frame->locals + (int32_t)keel_asm_home_bytes(a));
}

void keel_asm_ret(keel_asm *a)
{
    if (!keel_asm_require(a, a->is_open, "ret", ""))
        return;
    if (KEEL_UNLIKELY(a->frame->has_window))
        cross_window(a, keel_asm_convention(a)->results, false);
    a->target->leave(&a->head.buffer, a->frame);
}

const keel_object *keel_asm_finish(keel_asm *a)
{
    keel_asm_end_function(a);
    if (KEEL_UNLIKELY(a->exports.count))
        keel_asm_add_stubs(a);
    return keel_unit_finish(&a->unit);
}

/* ---- Operations ---- */

KEEL_INLINE void load_constant(keel_asm *a, keel_type type, keel_reg rd, int64_t bits)
{
    type = a->head.rules.machine_types[type];
    a->target->constant(&a->head.buffer, type, rd, keel_immediate(type, bits));
}

void keel_asm_const(keel_asm *a, keel_type type, keel_reg rd, int64_t bits)
{
    if (KEEL_LIKELY(keel_asm_can_hold(a, type, rd, rd, rd)))
        load_constant(a, type, rd, bits);
    else
        keel_asm_refuse(a, "const", keel_asm_misfit(a, type));
}

keel_reg keel_asm_scratch_const(keel_asm *a, keel_type type, int64_t bits)
{
    const keel_reg scratch = a->target->classes[a->target->class_of[type]].scratch;
    load_constant(a, type, scratch, bits);
    return scratch;
}

void keel_asm_unary(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra)
{
    if (KEEL_LIKELY(has_rule(a, KEEL_FAMILY_UNARY, op, type) &&
                    keel_asm_can_hold(a, type, ra, ra, ra) &&
                    keel_asm_can_hold(a, keel_ops[op].results[type], rd, rd, rd)))
        keel_emit_unary(&a->head.buffer, &a->head.rules.of[op][type], rd, ra);
    else
        keel_asm_refuse_op(a, KEEL_FAMILY_UNARY, op, type);
}

void keel_asm_load_address(keel_asm *a, keel_reg rd, keel_address address)
{
    if (keel_asm_require(a,
                         keel_asm_can_hold(a, KEEL_PTR, rd, rd, rd) &&
                             keel_asm_address_types(&a->head, address),
                         "load_address", KEEL_BAD_ADDRESS))
        a->target->address(&a->head.buffer, a->head.rules.machine_types[KEEL_PTR], rd, address);
}

void keel_asm_symbol_address(keel_asm *a, keel_reg rd, keel_symbol symbol)
{
    if (keel_asm_require_word(a, rd, "symbol_address") &&
        keel_asm_require_symbol(a, symbol, "symbol_address"))
        a->target->symbol_address(&a->head.buffer, rd, keel_unit_callee(&a->unit, symbol));
}

void keel_asm_compare(keel_asm *a, keel_cond cond, keel_type type, keel_reg rd, keel_reg ra,
                      keel_reg rb)
{
    if (keel_asm_suits(&a->head, a->head.cond_types[cond], type, ra, rb, rb) &&
        keel_asm_can_hold(a, KEEL_I32, rd, rd, rd))
        a->target->compare(&a->head.buffer,
                           (keel_test){cond, a->head.rules.machine_types[type], ra, rb, 0}, rd);
    else
        refuse_test(a, "compare", cond, type);
}

void keel_asm_select(keel_asm *a, keel_type type, keel_reg rd, keel_reg test, keel_reg then,
                     keel_reg otherwise)
{
    if (keel_asm_can_hold(a, type, rd, then, otherwise) &&
        keel_asm_can_hold(a, KEEL_I32, test, test, test))
        a->target->select(&a->head.buffer, (keel_test){KEEL_NE, KEEL_I32, test, KEEL_NO_REG, 0},
                          a->head.rules.machine_types[type],
                          (const keel_reg[]){rd, then, otherwise});
    else
        keel_asm_refuse(a, "select", keel_asm_misfit(a, type));
}

/* ---- Control ---- */

void keel_asm_label_address(keel_asm *a, keel_reg rd, keel_label label)
{
    if (keel_asm_require_word(a, rd, "label_address") &&
        keel_asm_require_label(a, label, "label_address"))
        a->target->label_address(&a->head.buffer, rd, label);
}

void keel_asm_jump(keel_asm *a, keel_label target)
{
    if (keel_asm_require_label(a, target, "jump"))
        a->target->jump(&a->head.buffer, target);
}

void keel_asm_jump_reg(keel_asm *a, keel_reg target)
{
    if (keel_asm_require_word(a, target, "jump_reg"))
        a->target->tail_call(&a->head.buffer, NULL, 0, (keel_callee){.reg = target});
}

void keel_asm_jump_symbol(keel_asm *a, keel_symbol target)
{
    if (keel_asm_require_symbol(a, target, "jump_symbol"))
        a->target->tail_call(&a->head.buffer, NULL, 0, keel_unit_callee(&a->unit, target));
}

void keel_asm_jump_table(keel_asm *a, keel_reg index, const keel_label *targets, uint32_t count)
{
    if (!keel_asm_require(a, keel_asm_can_hold(a, KEEL_I32, index, index, index), "jump_table",
                          KEEL_BAD_REGISTER) ||
        !keel_asm_require(a, count - 1 < MAX_TABLE_SIZE, "jump_table",
                          "it needs 1 to 2^24 targets"))
        return;
    for (uint32_t i = 0; i < count; i++)
        if (!keel_asm_require_label(a, targets[i], "jump_table"))
            return;
    keel_emit_unary(&a->head.buffer, &a->head.rules.of[KEEL_OP_WRAP][KEEL_I32], index, index);
    a->target->jump_table(&a->head.buffer, index, targets, count);
}

void keel_asm_trap(keel_asm *a, keel_cause cause)
{
    if (keel_asm_require(a, a->is_open && cause != KEEL_TRAP_NONE, "trap", "the cause is 0"))
        a->target->trap(&a->head.buffer, cause);
}
