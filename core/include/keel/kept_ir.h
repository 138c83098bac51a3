/* IR that an object keeps beside its code: where a code generator and portable images meet. */
#ifndef KEEL_KEPT_IR_H
#define KEEL_KEPT_IR_H

#include <keel/object.h>

KEEL_BEGIN_DECLS

/* A section with the text that the object was compiled from, which is the same for every machine.
 */
#define KEEL_SECTION_IR KEEL_TAG('k', 'i', 'r', 't')

/* A section with a little-endian 32-bit word for each symbol of that text: the offset of the
 * function in the object, or KEEL_NO_ENTRY for an import. */
#define KEEL_SECTION_ENTRIES KEEL_TAG('k', 'i', 'r', 'e')
#define KEEL_NO_ENTRY UINT32_MAX

typedef void keel_object_visitor(void *self, const keel_object *object);

/* Compiles kept IR to an object that has both sections again, and shows that to `visit` unless it
 * fails. keel_keep_again, in keel/keep.h, is one. */
typedef keel_status keel_recompiler(const void *options, const char *ir, size_t size,
                                    keel_object_visitor *visit, void *visitor, keel_error *error);

KEEL_END_DECLS

#endif
