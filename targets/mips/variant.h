/* The emitters are compiled once for each port, with MIPS_BITS as 32 or 64 and MIPS_IS_BIG as 0 or
 * 1 for its byte order. */
#ifndef KEEL_MIPS_VARIANT_H
#define KEEL_MIPS_VARIANT_H

#include "format.h"

/* The name of a function that each port has its own copy of: MIPS(jump) is keel_mipsel_jump. */
#if MIPS_BITS == 64
#define MIPS(name) keel_mips64el_##name
#define OF_PORT(prefix) prefix##mips64el
#elif MIPS_IS_BIG
#define MIPS(name) keel_mipseb_##name
#define OF_PORT(prefix) prefix##mips
#else
#define MIPS(name) keel_mipsel_##name
#define OF_PORT(prefix) prefix##mipsel
#endif

#define ORDER (MIPS_IS_BIG ? KEEL_BIG_ENDIAN : KEEL_LITTLE_ENDIAN)
#define WORD_TYPE (IS_WIDE ? KEEL_I64 : KEEL_I32)

/* These work on whole registers. */
#define ADD_IMM_WORD (IS_WIDE ? DADDIU : ADDIU)
#define LOAD_WORD (IS_WIDE ? LD : LW)
#define STORE_WORD (IS_WIDE ? SD : SW)

enum {
    IS_WIDE = MIPS_BITS == 64,
    WORD = MIPS_BITS / 8,
    OP_ADD_WORD = IS_WIDE ? OP_DADDU : OP_ADDU,
};

#endif
