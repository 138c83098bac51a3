/* The helpers of program.h. */
#include "program.h"

#include "port.h"

#include <keel/patch.h>
#include <keel/saving.h>
#include <keel/targets.h>

#include <stdlib.h>
#include <unistd.h>

static const char source[] = "import @negate(i32) -> i32\n"
                             "export func @fetch(%p: ptr) -> i32 {\n"
                             "    %x: i32 = load [%p] may_trap\n"
                             "    %y = call @negate(%x)\n"
                             "    ret %y\n"
                             "}\n"
                             "export func @word() -> ptr {\n"
                             "    %w = patchable word live 5\n"
                             "    ret %w\n"
                             "}\n"
                             "func @constant() -> ref {\n"
                             "    header [7]\n"
                             "    %r = patchable ref live 8\n"
                             "    ret %r\n"
                             "}\n";

static int32_t negate(int32_t x)
{
    return -x;
}

const keel_binding program_import = {"negate", "(i32) -> i32", (void (*)(void))negate, 0};

keel_text *compile_program(keel_tier tier)
{
    if (tier != KEEL_TIER_INTERP)
        require_port();
    const keel_text_options options = {.compiler = {.target = keel_target_host(), .tier = tier}};
    keel_error error = {0};
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert_not_null(text, "%s", error.message);
    return text;
}

keel_status run_program(keel_heap *heap, const keel_code *code, keel_error *error)
{
    static const int32_t number = -42;
    uint64_t address = (uintptr_t)&number, result = 0;
    keel_invocation call = {
        .function = keel_code_find(code, "fetch"), .args = &address, .results = &result};
    FAILING_TRY(keel_invoke(heap, &call, error));
    address = 0;
    FAILING_CHECK(result == 42 && keel_invoke(heap, &call, NULL) == KEEL_TRAPPED);
    FAILING_CHECK(call.cause == KEEL_TRAP_MEMORY);
    return KEEL_OK;
}

keel_status patch_program(keel_heap *heap, keel_code *code, keel_error *error)
{
    const keel_status status = keel_code_patch(code, (keel_site){0}, 6, error);
    uint64_t result = 0;
    keel_invocation call = {.function = keel_code_find(code, "word"), .results = &result};
    failing_pause();
    FAILING_CHECK(keel_invoke(heap, &call, NULL) == KEEL_OK);
    failing_resume();
    FAILING_CHECK(result == (status == KEEL_OK ? 6 : 5));
    return status;
}

keel_image *image_of(keel_heap *heap, const keel_code *code, keel_error *error)
{
    char path[] = "/tmp/keel-program-XXXXXX";
    failing_pause();
    close(mkstemp(path));
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, error);
    keel_image_add_root(writer, "program", keel_code_find(code, "fetch"));
    keel_image_allow_addresses(writer, (keel_range){8, 8}); /* the program's ref */
    keel_heap_each_snapshot(heap, keel_image_add_snapshot, writer, error);
    const keel_image_options options = {.bindings = &program_import, .binding_count = 1};
    keel_image *image = keel_image_save(writer, path, error) == KEEL_OK
                            ? keel_image_load(path, &options, error)
                            : NULL;
    keel_image_writer_free(writer);
    unlink(path);
    failing_resume();
    return image;
}

keel_code *program_in(keel_heap *heap, const keel_image *image)
{
    return keel_heap_code_at(heap, keel_image_root(image, "program"));
}
