/* Reads a .kir file: first its declarations, so that any symbol can be used anywhere, then the
 * bodies of its functions, then what it expects of them. */
#include "text/reader.h"
#include "text/reread.h"
#include "text/syntax.h"

#include <keel/subprims.h>

/* A body or an expectation that the first pass has stepped over. */
typedef struct deferred {
    keel_cursor start;
    keel_symbol function; /* a body's */
} deferred;

typedef struct owned_text {
    keel_text text;
    const keel_allocator *allocator;
    keel_compiler *compiler;
    uint32_t pin_count;           /* the compiler's */
    keel_name_table instructions; /* the reader's, kept for keel_text_reread */
    KEEL_ARRAY(keel_text_symbol) symbols;
    KEEL_ARRAY(keel_expectation) expectations;
    KEEL_ARRAY(uint64_t) args;
    KEEL_ARRAY(keel_pattern) results;
} owned_text;

typedef struct file_reader {
    keel_reader reader;
    const keel_text_options *options;
    owned_text *out;
    KEEL_ARRAY(deferred) bodies;
    KEEL_ARRAY(deferred) expectations;
    KEEL_ARRAY(bool) awaits_body; /* by symbol: so far, it has only been declared */
} file_reader;

static void end_line(keel_reader *r)
{
    if (r->lexer.at.token.kind != KEEL_TOKEN_END)
        keel_lex_expect(&r->lexer, KEEL_TOKEN_NEWLINE, "the end of the line");
}

/* False at the end of the file. */
static bool find_line(keel_reader *r)
{
    while (r->lexer.at.token.kind == KEEL_TOKEN_NEWLINE)
        keel_lex_take(&r->lexer);
    return r->lexer.at.token.kind != KEEL_TOKEN_END;
}

static bool at_line_end(const keel_reader *r)
{
    return r->lexer.at.token.kind == KEEL_TOKEN_NEWLINE || r->lexer.at.token.kind == KEEL_TOKEN_END;
}

/* ---- Declarations ---- */

static void make_compiler(file_reader *f)
{
    keel_reader *r = &f->reader;
    find_line(r);
    keel_token start = r->lexer.at.token;
    if (keel_lex_accept_word(&r->lexer, "pins")) {
        r->pin_count = keel_read_count(r, "the number of pins");
        end_line(r);
    }
    owned_text *out = f->out;
    if (out->compiler && out->pin_count == r->pin_count) {
        keel_compiler_reset(out->compiler);
        r->compiler = out->compiler;
        return;
    }
    keel_compiler_free(out->compiler);
    keel_compiler_options options = f->options->compiler;
    options.pin_count = out->pin_count = r->pin_count;
    keel_error error;
    r->compiler = out->compiler = keel_compiler_new(&options, &error);
    if (!r->compiler)
        keel_read_adopt(r, start, &error);
}

typedef enum symbol_kind {
    OWN_FUNCTION,
    IMPORTED_FUNCTION,
    IMPORTED_DATA,
} symbol_kind;

static keel_symbol import_function(keel_reader *r, keel_sig sig)
{
    if (!keel_lex_accept_word(&r->lexer, "subprim"))
        return keel_import_function(r->compiler, r->spelling.items, sig);
    const uint32_t form =
        KEEL_READ_CHOICE(r, keel_subprim_words, "by_register, by_link or by_stub");
    return keel_import_subprim(r->compiler, r->spelling.items, sig,
                               (keel_subprim_form)(KEEL_SUBPRIM_BY_REGISTER + form));
}

static keel_symbol take_up(file_reader *f, keel_token name, keel_symbol declared, keel_sig sig)
{
    keel_reader *r = &f->reader;
    if (keel_symbol_sig(r->compiler, declared).index != sig.index)
        KEEL_READ_FAIL(r, name, "%.*s is declared with another signature", KEEL_SHOW(name));
    f->awaits_body.items[declared.index] = false;
    return declared;
}

