/* The compiler of whole Tiny programs. */
#ifndef TINY_PROGRAM_H
#define TINY_PROGRAM_H

#include "parser.h"

enum {
    MAX_NAMES = 1000, /* in scope at once: functions, globals and locals together */
    MAX_PARAMS = 16,
};

/* A source's `build`. It returns the function `main`. */
keel_symbol build_program(parser *p, keel_compiler *compiler);

#endif
