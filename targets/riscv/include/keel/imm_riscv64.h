/* RV64's immediates, for the port and for a VM that encodes instructions itself. These keep no
 * state, so they are thread-safe, and they cannot fail. */
#ifndef KEEL_IMM_RISCV64_H
#define KEEL_IMM_RISCV64_H

#include <keel/fields.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_RISCV64_MAX_LOAD = 8
};

/* Whether `value` fits an arithmetic or logical instruction, or the offset of a load or a store. */
KEEL_INLINE bool keel_riscv64_imm12(int64_t value)
{
    return keel_fits_signed(value, 12);
}

/* %lo: the part of `value` that such an instruction adds, when the rest is a multiple of 4096. */
KEEL_INLINE int32_t keel_riscv64_low_imm(int64_t value)
{
    return keel_low_part((uint32_t)value, 12);
}

/* Writes instructions of RV64I that put `value` in x`rd` and change no other register. `words` has
 * room for the most, and the result is their count. It is the least for a value of 32 signed bits.
 */
KEEL_API uint32_t keel_riscv64_load_imm(uint64_t value, uint32_t rd, uint32_t *words);

KEEL_END_DECLS

#endif
