/* Objects that keep their IR, so that an image can take them to another machine (keel/portable.h).
 *
 *     keel_kept *kept = keel_keep_built(build_functions, vm, &options, &error);
 *     keel_code *code = keel_heap_place(heap, kept->object, bindings, count, &error);
 *     keel_image_add_object(writer, "library", kept->object, keel_code_start(code));
 *     keel_kept_free(kept);
 *
 * Every call is thread-safe, and the errors are those of keel_text_read (keel/text.h). */
#ifndef KEEL_KEEP_H
#define KEEL_KEEP_H

#include <keel/compiler.h>
#include <keel/kept_ir.h>

KEEL_BEGIN_DECLS

typedef struct keel_kept {
    const keel_object *object;
} keel_kept;

/* Compiles .kir text, which is copied. The caller frees the result, which the target and the
 * allocator must outlive. NULL on failure. */
KEEL_API keel_kept *keel_keep_text(const char *ir, size_t size,
                                   const keel_compiler_options *options, keel_error *error);

/* The same for what `build` declares and defines. It is called once, with a compiler that it does
 * not finish, and the symbols that it gets are the object's. */
typedef void keel_build_function(keel_compiler *compiler, void *self);
KEEL_API keel_kept *keel_keep_built(keel_build_function *build, void *self,
                                    const keel_compiler_options *options, keel_error *error);

/* Frees its object too. Takes NULL. */
KEEL_API void keel_kept_free(keel_kept *kept);

/* The keel_recompiler whose `options` are keel_compiler_options. The object lasts for the visit. */
KEEL_API keel_recompiler keel_keep_again;

/* ---- Many small objects ---- */

/* A keeper makes the same objects, and sooner, as it keeps its compilers from one to the next. It
 * is for one thread at a time, and `build` must not use it. A failure leaves it ready for the next.
 */
typedef struct keel_keeper keel_keeper;

/* The options are copied. The caller frees the result, which the target and the allocator must
 * outlive. NULL if there is no memory. */
KEEL_API keel_keeper *keel_keeper_new(const keel_compiler_options *options, keel_error *error);

/* Frees its object too. Takes NULL. */
KEEL_API void keel_keeper_free(keel_keeper *keeper);

/* As keel_keep_built, but the object is the keeper's, and lasts until that is next used. */
KEEL_API const keel_object *keel_keeper_build(keel_keeper *keeper, keel_build_function *build,
                                              void *self, keel_error *error);

/* The keel_recompiler whose `options` are a keeper. */
KEEL_API keel_recompiler keel_keeper_again;

KEEL_END_DECLS

#endif
