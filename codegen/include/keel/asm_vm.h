/* What the portable assembler offers a VM's runtime, the same on every target. Threads and errors
 * are as in keel/asm.h, and nothing keeps a pointer that it is given. Patch sites and embedded
 * references are in keel/patch.h. */
#ifndef KEEL_ASM_VM_H
#define KEEL_ASM_VM_H

#include <keel/ir_atomics.h>
#include <keel/patch.h>

KEEL_BEGIN_DECLS

/* ---- Conventions ---- */

/* Sets the target's first `count` pins aside as KEEL_ROLE_PIN, and takes them out of the other
 * roles. It comes before an object's first function, and lasts through a reset. */
KEEL_API void keel_asm_use_pins(keel_asm *a, uint32_t count);

/* Every register that a C call keeps, the pins too. A C function gives these to keel_asm_enter if
 * it calls one of Keel's convention. */
KEEL_API keel_regs keel_asm_all_saved(const keel_asm *a);

/* The register in which a parameter of the open function arrives, or KEEL_NO_REG. `index` counts as
 * for keel_asm_param_address. */
KEEL_API keel_reg keel_asm_param_reg(keel_asm *a, uint32_t index);

/* These undo the frame, if there is one, and pass the arguments in `regs`. Both functions have
 * Keel's convention and the same results. Arguments on the stack need a frame. */
KEEL_API void keel_asm_tail_call(keel_asm *a, keel_symbol callee, const keel_reg *regs,
                                 uint32_t count);
KEEL_API void keel_asm_tail_call_reg(keel_asm *a, keel_reg callee, const char *signature,
                                     const keel_reg *regs, uint32_t count);

/* Passes nothing, and leaves the frame as it is. */
KEEL_API void keel_asm_jump_symbol(keel_asm *a, keel_symbol target);

/* Lets keel_invoke enter a function of the object, which was declared with a signature. */
KEEL_API void keel_asm_export(keel_asm *a, keel_symbol function);

/* ---- Entries, headers and positions ---- */

/* Defines `entry`, which has the open function's signature, as that function entered here. It
 * starts with no frame, so code that has none may fall into it, and code that has one traps if it
 * does. keel_asm_enter and keel_asm_receive may come first in each entry, and every keel_asm_enter
 * of a function has the same arguments. */
KEEL_API void keel_asm_entry(keel_asm *a, keel_symbol entry);

/* The bytes end just where the open function starts, at a multiple of 16. */
KEEL_API void keel_asm_header(keel_asm *a, const void *bytes, uint32_t size);

/* The code from here on belongs to this position. A function starts at 0. */
KEEL_API void keel_asm_position(keel_asm *a, uint32_t position);

/* ---- Collection and interruption ---- */

/* Says where the frame has its refs at each call and resumable trap from here on; NULL for nowhere.
 * Offsets are those of addresses in the locals, or from keel_asm_param_address. The runs, and the
 * derived words, are in rising order. A function and each entry start with none. */
KEEL_API void keel_asm_stack_map(keel_asm *a, const keel_stack_map *map);

/* The next call first records this frame in the keel_anchor at `anchor`, as keel_call_out does. The
 * address has no index, and is read at that call. */
KEEL_API void keel_asm_link_exit(keel_asm *a, keel_address anchor);

/* Goes to `slow` if the stack is below the address in the word at `limit`, as keel_poll tests it.
 * `temporary`, a ptr register, is overwritten, and may be part of the address. */
KEEL_API void keel_asm_poll(keel_asm *a, keel_reg temporary, keel_address limit, keel_label slow);

/* A trap after which a handler can have the code go on, with every register as it was. */
KEEL_API void keel_asm_resumable_trap(keel_asm *a, keel_cause cause);

/* A load or a store whose fault is the trap KEEL_TRAP_MEMORY. */
KEEL_API void keel_asm_guarded(keel_asm *a, keel_op op, keel_type type, keel_reg reg,
                               keel_address at);

/* ---- Arithmetic that branches on overflow ----
 *
 * `op` is KEEL_OP_ADD, KEEL_OP_SUB or KEEL_OP_MUL, on a signed integer type. If the result does not
 * fit, control goes to `overflow` with the operands as they were. */

/* rd is neither operand, and holds anything at `overflow`. */
KEEL_API void keel_asm_checked(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra,
                               keel_reg rb, keel_label overflow);

/* rd may be ra. */
KEEL_API void keel_asm_checked_imm(keel_asm *a, keel_op op, keel_type type, keel_reg rd,
                                   keel_reg ra, int64_t imm, keel_label overflow);

/* ---- Atomics, with the words and the orders of keel/ir_atomics.h ---- */

KEEL_API void keel_asm_fence(keel_asm *a, keel_order order);
KEEL_API void keel_asm_atomic_load(keel_asm *a, keel_type type, keel_reg rd, keel_address from,
                                   keel_order order);
KEEL_API void keel_asm_atomic_store(keel_asm *a, keel_type type, keel_reg rs, keel_address to,
                                    keel_order order);

/* Whether the target's features allow the next two for `rmw`. If not, it is KEEL_UNSUPPORTED. */
KEEL_API bool keel_asm_has_atomic(const keel_asm *a, keel_rmw rmw);

/* rd becomes what the word at `address` held. The first takes any `rmw` but compare-and-swap. */
KEEL_API void keel_asm_atomic(keel_asm *a, keel_rmw rmw, keel_type type, keel_reg rd,
                              keel_reg address, keel_reg value);
KEEL_API void keel_asm_compare_swap(keel_asm *a, keel_type type, keel_reg rd, keel_reg address,
                                    keel_reg expected, keel_reg desired);

KEEL_END_DECLS

#endif
