/* The inline context switch of i386. Only keel/ctx.h includes it, as keel/host_switch.h.
 *
 * A keel_ctx is its thread's esp. Nothing lives below it:
 *
 *      0   where to resume, which is entered with the keel_ctx in ebx and the result in eax
 *      4   ebp
 *      8   esi, which Clang reserves in a frame that is both realigned and of variable size
 *     12   MXCSR, and at 16 the x87 control word; a lean switch has neither
 *
 * Every other register is a clobber, so the compiler saves just the live ones. */
#ifndef KEEL_I386_SWITCH_H
#define KEEL_I386_SWITCH_H

/* clang-format off */

/* The enclosing function's unwind rules are wrong while esp is elsewhere, so a backtrace from a
 * helper or a profiler's signal is told to end here. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define KEEL_I386_END_BACKTRACES ".cfi_remember_state\n .cfi_def_cfa %%esp, 4\n .cfi_undefined %%eip\n"
#define KEEL_I386_ALLOW_BACKTRACES ".cfi_restore_state\n"
#else
#define KEEL_I386_END_BACKTRACES
#define KEEL_I386_ALLOW_BACKTRACES
#endif

/* A call of the next instruction is the way to read eip, and return predictors ignore it. */
#define KEEL_I386_SUSPEND           \
    "push %%esi\n"                  \
    "push %%ebp\n"                  \
    "call 2f\n"                     \
    "2: addl $(1f - 2b), (%%esp)\n" \
    "mov  %%esp, %%edi\n"

/* ebp changes before the helper, so that its frame chain never leads into a stack that it frees. */
#define KEEL_I386_RESUME            \
    "mov  4(%%ebx), %%ebp\n"        \
    "mov  8(%%ebx), %%esi\n"        \
    "lea  -12(%%ebx), %%esp\n"      \
    "and  $-16, %%esp\n"            \
    "mov  %%edi, (%%esp)\n"         \
    "mov  %%ecx, 4(%%esp)\n"        \
    "mov  %%edx, 8(%%esp)\n"        \
    "call *%%eax\n"                 \
    "jmp  *(%%ebx)\n"

/* A thread resumes by an indirect jump, which needs a landing pad if branches are tracked. */
#if defined(__CET__) && (__CET__ & 1)
#define KEEL_I386_LAND "1: endbr32\n"
#else
#define KEEL_I386_LAND "1:\n"
#endif

/* GCC refuses to name registers that the file's own options do not enable. */
#if defined(__MMX__) || defined(__clang__)
#define KEEL_I386_MMX_CLOBBERS "mm0", "mm1", "mm2", "mm3", "mm4", "mm5", "mm6", "mm7",
#else
#define KEEL_I386_MMX_CLOBBERS
#endif

#if defined(__SSE__) || defined(__clang__)
#define KEEL_I386_SSE_CLOBBERS "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
#else
#define KEEL_I386_SSE_CLOBBERS
#endif

#if defined(__AVX512F__) || defined(__clang__)
#define KEEL_I386_AVX512_CLOBBERS "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#else
#define KEEL_I386_AVX512_CLOBBERS
#endif

#define KEEL_I386_CLOBBERS                                                          \
    "edi", "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)",     \
    KEEL_I386_MMX_CLOBBERS KEEL_I386_SSE_CLOBBERS KEEL_I386_AVX512_CLOBBERS "cc", "memory"

KEEL_INLINE void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    void *result;
    keel_ctx_anything_may_run();
    __asm__ volatile(KEEL_I386_END_BACKTRACES
                     "sub     $8, %%esp\n"
                     "stmxcsr (%%esp)\n"
                     "fnstcw  4(%%esp)\n"
                     KEEL_I386_SUSPEND
                     KEEL_I386_RESUME
                     KEEL_I386_LAND
                     "ldmxcsr 12(%%ebx)\n"
                     "fldcw   16(%%ebx)\n"
                     "lea     20(%%ebx), %%esp\n"
                     KEEL_I386_ALLOW_BACKTRACES
                     : "=a"(result), "+b"(to), "+c"(a0), "+d"(a1)
                     : "0"(helper)
                     : KEEL_I386_CLOBBERS);
    return result;
}

KEEL_INLINE void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    void *result;
    keel_ctx_anything_may_run();
    __asm__ volatile(KEEL_I386_END_BACKTRACES
                     KEEL_I386_SUSPEND
                     KEEL_I386_RESUME
                     KEEL_I386_LAND
                     "lea 12(%%ebx), %%esp\n"
                     KEEL_I386_ALLOW_BACKTRACES
                     : "=a"(result), "+b"(to), "+c"(a0), "+d"(a1)
                     : "0"(helper)
                     : KEEL_I386_CLOBBERS);
    return result;
}

KEEL_INLINE __attribute__((noreturn))
void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    __asm__ volatile(KEEL_I386_END_BACKTRACES
                     KEEL_I386_RESUME
                     KEEL_I386_ALLOW_BACKTRACES
                     :
                     : "b"(to), "a"(helper), "D"((uintptr_t)0), "c"(a0), "d"(a1)
                     : "cc", "memory");
    __builtin_unreachable();
}

/* clang-format on */

#endif
