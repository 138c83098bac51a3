/* Reads calls and returns, whose operands take their types from a signature. */
#include "text/statement.h"

static void collect_term(keel_reader *r)
{
    keel_term term;
    keel_read_term(r, &term);
    KEEL_READ_PUSH(r, r->terms, term);
}

/* Gives the values of r->terms, of which there are as many as `types`. */
static void give_terms(keel_reader *r, const keel_type *types)
{
    for (uint32_t i = 0; i < r->terms.count && !keel_read_failed(r); i++)
        keel_read_give(r, keel_resolve_term(r, &r->terms.items[i], types[i]));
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
        c->spec.pointer = keel_named_value(r, &name);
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

const keel_statement keel_call_statements[] = {
    {"call", read_call, KEEL_GOES_ON},
    {"call_out", read_call_out, KEEL_GOES_ON},
    {"ret", read_ret, KEEL_LEAVES},
    {"tail_call", read_tail_call, KEEL_LEAVES},
    {0},
};
