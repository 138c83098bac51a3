/* Says each operation to the assembler and to the interpreter, and runs both. */
#include "input.h"
#include "runner.h"

#include <keel/ir.h>
#include <keel/targets.h>

enum {
    REGS = 4
};

typedef struct twins {
    input in;
    keel_type type;
    keel_asm *a;
    keel_fn *fn;
    keel_reg regs[REGS];
    keel_var vars[REGS];
    keel_label label; /* these two are of the branch that is open, if the label is not 0 */
    keel_block block;
} twins;

static void join(twins *t)
{
    if (!t->label.index)
        return;
    keel_asm_bind(t->a, t->label);
    keel_block_start(t->fn, t->block);
    t->label.index = 0;
}

static void prepare_branch(twins *t)
{
    join(t);
    t->label = keel_asm_label(t->a);
    t->block = keel_block_new(t->fn);
}

/* The result, or KEEL_NO_VALUE if the target lacks the operation. `rb` may be KEEL_NO_REG. */
static keel_value operate(twins *t, keel_op op, const keel_reg regs[3], const keel_value in[2],
                          int64_t imm)
{
    if (!keel_asm_supports(t->a, op, t->type))
        return KEEL_NO_VALUE;
    if (keel_family_of(op) == KEEL_FAMILY_UNARY) {
        keel_asm_unary(t->a, op, t->type, regs[0], regs[1]);
        return keel_unary(t->fn, op, in[0]);
    }
    if (regs[2] == KEEL_NO_REG)
        keel_asm_binary_imm(t->a, op, t->type, regs[0], regs[1], imm);
    else
        keel_asm_binary(t->a, op, t->type, regs[0], regs[1], regs[2]);
    return keel_binary(t->fn, op, in[0], in[1]);
}

static void step(twins *t)
{
    const uint8_t what = next_byte(&t->in) % 64;
    const uint8_t places = next_byte(&t->in);
    const bool has_imm = places & 0x40;
    const int64_t imm = has_imm ? next_number(&t->in) : 0;
    const keel_reg regs[] = {t->regs[places % 4], t->regs[places / 4 % 4],
                             has_imm ? KEEL_NO_REG : t->regs[places / 16 % 4]};
    const keel_value in[] = {keel_get(t->fn, t->vars[places / 4 % 4]),
                             has_imm ? keel_const(t->fn, t->type, (uint64_t)imm)
                                     : keel_get(t->fn, t->vars[places / 16 % 4])};
    const keel_cond cond = (keel_cond)(what - (64 - KEEL_COND_COUNT));
    keel_value result = KEEL_NO_VALUE;
    if (what <= KEEL_OP_SEXT32) {
        result = operate(t, what, regs, in, imm);
    } else if (cond < KEEL_COND_COUNT && !t->label.index) {
        prepare_branch(t);
        if (has_imm)
            keel_asm_branch_imm(t->a, cond, t->type, regs[1], imm, t->label);
        else
            keel_asm_branch(t->a, cond, t->type, regs[1], regs[2], t->label);
        keel_branch(t->fn, cond, in[0], in[1], t->block);
    } else if (what % 4 <= KEEL_OP_MUL && has_imm && !t->label.index) {
        prepare_branch(t);
        keel_asm_checked_imm(t->a, what % 4, t->type, regs[0], regs[1], imm, t->label);
        result = keel_checked(t->fn, what % 4, in[0], in[1], t->block);
    } else if (has_imm) {
        keel_asm_const(t->a, t->type, regs[0], imm);
        result = in[1];
    } else {
        join(t);
    }
    if (result.handle)
        keel_set(t->fn, t->vars[places % 4], result);
}

static void build(twins *t, keel_compiler *compiler)
{
    const char *signature = t->type == KEEL_I32
                                ? "keel (i32, i32, i32, i32) -> (i32, i32, i32, i32)"
                                : "keel (i64, i64, i64, i64) -> (i64, i64, i64, i64)";
    const keel_symbol f = keel_asm_declare_as(t->a, "f", signature);
    const uint32_t first = next_byte(&t->in) % 2;
    keel_asm_export(t->a, f);
    keel_asm_begin(t->a, f);
    keel_export(compiler, keel_declare(compiler, "f", keel_sig_parse(compiler, signature)));
    t->fn = keel_fn_begin(compiler, f);
    for (uint32_t i = 0; i < REGS; i++) {
        t->regs[i] = keel_asm_reg(t->a, i % 2 ? KEEL_ROLE_SAVED : KEEL_ROLE_TEMPORARY, t->type,
                                  i / 2 + i % 2 * first);
        t->vars[i] = keel_var_new(t->fn, t->type);
        keel_set(t->fn, t->vars[i], keel_param(t->fn, i));
    }
    keel_asm_enter(t->a, keel_asm_all_saved(t->a), 0);
    keel_asm_receive(t->a, t->regs, REGS);
    while (t->in.next < t->in.end)
        step(t);
    join(t);
    keel_asm_return(t->a, t->regs, REGS);
    keel_value results[REGS];
    for (uint32_t i = 0; i < REGS; i++)
        results[i] = keel_get(t->fn, t->vars[i]);
    keel_ret(t->fn, results, REGS);
    keel_fn_end(t->fn);
}

static void run(runner *r, const keel_target *target, const keel_object *object,
                const uint64_t *args)
{
    keel_error error;
    INSIST(r->heap || runner_open_for(r, target, &error) == KEEL_OK);
    INSIST(object && runner_load(r, object, &error) == KEEL_OK);
    INSIST(runner_call(r, (keel_symbol){0}, args, &error) == KEEL_OK && r->cause == KEEL_TRAP_NONE);
}

/* On the host, or on the i860, which has delay slots and a simulator that needs no library. */
void check_meaning(input in)
{
    static runner runners[3];
    const uint8_t choice = next_byte(&in);
    const keel_target *target = choice % 2 ? keel_target_named("i860") : keel_target_host();
    if (!target)
        return;
    twins t = {.a = keel_asm_new(target, choice % 4 == 2 ? keel_host_features() : 0, NULL, NULL)};
    t.type = choice & 4 && keel_asm_supports(t.a, KEEL_OP_COPY, KEEL_I64) ? KEEL_I64 : KEEL_I32;
    uint64_t args[REGS];
    for (uint32_t i = 0; i < REGS; i++)
        args[i] = (uint64_t)next_number(&in) & (t.type == KEEL_I32 ? UINT32_MAX : UINT64_MAX);
    t.in = in;
    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.tier = KEEL_TIER_INTERP}, NULL);
    build(&t, compiler);
    run(&runners[choice % 2], target, keel_asm_finish(t.a), args);
    run(&runners[2], NULL, keel_compiler_finish(compiler), args);
    INSIST(memcmp(runners[choice % 2].results, runners[2].results, sizeof args) == 0);
    keel_compiler_free(compiler);
    keel_asm_free(t.a);
}
