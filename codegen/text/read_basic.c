/* Reads operations, declarations, branches and traps. */
#include "text/statement.h"

#include <keel/ir_parallel.h>
#include <keel/ir_roots.h>

void keel_read_operation(keel_reader *r, keel_op op, keel_token word)
{
    keel_fn *fn = r->scope.fn;
    const keel_op_info *info = &keel_ops[op];
    keel_type wanted = keel_wanted_type(r);
    keel_type implied = wanted == KEEL_PAR || info->results[wanted] == wanted ? wanted : KEEL_VOID;
    switch (info->shape) {
    case KEEL_SHAPE_UNARY:
        keel_read_give(r, keel_unary(fn, op, keel_read_operand(r, implied)));
        break;
    case KEEL_SHAPE_LOAD: {
        if (wanted == KEEL_VOID)
            KEEL_READ_FAIL(r, word, "a load needs its result's type, as in '%%x: i32 = %s ...'",
                           info->name);
        keel_mem mem = keel_read_address(r);
        mem.flags = keel_read_mem_flags(r);
        keel_read_give(r, keel_load_mem(fn, op, wanted, &mem));
        break;
    }
    case KEEL_SHAPE_STORE: {
        keel_mem mem = keel_read_address(r);
        keel_read_comma(r);
        keel_value value = keel_read_operand(r, KEEL_VOID);
        mem.flags = keel_read_mem_flags(r);
        keel_store_mem(fn, op, &mem, value);
        break;
    }
    default: {
        keel_operand_pair operands = keel_read_pair(r, implied);
        keel_read_give(r, keel_binary(fn, op, operands.a, operands.b));
    }
    }
}

static void read_select(keel_reader *r)
{
    keel_value test = keel_read_test(r);
    keel_operand_pair choices = keel_read_pair(r, keel_wanted_type(r));
    keel_read_give(r, keel_select(r->scope.fn, test, choices.a, choices.b));
}

void keel_read_parallel(keel_reader *r, keel_par_op op)
{
    keel_operand_pair in = {0};
    if (keel_par_ops[op].operand_count == 2)
        in = keel_read_pair(r, KEEL_PAR);
    else
        in.a = keel_read_operand(r, op == KEEL_PAR_SPLAT ? KEEL_I32 : KEEL_PAR);
    keel_read_give(r, keel_par(r->scope.fn, op, in.a, in.b, KEEL_NO_VALUE));
}

static void read_var(keel_reader *r)
{
    do {
        keel_token name = keel_lex_expect(&r->lexer, KEEL_TOKEN_VARIABLE, "a name such as $x");
        keel_lex_expect(&r->lexer, ':', "':' and the variable's type");
        keel_type type = keel_read_type(r);
        keel_local *local = keel_scope_define(r, name);
        if (local) {
            local->variable = keel_var_new(r->scope.fn, type);
            local->type = type;
        }
    } while (keel_lex_accept(&r->lexer, ','));
}

static void read_slot(keel_reader *r)
{
    keel_token name = keel_lex_expect(&r->lexer, KEEL_TOKEN_SLOT, "a name such as &x");
    keel_lex_expect(&r->lexer, ':', "':' and the slot's size");
    uint32_t size = keel_read_count(r, "the slot's size");
    const bool holds_refs = keel_lex_accept_word(&r->lexer, "refs");
    if (!holds_refs && !keel_lex_accept_word(&r->lexer, "align"))
        keel_lex_fail_expecting(&r->lexer, "'align' or 'refs'");
    uint32_t alignment = holds_refs ? 0 : keel_read_count(r, "the slot's alignment");
    keel_local *local = keel_scope_define(r, name);
    if (local)
        local->slot = holds_refs ? keel_ref_slot_new(r->scope.fn, size)
                                 : keel_slot_new(r->scope.fn, size, alignment);
}

static void read_check_stack(keel_reader *r)
{
    keel_lex_expect(&r->lexer, '[', "'[' and the limit's address");
    keel_token name = keel_lex_expect(&r->lexer, KEEL_TOKEN_VARIABLE, "a pin");
    uint32_t pin = keel_pin_named(name);
    if (pin == KEEL_MAX_PINS)
        KEEL_READ_FAIL(r, name, "expected a pin, found '%.*s'", KEEL_SHOW(name));
    keel_scope_use(r, &name);
    keel_token at = r->lexer.at.token;
    int64_t offset = keel_read_offset(r);
    if (!keel_fits_signed(offset, 32))
        KEEL_READ_FAIL(r, at, "the offset of a stack limit must fit in 32 bits");
    keel_lex_expect(&r->lexer, ']', "']'");
    keel_check_stack(r->scope.fn, pin, (int32_t)offset);
}

static void read_jump(keel_reader *r)
{
    keel_jump(r->scope.fn, keel_read_target(r));
}

static void read_branch(keel_reader *r, bool if_holds)
{
    keel_fn *fn = r->scope.fn;
    keel_cond cond = keel_accept_cond(r);
    if (cond == KEEL_COND_END) {
        keel_value test = keel_read_test(r);
        (if_holds ? keel_jump_if : keel_jump_unless)(fn, test, keel_read_target(r));
        return;
    }
    keel_operand_pair operands = keel_read_pair(r, KEEL_VOID);
    keel_read_comma(r);
    if (!if_holds)
        cond = keel_cond_negate(cond, keel_type_of(operands.a));
    keel_branch(fn, cond, operands.a, operands.b, keel_read_target(r));
}

static void read_jump_if(keel_reader *r)
{
    read_branch(r, true);
}

static void read_jump_unless(keel_reader *r)
{
    read_branch(r, false);
}

static void read_checked(keel_reader *r)
{
    keel_op op = KEEL_OP_ADD;
    while (op <= KEEL_OP_MUL && !keel_lex_accept_word(&r->lexer, keel_ops[op].name))
        op++;
    if (op > KEEL_OP_MUL)
        keel_lex_fail_expecting(&r->lexer, "add, sub or mul");
    keel_operand_pair operands = keel_read_pair(r, keel_wanted_type(r));
    keel_read_comma(r);
    keel_read_give(r, keel_checked(r->scope.fn, op, operands.a, operands.b, keel_read_target(r)));
}

static void read_switch(keel_reader *r)
{
    keel_value index = keel_read_operand(r, KEEL_I32);
    keel_read_comma(r);
    keel_read_targets(r);
    keel_read_comma(r);
    keel_block otherwise = keel_read_target(r);
    keel_switch(r->scope.fn, index, r->targets.items, r->targets.count, otherwise);
}

static void read_trap(keel_reader *r)
{
    keel_trap(r->scope.fn, keel_read_cause(r));
}

static void read_trap_if(keel_reader *r)
{
    keel_value test = keel_read_test(r);
    keel_trap_if(r->scope.fn, test, keel_read_cause(r));
}

const keel_statement keel_basic_statements[] = {
    {"var", read_var, KEEL_GOES_ON},
    {"slot", read_slot, KEEL_GOES_ON},
    {"check_stack", read_check_stack, KEEL_GOES_ON},
    {"select", read_select, KEEL_GOES_ON},
    {"trap_if", read_trap_if, KEEL_GOES_ON},
    {"jump_if", read_jump_if, KEEL_MAY_LEAVE},
    {"jump_unless", read_jump_unless, KEEL_MAY_LEAVE},
    {"jump", read_jump, KEEL_LEAVES},
    {"switch", read_switch, KEEL_LEAVES},
    {"trap", read_trap, KEEL_LEAVES},
    {"checked", read_checked, KEEL_MAY_LEAVE},
    {0},
};
