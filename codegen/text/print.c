/* Prints an object's symbols, and expectations of them, as a .kir file. */
#include "lower/routines.h"
#include "text/lexer.h"
#include "text/printer.h"
#include "text/syntax.h"

enum {
    LONGEST_PIECE = 128 /* that one call of keel_print makes */
};

bool keel_print_allocated(keel_printer *p, bool succeeded)
{
    if (!succeeded && p->error.status == KEEL_OK)
        keel_fail(&p->error, KEEL_NO_MEMORY, "out of memory while printing the IR");
    return succeeded;
}

/* Room for `length` more bytes and a zero, or NULL. */
KEEL_INLINE char *make_room(keel_printer *p, size_t length)
{
    if (p->error.status == KEEL_OK && length > KEEL_MAX_TEXT_SIZE - p->out->count)
        keel_fail(&p->error, KEEL_LIMIT, "the IR's text has more than %d bytes",
                  KEEL_MAX_TEXT_SIZE);
    if (p->error.status != KEEL_OK ||
        !keel_print_allocated(p, KEEL_RESERVE(p->allocator, *p->out, length + 1)))
        return NULL;
    return p->out->items + p->out->count;
}

static void append(keel_printer *p, const char *text, size_t length)
{
    char *to = make_room(p, length);
    if (!to)
        return;
    memcpy(to, text, length);
    to[length] = '\0';
    p->out->count += (uint32_t)length;
}

static char *write_field(char *to, char conversion, va_list *arguments)
{
    if (conversion == 'u')
        return keel_write_decimal(to, va_arg(*arguments, unsigned));
    if (conversion == 's')
        for (const char *text = va_arg(*arguments, const char *); *text; text++)
            *to++ = *text;
    else
        *to++ = (char)(conversion == 'c' ? va_arg(*arguments, int) : conversion);
    return to;
}

/* vsnprintf would take most of the printer's time. */
void keel_print(keel_printer *p, const char *format, ...)
{
    char *to = make_room(p, LONGEST_PIECE);
    if (!to)
        return;
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format == '%')
            to = write_field(to, *++format, &arguments);
        else
            *to++ = *format;
    }
    va_end(arguments);
    *to = '\0';
    p->out->count = (uint32_t)(to - p->out->items);
}

/* Catches up with the symbols that the compiler has declared. False on failure. */
static bool learn_symbols(keel_printer *p)
{
    while (p->symbols.count < keel_symbol_count(p->compiler)) {
        const char *name = keel_symbol_at(p->compiler, (keel_symbol){p->symbols.count}).name;
        uint32_t *count = keel_table_number(&p->name_counts, name, (uint32_t)strlen(name));
        if (!count ||
            !KEEL_PUSH(p->allocator, p->symbols, (keel_printed_symbol){.ordinal = ++*count}))
            return keel_print_allocated(p, false);
    }
    return true;
}

static void print_quoted(keel_printer *p, const char *name)
{
    static const char digits[] = "0123456789abcdef";
    keel_print(p, "\"");
    for (; *name; name++) {
        if (*name == '"' || *name == '\\')
            keel_print(p, "\\%c", *name);
        else if (*name >= ' ' && *name <= '~')
            append(p, name, 1);
        else
            keel_print(p, "\\x%c%c", digits[(uint8_t)*name / 16], digits[(uint8_t)*name % 16]);
    }
    keel_print(p, "\"");
}

void keel_print_symbol(keel_printer *p, keel_symbol symbol)
{
    const bool is_routine = symbol.index >= KEEL_FIRST_PLACEHOLDER;
    const char *name = is_routine ? keel_routine_name(symbol.index - KEEL_FIRST_PLACEHOLDER)
                                  : keel_symbol_at(p->compiler, symbol).name;
    size_t plain = 0;
    while (keel_is_name_char(name[plain]))
        plain++;
    keel_print(p, "@");
    if (plain > 0 && !name[plain])
        append(p, name, plain);
    else
        print_quoted(p, name);
    if (!is_routine && p->symbols.items[symbol.index].ordinal > 1)
        keel_print(p, "#%u", p->symbols.items[symbol.index].ordinal);
}

