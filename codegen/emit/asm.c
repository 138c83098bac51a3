/* The portable assembler: checks each operation, and hands it to the port's emitter. */
#include "emit/rules.h"
#include "emit/unit.h"
#include "ir/family.h"

enum {
    MAX_LOCAL_BYTES = 1 << 28
};

struct keel_asm {
    keel_buffer buffer;
    const keel_target *target;
    /* The registers that each type may use. Outside a function there are none, so every operation
     * fails its check. */
    keel_regs regs[8];
    keel_regs class_regs[8];
    uint8_t types[KEEL_FAMILY_COUNT][256]; /* those that each operation has a rule for */
    keel_symbol function;
    keel_frame frame;
    keel_unit unit;
    keel_rules rules;
};

keel_asm *keel_asm_new(const keel_target *target, keel_features features,
                       const keel_allocator *allocator, keel_error *error)
{
    if (!target) {
        keel_fail(error, KEEL_UNSUPPORTED, "the assembler needs a target");
        return NULL;
    }
    features = keel_known_features(target->machine, features);
    keel_asm *a = keel_allocate(allocator, sizeof *a);
    if (!a || !keel_unit_init(&a->unit, target->machine, features, allocator) ||
        !keel_buffer_init(&a->buffer, target, features, allocator, &a->unit.error)) {
        keel_asm_free(a);
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for an assembler");
        return NULL;
    }
    a->target = target;
    keel_rules_init(&a->rules, target, features);
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        a->class_regs[type] = target->classes[target->class_of[type]].allocatable;
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        a->types[keel_family_of(op)][op] = keel_rules_types(&a->rules, op);
    return a;
}

void keel_asm_free(keel_asm *a)
{
    if (!a)
        return;
    keel_buffer_release(&a->buffer);
    keel_unit_release(&a->unit);
    keel_release(a->unit.allocator, a);
}

KEEL_INLINE bool is_open(const keel_asm *a)
{
    return a->regs[KEEL_PTR] != 0;
}

void keel_asm_reset(keel_asm *a)
{
    if (is_open(a)) {
        memset(a->regs, 0, sizeof a->regs);
        keel_buffer_clear(&a->buffer);
    }
    keel_unit_reset(&a->unit);
}

const keel_error *keel_asm_error(const keel_asm *a)
{
    return &a->unit.error;
}

/* ---- Checks ---- */

static KEEL_COLD void refuse(keel_asm *a, const char *what, const char *why)
{
    if (!is_open(a))
        keel_fail_first(&a->unit.error, KEEL_INVALID, "%s: no function is open", what);
    else
        keel_fail_first(&a->unit.error, KEEL_INVALID, "%s: %s: %s",
                        keel_unit_string(&a->unit, a->unit.symbols.items[a->function.index].name),
                        what, why);
}

static const char bad_register[] = "a register does not exist, is reserved or has the wrong class";
static const char bad_label[] = "the label is not one of this function's";

KEEL_INLINE bool has_rule(const keel_asm *a, keel_family wanted, keel_op op, keel_type type)
{
    return type < 8 && (a->types[wanted][op] >> type & 1U);
}

static KEEL_COLD void refuse_op(keel_asm *a, keel_family wanted, keel_op op, keel_type type)
{
    if (op >= KEEL_OP_COUNT || keel_family_of(op) != wanted)
        refuse(a, op < KEEL_OP_COUNT ? keel_ops[op].name : "operation", "not one for this call");
    else if (!has_rule(a, wanted, op, type))
        refuse(a, keel_ops[op].name, "the target does not have it for this type");
    else
        refuse(a, keel_ops[op].name,
               wanted < KEEL_FAMILY_LOAD ? bad_register : "a bad register or address");
}

/* Whether all of the registers are in `allowed`. */
KEEL_INLINE bool holds(keel_regs allowed, keel_reg r0, keel_reg r1, keel_reg r2)
{
    return (r0 | r1 | r2) < 64 && (allowed >> r0 & allowed >> r1 & allowed >> r2 & 1U);
}

KEEL_INLINE bool suits(const keel_asm *a, keel_type type, keel_reg r0, keel_reg r1, keel_reg r2)
{
    return type < 8 && holds(a->regs[type], r0, r1, r2);
}

KEEL_INLINE bool is_address(const keel_asm *a, keel_address at)
{
    const keel_regs words = a->regs[KEEL_PTR];
    return (at.base | at.index) < 64 && at.shift <= 3 &&
           ((words | KEEL_BIT(a->target->sp)) >> at.base &
            (words | KEEL_BIT(KEEL_NO_REG)) >> at.index & 1U);
}

KEEL_INLINE bool is_label(const keel_asm *a, keel_label label)
{
    return label.index - 1 < a->buffer.labels.count - 1;
}

