/* The emitters are compiled twice: with X86_BITS as 64 for x86-64, and as 32 for i386. */
#ifndef KEEL_X86_WIDTH_H
#define KEEL_X86_WIDTH_H

#include "format.h"

/* The name of a function that each width has its own copy of: X86(jump) is keel_x86_64_jump. */
#define X86(name) X86_EXPANDED(X86_BITS, name)
#define X86_EXPANDED(bits, name) X86_PASTED(bits, name)
#define X86_PASTED(bits, name) keel_x86_##bits##_##name

enum {
    IS_I386 = X86_BITS == 32,
    WORD = X86_BITS / 8,
    WORD_WIDE = IS_I386 ? 0 : REX_W, /* makes an instruction work on whole registers */

    SCRATCH = IS_I386 ? RCX : R11,              /* ecx has a low byte, and counts shifts */
    FLOAT_SCRATCH = IS_I386 ? XMM6 : XMM14,     /* shared code's */
    OWN_FLOAT_SCRATCH = IS_I386 ? XMM7 : XMM15, /* the emitters' */
};

#endif
