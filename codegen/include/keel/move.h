/* Code in memory that the VM owns: placing it, moving it, and making an object of it again.
 *
 * The memory is a keel_code_block: one from the space's `map_code`, or any that the VM has mapped,
 * with no `owner`. Its two views may be the same, and for interpreted code it is plain memory of
 * the host. The heap keeps the side tables, and keel_code_free leaves the memory alone.
 *
 * The calls are thread-safe unless they say otherwise. A block is copied, and its memory must
 * outlive the code that is in it. A call that takes no error cannot fail. */
#ifndef KEEL_MOVE_H
#define KEEL_MOVE_H

#include <keel/ir_exits.h>
#include <keel/roots.h>

KEEL_BEGIN_DECLS

/* The memory that code needs, with its headers, its pools and the cells of its imports. */
typedef struct keel_footprint {
    uint64_t size;
    uint32_t alignment;
} keel_footprint;

KEEL_API keel_footprint keel_object_footprint(const keel_object *object);
KEEL_API keel_footprint keel_code_footprint(const keel_code *code);

/* As keel_heap_place, at `address` in the block. It also fails, with KEEL_INVALID, if that is
 * misaligned, too near the block's end, or taken by other code of the heap. */
KEEL_API keel_code *keel_heap_place_at(keel_heap *heap, const keel_object *object,
                                       const keel_code_block *block, keel_addr address,
                                       const keel_binding *bindings, size_t binding_count,
                                       keel_error *error);

/* Makes what the VM itself has written over the code's bytes the ones that run. Thread-safe. */
KEEL_API void keel_code_flush(const keel_code *code);

/* ---- Moving ---- */

typedef struct keel_move {
    keel_code *code; /* from keel_heap_place_at */
    const keel_code_block *block;
    keel_addr to;
    keel_addr from; /* out */
} keel_move;

/* Moves all of the code at once, so new places may overlap old ones, and sorts `moves` by `from`.
 * What leads into it follows: the return addresses on the anchors, each of which is listed once,
 * and the heap's sites of KEEL_SITE_CODE and import cells. No thread may be running the heap's
 * code, but for waiting in a call. The cells of code from keel_heap_adopt do not follow.
 *
 * On failure nothing has moved. It is KEEL_INVALID for a place that keel_heap_place_at would
 * refuse, and for machine code whose own call to C is under way, since C keeps that return address
 * out of sight. Have a function that stays put make such calls. It is KEEL_UNSUPPORTED for code
 * that the image of an adopted shelf imports, KEEL_LIMIT if a relocation would not reach, or
 * KEEL_NO_MEMORY. */
KEEL_API keel_status keel_heap_move(keel_heap *heap, keel_move *moves, size_t count,
                                    keel_anchor *const *anchors, size_t anchor_count,
                                    keel_error *error);

/* After a move, and while its code lasts: where an old address is now. Any other stays as it is. */
KEEL_API keel_addr keel_moved_address(const keel_move *moves, size_t count, keel_addr address);

/* The same for the addresses in a catcher whose call is under way. */
KEEL_API void keel_move_catcher(const keel_move *moves, size_t count, keel_catcher *catcher);

/* ---- Back to an object ---- */

/* An unplaced copy of placed code, whose headers and sites start as they are now. A site of
 * KEEL_SITE_CODE that leads into the code, or to one of its imports, will do so wherever the copy
 * is placed. Any other such site, and each of KEEL_SITE_REF, starts as what `convert` makes of its
 * word, or as that word if `convert` is NULL. The rules for `convert` are keel_visit_code's.
 *
 * The caller frees the result with keel_release, and it does not depend on the code. NULL on
 * failure: KEEL_UNSUPPORTED if the code was adopted, or KEEL_NO_MEMORY. */
KEEL_API keel_object *keel_code_object(const keel_code *code, keel_ref_visitor *convert, void *user,
                                       const keel_allocator *allocator, keel_error *error);

KEEL_END_DECLS

#endif
