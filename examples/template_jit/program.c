/* The bytecode of the example's methods, each under the source that it stands for. */
#include "program.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* clang-format off */
#define INTEGER(n) {PUSH_INTEGER, n}
#define VARIABLE(v) {PUSH_VARIABLE, v}
#define FIELD(f) {PUSH_FIELD, f}
#define DO(op) {op, 0}
#define ASK(selector) INTEGER(0), {SEND, selector} /* a message that ignores its argument */

/* if self < 2 return self; return (self - 1).fibonacci + (self - 2).fibonacci */
static const bytecode fibonacci[] = {
    VARIABLE(SELF), INTEGER(2), {JUMP_IF_LESS, 15},
    VARIABLE(SELF), INTEGER(1), DO(SUBTRACT), ASK(FIBONACCI),
    VARIABLE(SELF), INTEGER(2), DO(SUBTRACT), ASK(FIBONACCI), DO(ADD), DO(RETURN),
    /* 15 */ VARIABLE(SELF), DO(RETURN),
};

/* if self < 2 return 1; return self * (self - 1).factorial */
static const bytecode factorial[] = {
    VARIABLE(SELF), INTEGER(2), {JUMP_IF_LESS, 11},
    VARIABLE(SELF), VARIABLE(SELF), INTEGER(1), DO(SUBTRACT), ASK(FACTORIAL),
    /* 9 */ DO(MULTIPLY), DO(RETURN),
    /* 11 */ INTEGER(1), DO(RETURN),
};

/* return self.forever */
static const bytecode forever[] = {VARIABLE(SELF), ASK(FOREVER), DO(RETURN)};

/* An integer is its own area, a box has its content's, and a link the sum of its two sides'. */
static const bytecode integer_area[] = {VARIABLE(SELF), DO(RETURN)};
static const bytecode square_area[] = {FIELD(0), FIELD(0), DO(MULTIPLY), DO(RETURN)};
static const bytecode rectangle_area[] = {FIELD(0), FIELD(1), DO(MULTIPLY), DO(RETURN)};
static const bytecode box_area[] = {FIELD(0), ASK(AREA), DO(RETURN)};
static const bytecode link_area[] = {FIELD(0), ASK(AREA), FIELD(1), ASK(AREA), DO(ADD), DO(RETURN)};

/* if self < 1 return 0
 * return Link(Rectangle(self, argument), Link(Box(literal), (self - 1).shapes(argument))) */
static const bytecode shapes[] = {
    VARIABLE(SELF), INTEGER(1), {JUMP_IF_LESS, 16},
    VARIABLE(SELF), VARIABLE(ARGUMENT), {NEW, RECTANGLE},
    {PUSH_LITERAL, 0}, {NEW, BOX},
    VARIABLE(SELF), INTEGER(1), DO(SUBTRACT), VARIABLE(ARGUMENT), {SEND, SHAPES},
    {NEW, LINK}, {NEW, LINK}, DO(RETURN),
    /* 16 */ INTEGER(0), DO(RETURN),
};

/* while argument >= 1 { temporary += self.shapes(argument).area; argument -= 1 }
 * return temporary */
static const bytecode survey[] = {
    VARIABLE(ARGUMENT), INTEGER(1), {JUMP_IF_LESS, 16},
    VARIABLE(TEMPORARY), VARIABLE(SELF), VARIABLE(ARGUMENT), {SEND, SHAPES}, ASK(AREA),
    DO(ADD), {POP_VARIABLE, TEMPORARY},
    VARIABLE(ARGUMENT), INTEGER(1), DO(SUBTRACT), {POP_VARIABLE, ARGUMENT}, {JUMP, 0},
    /* 16 */ VARIABLE(TEMPORARY), DO(RETURN),
};
/* clang-format on */

/* Each class of objects has a field, which the collector needs. */
static const class_info classes[] = {
    [INTEGER_CLASS] = {"Integer", 0},
    [SQUARE] = {"Square", 1},
    [RECTANGLE] = {"Rectangle", 2},
    [BOX] = {"Box", 1},
    [LINK] = {"Link", 2},
};

#define METHOD(class_index, selector, bytecodes)                       \
    {                                                                  \
#bytecodes, class_index, selector, bytecodes, COUNT(bytecodes) \
    }

static const method methods[] = {
    METHOD(INTEGER_CLASS, FIBONACCI, fibonacci),
    METHOD(INTEGER_CLASS, FACTORIAL, factorial),
    METHOD(INTEGER_CLASS, FOREVER, forever),
    METHOD(INTEGER_CLASS, SHAPES, shapes),
    METHOD(INTEGER_CLASS, SURVEY, survey),
    METHOD(INTEGER_CLASS, AREA, integer_area),
    METHOD(SQUARE, AREA, square_area),
    METHOD(RECTANGLE, AREA, rectangle_area),
    METHOD(BOX, AREA, box_area),
    METHOD(LINK, AREA, link_area),
};

const program shapes_program = {classes, methods, COUNT(methods)};
