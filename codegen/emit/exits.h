/* How a frame that leaves for C is recorded, by the assembler and by the tiers. */
#ifndef KEEL_EMIT_EXITS_H
#define KEEL_EMIT_EXITS_H

#include "emit/rules.h"

/* Stores sp + offset as a word. */
void keel_emit_store_from_sp(keel_buffer *b, const keel_rules *rules, int32_t offset,
                             keel_address to);

/* Fills in the words of a keel_anchor that code writes, for a call that returns with sp higher by
 * `rise` than it is now. Returns the label to bind at that call's return address. */
keel_label keel_emit_exit(keel_buffer *b, const keel_rules *rules, const keel_frame *frame,
                          int32_t rise, keel_address anchor);

#endif