/* What comes before item `index` of a function's results, or after the last. */
static const char *result_mark(uint32_t index, uint32_t count)
{
    if (index == count)
        return count > 1 ? ")" : "";
    if (index > 0)
        return ", ";
    return count > 1 ? " -> (" : " -> ";
}

/* One type of a signature, or "...", with `name` unless that is KEEL_ABSENT. Returns the next. */
static const keel_type *print_type(keel_printer *p, const keel_type *type, uint32_t name)
{
    const uint32_t count = keel_c_layout_of(type, keel_host_data_model()).entry_count;
    if (name != KEEL_ABSENT)
        keel_print(p, "%%%u: ", name);
    const size_t length = keel_entries_write(type, count, NULL, 0);
    char *to = make_room(p, length);
    if (to)
        p->out->count += (uint32_t)keel_entries_write(type, count, to, length + 1);
    return type + count;
}

void keel_print_signature(keel_printer *p, keel_sig sig, bool named)
{
    const keel_signature signature = keel_declared_signature_at(p->compiler, sig);
    keel_print(p, "%s(", signature.conv == KEEL_CONV_KEEL ? " keel " : "");
    uint32_t names = 0;
    for (const keel_type *at = signature.params; at < signature.results;) {
        keel_print(p, "%s", at == signature.params ? "" : ", ");
        at = print_type(p, at, named && *at != KEEL_ELLIPSIS ? names++ : KEEL_ABSENT);
    }
    keel_print(p, ")");
    const bool is_struct = signature.result_count && signature.results[0] == KEEL_STRUCT;
    const uint32_t count = is_struct ? 1 : signature.result_count;
    for (uint32_t i = 0; i < count; i++) {
        keel_print(p, "%s", result_mark(i, count));
        print_type(p, &signature.results[i], named && is_struct ? names : KEEL_ABSENT);
    }
    keel_print(p, "%s", result_mark(count, count));
}

static bool is_defined(const keel_printer *p, keel_symbol symbol)
{
    return p->symbols.items[symbol.index].body_length || p->symbols.items[symbol.index].is_entry;
}

static void print_declaration(keel_printer *p, keel_symbol symbol, bool with_body)
{
    keel_symbol_info info = keel_symbol_at(p->compiler, symbol);
    keel_printed_symbol printed = p->symbols.items[symbol.index];
    if (!info.is_import && !is_defined(p, symbol))
        return;
    with_body &= printed.body_length > 0;
    bool follows_import =
        symbol.index > 0 && keel_symbol_at(p->compiler, (keel_symbol){symbol.index - 1}).is_import;
    if (p->text.count > 0 && !(info.is_import && follows_import))
        keel_print(p, "\n");
    if (info.is_import)
        keel_print(p, "import ");
    else
        keel_print(p, "%sfunc ", info.is_exported ? "export " : "");
    keel_print_symbol(p, symbol);
    if (info.is_function)
        keel_print_signature(p, info.is_import ? info.sig : printed.sig, with_body);
    if (info.subprim != KEEL_SUBPRIM_NONE)
        keel_print(p, " subprim %s", keel_subprim_words[info.subprim - KEEL_SUBPRIM_BY_REGISTER]);
    if (with_body)
        append(p, p->bodies.items + printed.body_start, printed.body_length);

    keel_print(p, "\n");
}

