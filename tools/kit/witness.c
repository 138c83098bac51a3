/* Each hook here notes its use, and passes the call on. */
#include "witness.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ENCODING_FLAGS = KEEL_MAY_TRAP | KEEL_UNALIGNED | KEEL_SWAPPED,
    MAX_SYMBOLS = 1024, /* the later ones count as stubs */
    STUBS = MAX_SYMBOLS,
};

typedef enum rule_variant {
    PLAIN,
    IMMEDIATE,
    FROM_MEMORY,
    INDEXED,
    IRREGULAR,
    GUARDED,
} rule_variant;

typedef enum callee_variant {
    BY_REGISTER,
    BY_SYMBOL,
    BY_IMPORT,
} callee_variant;

typedef struct record {
    use_set uses;
    uint64_t names[MAX_SYMBOLS / 64];
} record;

static const keel_target *port;
static testimony *seen;
static record *records[MAX_SYMBOLS + 1];
static uint32_t writer = STUBS;

static record *current(void)
{
    if (!records[writer] && !(records[writer] = calloc(1, sizeof(record))))
        abort();
    return records[writer];
}

/* Returns the use that was running, since an island's jump is emitted within another hook. */
static uint32_t begin(uint32_t emitter, keel_type type, uint32_t variant)
{
    const uint32_t outer = seen->running;
    seen->running = (emitter * USE_TYPES + type) * USE_VARIANTS + variant % USE_VARIANTS;
    use_set_add(&current()->uses, seen->running);
    return outer;
}

static void promise(bool is_kept, const char *breach)
{
    if (!is_kept && seen->culprit == NO_USE) {
        seen->culprit = seen->running;
        keel_fail(&seen->broken, KEEL_INVALID, "%s", breach);
    }
}

#define WITNESSED(emitter, type, variant, ...)                \
    do {                                                      \
        const uint32_t outer = begin(emitter, type, variant); \
        __VA_ARGS__;                                          \
        seen->running = outer;                                \
    } while (0)

#define PASS_ON(hook, type, variant, ...) \
    WITNESSED(HOOK_##hook, type, variant, port->hook(__VA_ARGS__))

static uint32_t trap_count(const keel_buffer *b)
{
    return b->notes[KEEL_NOTE_TRAP].count;
}

/* ---- Rules. The witness's encoding is the operation and the type. ---- */

#define PASS_RULE_ON(form, variant, ...)                                                        \
    const keel_op op = (keel_op)((encoding & ~ENCODING_FLAGS) / USE_TYPES);                     \
    const keel_type type = (keel_type)(encoding % USE_TYPES);                                   \
    const keel_rule own = port->rule(op, type, b->features);                                    \
    const uint32_t traps = trap_count(b);                                                       \
    WITNESSED(op, type, encoding &KEEL_MAY_TRAP ? GUARDED : (variant),                          \
              own.form(b, own.encoding | (encoding & ENCODING_FLAGS), __VA_ARGS__),             \
              promise(!(encoding & KEEL_MAY_TRAP) || trap_count(b) > traps || b->error->status, \
                      "it was given KEEL_MAY_TRAP, but noted no trap"))

static void see_regs(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    PASS_RULE_ON(regs, PLAIN, rd, ra, rb);
}

static void see_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    PASS_RULE_ON(imm, IMMEDIATE, rd, ra, imm);
}

static void see_mem(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_address at)
{
    PASS_RULE_ON(mem, FROM_MEMORY, rd, ra, at);
}

static void see_access(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    const rule_variant form = at.index == KEEL_NO_REG ? PLAIN : INDEXED;
    PASS_RULE_ON(access, encoding & ENCODING_FLAGS ? IRREGULAR : form, reg, at);
}

static void see_store_imm(keel_buffer *b, uint32_t encoding, int64_t imm, keel_address at)
{
    PASS_RULE_ON(store_imm, IMMEDIATE, imm, at);
}

static keel_rule see_rule(keel_op op, keel_type type, keel_features features)
{
    keel_rule rule = port->rule(op, type, features);
    if (!rule.regs)
        return rule;
    if (keel_family_of(op) >= KEEL_FAMILY_LOAD) {
        rule.access = see_access;
        rule.store_imm = rule.store_imm ? see_store_imm : NULL;
    } else {
        rule.regs = see_regs;
        rule.imm = rule.imm ? see_imm : NULL;
    }
    rule.mem = rule.mem ? see_mem : NULL;
    rule.encoding = (uint32_t)op * USE_TYPES + type;
    return rule;
}

