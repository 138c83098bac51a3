/* The IR builder: typed values, mutable variables and blocks, with registers allocated for you.
 *
 *     keel_fn *fn = keel_fn_begin(compiler, add_one);
 *     keel_value sum = keel_add(fn, keel_param(fn, 0), keel_i64(fn, 1));
 *     keel_ret(fn, &sum, 1);
 *     keel_fn_end(fn);
 *
 * Handles belong to the function that made them. A wrong type is the compiler's error
 * (keel/compiler.h), and so is a handle from elsewhere, unless by chance it is also one of this
 * function's. Every call is harmless after an error.
 *
 * Any call may fail: with KEEL_INVALID for a broken rule, KEEL_LIMIT past a limit (docs/ir.md),
 * KEEL_UNSUPPORTED for what the target lacks, or KEEL_NO_MEMORY. The values that it gives, through
 * `results` too, then mean nothing. No call keeps a pointer that it is given, and nothing needs
 * freeing. Like its compiler, a function is for one thread at a time. */
#ifndef KEEL_IR_H
#define KEEL_IR_H

#include <keel/compiler.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MAX_FN_SIZE = 1 << 23,   /* of a function's instructions, of its values, of its blocks */
    KEEL_MAX_SLOT_BYTES = 1 << 28 /* of a function's stack slots together */
};

/* A value never changes. It can be used wherever every path leads through the place it was made.
 * Like a variable, one that is used in another block has a word of the frame to itself. */
typedef struct keel_value {
    uint64_t handle;
} keel_value;

/* All zeros: where an operand is optional, its absence. */
#define KEEL_NO_VALUE ((keel_value){0})

KEEL_INLINE keel_type keel_type_of(keel_value value)
{
    return (keel_type)(value.handle & 7U);
}

KEEL_API keel_value keel_param(keel_fn *fn, uint32_t index);

/* Constants cost no instruction, and can be used anywhere in the function. */
KEEL_API keel_value keel_const(keel_fn *fn, keel_type type, uint64_t bits);

KEEL_INLINE keel_value keel_i32(keel_fn *fn, int32_t value)
{
    return keel_const(fn, KEEL_I32, (uint32_t)value);
}

KEEL_INLINE keel_value keel_i64(keel_fn *fn, int64_t value)
{
    return keel_const(fn, KEEL_I64, (uint64_t)value);
}

KEEL_INLINE keel_value keel_ptr(keel_fn *fn, keel_addr value)
{
    return keel_const(fn, KEEL_PTR, value);
}

/* A ptr: the bytes in a word. In kept IR (keel/keep.h) it is worked out on the machine that runs
 * it, which the opt tier does as it compiles. */
KEEL_API keel_value keel_word_size(keel_fn *fn);

KEEL_API keel_value keel_f32(keel_fn *fn, float value);
KEEL_API keel_value keel_f64(keel_fn *fn, double value);

/* ---- Variables ---- */

typedef struct keel_var {
    uint64_t handle;
} keel_var;

/* A variable holds zero when the function is entered. */
KEEL_API keel_var keel_var_new(keel_fn *fn, keel_type type);

/* A ptr variable that lives in a register of its own, and that all functions share: a callee of
 * Keel's convention sees it and may change it. One of the C convention finds it unspecified, and
 * leaves it as it was. `index` is below the compiler's pin_count. */
KEEL_API keel_var keel_pin(keel_fn *fn, uint32_t index);

/* The value that the variable has here, which a later keel_set does not disturb. It costs no
 * instruction, and a wrong variable is reported where the value is used. */
KEEL_INLINE keel_value keel_get(const keel_fn *fn, keel_var var);
KEEL_API void keel_set(keel_fn *fn, keel_var var, keel_value value);

/* ---- Arithmetic: keel/op.h says what each operation means ---- */

KEEL_API keel_value keel_unary(keel_fn *fn, keel_op op, keel_value a);

/* Both operands have the same type, a shift's count too. */
KEEL_API keel_value keel_binary(keel_fn *fn, keel_op op, keel_value a, keel_value b);

