/* Walking a stack, which maps a memo if it can, and must visit the same frames if it cannot. */
#include "program.h"

#include "port.h"

#include <keel/roots.h>
#include <keel/targets.h>

static const char source[] = "import @collect()\n"
                             "export func @hold(%anchor: ptr, %object: ref) -> ref {\n"
                             "    call_out %anchor, @collect()\n"
                             "    ret %object\n"
                             "}\n";

static keel_anchor anchor;
static bool walks_first;

static bool count_frame(const keel_function_info *function, keel_addr pc, void *count)
{
    (void)pc;
    *(uint32_t *)count += strcmp(function->name, "hold") == 0;
    return true;
}

static keel_addr move_ref(keel_addr ref, void *user)
{
    (void)user;
    return ref + 8;
}

static void walk(void)
{
    uint32_t count = 0;
    keel_walk(&anchor, count_frame, &count);
    FAILING_CHECK(count == 1);
}

static void collect(void)
{
    failing_resume();
    if (walks_first)
        walk();
    FAILING_CHECK(keel_visit_stack(&anchor, move_ref, NULL, NULL) == KEEL_OK);
    walk();
    failing_pause();
}

static keel_status collects(void *text, keel_error *error)
{
    const keel_binding binding = {"collect", "()", collect, 0};
    const uint64_t args[] = {(uintptr_t)&anchor, 16};
    uint64_t moved = 0;
    failing_pause();
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, error);
    const keel_code *code = keel_heap_place(heap, ((keel_text *)text)->object, &binding, 1, error);
    keel_invocation call = {.function = keel_code_find(code, "hold"),
                            .args = args,
                            .results = &moved,
                            .anchor = &anchor};
    FAILING_CHECK(keel_invoke(heap, &call, error) == KEEL_OK && moved == 24);
    failing_resume();
    keel_heap_free(heap);
    return KEEL_OK;
}

Test(walking, needs_no_memory)
{
    require_port();
    const keel_text_options options = {.compiler.target = keel_target_host()};
    keel_error error = {0};
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert_not_null(text, "%s", error.message);
    fail_each_call(collects, text);
    walks_first = true;
    fail_each_call(collects, text);
    keel_text_free(text);
}
