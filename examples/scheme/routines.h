/* The few functions that are built in IR by hand. Only they leave generated code for C. */
#ifndef SCHEME_ROUTINES_H
#define SCHEME_ROUTINES_H

#include "vm.h"

typedef enum routine {
    ROUTINE_POLL, /* these two take nothing and give nothing */
    ROUTINE_COLLECT,
    /* The rest are called as procedures. In place of a closure, these two get */
    ROUTINE_PRIMITIVE, /* a primitive's number */
    ROUTINE_GLOBAL,    /* and a symbol, whose value is to be called. */
    ROUTINE_WRAPPER,   /* The code of a closure that has captured a primitive's number. */
    ROUTINE_APPLY,     /* (%apply procedure list), by which C enters too */
    ROUTINE_CATCH,     /* (%catch receiver), which passes it a catcher */
    ROUTINE_THROW,     /* (%throw catcher result) */
    ROUTINE_COUNT
} routine;

enum {
    BINDING_COUNT = 3
};

/* The C that they call. */
extern const keel_binding c_bindings[BINDING_COUNT];

void start_routines(void);

static inline scm routine_code(routine which)
{
    return slots(vm.routines)[which];
}

#endif