static keel_symbol declare(file_reader *f, keel_token name, symbol_kind kind)
{
    keel_reader *r = &f->reader;
    keel_symbol symbol = {0};
    keel_sig sig = kind == IMPORTED_DATA ? (keel_sig){0} : keel_read_signature(r);
    const bool has_body = kind == OWN_FUNCTION && !at_line_end(r);
    uint32_t *number = keel_read_symbol_number(r, name);
    if (!number)
        return symbol;
    if (*number != 0 && has_body && f->awaits_body.items[*number - 1])
        return take_up(f, name, (keel_symbol){*number - 1}, sig);
    if (*number != 0)
        KEEL_READ_FAIL(r, name, "%.*s is already declared", KEEL_SHOW(name));
    else if (kind == OWN_FUNCTION)
        symbol = keel_declare(r->compiler, r->spelling.items, sig);
    else if (kind == IMPORTED_FUNCTION)
        symbol = import_function(r, sig);
    else
        symbol = keel_import_data(r->compiler, r->spelling.items);
    *number = symbol.index + 1;
    KEEL_READ_PUSH(r, f->awaits_body, kind == OWN_FUNCTION && !has_body);
    keel_read_adopt(r, name, keel_compiler_error(r->compiler));
    return symbol;
}

static keel_token read_symbol_name(keel_reader *r)
{
    return keel_lex_expect(&r->lexer, KEEL_TOKEN_SYMBOL, "a name such as @f");
}

static void skip_body(keel_reader *r, keel_token name)
{
    keel_lex_skip_plain_body(&r->lexer);
    keel_token brace = keel_lex_expect(&r->lexer, '{', "'{'");
    while (!keel_read_failed(r) && !keel_lex_accept(&r->lexer, '}')) {
        keel_token_kind kind = keel_lex_take(&r->lexer).kind;
        if (kind == KEEL_TOKEN_END || kind == '{')
            KEEL_READ_FAIL(r, brace, "the body of %.*s has no closing '}'", KEEL_SHOW(name));
    }
}

static void skip_expectation(keel_reader *r)
{
    keel_token start = r->lexer.at.token;
    while (!at_line_end(r) && r->lexer.at.token.kind != '{')
        keel_lex_take(&r->lexer);
    if (r->lexer.at.depth > 0)
        KEEL_READ_FAIL(r, start, "a bracket on this line is never closed");
}

static void declare_function(file_reader *f, bool exported)
{
    keel_reader *r = &f->reader;
    keel_token name = read_symbol_name(r);
    deferred body = {.start = r->lexer.at};
    body.function = declare(f, name, OWN_FUNCTION);
    if (!keel_read_failed(r) &&
        (exported ||
         (f->options->export_all && !keel_function_is_parallel(r->compiler, body.function))))
        keel_export(r->compiler, body.function);
    if (at_line_end(r))
        return;
    KEEL_READ_PUSH(r, f->bodies, body);
    skip_body(r, name);
}

static void read_declaration(file_reader *f)
{
    keel_reader *r = &f->reader;
    keel_lexer *lexer = &r->lexer;
    bool exported = keel_lex_accept_word(lexer, "export");
    if (keel_lex_accept_word(lexer, "func")) {
        declare_function(f, exported);
    } else if (exported) {
        keel_lex_fail_expecting(lexer, "'func'");
    } else if (keel_lex_accept_word(lexer, "import")) {
        keel_token name = read_symbol_name(r);
        declare(f, name, at_line_end(r) ? IMPORTED_DATA : IMPORTED_FUNCTION);
    } else if (keel_lex_accept_word(lexer, "expect")) {
        KEEL_READ_PUSH(r, f->expectations, (deferred){.start = lexer->at});
        skip_expectation(r);
    } else if (keel_token_is(lexer->at.token, "pins")) {
        KEEL_READ_FAIL(r, lexer->at.token, "'pins' must come first in the file");
    } else {
        keel_lex_fail_expecting(lexer, "'func', 'export func', 'import' or 'expect'");
    }
    end_line(r);
}

/* ---- Expectations ---- */

