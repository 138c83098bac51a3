/* The context switch of the i860. No C compiler has this target, so the encoder writes it.
 *
 * A keel_ctx is its thread's sp. Nothing lives below it:
 *
 *      0   r1, which is where to resume, with the result in r16
 *      4   r3 to r15
 *     56   f2 to f7
 *     80   the caller's r1, and fsr; a lean switch has neither */
#ifndef KEEL_I860_SWITCH_H
#define KEEL_I860_SWITCH_H

#include <keel/sim_engine.h>

void keel_i860_write_switch(const keel_engine *engine, keel_addr address, keel_switch_code *code);

#endif
