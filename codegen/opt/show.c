/* Writes the function out as it stands after a pass, for a person to read. */
#include "ir/builder.h"
#include "opt/back_end.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_PIECE = 80
};

static KEEL_PRINTF(2, 3) void say(keel_opt *o, const char *format, ...)
{
    OPT_RESERVE(o, o->text, LONGEST_PIECE);
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(o->text.items + o->text.count, LONGEST_PIECE, format, arguments);
    va_end(arguments);
    o->text.count += length < LONGEST_PIECE ? (uint32_t)length : LONGEST_PIECE - 1;
}

static void say_value(keel_opt *o, opt_id id, keel_reg reg)
{
    const opt_term *is = opt_is(o, id);
    if (is->op == OPT_CONSTANT)
        say(o, keel_type_is_float(is->type) ? "bits(0x%" PRIx64 ")" : "%" PRId64, is->constant);
    else if (is->op == OPT_PIN)
        say(o, "$pin%u", is->index);
    else if (is->op == OPT_FRAME)
        say(o, "&slots");
    else
        say(o, reg == KEEL_NO_REG ? "%%%u" : "%%%u(r%u)", id, reg);
}

static const char *name_of(uint8_t op)
{
    static const char *const names[OPT_OPCODE_COUNT] = {
        [KEEL_INSN_SLOT_ADDRESS] = "slot_address",
        [KEEL_INSN_SYMBOL_ADDRESS] = "symbol_address",
        [KEEL_INSN_ADD_SHIFTED] = "address",
        [KEEL_INSN_FIX_NAN] = "fix_nan",
        [KEEL_INSN_STACK_POINTER] = "stack_pointer",
        [KEEL_INSN_SITE] = "site",
        [KEEL_INSN_FENCE] = "fence",
        [KEEL_INSN_ENTRY] = "entry",
        [OPT_START] = "start",
        [OPT_RESULT] = "result",
        [OPT_PHI] = "phi",
        [OPT_KEEP] = "keep",
        [OPT_SET_PIN] = "set_pin",
    };
    return names[op] ? names[op] : keel_insn_name(op);
}

static bool has_address(const opt_term *is)
{
    return opt_is_load(is->op) || opt_is_store(is->op) || is->op == KEEL_INSN_ADD_SHIFTED ||
           is->reads_memory;
}

static void say_address(keel_opt *o, const opt_term *is, const keel_reg *regs)
{
    say(o, " [");
    say_value(o, is->in[0], regs[0]);
    if (is->in[1]) {
        say(o, " + ");
        say_value(o, is->in[1], regs[1]);
        say(o, is->shift ? "*%u" : "%.0u", is->shift ? 1U << is->shift : 0);
    }
    say(o, is->offset ? " + %d]" : "]%.0d", is->offset);
}

static void say_operands(keel_opt *o, opt_id id, const keel_reg *regs)
{
    opt_term *is = opt_is(o, id);
    const opt_operands operands = opt_operands_of(o, is);
    const char *joint = has_address(is) ? ", " : " ";
    if (has_address(is))
        say_address(o, is, regs);
    for (uint32_t i = has_address(is) ? 2 : 0; i < operands.count; i++) {
        if (!operands.ids[i])
            continue;
        say(o, "%s", joint);
        say_value(o, operands.ids[i], i < is->count ? regs[i] : (keel_reg)KEEL_NO_REG);
        joint = ", ";
    }
    if (is->op != OPT_PHI)
        return;
    OPT_EACH_IN(o, edge, opt_block_at(o, opt_at(o, id)->block)) {
        say(o, "%sb%u: ", joint, edge->from);
        say_value(o, *opt_phi_operand(o, id, edge), KEEL_NO_REG);
        joint = ", ";
    }
}

static void say_node(keel_opt *o, const opt_step *step)
{
    const opt_node *node = opt_at(o, step->value);
    const opt_term *is = &node->is;
    say(o, "    ");
    if (node->to_pin) {
        say(o, "$pin%u = ", node->to_pin - 1U);
    } else if (is->result != KEEL_VOID) {
        say_value(o, step->value, step->to);
        say(o, ": %s = ", keel_type_name(is->result));
    }
    say(o, "%s", name_of(is->op));
    if (opt_tests(is->op))
        say(o, " %s", keel_conds[is->cond].name);
    else if (is->op == KEEL_INSN_SWITCH)
        say(o, is->index ? " by tests" : " by table");
    else if (is->op == OPT_RESULT || is->op == OPT_SET_PIN || is->op == KEEL_INSN_TRAP)
        say(o, " #%u", is->index);
    say_operands(o, step->value, step->from);
    say(o, "\n");
}

static void say_step(keel_opt *o, const opt_step *step)
{
    if (step->kind == OPT_RUN) {
        say_node(o, step);
        return;
    }
    const opt_slot *slot = &o->back->slots.items[step->kind == OPT_PASS ? 0 : step->place];
    const char *area = slot->is_param ? "param" : "cell";
    if (step->kind == OPT_MOVE)
        say(o, "    r%u <- r%u", step->to, step->from[0]);
    else if (step->kind == OPT_PASS)
        say(o, "    stack%u <- r%u", step->place, step->from[0]);
    else if (step->kind == OPT_STORE)
        say(o, "    %s%u <- r%u", area, slot->cell, step->from[0]);
    else if (step->place)
        say(o, "    r%u <- %s%u", step->to, area, slot->cell);
    else
        say(o, "    r%u <- constant", step->to);
    say(o, " ; ");
    say_value(o, step->value, KEEL_NO_REG);
    say(o, "\n");
}

static void say_steps(keel_opt *o, uint32_t b)
{
    OPT_EACH(i, opt_stage_of(o, b)->steps)
        say_step(o, &o->back->steps.items[i]);
}

static void say_block(keel_opt *o, uint32_t b, bool has_steps)
{
    const opt_block *block = opt_block_at(o, b);
    say(o, "b%u: ; runs %" PRIu64 "%%", b, 100 * block->frequency / opt_block_at(o, 0)->frequency);
    if (block->loop)
        say(o, ", in the loop at b%u", opt_loop_of(o, b)->header);
    say(o, block->is_cold ? ", cold\n" : "\n");
    if (has_steps) {
        say_steps(o, b);
        if (o->back->layout_count && opt_stage_of(o, b)->repeats != b) {
            say_steps(o, opt_stage_of(o, b)->repeats);
            block = opt_block_at(o, opt_stage_of(o, b)->repeats);
        }
    } else {
        opt_step step = {.to = KEEL_NO_REG};
        memset(step.from, KEEL_NO_REG, sizeof step.from);
        for (step.value = block->head; step.value; step.value = opt_at(o, step.value)->next)
            say_node(o, &step);
    }
    OPT_EACH_OUT(o, edge, block)
        say(o, edge == &o->edges.items[block->edges.first] ? "    -> b%u" : ", b%u",
            o->back->layout_count ? opt_target_of(o, edge) : edge->to);
    say(o, "%s", opt_size(block->edges) ? "\n" : "");
}

void keel_opt_show(keel_opt *o, const char *pass)
{
    const opt_back_end *back = o->back;
    o->text.count = 0;
    say(o, "; %s, after %s\n", keel_symbol_at(o->fn->compiler, o->fn->symbol).name, pass);
    for (uint32_t i = 0; i < (back->layout_count ? back->layout_count : o->blocks.count); i++) {
        const uint32_t b = back->layout_count ? back->layout[i] : i;
        if (opt_block_at(o, b)->is_reached)
            say_block(o, b, back->steps.count != 0);
    }
    o->options->show_pass(pass, o->text.items, o->options->user);
}
