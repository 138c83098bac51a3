/* Reads the statements of a function, and hands each to the builder. */
#include "text/statement.h"
#include "text/syntax.h"

#include <keel/ir_parallel.h>
#include <keel/ir_roots.h>

/* ---- Operands ---- */

/* A constant that has no type yet gets `type`. */
static keel_value resolve(keel_reader *r, keel_term term, keel_type type)
{
    if (!term.untyped)
        return term.value;
    if (type == KEEL_VOID) {
        KEEL_READ_FAIL(
            r, term.token, "nothing gives this constant a type: write one, as in %.*s:%s",
            KEEL_SHOW(term.token), memchr(term.token.text, '.', term.token.length) ? "f64" : "i32");
        return KEEL_NO_VALUE;
    }
    return keel_const(r->scope.fn, type, keel_read_bits(r, term.token, type));
}

static keel_value named_value(keel_reader *r, keel_token name)
{
    keel_fn *fn = r->scope.fn;
    if (name.kind == KEEL_TOKEN_SYMBOL) {
        keel_symbol symbol;
        return keel_read_symbol(r, name, &symbol) ? keel_symbol_address(fn, symbol) : KEEL_NO_VALUE;
    }
    const keel_local *local = keel_scope_use(r, name);
    if (!local)
        return KEEL_NO_VALUE;
    if (name.kind == KEEL_TOKEN_VARIABLE)
        return keel_get(fn, local->variable);
    return name.kind == KEEL_TOKEN_SLOT ? keel_slot_address(fn, local->slot) : local->value;
}

static keel_term read_term(keel_reader *r)
{
    keel_term term = {.token = r->lexer.at.token};
    switch (term.token.kind) {
    case KEEL_TOKEN_CONSTANT:
        keel_lex_take(&r->lexer);
        term.untyped = true;
        if (keel_lex_accept(&r->lexer, ':'))
            return (keel_term){term.token, resolve(r, term, keel_read_type(r)), false};
        return term;
    case KEEL_TOKEN_VALUE:
    case KEEL_TOKEN_VARIABLE:
    case KEEL_TOKEN_SLOT:
    case KEEL_TOKEN_SYMBOL:
        term.value = named_value(r, keel_lex_take(&r->lexer));
        return term;
    default:
        keel_lex_fail_expecting(&r->lexer, "an operand");
        return term;
    }
}

keel_value keel_read_operand(keel_reader *r, keel_type implied)
{
    return resolve(r, read_term(r), implied);
}

void keel_read_comma(keel_reader *r)
{
    keel_lex_expect(&r->lexer, ',', "','");
}

keel_operand_pair keel_read_pair(keel_reader *r, keel_type implied)
{
    keel_term a = read_term(r);
    keel_read_comma(r);
    keel_term b = read_term(r);
    if (!a.untyped || !b.untyped)
        implied = keel_type_of(a.untyped ? b.value : a.value);
    keel_value first = resolve(r, a, implied);
    return (keel_operand_pair){first, resolve(r, b, implied)};
}

/* KEEL_COND_END if the next token is none. */
static keel_cond accept_cond(keel_reader *r)
{
    keel_cond cond = 0;
    while (cond < KEEL_COND_END && !keel_lex_accept_word(&r->lexer, keel_conds[cond].name))
        cond++;
    return cond;
}

static keel_value read_comparison(keel_reader *r, keel_cond cond)
{
    keel_operand_pair operands = keel_read_pair(r, KEEL_VOID);
    return keel_compare(r->scope.fn, cond, operands.a, operands.b);
}

keel_value keel_read_test(keel_reader *r)
{
    keel_cond cond = accept_cond(r);
    keel_value test =
        cond < KEEL_COND_END ? read_comparison(r, cond) : keel_read_operand(r, KEEL_I32);
    keel_read_comma(r);
    return test;
}

keel_block keel_read_target(keel_reader *r)
{
    return keel_scope_target(r, keel_lex_expect(&r->lexer, KEEL_TOKEN_WORD, "a label"));
}

