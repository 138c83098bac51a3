/* A program that asks for the fast tier alone, as a user would. */
#include <keel/ir.h>
#include <keel/targets.h>

int main(void)
{
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_host_features()};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    if (!compiler)
        return 1;
    keel_fn *fn =
        keel_fn_begin(compiler, keel_declare(compiler, "f", keel_sig_parse(compiler, "()")));
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);
    const bool has_compiled = keel_compiler_finish(compiler) != NULL;
    keel_compiler_free(compiler);
    return !has_compiled;
}
