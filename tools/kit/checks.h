/* The checks that make up the stages. */
#ifndef KEEL_KIT_CHECKS_H
#define KEEL_KIT_CHECKS_H

#include "trial.h"

typedef void check_function(trial *t);

/* machine.c */
check_function check_descriptor, check_areas, check_host;

/* switch.c */
check_function check_first_switch, check_rounding_mode;

/* ladder.c */
check_function check_constants, check_moves, check_frames, check_first_branch;

/* convention.c */
check_function check_convention, check_float_convention, check_kept_by_c, check_return_address;

/* reaches.c */
check_function check_branch_reaches, check_encoded_reaches, check_pools, check_float_pools,
    check_veneers, check_far_calls;

/* clobbers.c */
check_function check_integer_clobbers, check_memory_clobbers, check_jump_clobbers,
    check_float_clobbers;

/* operands.c */
check_function check_address_operands, check_atomic_operands, check_address_into_sp;

/* guest_switch.c */
check_function check_guest_switch;

/* guard.c */
check_function check_stack_probes;

/* runtime.c */
check_function check_sites, check_backtraces, check_signals;

/* structs.c */
check_function check_structs;

/* file.c: the `expect` lines of the check's file. */
check_function check_file;

#endif
