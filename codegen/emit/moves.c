/* Puts parallel moves in an order that overwrites nothing still to be read. */
#include "emit/moves.h"

void keel_emit_moves(keel_buffer *b, const keel_rules *rules, keel_moves *moves)
{
    while (moves->pending) {
        keel_regs read = 0;
        KEEL_EACH_BIT(to, moves->pending)
            read |= KEEL_BIT(moves->sources[to]);
        keel_regs ready = moves->pending & ~read;

        /* Only cycles are left, so each register is read by exactly one other. */
        if (KEEL_UNLIKELY(!ready)) {
            const keel_reg freed = (keel_reg)keel_lowest_bit(moves->pending);
            const keel_reg scratch = b->target->classes[rules->class_of_reg[freed]].scratch;
            keel_emit_move(b, rules, scratch, freed);
            KEEL_EACH_BIT(to, moves->pending)
                if (moves->sources[to] == freed)
                    moves->sources[to] = scratch;
            ready = KEEL_BIT(freed);
        }
        KEEL_EACH_BIT(to, ready)
            keel_emit_move(b, rules, (keel_reg)to, moves->sources[to]);
        moves->pending &= ~ready;
    }
}
