/* The i860's scalar instructions as text, in the syntax of the GNU assembler. */
#ifndef KEEL_I860_DISASSEMBLE_H
#define KEEL_I860_DISASSEMBLE_H

#include "encode.h"

#include <keel/spelling.h>

/* In `operands`, these letters stand for fields, and the rest for itself:
 *
 *     1 2 d   src1, src2 and dest as integer registers     i u   an immediate, signed or in hex
 *     e f g   the same as float registers                  o s   a displacement, whole or split
 *     5       src1 as a constant                           b l   a target, 16 or 26 bits away
 *     c       src2 as a control register                   +     "++", if the word INCREMENTS */
typedef struct i860_form {
    const char *name;
    const char *operands;
    i860_word opcode;
    bool has_pipelined; /* named with a "p" in front */
} i860_form;

/* The last has a NULL name. */
extern const i860_form keel_i860_forms[];

keel_decoder keel_i860_disassemble;

#endif
