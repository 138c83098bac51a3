/* Records a frame in an anchor. */
#include "emit/exits.h"

void keel_emit_store_from_sp(keel_buffer *b, const keel_rules *rules, int32_t offset,
                             keel_address to)
{
    const keel_reg scratch = keel_word_scratch(b->target);
    b->target->address(b, rules->machine_types[KEEL_PTR], scratch, keel_at(b->target->sp, offset));
    keel_emit_transfer(b, &rules->of[KEEL_OP_STORE][KEEL_PTR], scratch, to);
}

keel_label keel_emit_exit(keel_buffer *b, const keel_rules *rules, const keel_frame *frame,
                          int32_t rise, keel_address anchor)
{
    const keel_target *target = b->target;
    const keel_rule *store = &rules->of[KEEL_OP_STORE][KEEL_PTR];
    const int32_t word = (int32_t)target->machine->word_size;
    const keel_label returned = keel_buffer_label(b);
    keel_emit_store_from_sp(b, rules, rise, anchor);
    target->label_address(b, keel_word_scratch(target), returned);
    keel_emit_transfer(b, store, keel_word_scratch(target),
                       keel_at(anchor.base, anchor.offset + word));
    if (frame->has_window)
        keel_emit_transfer(b, store, target->window.link,
                           keel_at(anchor.base, anchor.offset + 2 * word));
    return returned;
}
