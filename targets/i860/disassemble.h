/* The i860's scalar instructions as text, in the syntax of the GNU assembler. */
#ifndef KEEL_I860_DISASSEMBLE_H
#define KEEL_I860_DISASSEMBLE_H

#include "encode.h"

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

/* As keel_engine's `disassemble`. */
uint32_t keel_i860_disassemble(const uint8_t *bytes, size_t size, keel_addr address, char *text,
                               size_t room);

#endif
