/* The portable assembler: physical registers, labels and three-address operations, emitted at once.
 * It is for stubs, template JITs and VMs that partition the registers themselves.
 *
 * An operation changes no register but its destination, whichever of its operands coincide, and any
 * immediate or offset is allowed.
 *
 * These hold for every call that takes a keel_asm, here and in other headers:
 *   - One thread uses an assembler at a time. Different assemblers share nothing.
 *   - Names, signatures and arrays are copied, so they need last only for the call.
 *   - It keeps its first error, for keel_asm_error, and what follows is harmless.
 *   - A wrong argument is KEEL_INVALID, and a misspelled declaration KEEL_MALFORMED.
 *   - Any call may meet KEEL_NO_MEMORY, KEEL_LIMIT (docs/assembler.md) or KEEL_UNSUPPORTED. */
#ifndef KEEL_ASM_H
#define KEEL_ASM_H

#include <keel/object.h>
#include <keel/operand.h>

KEEL_BEGIN_DECLS

typedef struct keel_asm keel_asm;

/* The caller frees it, and the target and the allocator must outlive it. `features` are those that
 * the code may use, such as keel_host_features(). NULL without a target, or without memory. */
KEEL_API keel_asm *keel_asm_new(const keel_target *target, keel_features features,
                                const keel_allocator *allocator, keel_error *error);

/* Frees its object too. Takes NULL. */
KEEL_API void keel_asm_free(keel_asm *a);

/* Forgets the object and the error. Keeps the memory for the next. */
KEEL_API void keel_asm_reset(keel_asm *a);

/* The assembler owns it. Its status is KEEL_OK until something fails. */
KEEL_API const keel_error *keel_asm_error(const keel_asm *a);

/* ---- What the target has ---- */

/* Whether the port has this operation. Those that trap in the IR are here in their raw forms.
 * A target has a type if it has KEEL_OP_COPY for it, and no 32-bit one has i64. An operation that
 * keel/port.h requires counts as there, even in an unfinished port. */
KEEL_API bool keel_asm_supports(const keel_asm *a, keel_op op, keel_type type);

typedef enum keel_role {
    KEEL_ROLE_TEMPORARY, /* a C call may change it; the argument registers are among these */
    KEEL_ROLE_SAVED,     /* a C call keeps it, so name it to keel_asm_enter before using it */
    /* The C ABI's, for an argument that has only values of its class before it. Some targets have
     * none, so a portable program goes by signatures. */
    KEEL_ROLE_ARGUMENT,
    KEEL_ROLE_RESULT,
    KEEL_ROLE_STACK,
    KEEL_ROLE_PIN, /* set aside by keel_asm_use_pins (keel/asm_vm.h) */
} keel_role;

/* Register number `index` in that role for values of `type`; KEEL_NO_REG past the last. */
KEEL_API keel_reg keel_asm_reg(const keel_asm *a, keel_role role, keel_type type, uint32_t index);

/* ---- Functions ---- */

/* A function that this object will define. Names need not be unique, and may be NULL. */
KEEL_API keel_symbol keel_asm_declare(keel_asm *a, const char *name);

/* The same with a signature, such as "(ptr, f64) -> i32" or "keel (ref) -> (ref, i32)". */
KEEL_API keel_symbol keel_asm_declare_as(keel_asm *a, const char *name, const char *signature);

/* What is bound by name when the object is placed. `signature` is NULL for data. */
KEEL_API keel_symbol keel_asm_import(keel_asm *a, const char *name, const char *signature);

/* Ends the open function, if any, and starts a declared one. Labels belong to their function. */
KEEL_API void keel_asm_begin(keel_asm *a, keel_symbol function);

/* First in a function: makes a frame that keeps those of the `saved` registers that its convention
 * preserves, has `local_bytes` of memory, and is fit to call from. Returns the address of that
 * memory, which is aligned as the stack is. */
KEEL_API keel_address keel_asm_enter(keel_asm *a, keel_regs saved, uint32_t local_bytes);

/* Undoes the frame, if there is one, and returns. */
KEEL_API void keel_asm_ret(keel_asm *a);

/* Ends the open function and completes the object, which the assembler owns until it is reset or
 * freed. NULL after any error. */
KEEL_API const keel_object *keel_asm_finish(keel_asm *a);

/* ---- Passing values by signature, which is the same on every target ----
 *
 * `regs` names a register for each value, in the signature's order. On a 32-bit target an i64 takes
 * two i32 registers, the low half first. The values all move at once, so the registers may be any,
 * in any order. KEEL_NO_REG declines a value that arrives, and an i32 arrives tidy. */

