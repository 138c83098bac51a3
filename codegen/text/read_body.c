/* Reads a function line by line: its labels, its assignments, and the word that starts each
 * instruction. */
#include "text/statement.h"

/* ---- Instructions ---- */

/* The tables in which a word is looked for, in this order. */
typedef enum vocabulary {
    OPERATIONS,
    CONDITIONS,
    BASIC_STATEMENTS,
    CALL_STATEMENTS,
    RUNTIME_STATEMENTS,
    ATOMIC_CHANGES,
    PARALLEL_OPERATIONS,
    VOCABULARY_COUNT
} vocabulary;

static const keel_statement *const statements[VOCABULARY_COUNT] = {
    [BASIC_STATEMENTS] = keel_basic_statements,
    [CALL_STATEMENTS] = keel_call_statements,
    [RUNTIME_STATEMENTS] = keel_runtime_statements,
};

/* NULL just past the last. */
KEEL_INLINE const char *word_at(vocabulary table, uint32_t index)
{
    switch (table) {
    case OPERATIONS:
        return index < KEEL_OP_FIRST_HALF ? keel_ops[index].name : NULL;
    case CONDITIONS:
        return index < KEEL_COND_END ? keel_conds[index].name : NULL;
    case ATOMIC_CHANGES:
        return index < KEEL_RMW_COUNT ? keel_rmw_names[index] : NULL;
    case PARALLEL_OPERATIONS:
        return index < KEEL_PAR_OP_COUNT ? keel_par_ops[index].name : NULL;
    default:
        return statements[table][index].word;
    }
}

/* (index + 1) * VOCABULARY_COUNT + table, or 0 if it is no instruction. */
static uint32_t search_for(keel_token word)
{
#pragma GCC unroll 8 /* so that each table has a tight loop of its own */
    for (vocabulary table = 0; table < VOCABULARY_COUNT; table++)
        for (uint32_t index = 0; word_at(table, index); index++)
            if (keel_token_is(word, word_at(table, index)))
                return (index + 1) * VOCABULARY_COUNT + table;
    return 0;
}

/* As search_for, which runs once for each word of a file. On 0, the reader has failed. */
static uint32_t meaning_of(keel_reader *r, keel_token word)
{
    uint32_t *known = keel_table_number(r->instructions, word.text, word.length);
    if (!known) {
        keel_read_allocated(r, false);
        return 0;
    }
    if (*known == 0)
        *known = search_for(word);
    if (*known == 0)
        KEEL_READ_FAIL(r, word, "there is no instruction '%.*s'", KEEL_SHOW(word));
    return *known;
}

/* What follows `word`, which has been taken. */
static void read_instruction(keel_reader *r, keel_token word)
{
    const uint32_t meaning = meaning_of(r, word);
    if (meaning == 0)
        return;
    const vocabulary table = meaning % VOCABULARY_COUNT;
    const uint32_t index = meaning / VOCABULARY_COUNT - 1;
    if (table == OPERATIONS) {
        keel_read_operation(r, (keel_op)index, word);
    } else if (table == CONDITIONS) {
        keel_read_give(r, keel_read_comparison(r, (keel_cond)index));
    } else if (table == ATOMIC_CHANGES) {
        keel_read_rmw(r, (keel_rmw)index);
    } else if (table == PARALLEL_OPERATIONS) {
        keel_read_parallel(r, (keel_par_op)index);
    } else {
        const keel_statement *statement = &statements[table][index];
        statement->read(r);
        if (statement->flow != KEEL_GOES_ON)
            keel_scope_split(r, statement->flow == KEEL_MAY_LEAVE);
    }
}

/* ---- Lines ---- */

static void read_destinations(keel_reader *r)
{
    do {
        keel_typed_name out = {.name = r->lexer.at.token};
        if (keel_lex_accept(&r->lexer, KEEL_TOKEN_VARIABLE)) {
            const keel_local *variable = keel_scope_use(r, &out.name);
            out.type = variable ? variable->type : KEEL_VOID;
            out.variable = variable ? variable->variable : (keel_var){0};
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
    if (out.name.kind == KEEL_TOKEN_VALUE)
        keel_scope_define_value(r, out.name, value);
    else
        keel_set(r->scope.fn, out.variable, value);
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
