/* `port-wizard check`. */
#ifndef KEEL_WIZARD_CHECK_H
#define KEEL_WIZARD_CHECK_H

#include "wizard.h"

outcome check_command(char **args, size_t count);
void check_help(void);

#endif
