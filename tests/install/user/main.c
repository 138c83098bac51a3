/* A first program, in C that is also C++: it compiles a function, runs it on a fiber, saves it in
 * an image, and runs what it loads from there. */
#include <keel/fiber.h>
#include <keel/image.h>
#include <keel/ir.h>
#include <keel/saving.h>
#include <keel/targets.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct call {
    keel_addr function;
    int64_t value;
} call;

static keel_error error;

static void check(bool holds, const keel_error *cause)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", cause->message);
    exit(EXIT_FAILURE);
}

static keel_addr compile_triple(keel_heap *heap)
{
    keel_compiler_options options;
    memset(&options, 0, sizeof options);
    options.target = keel_target_host();
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    check(compiler, &error);

    keel_symbol triple = keel_declare(compiler, "triple", keel_sig_parse(compiler, "(i64) -> i64"));
    keel_fn *fn = keel_fn_begin(compiler, triple);
    keel_value product = keel_mul(fn, keel_param(fn, 0), keel_i64(fn, 3));
    keel_ret(fn, &product, 1);
    keel_fn_end(fn);
    const keel_object *object = keel_compiler_finish(compiler);
    check(object, keel_compiler_error(compiler));

    keel_code *code = keel_heap_place(heap, object, NULL, 0, &error);
    check(code, &error);
    keel_compiler_free(compiler);
    return keel_code_address(code, triple);
}

static void *make_call(void *arg, void *first)
{
    call *c = (call *)arg;
    c->value = ((int64_t(*)(int64_t))(uintptr_t)c->function)(c->value);
    return first;
}

static int64_t run_on_fiber(keel_addr function, int64_t value)
{
    call c = {function, value};
    keel_fiber *fiber = keel_fiber_new(NULL, make_call, &c, &error);
    check(fiber && keel_fiber_resume(fiber, NULL, NULL, &error) == KEEL_OK, &error);
    keel_fiber_free(fiber, NULL);
    return c.value;
}

static void save(keel_heap *heap, keel_addr function, const char *path)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), "user", NULL, &error);
    check(writer, &error);
    check(keel_heap_each_snapshot(heap, keel_image_add_snapshot, writer, &error) == KEEL_OK,
          &error);
    keel_image_add_root(writer, "triple", function);
    check(keel_image_save(writer, path, &error) == KEEL_OK, &error);
    keel_image_writer_free(writer);
}

int main(void)
{
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    check(heap, &error);
    const keel_addr triple = compile_triple(heap);
    printf("compiled: %" PRId64 "\n", run_on_fiber(triple, 14));
    save(heap, triple, "user.img");
    keel_heap_free(heap);

    keel_image_options options;
    memset(&options, 0, sizeof options);
    options.vm_tag = "user";
    keel_image *image = keel_image_load("user.img", &options, &error);
    check(image, &error);
    printf("loaded: %" PRId64 "\n", run_on_fiber(keel_image_root(image, "triple"), 15));
    keel_image_unload(image);
    return EXIT_SUCCESS;
}
