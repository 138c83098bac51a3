/* Reads what statements take: operands, tests, labels and addresses. */
#include "text/statement.h"
#include "text/syntax.h"

keel_value keel_resolve_term(keel_reader *r, const keel_term *term, keel_type type)
{
    if (!term->untyped)
        return term->value;
    if (type == KEEL_VOID) {
        KEEL_READ_FAIL(r, term->token,
                       "nothing gives this constant a type: write one, as in %.*s:%s",
                       KEEL_SHOW(term->token),
                       memchr(term->token.text, '.', term->token.length) ? "f64" : "i32");
        return KEEL_NO_VALUE;
    }
    return keel_const(r->scope.fn, type, keel_read_bits(r, term->token, type));
}

keel_value keel_named_value(keel_reader *r, const keel_token *name)
{
    keel_fn *fn = r->scope.fn;
    if (name->kind == KEEL_TOKEN_SYMBOL) {
        keel_symbol symbol;
        return keel_read_symbol(r, *name, &symbol) ? keel_symbol_address(fn, symbol)
                                                   : KEEL_NO_VALUE;
    }
    const keel_local *local = keel_scope_use(r, name);
    if (!local)
        return KEEL_NO_VALUE;
    if (name->kind == KEEL_TOKEN_VARIABLE)
        return keel_get(fn, local->variable);
    return name->kind == KEEL_TOKEN_SLOT ? keel_slot_address(fn, local->slot) : local->value;
}

KEEL_INLINE bool is_name(keel_token_kind kind)
{
    return kind == KEEL_TOKEN_VALUE || kind == KEEL_TOKEN_VARIABLE || kind == KEEL_TOKEN_SLOT ||
           kind == KEEL_TOKEN_SYMBOL;
}

void keel_read_term(keel_reader *r, keel_term *term)
{
    const keel_token_kind kind = r->lexer.at.token.kind;
    term->value = KEEL_NO_VALUE;
    term->untyped = kind == KEEL_TOKEN_CONSTANT;
    if (!term->untyped && !is_name(kind))
        keel_lex_fail_expecting(&r->lexer, "an operand");
    term->token = keel_lex_take(&r->lexer);
    if (is_name(kind)) {
        term->value = keel_named_value(r, &term->token);
    } else if (keel_lex_accept(&r->lexer, ':')) {
        term->value = keel_resolve_term(r, term, keel_read_type(r));
        term->untyped = false;
    }
}

keel_value keel_read_operand(keel_reader *r, keel_type implied)
{
    keel_term term;
    keel_read_term(r, &term);
    return keel_resolve_term(r, &term, implied);
}

keel_operand_pair keel_read_pair(keel_reader *r, keel_type implied)
{
    keel_term a;
    keel_term b;
    keel_read_term(r, &a);
    keel_read_comma(r);
    keel_read_term(r, &b);
    if (!a.untyped || !b.untyped)
        implied = keel_type_of(a.untyped ? b.value : a.value);
    keel_value first = keel_resolve_term(r, &a, implied);
    return (keel_operand_pair){first, keel_resolve_term(r, &b, implied)};
}

keel_cond keel_accept_cond(keel_reader *r)
{
    keel_cond cond = r->lexer.at.token.kind == KEEL_TOKEN_WORD ? 0 : KEEL_COND_END;
    while (cond < KEEL_COND_END && !keel_lex_accept_word(&r->lexer, keel_conds[cond].name))
        cond++;
    return cond;
}

keel_value keel_read_comparison(keel_reader *r, keel_cond cond)
{
    keel_operand_pair operands = keel_read_pair(r, KEEL_VOID);
    return keel_compare(r->scope.fn, cond, operands.a, operands.b);
}

keel_value keel_read_test(keel_reader *r)
{
    keel_cond cond = keel_accept_cond(r);
    keel_value test =
        cond < KEEL_COND_END ? keel_read_comparison(r, cond) : keel_read_operand(r, KEEL_I32);
    keel_read_comma(r);
    return test;
}

keel_block keel_read_target(keel_reader *r)
{
    return keel_scope_target(r, keel_lex_expect(&r->lexer, KEEL_TOKEN_WORD, "a label"));
}

void keel_read_targets(keel_reader *r)
{
    keel_lex_expect(&r->lexer, '[', "'[' and the labels");
    for (r->targets.count = 0; keel_read_more(r, r->targets.count, ']');) {
        keel_block target = keel_read_target(r);
        KEEL_READ_PUSH(r, r->targets, target);
    }
}

/* ---- Addresses ---- */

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

int64_t keel_read_offset(keel_reader *r)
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
        keel_term term;
        keel_read_term(r, &term);
        if (term.untyped && r->lexer.at.token.kind != '*') {
            mem.offset = (int64_t)keel_read_bits(r, term.token, KEEL_I64);
        } else {
            mem.index = keel_resolve_term(r, &term, KEEL_PTR);
            mem.shift = read_shift(r);
            mem.offset = keel_read_offset(r);
        }
    } else {
        mem.offset = read_negative_offset(r);
    }
    keel_lex_expect(&r->lexer, ']', "']'");
    return mem;
}

uint32_t keel_read_mem_flags(keel_reader *r)
{
    uint32_t flags = 0;
    while (r->lexer.at.token.kind == KEEL_TOKEN_WORD) {
        flags |= UINT32_C(1) << KEEL_READ_CHOICE(r, keel_mem_flag_words,
                                                 "may_trap, unaligned, little, big or volatile");
    }
    return flags;
}
