/* What the commands of port-wizard share. */
#ifndef KEEL_WIZARD_H
#define KEEL_WIZARD_H

#include <keel/base.h>

typedef enum outcome {
    SUCCESS,
    FAILURE,
    WRONG_USAGE,
} outcome;

/* Writes a line to stderr, and returns `result`. */
__attribute__((format(printf, 2, 3))) outcome complain(outcome result, const char *format, ...);

/* A command takes the arguments after its own name. */
outcome new_command(char **args, size_t count);
void new_help(void);

#endif