#define KEEL_SHORTHAND(name, op)                                         \
    KEEL_INLINE keel_value name(keel_fn *fn, keel_value a, keel_value b) \
    {                                                                    \
        return keel_binary(fn, op, a, b);                                \
    }
KEEL_SHORTHAND(keel_add, KEEL_OP_ADD)
KEEL_SHORTHAND(keel_sub, KEEL_OP_SUB)
KEEL_SHORTHAND(keel_mul, KEEL_OP_MUL)
KEEL_SHORTHAND(keel_and, KEEL_OP_AND)
KEEL_SHORTHAND(keel_or, KEEL_OP_OR)
KEEL_SHORTHAND(keel_xor, KEEL_OP_XOR)
KEEL_SHORTHAND(keel_shl, KEEL_OP_SHL)
KEEL_SHORTHAND(keel_ushr, KEEL_OP_USHR)
KEEL_SHORTHAND(keel_sshr, KEEL_OP_SSHR)
#undef KEEL_SHORTHAND

/* An i32: 1 or 0. A branch, a select or a trap that uses it makes the comparison itself. */
KEEL_API keel_value keel_compare(keel_fn *fn, keel_cond cond, keel_value a, keel_value b);

/* Here and below, a `test` is an integer or a ref, and holds when it is not zero. */
KEEL_API keel_value keel_select(keel_fn *fn, keel_value test, keel_value then,
                                keel_value otherwise);

/* ---- Memory ---- */

typedef enum keel_mem_flags {
    KEEL_MEM_MAY_TRAP = 1 << 0,  /* a fault here is the trap KEEL_TRAP_MEMORY */
    KEEL_MEM_UNALIGNED = 1 << 1, /* the address need not be a multiple of the size */
    KEEL_MEM_LITTLE = 1 << 2,    /* with neither of these two, the target's byte order */
    KEEL_MEM_BIG = 1 << 3,
    /* Another thread or a signal may use the memory, so the access is never dropped, merged or
     * moved past another such. */
    KEEL_MEM_VOLATILE = 1 << 4,
} keel_mem_flags;

/* base + (index << shift) + offset, in the target's word. The base is a ptr or a ref. The index is
 * absent, a ptr, or an i32 that is taken as unsigned. The shift is 0 to 3. */
typedef struct keel_mem {
    keel_value base;
    keel_value index;
    int64_t offset;
    uint32_t shift;
    uint32_t flags; /* keel_mem_flags */
} keel_mem;

KEEL_API keel_value keel_load_mem(keel_fn *fn, keel_op op, keel_type type, const keel_mem *mem);
KEEL_API void keel_store_mem(keel_fn *fn, keel_op op, const keel_mem *mem, keel_value value);

/* A whole, aligned value at base + offset. */
KEEL_API keel_value keel_load(keel_fn *fn, keel_type type, keel_value base, int64_t offset);
KEEL_API void keel_store(keel_fn *fn, keel_value base, int64_t offset, keel_value value);

/* Memory in the function's frame, with unspecified contents. The alignment is a power of two, 16 at
 * most. */
typedef struct keel_slot {
    uint32_t handle;
} keel_slot;

KEEL_API keel_slot keel_slot_new(keel_fn *fn, uint32_t size, uint32_t alignment);
KEEL_API keel_value keel_slot_address(keel_fn *fn, keel_slot slot);

/* The address of a function of this object, or of an import. */
KEEL_API keel_value keel_symbol_address(keel_fn *fn, keel_symbol symbol);

/* ---- Control ---- */

/* Blocks are laid out in the order in which they are started, and each falls through into the next.
 * A conditional branch may leave one in the middle. What follows a jump, a switch, a return or a
 * trap in the same block is never run; the function must end with one of those. */
typedef struct keel_block {
    uint32_t handle;
} keel_block;

KEEL_API keel_block keel_block_new(keel_fn *fn);
KEEL_API void keel_block_start(keel_fn *fn, keel_block block);

/* A block that is seldom run. It goes out of line, with the blocks after it that only it leads to.
 */
KEEL_API keel_block keel_cold_block_new(keel_fn *fn);

/* What follows is cold, and is run only if `test` holds. It ends where the block that is returned
 * is started. */