KEEL_INLINE bool is_test(const keel_asm *a, keel_cond cond, keel_type type, keel_reg ra,
                         keel_reg rb)
{
    return suits(a, type, ra, rb, rb) && cond < KEEL_COND_COUNT &&
           (keel_conds[cond].types >> type & 1U);
}

static KEEL_COLD void refuse_test(keel_asm *a, const char *what, keel_cond cond, keel_type type)
{
    const bool applies =
        cond < KEEL_COND_COUNT && type < KEEL_TYPE_COUNT && (keel_conds[cond].types >> type & 1U);
    refuse(a, what, applies ? bad_register : "the condition does not apply to this type");
}

/* Passes on `fine`, and refuses the operation if it is false. */
KEEL_INLINE bool require(keel_asm *a, bool fine, const char *what, const char *why)
{
    if (KEEL_UNLIKELY(!fine))
        refuse(a, what, why);
    return fine;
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

static keel_reg nth_of_list(const keel_reg_list *list, uint32_t index)
{
    return index < list->count ? list->regs[index] : KEEL_NO_REG;
}

keel_reg keel_asm_reg(const keel_asm *a, keel_role role, keel_type type, uint32_t index)
{
    if (type == KEEL_VOID || type >= KEEL_TYPE_COUNT)
        return KEEL_NO_REG;
    const keel_convention *c = &a->target->conventions[KEEL_CONV_C];
    switch (role) {
    case KEEL_ROLE_TEMPORARY:
        return nth_of_set(a->class_regs[type] & ~c->preserved, index);
    case KEEL_ROLE_SAVED:
        return nth_of_set(a->class_regs[type] & c->preserved, index);
    case KEEL_ROLE_ARGUMENT:
        return nth_of_list(&c->args[a->target->class_of[type]], index);
    case KEEL_ROLE_RESULT:
        return nth_of_list(&c->results[a->target->class_of[type]], index);
    case KEEL_ROLE_STACK:
        return nth_of_set(KEEL_BIT(a->target->sp), index);
    }
    return KEEL_NO_REG;
}

/* ---- Functions ---- */

keel_symbol keel_asm_declare(keel_asm *a, const char *name)
{
    return keel_unit_declare(&a->unit, name, 0, false);
}

keel_symbol keel_asm_import(keel_asm *a, const char *name, const char *signature)
{
    uint32_t text = 0;
    if (signature && keel_unit_is_open(&a->unit)) {
        keel_signature parsed;
        keel_type *types = keel_unit_read_signature(&a->unit, signature, &parsed);
        if (types)
            text = keel_unit_write_signature(&a->unit, &parsed);
        keel_release(a->unit.allocator, types);
    }
    return keel_unit_declare(&a->unit, name, text, true);
}

static void end_function(keel_asm *a)
{
    if (!is_open(a))
        return;
    memset(a->regs, 0, sizeof a->regs);
    keel_unit_add_code(&a->unit, a->function, &a->buffer, &a->frame, KEEL_FUNCTION_C_ABI);
}

void keel_asm_begin(keel_asm *a, keel_symbol function)
{
    end_function(a);
    if (!keel_unit_can_define(&a->unit, function))
        return;
    a->function = function;
    memcpy(a->regs, a->class_regs, sizeof a->regs);
    a->frame = (keel_frame){0};
    a->target->lay_out_frame(&a->frame);
}

keel_address keel_asm_enter(keel_asm *a, keel_regs saved, uint32_t local_bytes)
{
    const keel_regs savable = a->target->conventions[KEEL_CONV_C].preserved;
    if (require(a, is_open(a) && a->buffer.cursor == a->buffer.bytes.items, "enter",
                "it must come first") &&
        require(a, !(saved & ~savable), "enter", "a register is not one that C calls keep") &&
        require(a, local_bytes <= MAX_LOCAL_BYTES, "enter", "the frame is above 256 MiB")) {
        a->frame = (keel_frame){.saved = saved, .local_bytes = local_bytes, .calls = true};
        a->target->lay_out_frame(&a->frame);
        a->target->enter(&a->buffer, &a->frame);
    }
    return keel_at(a->target->sp, a->frame.locals);
}

void keel_asm_ret(keel_asm *a)
{
    if (require(a, is_open(a), "ret", ""))
        a->target->leave(&a->buffer, &a->frame);
}

const keel_object *keel_asm_finish(keel_asm *a)
{
    end_function(a);
    return keel_unit_finish(&a->unit);
}

/* ---- Operations ---- */

void keel_asm_move(keel_asm *a, keel_type type, keel_reg rd, keel_reg ra)
{
    if (require(a, suits(a, type, rd, ra, ra), "move", bad_register))
        keel_emit_unary(&a->buffer, &a->rules.of[KEEL_OP_COPY][type], rd, ra);
}

KEEL_INLINE void load_constant(keel_asm *a, keel_type type, keel_reg rd, int64_t bits)
{
    type = a->rules.machine_types[type];
    a->target->constant(&a->buffer, type, rd, keel_immediate(type, bits));
}

void keel_asm_const(keel_asm *a, keel_type type, keel_reg rd, int64_t bits)
{
    if (require(a, suits(a, type, rd, rd, rd), "const", bad_register))
        load_constant(a, type, rd, bits);
}

static keel_reg constant_in_scratch(keel_asm *a, keel_type type, int64_t bits)
{
    const keel_reg scratch = a->target->classes[a->target->class_of[type]].scratch;
    load_constant(a, type, scratch, bits);
    return scratch;
}

void keel_asm_unary(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra)
{
    if (KEEL_LIKELY(has_rule(a, KEEL_FAMILY_UNARY, op, type) && suits(a, type, ra, ra, ra) &&
                    suits(a, keel_ops[op].results[type], rd, rd, rd)))
        keel_emit_unary(&a->buffer, &a->rules.of[op][type], rd, ra);
    else
        refuse_op(a, KEEL_FAMILY_UNARY, op, type);
}

void keel_asm_binary(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra, keel_reg rb)
{
    if (KEEL_UNLIKELY(!has_rule(a, KEEL_FAMILY_BINARY, op, type) || !suits(a, type, rd, ra, rb))) {
        refuse_op(a, KEEL_FAMILY_BINARY, op, type);
        return;
    }
    const keel_rule *rule = &a->rules.of[op][type];
    rule->regs(&a->buffer, rule->encoding, rd, ra, rb);
}

static __attribute__((noinline)) void binary_through_scratch(keel_asm *a, const keel_rule *rule,
                                                             keel_type type, keel_reg rd,
                                                             keel_reg ra, int64_t imm)
{
    const keel_reg rb = constant_in_scratch(a, type, imm);
    rule->regs(&a->buffer, rule->encoding, rd, ra, rb);
}

void keel_asm_binary_imm(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra,
                         int64_t imm)
{
    if (KEEL_UNLIKELY(!has_rule(a, KEEL_FAMILY_BINARY, op, type) || !suits(a, type, rd, ra, ra))) {
        refuse_op(a, KEEL_FAMILY_BINARY, op, type);
        return;
    }
    const keel_rule *rule = &a->rules.of[op][type];
    if (KEEL_LIKELY(rule->imm))
        rule->imm(&a->buffer, rule->encoding, rd, ra,
                  keel_immediate(a->rules.machine_types[type], imm));
    else
        binary_through_scratch(a, rule, type, rd, ra, imm);
}

KEEL_INLINE void transfer(keel_asm *a, keel_family way, keel_op op, keel_type type, keel_reg reg,
                          keel_address at)
{
    if (KEEL_LIKELY(has_rule(a, way, op, type) && suits(a, type, reg, reg, reg) &&
                    is_address(a, at)))
        keel_emit_transfer(&a->buffer, &a->rules.of[op][type], reg, at);
    else
        refuse_op(a, way, op, type);
}

void keel_asm_load(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_address from)
{
    transfer(a, KEEL_FAMILY_LOAD, op, type, rd, from);
}

void keel_asm_store(keel_asm *a, keel_op op, keel_type type, keel_reg rs, keel_address to)
{
    transfer(a, KEEL_FAMILY_STORE, op, type, rs, to);
}

void keel_asm_load_address(keel_asm *a, keel_reg rd, keel_address address)
{
    if (require(a, suits(a, KEEL_PTR, rd, rd, rd) && is_address(a, address), "load_address",
                "a bad register or address"))
        a->target->address(&a->buffer, a->rules.machine_types[KEEL_PTR], rd, address);
}

static bool require_symbol(keel_asm *a, keel_symbol symbol, const char *what)
{
    return require(a, symbol.index < a->unit.symbols.count, what, "the symbol is not declared");
}

void keel_asm_symbol_address(keel_asm *a, keel_reg rd, keel_symbol symbol)
{
    if (require(a, suits(a, KEEL_PTR, rd, rd, rd), "symbol_address", bad_register) &&
        require_symbol(a, symbol, "symbol_address"))
        a->target->symbol_address(&a->buffer, rd, keel_unit_callee(&a->unit, symbol));
}

KEEL_INLINE keel_test test_of(const keel_asm *a, keel_cond cond, keel_type type, keel_reg ra,
                              keel_reg rb, int64_t imm)
{
    type = a->rules.machine_types[type];
    return (keel_test){cond, type, ra, rb, keel_immediate(type, imm)};
}

void keel_asm_compare(keel_asm *a, keel_cond cond, keel_type type, keel_reg rd, keel_reg ra,
                      keel_reg rb)
{
    if (is_test(a, cond, type, ra, rb) && suits(a, KEEL_I32, rd, rd, rd))
        a->target->compare(&a->buffer, test_of(a, cond, type, ra, rb, 0), rd);
    else
        refuse_test(a, "compare", cond, type);
}

void keel_asm_select(keel_asm *a, keel_type type, keel_reg rd, keel_reg test, keel_reg then,
                     keel_reg otherwise)
{
    if (require(a, suits(a, type, rd, then, otherwise) && suits(a, KEEL_I32, test, test, test),
                "select", bad_register))
        a->target->select(&a->buffer, test_of(a, KEEL_NE, KEEL_I32, test, KEEL_NO_REG, 0),
                          a->rules.machine_types[type], (const keel_reg[]){rd, then, otherwise});
}

/* ---- Control ---- */

keel_label keel_asm_label(keel_asm *a)
{
    return require(a, is_open(a), "label", "") ? keel_buffer_label(&a->buffer) : (keel_label){0};
}

void keel_asm_bind(keel_asm *a, keel_label label)
{
    if (require(a, is_label(a, label), "bind", bad_label) &&
        require(a, a->buffer.labels.items[label.index].offset == KEEL_UNBOUND, "bind",
                "the label is bound already"))
        keel_buffer_bind(&a->buffer, label);
}

void keel_asm_label_address(keel_asm *a, keel_reg rd, keel_label label)
{
    if (require(a, suits(a, KEEL_PTR, rd, rd, rd), "label_address", bad_register) &&
        require(a, is_label(a, label), "label_address", bad_label))
        a->target->label_address(&a->buffer, rd, label);
}

void keel_asm_jump(keel_asm *a, keel_label target)
{
    if (require(a, is_label(a, target), "jump", bad_label))
        a->target->jump(&a->buffer, target);
}

void keel_asm_jump_reg(keel_asm *a, keel_reg target)
{
    if (require(a, suits(a, KEEL_PTR, target, target, target), "jump_reg", bad_register))
        a->target->tail_call(&a->buffer, NULL, 0, (keel_callee){.reg = target});
}

void keel_asm_branch(keel_asm *a, keel_cond cond, keel_type type, keel_reg ra, keel_reg rb,
                     keel_label target)
{
    if (KEEL_UNLIKELY(!is_test(a, cond, type, ra, rb)))
        refuse_test(a, "branch", cond, type);
    else if (require(a, is_label(a, target), "branch", bad_label))
        a->target->branch(&a->buffer, test_of(a, cond, type, ra, rb, 0), target);
}

void keel_asm_branch_imm(keel_asm *a, keel_cond cond, keel_type type, keel_reg ra, int64_t imm,
                         keel_label target)
{
    if (KEEL_UNLIKELY(!is_test(a, cond, type, ra, ra))) {
        refuse_test(a, "branch", cond, type);
    } else if (require(a, is_label(a, target), "branch", bad_label)) {
        const keel_reg rb = KEEL_UNLIKELY(keel_type_is_float(type))
                                ? constant_in_scratch(a, type, imm)
                                : KEEL_NO_REG;
        a->target->branch(&a->buffer, test_of(a, cond, type, ra, rb, imm), target);
    }
}

void keel_asm_jump_table(keel_asm *a, keel_reg index, const keel_label *targets, uint32_t count)
{
    if (!require(a, suits(a, KEEL_I32, index, index, index), "jump_table", bad_register) ||
        !require(a, count - 1 < KEEL_MAX_TABLE_SIZE, "jump_table", "it needs 1 to 2^24 targets"))
        return;
    for (uint32_t i = 0; i < count; i++)
        if (!require(a, is_label(a, targets[i]), "jump_table", bad_label))
            return;
    keel_emit_unary(&a->buffer, &a->rules.of[KEEL_OP_WRAP][KEEL_I32], index, index);
    a->target->jump_table(&a->buffer, index, targets, count);
}

static bool require_frame(keel_asm *a)
{
    return require(a, is_open(a) && a->frame.calls, "call", "keel_asm_enter must come first");
}

void keel_asm_call(keel_asm *a, keel_symbol callee)
{
    if (require_frame(a) && require_symbol(a, callee, "call"))
        a->target->call(&a->buffer, keel_unit_callee(&a->unit, callee));
}

void keel_asm_call_reg(keel_asm *a, keel_reg callee)
{
    if (require_frame(a) &&
        require(a, suits(a, KEEL_PTR, callee, callee, callee), "call", bad_register))
        a->target->call(&a->buffer, (keel_callee){.reg = callee});
}

void keel_asm_trap(keel_asm *a, keel_cause cause)
{
    if (require(a, is_open(a) && cause != KEEL_TRAP_NONE, "trap", "the cause is 0"))
        a->target->trap(&a->buffer, cause);
}
