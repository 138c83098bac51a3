/* What every compiled tier emits for a VM's runtime, once it has chosen the registers. */
#ifndef KEEL_LOWER_RUNTIME_H
#define KEEL_LOWER_RUNTIME_H

#include "emit/maps.h"
#include "emit/rules.h"
#include "ir/function.h"

/* ---- Stack maps ---- */

/* `slots` is the offset of the function's own slots. */
void keel_map_add_ref_slots(keel_map_builder *map, const keel_fn *fn, int32_t slots);

/* Notes the map at the cursor, unless it is empty. */
void keel_map_finish(const keel_map_builder *map, keel_buffer *b);

void keel_zero_ref_slots(keel_buffer *b, const keel_rules *rules, const keel_fn *fn, int32_t slots,
                         keel_reg zero);

/* ---- Links and throws ---- */

/* Fills in the anchor or the catcher at `record` for the call that follows `link`. Returns the
 * label to bind at that call's return address. */
keel_label keel_emit_link(keel_buffer *b, const keel_rules *rules, const keel_fn *fn,
                          const keel_frame *frame, const keel_insn *link, keel_reg record);

/* It changes two of the `words`, other than `catcher`. */
void keel_emit_throw(keel_buffer *b, const keel_rules *rules, keel_reg catcher, keel_regs words);

#endif