KEEL_API keel_block keel_if_rarely(keel_fn *fn, keel_value test);

KEEL_API void keel_jump(keel_fn *fn, keel_block target);
KEEL_API void keel_jump_if(keel_fn *fn, keel_value test, keel_block target);
KEEL_API void keel_jump_unless(keel_fn *fn, keel_value test, keel_block target);

/* Jumps if `a cond b`. */
KEEL_API void keel_branch(keel_fn *fn, keel_cond cond, keel_value a, keel_value b,
                          keel_block target);

/* a + b, a - b or a * b, as `op` says. If that overflows as signed, it jumps to `overflow` instead,
 * where `a` and `b` can still be used. */
KEEL_API keel_value keel_checked(keel_fn *fn, keel_op op, keel_value a, keel_value b,
                                 keel_block overflow);

/* Jumps to targets[index], or to `otherwise` if the i32 `index`, unsigned, is past them. */
KEEL_API void keel_switch(keel_fn *fn, keel_value index, const keel_block *targets, uint32_t count,
                          keel_block otherwise);

KEEL_API void keel_ret(keel_fn *fn, const keel_value *results, uint32_t count);

/* ---- Calls: `args` and `results` have as many items as the callee's signature ---- */

KEEL_API void keel_call(keel_fn *fn, keel_symbol callee, const keel_value *args,
                        keel_value *results);

/* `callee` is a ptr: a function's address from keel_symbol_address, keel/code.h or a space. */
KEEL_API void keel_call_indirect(keel_fn *fn, keel_sig sig, keel_value callee,
                                 const keel_value *args, keel_value *results);

/* As keel_call, but first links this frame to `anchor`, a ptr to the stack's keel_anchor, so that
 * the callee can walk the frames below it. */
KEEL_API void keel_call_out(keel_fn *fn, keel_value anchor, keel_symbol callee,
                            const keel_value *args, keel_value *results);

/* Any of the three above. What is not needed stays zero. */
typedef struct keel_call_spec {
    keel_symbol symbol; /* the callee, unless there is a pointer */
    keel_value pointer;
    keel_sig sig; /* the pointer's */
    keel_value anchor;
} keel_call_spec;

KEEL_API void keel_call_with(keel_fn *fn, const keel_call_spec *callee, const keel_value *args,
                             keel_value *results);

/* The callee takes over this frame. Both functions have Keel's convention, and the same results. */
KEEL_API void keel_tail_call(keel_fn *fn, keel_symbol callee, const keel_value *args);
KEEL_API void keel_tail_call_indirect(keel_fn *fn, keel_sig sig, keel_value callee,
                                      const keel_value *args);

/* ---- Traps: one ends the innermost keel_invoke (keel/invoke.h). A cause is never 0 ---- */

KEEL_API void keel_trap(keel_fn *fn, keel_cause cause);
KEEL_API void keel_trap_if(keel_fn *fn, keel_value test, keel_cause cause);

/* Makes the function, on entry, trap with KEEL_TRAP_STACK_OVERFLOW if the stack has grown below the
 * address in the word at pin + offset. It has Keel's convention. Below that limit, leave
 * KEEL_STACK_MARGIN, which the last frame may reach into, and whatever the host's functions need.
 */
KEEL_API void keel_check_stack(keel_fn *fn, uint32_t pin, int32_t offset);

enum {
    KEEL_STACK_MARGIN = 4096
};

/* ---- Not for a program to use: the start of a keel_fn, which lets keel_get be inline ---- */

typedef struct __attribute__((may_alias)) keel_fn_clocks {
    uint32_t first_clock;
    uint32_t clock;
} keel_fn_clocks;

/* A variable's handle is dated when its function began, and a value's when it was made. */
KEEL_INLINE keel_value keel_get(const keel_fn *fn, keel_var var)
{
    const keel_fn_clocks *clocks = (const keel_fn_clocks *)(const void *)fn;
    const uint64_t time = var.handle >> 32 == clocks->first_clock ? clocks->clock : 1;
    const keel_value value = {time << 32 | (uint32_t)var.handle};
    return value;
}

KEEL_END_DECLS

#endif