/* The two arguments `regs, count`, in C. */
#define KEEL_REGS(...) \
    (const keel_reg[]){__VA_ARGS__}, KEEL_COUNT(((const keel_reg[]){__VA_ARGS__}))

/* Puts the open function's parameters in `regs`. Only keel_asm_enter may come before it. */
KEEL_API void keel_asm_receive(keel_asm *a, const keel_reg *regs, uint32_t count);

/* Where a parameter on the stack stays throughout the function. Its base is KEEL_NO_REG if it comes
 * in a register. `index` counts as `regs` does. Ask after keel_asm_enter, if there is one. */
KEEL_API keel_address keel_asm_param_address(keel_asm *a, uint32_t index);

/* As keel_asm_ret, with the open function's results in `regs`. */
KEEL_API void keel_asm_return(keel_asm *a, const keel_reg *regs, uint32_t count);

/* `regs` has the arguments, and then the registers for the results. These need a frame, and may
 * change every temporary; with Keel's convention, every register but the pins. */
KEEL_API void keel_asm_call_with(keel_asm *a, keel_symbol callee, const keel_reg *regs,
                                 uint32_t count);
KEEL_API void keel_asm_call_reg_with(keel_asm *a, keel_reg callee, const char *signature,
                                     const keel_reg *regs, uint32_t count);

/* ---- Operations: `type` is that of the operands, and an immediate is its bits. An i32 that came
 * from C may have anything in the rest of its register, until KEEL_OP_WRAP tidies it. ---- */

KEEL_INLINE void keel_asm_move(keel_asm *a, keel_type type, keel_reg rd, keel_reg ra);
KEEL_API void keel_asm_const(keel_asm *a, keel_type type, keel_reg rd, int64_t bits);
KEEL_API void keel_asm_unary(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra);
KEEL_INLINE void keel_asm_binary(keel_asm *a, keel_op op, keel_type type, keel_reg rd, keel_reg ra,
                                 keel_reg rb);
KEEL_INLINE void keel_asm_binary_imm(keel_asm *a, keel_op op, keel_type type, keel_reg rd,
                                     keel_reg ra, int64_t imm);

/* On some targets a float needs an address that is aligned to its size. */
KEEL_INLINE void keel_asm_load(keel_asm *a, keel_op op, keel_type type, keel_reg rd,
                               keel_address from);
KEEL_INLINE void keel_asm_store(keel_asm *a, keel_op op, keel_type type, keel_reg rs,
                                keel_address to);
KEEL_API void keel_asm_load_address(keel_asm *a, keel_reg rd, keel_address address);
KEEL_API void keel_asm_symbol_address(keel_asm *a, keel_reg rd, keel_symbol symbol);

/* rd, an i32, becomes 1 or 0. */
KEEL_API void keel_asm_compare(keel_asm *a, keel_cond cond, keel_type type, keel_reg rd,
                               keel_reg ra, keel_reg rb);

/* rd = test != 0 ? then : otherwise, where `test` is an i32. */
KEEL_API void keel_asm_select(keel_asm *a, keel_type type, keel_reg rd, keel_reg test,
                              keel_reg then, keel_reg otherwise);

/* ---- Control: each branch gets the shortest form that is sure to reach ---- */

KEEL_INLINE keel_label keel_asm_label(keel_asm *a);
KEEL_INLINE void keel_asm_bind(keel_asm *a, keel_label label);
KEEL_API void keel_asm_label_address(keel_asm *a, keel_reg rd, keel_label label);

KEEL_API void keel_asm_jump(keel_asm *a, keel_label target);

/* The frame stays as it is. */
KEEL_API void keel_asm_jump_reg(keel_asm *a, keel_reg target);
KEEL_INLINE void keel_asm_branch(keel_asm *a, keel_cond cond, keel_type type, keel_reg ra,
                                 keel_reg rb, keel_label target);
KEEL_INLINE void keel_asm_branch_imm(keel_asm *a, keel_cond cond, keel_type type, keel_reg ra,
                                     int64_t imm, keel_label target);

/* Jumps to targets[index]. The i32 `index` is below `count`, and its register is overwritten. */
KEEL_API void keel_asm_jump_table(keel_asm *a, keel_reg index, const keel_label *targets,
                                  uint32_t count);

/* These need a frame, and pass nothing themselves: the arguments are already where they belong. */
KEEL_API void keel_asm_call(keel_asm *a, keel_symbol callee);
KEEL_API void keel_asm_call_reg(keel_asm *a, keel_reg callee);

KEEL_API void keel_asm_trap(keel_asm *a, keel_cause cause);

KEEL_END_DECLS

#include <keel/asm_inline.h>

#endif