/* ---- Hooks ---- */

static callee_variant follow(keel_callee callee)
{
    if (callee.reg != KEEL_NO_REG)
        return BY_REGISTER;
    if (callee.symbol.index < MAX_SYMBOLS)
        current()->names[callee.symbol.index / 64] |= KEEL_BIT(callee.symbol.index % 64);
    return callee.imported ? BY_IMPORT : BY_SYMBOL;
}

static void see_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    PASS_ON(constant, type, 0, b, type, rd, bits);
}

static void see_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    PASS_ON(address, type, at.index == KEEL_NO_REG ? PLAIN : INDEXED, b, type, rd, at);
}

static void see_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    PASS_ON(symbol_address, KEEL_VOID, follow(symbol), b, rd, symbol);
}

static void see_label_address(keel_buffer *b, keel_reg rd, keel_label label)
{
    PASS_ON(label_address, KEEL_VOID, 0, b, rd, label);
}

static void see_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    const uint32_t sites = b->sites.count;
    WITNESSED(HOOK_patchable_word, KEEL_VOID, form, port->patchable_word(b, rd, form, bits),
              promise(b->sites.count == sites + 1 || b->error->status,
                      "it must record exactly one site"));
}

static void see_compare(keel_buffer *b, keel_test test, keel_reg rd)
{
    PASS_ON(compare, test.type, test.cond, b, test, rd);
}

static void see_select(keel_buffer *b, keel_test test, keel_type type, const keel_reg regs[3])
{
    PASS_ON(select, test.type, test.cond, b, test, type, regs);
}

static void see_branch(keel_buffer *b, keel_test test, keel_label target)
{
    PASS_ON(branch, test.type, test.cond, b, test, target);
}

static void see_jump(keel_buffer *b, keel_label target)
{
    PASS_ON(jump, KEEL_VOID, 0, b, target);
}

static void see_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets,
                           uint32_t count)
{
    PASS_ON(jump_table, KEEL_VOID, 0, b, index, targets, count);
}

static void see_trap(keel_buffer *b, keel_cause cause)
{
    const uint32_t traps = trap_count(b);
    WITNESSED(HOOK_trap, KEEL_VOID, 0, port->trap(b, cause),
              promise(trap_count(b) > traps || b->error->status, "it noted no trap"));
}

static void see_lay_out_frame(keel_frame *frame)
{
    WITNESSED(HOOK_lay_out_frame, KEEL_VOID, 0, port->lay_out_frame(frame),
              promise(frame->return_depth <= frame->depth || frame->has_window,
                      "the frame's return_depth is more than its depth"));
}

static void see_enter(keel_buffer *b, const keel_frame *frame)
{
    seen->frame = *frame;
    PASS_ON(enter, KEEL_VOID, frame->checks_stack, b, frame);
}

static void see_leave(keel_buffer *b, const keel_frame *frame)
{
    PASS_ON(leave, KEEL_VOID, frame->pops != 0, b, frame);
}

static void see_call(keel_buffer *b, keel_callee callee)
{
    PASS_ON(call, KEEL_VOID, follow(callee), b, callee);
}

static void see_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                          keel_callee callee)
{
    PASS_ON(tail_call, KEEL_VOID, follow(callee), b, frame, arg_bytes, callee);
}

static void see_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    PASS_ON(resolve, KEEL_VOID, 2U * fixup->kind + is_short, at, fixup, distance, is_short);
}

static void see_fill_with_nops(uint8_t *at, uint32_t size)
{
    PASS_ON(fill_with_nops, KEEL_VOID, 0, at, size);
}

static void see_throw_to(keel_buffer *b, keel_reg catcher)
{
    PASS_ON(throw_to, KEEL_VOID, 0, b, catcher);
}

static void see_atomic(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    PASS_ON(atomic, type, rmw, b, rmw, type, regs);
}

static void see_fence(keel_buffer *b, keel_barrier barrier)
{
    PASS_ON(fence, KEEL_VOID, barrier, b, barrier);
}

