/* A real shared library calls generated code, which calls it back in each way that there is. */
#include "asm/support.h"
#include "library.h"

#include <keel/compiler.h>
#include <keel/ir.h>

#include <dlfcn.h>

static uintptr_t find(const char *name)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    cr_assert_not_null(library, "%s", dlerror());
    void *address = dlsym(library, name);
    cr_assert_not_null(address, "%s", dlerror());
    return (uintptr_t)address;
}

/* `f`, of the object, returns what library_sum makes of its own arguments. */
static void check(const keel_object *object, keel_symbol f)
{
    const keel_binding sum = {"sum", WORDS_TO_WORD, (keel_c_function *)find("library_sum"), 0};
    keel_error error;
    cr_assert_not_null(object);
    const keel_code *code = keel_heap_place(heap, object, &sum, 1, &error);
    cr_assert_not_null(code, "%s", error.message);
    __typeof__(library_apply) *apply = (__typeof__(library_apply) *)find("library_apply");
    cr_assert_eq(apply((word_function *)keel_code_pointer(code, f), 20, 3), 23 + 2 * LIBRARY_DATUM);
}

static keel_symbol import_sum(void)
{
    return keel_asm_import(as, "sum", WORDS_TO_WORD);
}

ASM_TEST(shared, the_assembler_calls_an_import)
{
    const keel_symbol f = begin("f");
    keel_asm_enter(as, 0, 0);
    keel_asm_call(as, import_sum());
    keel_asm_ret(as);
    check(finish(), f);
}

ASM_TEST(shared, the_assembler_calls_through_a_register)
{
    const keel_symbol f = begin("f");
    keel_asm_enter(as, 0, 0);
    keel_asm_symbol_address(as, temp(0), import_sum());
    keel_asm_call_reg(as, temp(0));
    keel_asm_ret(as);
    check(finish(), f);
}

ASM_TEST(shared, the_assembler_jumps_through_a_register)
{
    const keel_symbol f = begin("f");
    keel_asm_symbol_address(as, temp(0), import_sum());
    keel_asm_jump_reg(as, temp(0));
    check(finish(), f);
}

static void check_compiled(bool is_indirect)
{
    const keel_compiler_options options = {.target = keel_target_host(), .tier = KEEL_TIER_FAST};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    const keel_sig sig = keel_sig_parse(compiler, WORDS_TO_WORD);
    const keel_symbol f = keel_declare(compiler, "f", sig);
    const keel_symbol sum = keel_import_function(compiler, "sum", sig);
    keel_fn *fn = keel_fn_begin(compiler, f);
    const keel_value args[] = {keel_param(fn, 0), keel_param(fn, 1)};
    keel_value result;
    if (is_indirect)
        keel_call_indirect(fn, sig, keel_ptr(fn, find("library_sum")), args, &result);
    else
        keel_call(fn, sum, args, &result);
    keel_ret(fn, &result, 1);
    keel_fn_end(fn);
    check(keel_compiler_finish(compiler), f);
    keel_compiler_free(compiler);
}

ASM_TEST(shared, the_compiler_calls_an_import_and_a_pointer)
{
    check_compiled(false);
    check_compiled(true);
}
