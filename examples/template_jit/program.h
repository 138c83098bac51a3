/* The program that the example runs. */
#ifndef TEMPLATE_JIT_PROGRAM_H
#define TEMPLATE_JIT_PROGRAM_H

#include "language.h"

enum { /* classes */
    SQUARE = INTEGER_CLASS + 1,
    RECTANGLE,
    BOX,
    LINK,
};

enum { /* selectors */
    FIBONACCI,
    FACTORIAL,
    FOREVER,
    AREA,
    SHAPES,
    SURVEY,
};

/* Its one literal is a square. */
extern const program shapes_program;

#endif
