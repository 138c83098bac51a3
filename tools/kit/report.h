/* What the kit says of a failure. */
#ifndef KEEL_KIT_REPORT_H
#define KEEL_KIT_REPORT_H

#include "trial.h"

/* The first failure's name, the hook or rule at fault, and the expected and actual values. */
void report_failure(const ledger *l);

/* Disassembles the function of that name, or with NULL every one. */
void report_code(const trial *t, const keel_object *object, const char *function);

#endif
