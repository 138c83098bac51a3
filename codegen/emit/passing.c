/* Passes the values that a move or a store cannot bring to where a convention wants them. */
#include "emit/convention.h"
#include "emit/rules.h"

#include <keel/c_abi.h>

static void transfer_foreign(keel_buffer *b, const keel_rule *by_type, keel_parts parts,
                             keel_view view)
{
    const int32_t word_size = (int32_t)b->target->machine->word_size;
    for (uint32_t i = 0; i < parts.count; i++) {
        const keel_location location = parts.locations[i];
        const keel_reg first = keel_reg_in(b->target, view, location.foreign);
        const int32_t offset = keel_offset_in(view, location);
        if (keel_only_waits(location))
            keel_emit_transfer(b, &by_type[keel_foreign_type(location, parts.types[i])], first,
                               keel_at(b->target->sp, offset));
        for (int32_t word = 0; word < location.words; word++)
            keel_emit_transfer(b, &by_type[KEEL_PTR], (keel_reg)(first + word),
                               keel_at(b->target->sp, offset + word * word_size));
    }
}

static void widen(keel_buffer *b, const keel_rules *rules, keel_location location, keel_view view)
{
    if (location.reg != KEEL_NO_REG) {
        const keel_reg reg = keel_reg_in(b->target, view, location.reg);
        const keel_op op = location.is_unsigned ? KEEL_OP_U_TO_I64 : KEEL_OP_S_TO_I64;
        keel_emit_unary(b, &rules->of[op][KEEL_I32], reg, reg);
        return;
    }
    const keel_target *target = b->target;
    const keel_reg scratch = keel_class_of(target, KEEL_I64)->scratch;
    const int32_t offset = keel_offset_in(view, location);
    const int32_t word = offset - (int32_t)(location.offset % sizeof(int64_t));
    const keel_op load = location.is_unsigned ? KEEL_OP_LOAD_U32 : KEEL_OP_LOAD_S32;
    keel_emit_transfer(b, &rules->of[load][KEEL_I64], scratch, keel_at(target->sp, offset));
    keel_emit_transfer(b, &rules->of[KEEL_OP_STORE][KEEL_I64], scratch, keel_at(target->sp, word));
}

void keel_finish_sending(keel_buffer *b, const keel_rules *rules, keel_parts parts, keel_view view)
{
    for (uint32_t i = 0; i < parts.count; i++)
        if (parts.locations[i].is_widened)
            widen(b, rules, parts.locations[i], view);
    transfer_foreign(b, rules->of[KEEL_OP_LOAD], parts, view);
}

void keel_start_taking(keel_buffer *b, const keel_rules *rules, keel_parts parts, keel_view view)
{
    transfer_foreign(b, rules->of[KEEL_OP_STORE], parts, view);
}

keel_callee keel_count_floats(keel_buffer *b, const keel_rules *rules, const keel_passing *passing,
                              keel_callee callee)
{
    const keel_target *target = b->target;
    const keel_reg reg = target->c_abi->float_count_reg;
    if (callee.reg == reg) {
        callee.reg = keel_word_scratch(target);
        keel_emit_move(b, rules, callee.reg, reg);
    }
    target->constant(b, KEEL_I32, reg, passing->float_count);
    return callee;
}

void keel_mark_call(keel_buffer *b, const keel_passing *passing, bool may_be_run)
{
    b->target->c_abi->mark_call(b, may_be_run ? 0 : passing->marked_size);
}
