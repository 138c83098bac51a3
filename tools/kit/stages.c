/* What each stage is made of. */
#include "stages.h"

/* clang-format off */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
const stage stages[] = {
    {"descriptor", "the keel_target and the keel_machine", false,
     {check_descriptor}, {0}},
    {"address-map", "the machine's areas, and running code with host.c", false,
     {check_areas, check_host}, {0}},
    {"first-switch", "switch.h, switch.c and switch_stubs.S", false,
     {check_first_switch, check_rounding_mode}, {0}},
    {"constant", "lay_out_frame, leave, constant", true,
     {check_constants}, {0}},
    {"entry", "copy, load and store; address, enter, call by register, branch on zero, resolve", true,
     {check_moves, check_frames, check_convention, check_first_branch}, {"01-constants/*.kir"}},
    {"arithmetic", "the integer rules; compare, select, branch, jump; trap, which is not run", true,
     {check_integer_clobbers}, {"02-arithmetic/*.kir"}},
    {"memory", "the narrow loads and stores, with any address and KEEL_MAY_TRAP; symbol_address", true,
     {check_memory_clobbers}, {"03-memory/*.kir"}},
    {"branches", "branch on every condition, jump_table", true,
     {check_jump_clobbers}, {"04-branches/*.kir"}},
    {"calls", "call by symbol, tail_call, label_address, the conventions", true,
     {check_address_operands, check_return_address, check_kept_by_c, check_guest_switch},
     {"05-calls/*.kir", "optional/four_pins.kir"}},
    {"pools", "the true reaches of fixup_kinds and reloc_kinds; constant pools, veneers", true,
     {check_branch_reaches, check_encoded_reaches, check_pools, check_veneers, check_far_calls}, {0}},
    {"floating-point", "the float rules, and floats in each hook", true,
     {check_float_convention, check_float_clobbers, check_float_pools}, {"06-floating-point/*.kir"}},
    {"traps", "trap, checks_stack and probes in enter, and the signal's context in host.c", true,
     {check_stack_probes}, {"07-traps/*.kir"}},
    {"pressure", "nothing new: it uses every register at once", true,
     {0}, {"08-pressure/*.kir"}},
    {"overflow", "branch on the conditions in overflow_types", true,
     {0}, {"09-overflow/*.kir"}},
    {"atomics", "atomics, atomic, fence", true,
     {check_atomic_operands}, {"10-atomics/*.kir", "optional/compare_swap.kir"}},
    {"exits", "address into sp, or throw_to if there are windows", true,
     {check_address_into_sp}, {"11-exits/*.kir"}},
    {"patching", "patchable_word, and `read` of its relocation", true,
     {check_sites}, {"12-sites/*.kir"}},
    {"stack-maps", "nothing new: a collector walks the frames", true,
     {0}, {"13-roots/*.kir"},
     "the hook `call` or `label_address`, if a return address is inexact; or a site that holds a ref"},
    {"structs", "c_abi, for structs, variadic calls and small integers", true,
     {check_structs}, {0}},
    {"backtraces", "frames.c", true,
     {check_backtraces}, {0}},
    {"signals", "keel_host_find_register and keel_host_after_access, in host.c", true,
     {check_signals}, {0}},
};
/* clang-format on */

const size_t stage_count = KEEL_COUNT(stages);