static void read_args(file_reader *f, keel_token name, const keel_signature *signature)
{
    keel_reader *r = &f->reader;
    keel_lex_expect(&r->lexer, '(', "'(' and the arguments");
    uint32_t count = 0;
    for (; keel_read_more(r, count, ')'); count++) {
        keel_token constant = keel_lex_expect(&r->lexer, KEEL_TOKEN_CONSTANT, "a constant");
        if (count < signature->param_count) {
            uint64_t bits = keel_read_bits(r, constant, signature->params[count]);
            KEEL_READ_PUSH(r, f->out->args, bits);
        }
    }
    keel_read_check_arguments(r, name, signature->param_count, count);
}

static void read_pattern(file_reader *f, const keel_signature *signature, uint32_t index)
{
    keel_reader *r = &f->reader;
    keel_token token = r->lexer.at.token;
    if (!keel_lex_accept(&r->lexer, KEEL_TOKEN_WORD))
        keel_lex_expect(&r->lexer, KEEL_TOKEN_CONSTANT, "a constant");
    if (index >= signature->result_count)
        return;
    keel_pattern pattern = {0};
    keel_error error;
    if (keel_pattern_read(token.text, token.length, signature->results[index], r->word_size,
                          &pattern, &error))
        keel_read_adopt(r, token, &error);
    KEEL_READ_PUSH(r, f->out->results, pattern);
}

static void read_results(file_reader *f, keel_token name, const keel_signature *signature)
{
    keel_reader *r = &f->reader;
    uint32_t count = 0;
    if (!at_line_end(r)) {
        keel_lex_expect(&r->lexer, KEEL_TOKEN_ARROW, "'->' or 'traps'");
        if (keel_lex_accept(&r->lexer, '('))
            while (keel_read_more(r, count, ')'))
                read_pattern(f, signature, count++);
        else
            read_pattern(f, signature, count++);
    }
    if (r->lexer.at.token.kind == ',')
        KEEL_READ_FAIL(r, r->lexer.at.token, "several results go in parentheses");
    if (count != signature->result_count)
        KEEL_READ_FAIL(r, name, "%.*s has %u result%s, but this gives %u", KEEL_SHOW(name),
                       signature->result_count, keel_plural(signature->result_count), count);
}

static void read_expectation(file_reader *f)
{
    keel_reader *r = &f->reader;
    keel_token name = read_symbol_name(r);
    keel_expectation expectation = {.line = name.line};
    if (!keel_read_symbol(r, name, &expectation.function))
        return;
    keel_symbol_info function = keel_symbol_at(r->compiler, expectation.function);
    if (function.is_import) {
        KEEL_READ_FAIL(r, name, "%.*s is an import: expect calls a function of this file",
                       KEEL_SHOW(name));
        return;
    }
    keel_export(r->compiler, expectation.function);
    keel_read_adopt(r, name, keel_compiler_error(r->compiler));
    keel_signature signature = keel_signature_at(r->compiler, function.sig);
    read_args(f, name, &signature);
    if (keel_lex_accept_word(&r->lexer, "traps"))
        expectation.cause = keel_read_cause(r);
    else
        read_results(f, name, &signature);
    end_line(r);
    KEEL_READ_PUSH(r, f->out->expectations, expectation);
}

/* ---- The result ---- */

/* Pointers are taken only now that nothing grows any more. */
static void publish(file_reader *f, uint32_t symbol_count)
{
    keel_reader *r = &f->reader;
    owned_text *out = f->out;
    for (uint32_t i = 0; i < symbol_count; i++) {
        keel_symbol_info info = keel_symbol_at(r->compiler, (keel_symbol){i});
        keel_text_symbol symbol = {
            .name = info.name, .is_import = info.is_import, .is_exported = info.is_exported};
        if (info.is_function)
            symbol.signature = keel_signature_at(r->compiler, info.sig);
        if (!KEEL_READ_PUSH(r, out->symbols, symbol))
            return;
    }
    uint32_t args = 0;
    uint32_t results = 0;
    for (uint32_t i = 0; i < out->expectations.count; i++) {
        keel_expectation *expectation = &out->expectations.items[i];
        const keel_signature *signature =
            &out->symbols.items[expectation->function.index].signature;
        if (signature->param_count) {
            expectation->args = out->args.items + args;
            args += signature->param_count;
        }
        if (signature->result_count && expectation->cause == KEEL_TRAP_NONE) {
            expectation->results = out->results.items + results;
            results += signature->result_count;
        }
    }
    out->text.compiler = r->compiler;
    out->text.symbols = out->symbols.items;
    out->text.symbol_count = out->symbols.count;
    out->text.expectations = out->expectations.items;
    out->text.expectation_count = out->expectations.count;
}

