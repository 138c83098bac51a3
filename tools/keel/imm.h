/* The two ways in which `keel imm` finds the instructions that load a value. */
#ifndef KEEL_TOOL_IMM_H
#define KEEL_TOOL_IMM_H

#include "tool.h"

#include <keel/spelling.h>

/* NULL if the port has no imm_text.c. The build writes this function. */
keel_load_speller *keel_load_speller_of(const keel_target *target);

/* For any port. On failure it reports the error. */
outcome spell_emitted_load(keel_spelling *spelling, const keel_compiler_options *compiler,
                           uint64_t value);

#endif
