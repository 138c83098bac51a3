/* The inline context switch of AArch64. Only keel/ctx.h includes it, as keel/host_switch.h.
 *
 * A keel_ctx is its thread's sp, so it is a multiple of 16. Nothing lives below it:
 *
 *      0   x29, whether or not it is a frame pointer
 *      8   where to resume, which is entered with the keel_ctx in sp and the result in x0
 *     16   FPCR, and 8 bytes of padding; a lean switch has neither
 *
 * Every other register is a clobber, so the compiler saves just the live ones. The one call is the
 * helper's, which returns, so the processor's return predictor stays in step. */
#ifndef KEEL_AARCH64_SWITCH_H
#define KEEL_AARCH64_SWITCH_H

/* clang-format off */

/* The enclosing function's unwind rules are wrong while sp is elsewhere, so a backtrace from a
 * helper or a profiler's signal is told to end here. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define KEEL_A64_END_BACKTRACES ".cfi_remember_state\n .cfi_def_cfa sp, 16\n .cfi_undefined x30\n"
#define KEEL_A64_ALLOW_BACKTRACES ".cfi_restore_state\n"
#else
#define KEEL_A64_END_BACKTRACES
#define KEEL_A64_ALLOW_BACKTRACES
#endif

/* No constraint names one register, so variables do. They put a0 and a1 where the helper looks. */
#define KEEL_A64_BIND_OPERANDS                           \
    register void *x1 __asm__("x1") = a0;                \
    register void *x2 __asm__("x2") = a1;                \
    register keel_ctx_helper *x3 __asm__("x3") = helper; \
    register keel_ctx *x4 __asm__("x4") = to

#define KEEL_A64_SUSPEND(size)              \
    "adr  x30, 1f\n"                        \
    "stp  x29, x30, [sp, #-" #size "]!\n"   \
    "mov  x0, sp\n"

/* x29 changes before the helper, so that its frame chain never leads into a stack that it frees. */
#define KEEL_A64_RESUME                     \
    "ldp  x29, x19, [x4]\n"                 \
    "mov  sp, x4\n"                         \
    "blr  x3\n"                             \
    "br   x19\n"

/* The hint is BTI J, under the name that every assembler knows. */
#define KEEL_A64_LAND "1: hint #36\n"

/* Linux gives x18 no role. Naming a v register covers the SVE register that it is part of, and the
 * predicates can be named without SVE, which a function may get from a `target` attribute. */
#define KEEL_A64_CLOBBERS                                                           \
    "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16",  \
    "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27",    \
    "x28", "x30",                                                                   \
    "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7",                                 \
    "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15",                           \
    "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23",                         \
    "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",                         \
    "p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7",                                 \
    "p8", "p9", "p10", "p11", "p12", "p13", "p14", "p15",                           \
    "cc", "memory"

KEEL_INLINE void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_A64_BIND_OPERANDS;
    register void *result __asm__("x0");
    /* Writing FPCR can drain the pipeline, so it is written only if it differs. */
    __asm__ volatile(KEEL_A64_END_BACKTRACES
                     KEEL_A64_SUSPEND(32)
                     "mrs  x9, fpcr\n"
                     "str  x9, [sp, #16]\n"
                     KEEL_A64_RESUME
                     KEEL_A64_LAND
                     "ldr  x9, [sp, #16]\n"
                     "mrs  x10, fpcr\n"
                     "cmp  x9, x10\n"
                     "b.eq 2f\n"
                     "msr  fpcr, x9\n"
                     "2:\n"
                     "add  sp, sp, #32\n"
                     KEEL_A64_ALLOW_BACKTRACES
                     : "=r"(result), "+r"(x1), "+r"(x2), "+r"(x3), "+r"(x4)
                     :
                     : KEEL_A64_CLOBBERS);
    return result;
}

KEEL_INLINE void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_A64_BIND_OPERANDS;
    register void *result __asm__("x0");
    __asm__ volatile(KEEL_A64_END_BACKTRACES
                     KEEL_A64_SUSPEND(16)
                     KEEL_A64_RESUME
                     KEEL_A64_LAND
                     "add  sp, sp, #16\n"
                     KEEL_A64_ALLOW_BACKTRACES
                     : "=r"(result), "+r"(x1), "+r"(x2), "+r"(x3), "+r"(x4)
                     :
                     : KEEL_A64_CLOBBERS);
    return result;
}

KEEL_INLINE __attribute__((noreturn))
void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_A64_BIND_OPERANDS;
    __asm__ volatile(KEEL_A64_END_BACKTRACES
                     "mov  x0, #0\n"
                     KEEL_A64_RESUME
                     KEEL_A64_ALLOW_BACKTRACES
                     :
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4)
                     : "cc", "memory");
    __builtin_unreachable();
}

/* clang-format on */

#endif
