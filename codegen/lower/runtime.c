/* Emits stack maps, links to anchors and catchers, and throws. */
#include "lower/runtime.h"

#include "emit/exits.h"

#include <keel/ir_exits.h>

enum {
    WORD_SP = offsetof(keel_catcher, sp) / sizeof(uintptr_t),
    WORD_PC = offsetof(keel_catcher, pc) / sizeof(uintptr_t),
    WORD_TOP = offsetof(keel_catcher, top) / sizeof(uintptr_t),
};

void keel_map_add_ref_slots(keel_map_builder *map, const keel_fn *fn, int32_t slots)
{
    keel_map_add(map, (uint32_t)slots + keel_ref_slots_offset(fn), fn->slot_refs);
}

void keel_map_finish(const keel_map_builder *map, keel_buffer *b)
{
    const keel_stack_map whole = keel_map_so_far(map);
    keel_note_stack_map(b, &whole);
}

void keel_zero_ref_slots(keel_buffer *b, const keel_rules *rules, const keel_fn *fn, int32_t slots,
                         keel_reg zero)
{
    for (uint32_t at = keel_ref_slots_offset(fn); at < fn->slot_bytes; at += fn->word_size)
        keel_emit_transfer(b, &rules->of[KEEL_OP_STORE][KEEL_REF], zero,
                           keel_at(b->target->sp, slots + (int32_t)at));
}

static keel_address word_of(const keel_buffer *b, keel_reg record, int32_t word)
{
    return keel_at(record, word * (int32_t)b->target->machine->word_size);
}

keel_label keel_emit_link(keel_buffer *b, const keel_rules *rules, const keel_fn *fn,
                          const keel_frame *frame, const keel_insn *link, keel_reg record)
{
    const keel_insn *call = link + 1;
    while (call->op != KEEL_INSN_CALL)
        call++;
    if (frame->has_window && link->op == KEEL_INSN_LINK_CATCH)
        keel_emit_store_from_sp(b, rules, (int32_t)frame->depth, word_of(b, record, WORD_TOP));
    return keel_emit_exit(b, rules, frame, (int32_t)keel_list_of(fn, call).sig->passing.pops,
                          keel_at(record, 0));
}

void keel_emit_throw(keel_buffer *b, const keel_rules *rules, keel_reg catcher, keel_regs words)
{
    const keel_target *target = b->target;
    if (target->throw_to) {
        target->throw_to(b, catcher);
        return;
    }
    const keel_regs others = words & ~KEEL_BIT(catcher);
    const keel_reg sp = (keel_reg)keel_lowest_bit(others);
    const keel_reg pc = (keel_reg)keel_lowest_bit(others & (others - 1));
    const keel_rule *load = &rules->of[KEEL_OP_LOAD][KEEL_PTR];
    keel_emit_transfer(b, load, sp, word_of(b, catcher, WORD_SP));
    keel_emit_transfer(b, load, pc, word_of(b, catcher, WORD_PC));
    target->address(b, rules->machine_types[KEEL_PTR], target->sp, keel_at(sp, 0));
    target->tail_call(b, NULL, 0, (keel_callee){.reg = pc});
}
