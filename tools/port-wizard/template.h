/* The templates that are built into the program, and their small language:
 *
 *     @name@         a value
 *     @wrap name@    a value that may go on over several lines
 *     @see hook@     where the closest port defines that hook
 *
 * and, each on a line of its own, `@if name@`, `@if !name@`, `@else@` and `@end@`. A value is false
 * if it is empty or "no". */
#ifndef KEEL_WIZARD_TEMPLATE_H
#define KEEL_WIZARD_TEMPLATE_H

#include "questions.h"

#include <stdio.h>

typedef struct template_file {
    const char *name;
    const char *text;
} template_file;

typedef struct example {
    const char *port;
    const char *hook;
    const char *place;
} example;

/* embed.cmake makes these. Each ends with zeros. */
extern const template_file template_files[];
extern const example examples[];

enum {
    MAX_VALUES = 64,
    VALUE_SIZE = 2 * ANSWER_SIZE,
};

typedef struct values {
    size_t count;
    struct {
        char name[32];
        char text[VALUE_SIZE];
    } items[MAX_VALUES];
} values;

/* What the templates can ask for: each option by its name, and what follows from those. */
void derive_values(const answers *a, values *v);

/* KEEL_MALFORMED if the text asks for what there is not. */
keel_status fill_template(const char *text, const values *v, FILE *out, keel_error *error);

#endif