static void see_parallel(keel_buffer *b, keel_par_op op, keel_reg rd, const keel_reg in[3])
{
    PASS_ON(parallel, KEEL_VOID, op, b, op, rd, in);
}

const keel_target *witness_for(const keel_target *target, testimony *into)
{
    static keel_target witness;
    port = target;
    seen = into;
    witness = *port;
#define STAND_IN(hook, named) witness.hook = port->hook ? see_##hook : NULL;
    STAND_IN(rule, )
    KEEL_EACH_HOOK(STAND_IN, )
    EACH_OPTIONAL_HOOK(STAND_IN, )
    return &witness;
}

/* ---- What it has seen ---- */

void witness_forget(void)
{
    for (size_t i = 0; i < KEEL_COUNT(records); i++) {
        free(records[i]);
        records[i] = NULL;
    }
    writer = STUBS;
    seen->running = seen->culprit = NO_USE;
}

void witness_inspect(const keel_fn *fn, void *unused)
{
    (void)unused;
    const uint32_t symbol = keel_fn_symbol(fn).index;
    writer = symbol < MAX_SYMBOLS ? symbol : STUBS;
}

static void gather(uint32_t symbol, bool *visited, use_set *uses)
{
    const record *r = records[symbol];
    if (!r || visited[symbol])
        return;
    visited[symbol] = true;
    for (size_t i = 0; i < KEEL_COUNT(uses->words); i++)
        uses->words[i] |= r->uses.words[i];
    for (uint32_t i = 0; i < KEEL_COUNT(r->names); i++)
        KEEL_EACH_BIT(bit, r->names[i])
            gather(64 * i + (uint32_t)bit, visited, uses);
}

void witness_uses(keel_symbol function, use_set *uses)
{
    bool visited[KEEL_COUNT(records)] = {0};
    gather(STUBS, visited, uses);
    if (function.index < MAX_SYMBOLS)
        gather(function.index, visited, uses);
}

static void name_variant(uint32_t emitter, uint32_t variant, char *text, size_t room)
{
    static const char *const forms[] = {[PLAIN] = "",
                                        [IMMEDIATE] = ", with an immediate",
                                        [FROM_MEMORY] = ", with an operand in memory",
                                        [INDEXED] = ", with an index",
                                        [IRREGULAR] = ", unaligned or swapped",
                                        [GUARDED] = ", where it may trap"};
    static const char *const callees[] = {
        [BY_REGISTER] = "a register", [BY_SYMBOL] = "a function", [BY_IMPORT] = "an import"};
    if (emitter <= LAST_RULE || emitter == HOOK_address)
        snprintf(text, room, "%s", forms[variant]);
    else if (emitter == HOOK_compare || emitter == HOOK_select || emitter == HOOK_branch)
        snprintf(text, room, ", for %s", keel_conds[variant].name);
    else if (emitter == HOOK_call || emitter == HOOK_tail_call || emitter == HOOK_symbol_address)
        snprintf(text, room, ", for %s", callees[variant]);
    else if (emitter == HOOK_atomic)
        snprintf(text, room, ", for %s", keel_rmw_names[variant]);
    else if (emitter == HOOK_resolve)
        snprintf(text, room, ", for fixup kind %u%s", variant / 2, variant % 2 ? ", short" : "");
    else if (emitter == HOOK_enter && variant)
        snprintf(text, room, ", where it checks the stack");
}

use_name name_use(uint32_t use, bool in_detail)
{
#define HOOK_NAME(hook, named) [HOOK_##hook] = #hook,
    static const char *const hooks[] = {KEEL_EACH_HOOK(HOOK_NAME, )
                                            EACH_OPTIONAL_HOOK(HOOK_NAME, )};
    const uint32_t emitter = use / USES_PER_EMITTER;
    const keel_type type = in_detail ? (keel_type)(use / USE_VARIANTS % USE_TYPES) : KEEL_VOID;
    const bool is_rule = emitter <= LAST_RULE;
    char variant[40] = "";
    if (in_detail)
        name_variant(emitter, use % USE_VARIANTS, variant, sizeof variant);
    use_name name;
    snprintf(name.text, sizeof name.text, "the %s `%s`%s%s%s", is_rule ? "rule for" : "hook",
             is_rule ? keel_ops[emitter].name : hooks[emitter], type ? " on " : "",
             type ? keel_type_name(type) : "", variant);
    return name;
}
