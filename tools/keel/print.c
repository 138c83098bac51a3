/* `keel print`: the IR of a file, as the builder leaves it. */
#include "tool.h"

outcome print_command(const options *o)
{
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
