/* `keel print`: the IR of a file, as the builder leaves it or after each pass. */
#include "tool.h"

static void show_pass(const char *pass, const char *text, void *user)
{
    (void)pass, (void)user;
    fputs(text, stdout);
}

static outcome print_passes(const options *o)
{
    if (o->compiler.tier != KEEL_TIER_OPT)
        return complain(WRONG_USAGE, "--passes needs --tier opt");
    keel_compiler_options compiler = o->compiler;
    compiler.show_pass = show_pass;
    keel_text *text = load_file(o->operands[0], compiler, false);
    const outcome result = text ? SUCCESS : FAILURE;
    keel_text_free(text);
    return result;
}

outcome print_command(const options *o)
{
    if (o->shows_passes)
        return print_passes(o);
    keel_error error;
    keel_printer *printer = keel_printer_new(NULL, &error);
    if (!printer)
        return complain(FAILURE, "%s", error.message);
    keel_compiler_options compiler = o->compiler;
    compiler.inspect = keel_printer_inspect;
    compiler.user = printer;

    outcome result = FAILURE;
    keel_text *text = load_file(o->operands[0], compiler, false);
    if (text) {
        const char *printed = keel_printer_text(printer, text->compiler, text->expectations,
                                                text->expectation_count, &error);
        if (printed)
            fputs(printed, stdout);
        result = printed ? SUCCESS : complain(FAILURE, "%s", error.message);
    }
    keel_text_free(text);
    keel_printer_free(printer);
    return result;
}
