/* Any text is refused as a signature, or else is written, reads back the same, and can be defined
 * and called on every port. */
#include "guided/ir_oracle.h"

#include <keel/ir.h>

enum {
    LONGEST = 256, /* of an input, as in CMakeLists.txt */
};

static void require_same_when_written(const keel_signature *signature)
{
    char text[4 * LONGEST];
    const size_t length = keel_signature_write(signature, text, sizeof text);
    require(length == strlen(text), "the length is wrong", text);
    keel_type entries[sizeof text];
    keel_signature again;
    require(keel_signature_read(text, entries, length, &again, NULL) == KEEL_OK &&
                again.conv == signature->conv && again.param_count == signature->param_count &&
                again.result_count == signature->result_count &&
                memcmp(again.params, signature->params, again.param_count) == 0 &&
                (!again.result_count ||
                 memcmp(again.results, signature->results, again.result_count) == 0),
            "it does not read back", text);
}

/* A function that hands its parameters to an import of its own signature. */
static void build_forwarder(keel_compiler *compiler, const keel_signature *signature)
{
    keel_type types[LONGEST];
    const keel_signature held = keel_held_signature(signature, types);
    const keel_sig sig = keel_sig_of(compiler, signature);
    const keel_symbol callee = keel_import_function(compiler, "callee", sig);
    keel_fn *fn = keel_fn_begin(compiler, keel_declare(compiler, "forwarder", sig));
    keel_value args[LONGEST];
    keel_value results[LONGEST] = {0};
    for (uint32_t i = 0; i < held.param_count; i++)
        args[i] = keel_param(fn, i);
    keel_call(fn, callee, args, results);
    keel_ret(fn, results, held.result_count);
    keel_fn_end(fn);
}

static void compile_for_port(const keel_signature *signature, uint32_t way)
{
    const keel_compiler_options options = way_to_compile(way);
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    if (!compiler)
        return;
    build_forwarder(compiler, signature);
    const keel_error *error = keel_compiler_error(compiler);
    require(keel_compiler_finish(compiler) || is_fair_refusal(error, options.target),
            "a port refuses it", error->message);
    keel_compiler_free(compiler);
}

static void require_it_prints(const keel_signature *signature)
{
    keel_printer *printer = keel_printer_new(NULL, NULL);
    const keel_compiler_options options = {
        .tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    build_forwarder(compiler, signature);
    require(keel_compiler_finish(compiler), "the interpreter refuses it",
            keel_compiler_error(compiler)->message);
    require_round_trip(keel_printer_text(printer, compiler, NULL, 0, NULL));
    keel_compiler_free(compiler);
    keel_printer_free(printer);
}

/* The first byte chooses the port. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || size > LONGEST)
        return 0;
    char *text = strndup((const char *)data + 1, size - 1);
    keel_type *entries = malloc(strlen(text));
    keel_signature signature;
    keel_error error = {0};
    if (keel_signature_read(text, entries, strlen(text), &signature, &error) == KEEL_OK) {
        require_same_when_written(&signature);
        require_it_prints(&signature);
        compile_for_port(&signature, data[0]);
    } else {
        require(error.message[0], "a refusal has no cause", text);
    }
    free(entries);
    free(text);
    return 0;
}
