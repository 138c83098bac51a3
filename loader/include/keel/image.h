/* Heap images: save data and code to a file, and map them again in another process.
 *
 *     keel_image_writer *writer = keel_image_writer_new(machine, "my-vm 3", NULL, &error);
 *     keel_image_add_region(writer, &region);
 *     keel_image_add_root(writer, "globals", region.address);
 *     status = keel_image_save(writer, "vm.img", &error);
 *     keel_image_writer_free(writer);
 *
 *     keel_image_options options = {.vm_tag = "my-vm 3"};
 *     keel_image *image = keel_image_load("vm.img", &options, &error);
 *     keel_addr globals = keel_image_root(image, "globals");
 *
 * An image may hold machine code, so trust one as you would a shared library: the checks find
 * damage, and do not tell who wrote it. docs/images.md describes the file. */
#ifndef KEEL_IMAGE_H
#define KEEL_IMAGE_H

#include <keel/alloc.h>
#include <keel/shelf.h>
#include <keel/space.h>

KEEL_BEGIN_DECLS

/* Writing.
 *
 * Each keel_image_add_ call copies what it is given. The writer keeps its first error, and
 * keel_image_save returns it: KEEL_INVALID for a call that breaks a rule here, KEEL_LIMIT for what
 * the machine's addresses cannot hold, or KEEL_NO_MEMORY. After that it can only be freed. The file
 * depends on what was added and in which order, and not on the addresses that it had.
 *
 * A writer is for one thread at a time, and separate writers are independent. */

typedef struct keel_image_writer keel_image_writer;
typedef struct keel_image keel_image;

typedef enum keel_region_kind {
    KEEL_REGION_IMMUTABLE, /* read-only once loaded, and shared between processes */
    KEEL_REGION_MUTABLE,   /* copy-on-write */
} keel_region_kind;

/* A word that the loader fills with the address of a host function or datum. */
typedef struct keel_host_slot {
    size_t offset;
    const char *name;
    const char *signature; /* any spelling; NULL for data */
} keel_host_slot;

/* A piece of the target's memory. Regions and objects may not overlap.
 *
 * A slot is the offset of an aligned word, of the target's size and byte order. A pointer slot
 * holds 0, or an address in any region or object, from its first byte to one past its last. All
 * other bytes are saved as they are, so clear the padding of structs, and any address that is in no
 * slot, if the same heap is to give the same file. */
typedef struct keel_region {
    const char *name; /* for errors; may be NULL */
    keel_region_kind kind;
    keel_addr address; /* where it is now, which is how pointers name it */
    const void *bytes; /* the host's view of it; NULL for zeros */
    size_t size;
    uint32_t alignment; /* a power of two up to 65536; 0 means 16 */
    const size_t *slots;
    size_t slot_count;
    /* Where one region ends at the start of another, that address means the second. These are
     * pointer slots in which it means the end of the first. */
    const size_t *end_slots;
    size_t end_slot_count;
    const keel_host_slot *host_slots;
    size_t host_slot_count;
} keel_region;

/* `vm_tag` names the VM and the layout of its data; only a loader that gives the same text opens
 * the image. NULL means "". The caller owns the writer, which `machine` must outlive. NULL if
 * memory runs out. Freeing NULL does nothing. */
KEEL_API keel_image_writer *keel_image_writer_new(const keel_machine *machine, const char *vm_tag,
                                                  const keel_allocator *allocator,
                                                  keel_error *error);
KEEL_API void keel_image_writer_free(keel_image_writer *writer);

/* Where the image asks to be mapped, in place of the machine's image_area: a multiple of 64 KiB and
 * of the machine's largest page. Images that are loaded together each want their own. */
KEEL_API void keel_image_set_address(keel_image_writer *writer, keel_addr address);

/* The same for the mutable segment, which otherwise follows the rest. It is then relocated alone if
 * only its own address is taken. */
KEEL_API void keel_image_set_mutable_address(keel_image_writer *writer, keel_addr address);

/* Makes the image a child of a loaded one. It then holds what is added to it, and the words of its
 * ancestors' mutable segments that have changed since `parent` was loaded. Pointers may lead into
 * any ancestor. Unless it is given an address, it asks for the next after its parent's. The parent
 * must stay loaded until the first save, and the child cannot be saved over an ancestor's file. */
KEEL_API void keel_image_set_parent(keel_image_writer *writer, const keel_image *parent);

KEEL_API void keel_image_add_region(keel_image_writer *writer, const keel_region *region);

/* Adds machine code or IR, with its imports and its sections. `address` is where it is placed now
 * (keel_code_start), so that slots and roots can point into it, or 0 if none does. Its patch sites
 * are saved as they start, and those that hold refs or code follow the rule of a pointer slot. */
KEEL_API void keel_image_add_object(keel_image_writer *writer, const char *name,
                                    const keel_object *object, keel_addr address);

/* The same for code as it is now, with its sites' present words: pass it, with the writer, to
 * keel_heap_each_snapshot (keel/saving.h). It skips the code of a parent that has been set. An
 * import that is bound to something else in the image will need no binding, and the calls of
 * subprimitives that have slots are purified. */
