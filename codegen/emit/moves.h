/* Parallel moves: registers that all take their new values at once. */
#ifndef KEEL_EMIT_MOVES_H
#define KEEL_EMIT_MOVES_H

#include "emit/rules.h"

typedef struct keel_moves {
    keel_regs pending;
    keel_reg sources[64]; /* for each pending register, another of its class */
} keel_moves;

KEEL_INLINE void keel_add_move(keel_moves *moves, keel_reg to, keel_reg from)
{
    moves->pending |= (uint64_t)(to != from) << to;
    moves->sources[to] = from;
}

/* Breaks each cycle with the scratch register of its class. */
void keel_emit_moves(keel_buffer *b, const keel_rules *rules, keel_moves *moves);

#endif
