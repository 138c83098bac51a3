/* The refs that generated and interpreted code holds, for a collector that may move them. No call
 * keeps a pointer that it is given. */
#ifndef KEEL_ROOTS_H
#define KEEL_ROOTS_H

#include <keel/invoke.h>

KEEL_BEGIN_DECLS

/* Returns what takes the ref's place. It sees each word once, with any tag, and never a zero. */
typedef keel_addr keel_ref_visitor(keel_addr ref, void *user);

/* Visits the refs in the frames of every invocation on the anchor, and moves each derived word as
 * far as its base. The stack is the caller's, a suspended fiber's or a stopped thread's, and
 * several threads may each visit a stack at once. It calls no allocator and takes no lock.
 *
 * KEEL_INVALID if an invocation left for C without linking its frame to the anchor, and
 * KEEL_MALFORMED for a damaged stack map. */
KEEL_API keel_status keel_visit_stack(const keel_anchor *anchor, keel_ref_visitor *visit,
                                      void *user, keel_error *error);

/* These visit the sites of KEEL_SITE_REF in one object, or in all of a heap's, and flush what
 * changes. They are thread-safe and hold the heap's lock, so the visitor must not place, patch,
 * move or free code, or read or write a header.
 *
 * Where a ref changes they fail as keel_code_patch does, and the sites that came before it have
 * changed. */
KEEL_API keel_status keel_visit_code(keel_code *code, keel_ref_visitor *visit, void *user,
                                     keel_error *error);
KEEL_API keel_status keel_visit_heap(keel_heap *heap, keel_ref_visitor *visit, void *user,
                                     keel_error *error);

KEEL_END_DECLS

#endif
