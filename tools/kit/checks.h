/* The checks that make up the stages. */
#ifndef KEEL_KIT_CHECKS_H
#define KEEL_KIT_CHECKS_H

#include "trial.h"

typedef void check_function(trial *t);

/* machine.c */
check_function check_descriptor, check_areas, check_host;

/* switch.c */
check_function check_first_switch, check_switch_state;

/* ladder.c */
check_function check_constants, check_moves, check_frames, check_first_branch;

/* convention.c */
check_function check_preserved, check_preserved_floats, check_kept_by_c, check_return_address;

/* reaches.c */
check_function check_branch_reaches, check_encoded_reaches, check_pools, check_float_pools,
    check_veneers, check_far_calls;

/* file.c: the `expect` lines of the check's file. */
check_function check_file;

#endif