static void read_file(file_reader *f)
{
    keel_reader *r = &f->reader;
    make_compiler(f);
    while (find_line(r))
        read_declaration(f);
    keel_token end = r->lexer.at.token;
    for (uint32_t i = 0; i < f->bodies.count && !keel_read_failed(r); i++) {
        keel_lex_return(&r->lexer, &f->bodies.items[i].start);
        keel_read_body(r, f->bodies.items[i].function);
    }
    for (uint32_t i = 0; i < f->expectations.count && !keel_read_failed(r); i++) {
        keel_lex_return(&r->lexer, &f->expectations.items[i].start);
        read_expectation(f);
    }
    if (keel_read_failed(r))
        return;
    /* Finishing adds symbols for the entry stubs. */
    uint32_t symbol_count = keel_symbol_count(r->compiler);
    f->out->text.object = keel_compiler_finish(r->compiler);
    keel_read_adopt(r, end, keel_compiler_error(r->compiler));
    if (!keel_read_failed(r))
        publish(f, symbol_count);
}

static void release_reader(file_reader *f)
{
    keel_reader *r = &f->reader;
    keel_table_release(&r->symbols);
    keel_table_release(&r->scope.table);
    void *arrays[] = {f->bodies.items,       f->expectations.items, f->awaits_body.items,
                      r->scope.locals.items, r->scope.uses.items,   r->scope.graph.edges.items,
                      r->spelling.items,     r->types.items,        r->names.items,
                      r->outs.items,         r->terms.items,        r->values.items,
                      r->targets.items};
    for (size_t i = 0; i < KEEL_COUNT(arrays); i++)
        keel_release(r->allocator, arrays[i]);
}

static owned_text *emptied(owned_text *old)
{
    old->symbols.count = old->expectations.count = old->args.count = old->results.count = 0;
    return old;
}

keel_text *keel_text_reread(keel_text *old, const char *bytes, size_t size,
                            const keel_text_options *options, keel_error *error)
{
    const keel_allocator *allocator = options->compiler.allocator;
    file_reader f = {.reader = {.allocator = allocator,
                                .symbols.allocator = allocator,
                                .scope.table.allocator = allocator},
                     .options = options,
                     .out = old ? emptied((owned_text *)old)
                                : keel_allocate(allocator, sizeof(owned_text))};
    keel_reader *r = &f.reader;
    keel_lex_start(&r->lexer, options->file_name ? options->file_name : "text", bytes, size);
    if (f.out) {
        f.out->allocator = f.out->instructions.allocator = allocator;
        r->instructions = &f.out->instructions;
        read_file(&f);
    } else {
        keel_read_allocated(r, false);
    }
    release_reader(&f);

    keel_text *text = (keel_text *)f.out;
    if (!keel_read_failed(r))
        return text;
    keel_text_free(text);
    if (error)
        *error = r->lexer.error;
    return NULL;
}

keel_text *keel_text_read(const char *bytes, size_t size, const keel_text_options *options,
                          keel_error *error)
{
    return keel_text_reread(NULL, bytes, size, options, error);
}

void keel_text_free(keel_text *text)
{
    if (!text)
        return;
    owned_text *owned = (owned_text *)text;
    keel_compiler_free(owned->compiler);
    keel_table_release(&owned->instructions);
    keel_release(owned->allocator, owned->symbols.items);
    keel_release(owned->allocator, owned->expectations.items);
    keel_release(owned->allocator, owned->args.items);
    keel_release(owned->allocator, owned->results.items);
    keel_release(owned->allocator, owned);
}
