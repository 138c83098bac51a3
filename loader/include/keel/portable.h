/* The portable form of an image: a text that assumes no address, word size or byte order.
 *
 *     status = keel_image_export("vm.img", "vm.txt", keel_host_machine(), NULL, &error);
 *
 *     keel_compiler_options how = {.tier = KEEL_TIER_INTERP};
 *     keel_import_options options = {.recompile = keel_keep_again, .recompile_options = &how};
 *     status = keel_image_import("vm.txt", "vm.img", &options, &error);
 *
 * Both calls keep nothing and are thread-safe. They replace their output as keel_image_save does,
 * and may fail as it does. See docs/portable.md. */
#ifndef KEEL_PORTABLE_H
#define KEEL_PORTABLE_H

#include <keel/image.h>
#include <keel/kept_ir.h>

KEEL_BEGIN_DECLS

#define KEEL_MAX_PORTABLE_SIZE UINT32_C(0xf0000000)   /* bytes of text: 3.75 GiB */
#define KEEL_MAX_PORTABLE_BLOCKS UINT32_C(0x40000000) /* bytes in all of an image's blocks */

/* Writes the nodes, roots, blocks and kept IR of an image for `machine`, which need not be the
 * host. KEEL_UNSUPPORTED, with the reason, if it holds what would mean nothing elsewhere: a region,
 * an object without its IR, a pointer into the middle of a number or of a function.
 * KEEL_LIMIT past either size above. A damaged image fails as keel_image_inspect does. */
KEEL_API keel_status keel_image_export(const char *from, const char *to,
                                       const keel_machine *machine, const keel_allocator *allocator,
                                       keel_error *error);

/* All zeros is a valid choice for a text with no IR. */
typedef struct keel_import_options {
    const keel_machine *machine; /* NULL for the host's */
    keel_recompiler *recompile;  /* must make objects for that machine */
    const void *recompile_options;
    const keel_allocator *allocator;
} keel_import_options;

/* Builds an image from such a text. `options` may be NULL. An error starts with "path:line: ", and
 * is KEEL_MALFORMED for a damaged text and KEEL_LIMIT for a value that the machine cannot hold,
 * or past either size above. KEEL_UNSUPPORTED for a newer text, or IR that cannot be compiled
 * there. */
KEEL_API keel_status keel_image_import(const char *from, const char *to,
                                       const keel_import_options *options, keel_error *error);

KEEL_END_DECLS

#endif