KEEL_API void keel_image_add_snapshot(void *writer, const keel_snapshot *snapshot);

/* Purifies the calls of subprimitives in objects that were not added as snapshots: where a binding
 * has the address of one of the machine's slots, they become direct branches to it. The image still
 * loads with any other bindings. On a machine with no slots it does nothing. */
KEEL_API void keel_image_purify(keel_image_writer *writer, const keel_binding *bindings,
                                size_t count);

/* Lets pointers lead to addresses that are outside the image and the same in every process, such as
 * the machine's constant_area. They are saved and loaded as they are. */
KEEL_API void keel_image_allow_addresses(keel_image_writer *writer, keel_range range);

/* Adds all the objects of a loaded image, in their order, at the addresses that they have now: for
 * a program that was restored from that image, and saves itself whole. A damaged image gives the
 * writer KEEL_MALFORMED. */
KEEL_API void keel_image_add_objects_of(keel_image_writer *writer, const keel_image *image);

/* Adds a block: plain bytes, such as a guest's memory, that have no address in the image. Nothing
 * points into a block, and the VM maps it where it likes. Pages of zeros are left out. */
KEEL_API void keel_image_add_block(keel_image_writer *writer, const char *name, const void *bytes,
                                   size_t size);

/* Names an address, which follows the rule of a pointer slot. */
KEEL_API void keel_image_add_root(keel_image_writer *writer, const char *name, keel_addr address);

/* Writes the file atomically and durably (keel_file_replace). A pointer that leads outside the
 * image is an error that names its region and offset. Afterwards the writer can save again, but
 * takes nothing more. A failure to write, which is usually KEEL_SYSTEM, is not kept, so the call
 * can be tried again. The path then holds its old file, or the new one if only the last flush
 * failed. */
KEEL_API keel_status keel_image_save(keel_image_writer *writer, const char *path,
                                     keel_error *error);

/* Loading.
 *
 * The caller owns what a load returns. The options' space and allocator must outlive it, and the
 * bindings need not. Loads are thread-safe, but for those that share a parent or a simulator. A
 * loaded image can be queried from any thread, and what a query returns lasts until it is unloaded.
 * A query that takes no `error` cannot fail, unless it says so. */

enum {
    KEEL_IMAGE_MAGIC_SIZE = 8
};

/* Whether these are the first bytes of an image, of any version and for any target. */
KEEL_API bool keel_is_image(const void *bytes, size_t size);

/* The same of a file, reading no more than that. False if it cannot be read, and for a pipe, which
 * is left unread. */
KEEL_API bool keel_is_image_file(const char *path);

typedef enum keel_image_position {
    KEEL_IMAGE_ANYWHERE,  /* at its own address if that is free, else relocated */
    KEEL_IMAGE_FIXED,     /* at its own address, or fail with KEEL_SYSTEM */
    KEEL_IMAGE_RELOCATED, /* wherever the system chooses */
} keel_image_position;

/* All zeros is a valid choice. */
typedef struct keel_image_options {
    const char *vm_tag;
    const keel_binding *bindings; /* for the objects' imports and the host slots */
    size_t binding_count;
    keel_image_position position;
    keel_space *space; /* a simulator's, or NULL for the host's */
    const keel_allocator *allocator;
    /* Does not verify the data and the code, which are then read only as they are touched. At its
     * own address the image loads in a time that does not depend on their size. The header, the
     * tables and the file's length are still checked. */
    bool trusted;
    /* For a child: the loaded image that it was saved on, whose mutable segment it changes. Nothing
     * else may have changed that yet, or be using it meanwhile. A parent has one child at a time.
     */
    keel_image *parent;
    /* Where to put the image and its mutable segment, in place of their own addresses: 0, or a
     * multiple of 64 KiB and of the machine's largest page. `position` applies to these instead. */
    keel_addr address;
    keel_addr mutable_address;
} keel_image_options;

/* Verifies the whole file, maps it, never over anything else, and binds its imports. `options` may
 * be NULL. On failure it returns NULL and leaves nothing mapped, and the error names the path, the
 * place and the cause:
 *
 *     KEEL_MALFORMED      not an image, or a truncated or damaged one
 *     KEEL_UNSUPPORTED    a newer format; another target, VM tag or parent; a missing CPU feature
 *     KEEL_NOT_FOUND      no parent was given for a child
 *     KEEL_INVALID        a parent that is not wanted, or is busy; a misaligned address
 *     KEEL_LIMIT          where it lies, its pointers or its relocations do not reach
 *     KEEL_SYSTEM         the file cannot be read, or a fixed address is taken
 *     KEEL_NO_MEMORY
 *
 * An import that cannot be bound fails as keel_space_link does. While an image is loaded its file
 * may be removed, or replaced as keel_image_save does, but not written in place. */
KEEL_API keel_image *keel_image_load(const char *path, const keel_image_options *options,
                                     keel_error *error);

/* Loads an image that starts within a file. Other bytes may follow it. Unless `offset` is a
 * multiple of the page size, the image is copied rather than mapped. */