/* ---- Memory ---- */

/* "- 8" or "-8"; 0 if neither follows. */
static int64_t read_negative_offset(keel_reader *r)
{
    keel_token next = r->lexer.at.token;
    if (next.kind == KEEL_TOKEN_CONSTANT && next.text[0] == '-')
        return (int64_t)keel_read_bits(r, keel_lex_take(&r->lexer), KEEL_I64);
    if (!keel_lex_accept(&r->lexer, '-'))
        return 0;
    keel_token size = keel_lex_expect(&r->lexer, KEEL_TOKEN_CONSTANT, "an offset");
    return (int64_t)-keel_read_bits(r, size, KEEL_I64);
}

static int64_t read_offset(keel_reader *r)
{
    if (!keel_lex_accept(&r->lexer, '+'))
        return read_negative_offset(r);
    keel_token size = keel_lex_expect(&r->lexer, KEEL_TOKEN_CONSTANT, "an offset");
    return (int64_t)keel_read_bits(r, size, KEEL_I64);
}

static uint32_t read_shift(keel_reader *r)
{
    if (!keel_lex_accept(&r->lexer, '*'))
        return 0;
    keel_token at = r->lexer.at.token;
    uint32_t scale = keel_read_count(r, "a scale");
    if (keel_count_bits(scale) == 1 && scale <= 8)
        return keel_lowest_bit(scale);
    KEEL_READ_FAIL(r, at, "an index is scaled by 1, 2, 4 or 8");
    return 0;
}

/* [base + index*scale + offset]. A constant with neither a type nor a scale is the offset. */
keel_mem keel_read_address(keel_reader *r)
{
    keel_lex_expect(&r->lexer, '[', "'[' and an address");
    keel_mem mem = {.base = keel_read_operand(r, KEEL_PTR)};
    if (keel_lex_accept(&r->lexer, '+')) {
        keel_term term = read_term(r);
        if (term.untyped && r->lexer.at.token.kind != '*') {
            mem.offset = (int64_t)keel_read_bits(r, term.token, KEEL_I64);
        } else {
            mem.index = resolve(r, term, KEEL_PTR);
            mem.shift = read_shift(r);
            mem.offset = read_offset(r);
        }
    } else {
        mem.offset = read_negative_offset(r);
    }
    keel_lex_expect(&r->lexer, ']', "']'");
    return mem;
}

static uint32_t read_mem_flags(keel_reader *r)
{
    uint32_t flags = 0;
    while (r->lexer.at.token.kind == KEEL_TOKEN_WORD) {
        flags |= UINT32_C(1) << KEEL_READ_CHOICE(r, keel_mem_flag_words,
                                                 "may_trap, unaligned, little, big or volatile");
    }
    return flags;
}

/* ---- Statements. Each leaves its results in r->values ---- */

void keel_read_give(keel_reader *r, keel_value result)
{
    KEEL_READ_PUSH(r, r->values, result);
}

keel_type keel_wanted_type(const keel_reader *r)
{
    return r->outs.count == 1 ? r->outs.items[0].type : KEEL_VOID;
}