static void print_expectation(keel_printer *p, const keel_expectation *expectation)
{
    keel_symbol function = expectation->function;
    if (function.index >= p->symbols.count || !is_defined(p, function)) {
        if (p->error.status == KEEL_OK)
            keel_fail(&p->error, KEEL_INVALID,
                      "an expectation calls symbol %u, whose body the printer has not seen",
                      function.index);
        return;
    }
    keel_signature signature =
        keel_signature_at(p->compiler, keel_symbol_at(p->compiler, function).sig);
    keel_print(p, "expect ");
    keel_print_symbol(p, function);
    keel_print(p, "(");
    for (uint32_t i = 0; i < signature.param_count; i++)
        keel_print(p, "%s%s", i ? ", " : "",
                   keel_literal_of(signature.params[i], p->word_size, expectation->args[i]).text);
    keel_print(p, ")");
    if (expectation->cause != KEEL_TRAP_NONE) {
        keel_print(p, " traps %s\n", keel_cause_text(expectation->cause).text);
        return;
    }
    uint32_t count = signature.result_count;
    for (uint32_t i = 0; i < count; i++)
        keel_print(
            p, "%s%s", result_mark(i, count),
            keel_pattern_text(signature.results[i], p->word_size, expectation->results[i]).text);
    keel_print(p, "%s\n", result_mark(count, count));
}

keel_printer *keel_printer_new(const keel_allocator *allocator, keel_error *error)
{
    keel_printer *p = keel_allocate(allocator, sizeof *p);
    if (p)
        p->allocator = p->name_counts.allocator = allocator;
    else
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a printer");
    return p;
}

void keel_printer_reset(keel_printer *p)
{
    keel_table_clear(&p->name_counts);
    p->error.status = KEEL_OK;
    p->bodies.count = p->symbols.count = p->built.count = 0;
    p->last_with_sites = p->pin_count = p->word_size = 0;
    p->keeps_order = false;
}

void keel_printer_free(keel_printer *printer)
{
    if (!printer)
        return;
    keel_table_release(&printer->name_counts);
    keel_release(printer->allocator, printer->bodies.items);
    keel_release(printer->allocator, printer->text.items);
    keel_release(printer->allocator, printer->symbols.items);
    keel_release(printer->allocator, printer->built.items);
    keel_release(printer->allocator, printer);
}

void keel_printer_inspect(const keel_fn *fn, void *printer)
{
    keel_printer *p = printer;
    p->compiler = fn->compiler;
    p->pin_count = fn->pin_count;
    p->word_size = fn->word_size;
    if (!learn_symbols(p))
        return;
    uint32_t start = p->bodies.count;
    p->out = &p->bodies;
    keel_print_body(p, fn);
    keel_printed_symbol *printed = &p->symbols.items[fn->symbol.index];
    printed->sig = fn->sig;
    printed->body_start = start;
    printed->body_length = p->bodies.count - start;
    for (uint32_t i = 0; i < fn->entries.count; i++) {
        p->symbols.items[fn->entries.items[i].index].sig = fn->sig;
        p->symbols.items[fn->entries.items[i].index].is_entry = true;
    }
    keel_print_allocated(p, KEEL_PUSH(p->allocator, p->built, fn->symbol));
    if (fn->sites.count) {
        p->keeps_order |= fn->symbol.index < p->last_with_sites;
        p->last_with_sites = fn->symbol.index;
    }
}

const char *keel_printer_text(keel_printer *printer, const keel_compiler *compiler,
                              const keel_expectation *expectations, size_t count, keel_error *error)
{
    keel_printer *p = printer;
    p->compiler = compiler;
    p->out = &p->text;
    p->text.count = 0;
    append(p, "", 0);
    if (learn_symbols(p)) {
        if (p->pin_count)
            keel_print(p, "pins %u\n", p->pin_count);
        for (uint32_t i = 0; i < keel_symbol_count(compiler); i++)
            print_declaration(p, (keel_symbol){i}, !p->keeps_order);
        for (uint32_t i = 0; p->keeps_order && i < p->built.count; i++)
            print_declaration(p, p->built.items[i], true);
        if (count)
            keel_print(p, "\n");
        for (size_t i = 0; i < count; i++)
            print_expectation(p, &expectations[i]);
    }
    if (p->error.status == KEEL_OK)
        return p->text.items;
    if (error)
        *error = p->error;
    return NULL;
}
