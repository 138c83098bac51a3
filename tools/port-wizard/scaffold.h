/* Writing a new port's files: all of them, or none. */
#ifndef KEEL_WIZARD_SCAFFOLD_H
#define KEEL_WIZARD_SCAFFOLD_H

#include "questions.h"

/* Fails if something is in the way. It needs only the name, Q_INTO and Q_FOLDER. */
keel_status check_room(const answers *a, keel_error *error);

/* Lists on stdout what it wrote, and what to do next. */
keel_status write_scaffold(const answers *a, keel_error *error);

#endif