static void read_operation(keel_reader *r, keel_op op, keel_token word)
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
        mem.flags = read_mem_flags(r);
        keel_read_give(r, keel_load_mem(fn, op, wanted, &mem));
        break;
    }
    case KEEL_SHAPE_STORE: {
        keel_mem mem = keel_read_address(r);
        keel_read_comma(r);
        keel_value value = keel_read_operand(r, KEEL_VOID);
        mem.flags = read_mem_flags(r);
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

/* Those that have no scalar namesake. */
static void read_parallel(keel_reader *r, keel_par_op op)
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
    keel_scope_use(r, name);
    keel_token at = r->lexer.at.token;
    int64_t offset = read_offset(r);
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
    keel_cond cond = accept_cond(r);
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

void keel_read_targets(keel_reader *r)
{
    keel_lex_expect(&r->lexer, '[', "'[' and the labels");
    for (r->targets.count = 0; keel_read_more(r, r->targets.count, ']');) {
        keel_block target = keel_read_target(r);
        KEEL_READ_PUSH(r, r->targets, target);
    }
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

static void collect_term(keel_reader *r)
{
    keel_term term = read_term(r);
    KEEL_READ_PUSH(r, r->terms, term);
}

bool keel_at_statement_end(const keel_reader *r)
{
    keel_token_kind next = r->lexer.at.token.kind;
    return next == KEEL_TOKEN_NEWLINE || next == '}' || next == KEEL_TOKEN_END;
}

/* Gives the values of r->terms, of which there are as many as `types`. */
static void give_terms(keel_reader *r, const keel_type *types)
{
    for (uint32_t i = 0; i < r->terms.count && !keel_read_failed(r); i++)
        keel_read_give(r, resolve(r, r->terms.items[i], types[i]));
}

static void read_ret(keel_reader *r)
{
    keel_token start = r->lexer.at.token;
    if (!keel_at_statement_end(r)) {
        do
            collect_term(r);
        while (keel_lex_accept(&r->lexer, ','));
    }
    keel_signature own = keel_signature_at(r->compiler, r->scope.fn->declared_sig);
    if (r->terms.count != own.result_count)
        KEEL_READ_FAIL(r, start, "the function has %u result%s, but this gives %u",
                       own.result_count, keel_plural(own.result_count), r->terms.count);
    give_terms(r, own.results);
    keel_ret(r->scope.fn, r->values.items, r->values.count);
    r->values.count = 0;
}

static void find_direct_callee(keel_reader *r, keel_token name, keel_call_spec *spec)
{
    if (name.kind != KEEL_TOKEN_SYMBOL) {
        keel_lex_fail_expecting(&r->lexer, "'as' and the callee's signature");
    } else if (keel_read_symbol(r, name, &spec->symbol)) {
        keel_symbol_info callee = keel_symbol_at(r->compiler, spec->symbol);
        if (!callee.is_function)
            KEEL_READ_FAIL(r, name, "%.*s is data, not a function", KEEL_SHOW(name));
        spec->sig = callee.sig;
    }
}

bool keel_read_callee(keel_reader *r, keel_read_call *c)
{
    keel_token name = r->lexer.at.token;
    if (!keel_lex_accept(&r->lexer, KEEL_TOKEN_SYMBOL))
        c->spec.pointer = keel_read_operand(r, KEEL_PTR);
    keel_lex_expect(&r->lexer, '(', "'(' and the arguments");
    while (keel_read_more(r, r->terms.count, ')'))
        collect_term(r);
    const bool is_indirect = keel_lex_accept_word(&r->lexer, "as");
    if (is_indirect)
        c->spec.sig = keel_read_signature(r);
    else
        find_direct_callee(r, name, &c->spec);
    if (is_indirect && name.kind == KEEL_TOKEN_SYMBOL)
        c->spec.pointer = named_value(r, name);
    if (keel_read_failed(r))
        return false;

    keel_signature signature = keel_signature_at(r->compiler, c->spec.sig);
    if (signature.param_count < c->left_out)
        c->left_out = 0;
    keel_read_check_arguments(r, name, signature.param_count - c->left_out, r->terms.count);
    const uint32_t first = r->values.count;
    for (uint32_t i = 0; i < signature.result_count; i++)
        keel_read_give(r, KEEL_NO_VALUE);
    give_terms(r, signature.params);
    if (keel_read_failed(r))
        return false;
    c->results = signature.result_count ? r->values.items + first : NULL;
    r->values.count = first + signature.result_count;
    c->args = r->terms.count ? r->values.items + r->values.count : NULL;
    return true;
}

static void read_call(keel_reader *r)
{
    keel_read_call c = {0};
    if (keel_read_callee(r, &c))
        keel_call_with(r->scope.fn, &c.spec, c.args, c.results);
}

static void read_call_out(keel_reader *r)
{
    keel_read_call c = {.spec.anchor = keel_read_operand(r, KEEL_PTR)};
    keel_read_comma(r);
    if (keel_read_callee(r, &c))
        keel_call_with(r->scope.fn, &c.spec, c.args, c.results);
}

static void read_tail_call(keel_reader *r)
{
    keel_read_call c = {0};
    if (!keel_read_callee(r, &c))
        return;
    if (c.spec.pointer.handle)
        keel_tail_call_indirect(r->scope.fn, c.spec.sig, c.spec.pointer, c.args);
    else
        keel_tail_call(r->scope.fn, c.spec.symbol, c.args);
    r->values.count = 0;
}

static const keel_statement statements[] = {
    {"var", read_var, KEEL_GOES_ON},
    {"slot", read_slot, KEEL_GOES_ON},
    {"check_stack", read_check_stack, KEEL_GOES_ON},
    {"select", read_select, KEEL_GOES_ON},
    {"call", read_call, KEEL_GOES_ON},
    {"call_out", read_call_out, KEEL_GOES_ON},
    {"trap_if", read_trap_if, KEEL_GOES_ON},
    {"jump_if", read_jump_if, KEEL_MAY_LEAVE},
    {"jump_unless", read_jump_unless, KEEL_MAY_LEAVE},
    {"jump", read_jump, KEEL_LEAVES},
    {"switch", read_switch, KEEL_LEAVES},
    {"ret", read_ret, KEEL_LEAVES},
    {"tail_call", read_tail_call, KEEL_LEAVES},
    {"trap", read_trap, KEEL_LEAVES},
    {"checked", read_checked, KEEL_MAY_LEAVE},
    {0},
};

static bool read_if_among(keel_reader *r, keel_token word, const keel_statement *statement)
{
    while (statement->word && !keel_token_is(word, statement->word))
        statement++;
    if (!statement->word)
        return false;
    statement->read(r);
    if (statement->flow != KEEL_GOES_ON)
        keel_scope_split(r, statement->flow == KEEL_MAY_LEAVE);
    return true;
}

/* What follows `word`, which has been taken. */
static void read_instruction(keel_reader *r, keel_token word)
{
    for (size_t op = 0; op < KEEL_OP_FIRST_HALF; op++) {
        if (keel_token_is(word, keel_ops[op].name)) {
            read_operation(r, (keel_op)op, word);
            return;
        }
    }
    for (size_t cond = 0; cond < KEEL_COND_END; cond++) {
        if (keel_token_is(word, keel_conds[cond].name)) {
            keel_read_give(r, read_comparison(r, (keel_cond)cond));
            return;
        }
    }
    for (size_t rmw = 0; rmw < KEEL_RMW_COUNT; rmw++) {
        if (keel_token_is(word, keel_rmw_names[rmw])) {
            keel_read_rmw(r, (keel_rmw)rmw);
            return;
        }
    }
    if (read_if_among(r, word, statements) || read_if_among(r, word, keel_runtime_statements))
        return;
    for (keel_par_op op = 0; op < KEEL_PAR_OP_COUNT; op++) {
        if (keel_token_is(word, keel_par_ops[op].name)) {
            read_parallel(r, op);
            return;
        }
    }
    KEEL_READ_FAIL(r, word, "there is no instruction '%.*s'", KEEL_SHOW(word));
}

static void read_destinations(keel_reader *r)
{
    do {
        keel_typed_name out = {.name = r->lexer.at.token};
        if (keel_lex_accept(&r->lexer, KEEL_TOKEN_VARIABLE)) {
            const keel_local *variable = keel_scope_use(r, out.name);
            out.type = variable ? variable->type : KEEL_VOID;
        } else {
            keel_lex_expect(&r->lexer, KEEL_TOKEN_VALUE,
                            r->outs.count ? "a value or a variable" : "a statement or '}'");
            if (keel_lex_accept(&r->lexer, ':'))
                out.type = keel_read_type(r);
        }
        KEEL_READ_PUSH(r, r->outs, out);
    } while (keel_lex_accept(&r->lexer, ','));
    keel_lex_expect(&r->lexer, '=', "'='");
}

static void assign(keel_reader *r, keel_typed_name out, keel_value value)
{
    if (out.type != KEEL_VOID && out.type != keel_type_of(value))
        keel_lex_fail(&r->lexer, out.name, KEEL_INVALID, "%.*s is %s, but is given %s",
                      KEEL_SHOW(out.name), keel_type_name(out.type),
                      keel_type_name(keel_type_of(value)));
    if (out.name.kind == KEEL_TOKEN_VALUE) {
        keel_scope_define_value(r, out.name, value);
        return;
    }
    const keel_local *variable = keel_scope_use(r, out.name);
    if (variable)
        keel_set(r->scope.fn, variable->variable, value);
}

/* Without an instruction, the right side is operands: "$a, $b = $b, $a". */
static void read_assignment(keel_reader *r)
{
    read_destinations(r);
    keel_token start = r->lexer.at.token;
    if (keel_lex_accept(&r->lexer, KEEL_TOKEN_WORD)) {
        read_instruction(r, start);
    } else {
        do {
            uint32_t i = r->values.count;
            keel_read_give(
                r, keel_read_operand(r, i < r->outs.count ? r->outs.items[i].type : KEEL_I64));
        } while (keel_lex_accept(&r->lexer, ','));
    }
    keel_read_adopt(r, start, keel_compiler_error(r->compiler));
    if (r->values.count != r->outs.count)
        KEEL_READ_FAIL(r, start, "this gives %u value%s, not %u", r->values.count,
                       keel_plural(r->values.count), r->outs.count);
    for (uint32_t i = 0; i < r->outs.count && !keel_read_failed(r); i++)
        assign(r, r->outs.items[i], r->values.items[i]);
}

static void read_cold_label(keel_reader *r)
{
    keel_token label = keel_lex_expect(&r->lexer, KEEL_TOKEN_WORD, "a label");
    keel_lex_expect(&r->lexer, ':', "':'");
    keel_scope_start_block(r, label, true);
}

/* A label may have a statement after it on its line. */
static void read_statement(keel_reader *r)
{
    r->outs.count = r->terms.count = r->values.count = 0;
    keel_token start = r->lexer.at.token;
    bool is_label = false;
    if (!keel_lex_accept(&r->lexer, KEEL_TOKEN_WORD))
        read_assignment(r);
    else if ((is_label = keel_lex_accept(&r->lexer, ':')))
        keel_scope_start_block(r, start, false);
    else if ((is_label = keel_token_is(start, "cold")))
        read_cold_label(r);
    else
        read_instruction(r, start);
    keel_read_adopt(r, start, keel_compiler_error(r->compiler));
    if (!is_label && !keel_at_statement_end(r))
        keel_lex_fail_expecting(&r->lexer, "the end of the line");
}

void keel_read_body(keel_reader *r, keel_symbol function)
{
    keel_token start = r->lexer.at.token;
    keel_read_signature(r);
    if (keel_read_failed(r))
        return;
    keel_fn *fn = keel_fn_begin(r->compiler, function);
    keel_read_adopt(r, start, keel_compiler_error(r->compiler));
    keel_scope_open(r, fn);
    r->word_size = fn->word_size;
    for (uint32_t i = 0; i < r->names.count; i++)
        if (r->names.items[i].name.kind == KEEL_TOKEN_VALUE)
            assign(r, r->names.items[i], keel_param(fn, i));

    keel_lex_expect(&r->lexer, '{', "'{'");
    while (!keel_read_failed(r) && r->lexer.at.token.kind != '}')
        if (!keel_lex_accept(&r->lexer, KEEL_TOKEN_NEWLINE))
            read_statement(r);
    keel_scope_close(r, keel_lex_take(&r->lexer));
}