KEEL_API keel_image *keel_image_load_at(const char *path, uint64_t offset,
                                        const keel_image_options *options, keel_error *error);

/* The same for the image that a file ends with, as after `cat program vm.img`. A NULL path means
 * the running program. KEEL_NOT_FOUND if there is none. */
KEEL_API keel_image *keel_image_load_appended(const char *path, const keel_image_options *options,
                                              keel_error *error);

/* Copies an image from memory, which may have any alignment and is not needed afterwards. */
KEEL_API keel_image *keel_image_load_memory(const void *bytes, size_t size,
                                            const keel_image_options *options, keel_error *error);

/* It accepts NULL. No thread may be using the image, and no heap may have its code. Blocks that
 * were mapped stay. A child puts back the words that loading it replaced, and a parent stays until
 * its child is unloaded too. */
KEEL_API void keel_image_unload(keel_image *image);

/* False if it and its ancestors are at their own addresses, where no pointer needed fixing. */
KEEL_API bool keel_image_relocated(const keel_image *image);

/* The addresses that it occupies, but for a mutable segment that has an address of its own. */
KEEL_API keel_range keel_image_range(const keel_image *image);

/* The value of a root, or 0 if there is none of this name. A child has the roots and the blocks of
 * its ancestors, unless it has its own of the same name. */
KEEL_API keel_addr keel_image_root(const keel_image *image, const char *name);

/* All the objects at once, for keel_heap_adopt_shelf (keel/saving.h). The image owns it. */
KEEL_API keel_shelf *keel_image_shelf(keel_image *image);

/* The objects, in the order they were added, ready for keel_heap_adopt. NULL past the last. An
 * image of many snapshots lists them at the first call, and gives NULL if that fails. */
KEEL_API size_t keel_image_object_count(const keel_image *image);
KEEL_API const keel_placement *keel_image_object(const keel_image *image, size_t index);

/* The size of a block, or 0 if there is none of this name. */
KEEL_API uint64_t keel_image_block_size(const keel_image *image, const char *name);

/* Puts a block at the start of `memory`, which is the caller's: page-aligned, writable, all zeros
 * and at least as large as the block, as it is fresh from the space's `map` and `protect`. Long
 * runs are mapped copy-on-write, short ones are copied, and zero pages are not touched. The memory
 * is afterwards protected and unmapped like any other. A block can be mapped many times.
 * KEEL_NOT_FOUND for no such block, KEEL_INVALID for misaligned memory and KEEL_LIMIT for too
 * little. After the system has refused a mapping, the memory is fit only to be unmapped. */
KEEL_API keel_status keel_image_map_block(const keel_image *image, const char *name,
                                          keel_range memory, keel_error *error);

/* For a collector. An image's objects never move or die, so it leaves a pointer to one as it is,
 * and takes the mutable slots for roots. */

typedef enum keel_segment {
    KEEL_SEGMENT_NONE,
    KEEL_SEGMENT_CODE, /* the immutable segment's machine code */
    KEEL_SEGMENT_IO,
    KEEL_SEGMENT_IMMUTABLE,
    KEEL_SEGMENT_MUTABLE,
} keel_segment;

/* The bytes of one of the image's own segments. Empty if it has no such segment. */
KEEL_API keel_range keel_image_segment(const keel_image *image, keel_segment segment);

/* The segment, of the image or an ancestor, that holds the byte at an address. */
KEEL_API keel_segment keel_image_segment_of(const keel_image *image, keel_addr address);

/* Visits each word of the mutable segments, the ancestors' too, that may hold a pointer: pointer
 * slots, and tagged slots whatever they held when they were saved. Host slots are not visited. */
typedef void keel_slot_visitor(void *self, void *slot);
KEEL_API void keel_image_each_slot(const keel_image *image, keel_slot_visitor *visit, void *self);

/* Visits each heap object that was saved from a graph (keel/graph.h), the ancestors' too; within a
 * segment, by address. Regions are not visited. KEEL_MALFORMED if their index is damaged, or
 * KEEL_NO_MEMORY; some may have been visited by then. */
struct keel_node;
typedef void keel_node_visitor(void *self, const struct keel_node *node);
KEEL_API keel_status keel_image_each_node(const keel_image *image, keel_node_visitor *visit,
                                          void *self, keel_error *error);

/* Areas for the VM's own use. Both calls are thread-safe. */

/* Reserves the first `size` bytes, or for 0 all, of an area such as the host machine's
 * local_mutable_area. `position` is as for an image, and `reserved->start` tells which way it went.
 * The pages cost nothing, and fault until keel_vm_protect opens them. The caller releases
 * them. KEEL_INVALID if the area is not whole pages, KEEL_LIMIT if it is smaller than `size`, and
 * KEEL_SYSTEM or KEEL_NO_MEMORY if the addresses cannot be had. */
KEEL_API keel_status keel_area_reserve(keel_range area, uint64_t size, keel_image_position position,
                                       keel_range *reserved, keel_error *error);
KEEL_API void keel_area_release(keel_range reserved);

KEEL_END_DECLS

#endif
