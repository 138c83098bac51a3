/* The ways of going to a label for which a machine may have a form of its own, with its own reach.
 */
#ifndef KEEL_TESTS_ASM_BRANCH_H
#define KEEL_TESTS_ASM_BRANCH_H

#include "support.h"

typedef enum branch_form {
    JUMP,
    JUMP_BY_ADDRESS,
    IF_NOT_ZERO, /* the first that is conditional */
    IF_BIT_SET,
    IF_EQUAL_TO_ONE,
    IF_FLOATS_EQUAL, /* these two may take more than one of the machine's branches */
    IF_FLOATS_DIFFER,
    BRANCH_FORM_COUNT
} branch_form;

/* A conditional one is taken if temp(0) is 1, and not if it is 0. It may change that register, and
 * the first two float ones. */
void emit_branch_in_form(branch_form form, keel_label target);

#endif
