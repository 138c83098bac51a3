/* How the interpreter's traps reach the VM's handler. */
#ifndef KEEL_CODE_TRAP_H
#define KEEL_CODE_TRAP_H

#include "code/activation.h"

/* True if the handler wants another try. If not, the invocation has its cause and its pc. */
KEEL_COLD bool keel_offer_trap(keel_activation *activation, keel_cause cause, const uint8_t *ip,
                               bool can_retry);

/* Says whose accesses this thread makes, until it next leaves the interpreter. */
void keel_note_interpreting(keel_activation *activation);

#endif
