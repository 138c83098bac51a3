/* Looking into an image file without loading it, whatever its target and its VM.
 *
 *     keel_image_info *info = keel_image_inspect("vm.img", keel_host_machine(), NULL, &error);
 *     for (size_t i = 0; info && i < info->import_count; i++)
 *         puts(info->imports[i].name);
 *     keel_image_info_free(info);
 *
 * Every call here is thread-safe. An error names the path, and is KEEL_SYSTEM if the file cannot be
 * read, KEEL_MALFORMED if it is damaged, KEEL_UNSUPPORTED if it is newer, or KEEL_NO_MEMORY. */
#ifndef KEEL_IMAGE_INFO_H
#define KEEL_IMAGE_INFO_H

#include <keel/image.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_IMAGE_TARGET_SIZE = 64
};

/* Copies the name of the machine that an image is for, which is printable ASCII. It reads none of
 * the data or the code. */
KEEL_API keel_status keel_image_target(const char *path, char name[KEEL_IMAGE_TARGET_SIZE],
                                       keel_error *error);

typedef struct keel_image_object_info {
    const char *name;
    uint32_t size;
    bool interpreted;
    bool keeps_ir; /* so it can be exported (keel/portable.h) */
} keel_image_object_info;

typedef struct keel_image_block_info {
    const char *name;
    uint64_t size;
} keel_image_block_info;

/* What one file holds, without its ancestors. Addresses are those that it asks for. A name is as
 * the VM gave it, so it may hold any byte but 0. */
typedef struct keel_image_info {
    uint32_t version; /* of the format */
    uint64_t file_size;
    uint64_t checksum; /* by which its children know it */
    bool is_child;
    uint64_t parent_checksum;
    const char *vm_tag;
    keel_range range;                              /* as keel_image_range gives it */
    keel_range segments[KEEL_SEGMENT_MUTABLE + 1]; /* by keel_segment */
    uint32_t kind_count;                           /* 0 if it was not saved from a graph */
    uint64_t node_count;
    const char *const *features; /* of the CPU, that its code needs */
    size_t feature_count;
    const keel_image_object_info *objects;
    size_t object_count;
    const keel_image_block_info *blocks;
    size_t block_count;
    const keel_import *imports; /* what a load must bind; a name may come more than once */
    size_t import_count;
    const char *const *roots;
    size_t root_count;
} keel_image_info;

/* Verifies every byte and every table of an image for `machine`, which need not be the host, and
 * describes it. NULL on failure, with KEEL_UNSUPPORTED if it is for another. The caller owns the
 * result. Until that is freed, the file may be removed or replaced, but not written in place. */
KEEL_API keel_image_info *keel_image_inspect(const char *path, const keel_machine *machine,
                                             const keel_allocator *allocator, keel_error *error);

/* Frees all that it points to as well. It accepts NULL. */
KEEL_API void keel_image_info_free(keel_image_info *info);

KEEL_END_DECLS

#endif
