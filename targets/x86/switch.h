/* The inline context switch of x86-64. Only keel/ctx.h includes it, as keel/host_switch.h.
 *
 * A keel_ctx points into its thread's stack:
 *
 *      0   where to resume, which is entered with the keel_ctx in rbx and the result in rax
 *      8   rbp
 *     16   MXCSR, and at 20 the x87 control word; a lean switch leaves these unused
 *     24   the 128 bytes of red zone, where the compiler may be keeping values
 *
 * Every other register is a clobber, so the compiler saves just the live ones. The one call is the
 * helper's, which returns, so the processor's return predictor stays in step. */
#ifndef KEEL_X86_SWITCH_H
#define KEEL_X86_SWITCH_H

/* clang-format off */

/* The enclosing function's unwind rules are wrong while rsp is elsewhere, so a backtrace from a
 * helper or a profiler's signal is told to end here. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define KEEL_X86_END_BACKTRACES ".cfi_remember_state\n .cfi_def_cfa %%rsp, 8\n .cfi_undefined %%rip\n"
#define KEEL_X86_ALLOW_BACKTRACES ".cfi_restore_state\n"
#else
#define KEEL_X86_END_BACKTRACES
#define KEEL_X86_ALLOW_BACKTRACES
#endif

/* rsp moves first, since a signal may overwrite anything below the red zone. */
#define KEEL_X86_SUSPEND          \
    "lea  -152(%%rsp), %%rsp\n"   \
    "lea  1f(%%rip), %%rcx\n"     \
    "mov  %%rcx, (%%rsp)\n"       \
    "mov  %%rbp, 8(%%rsp)\n"      \
    "mov  %%rsp, %%rdi\n"

/* rbp changes before the helper, so that its frame chain never leads into a stack that it frees. */
#define KEEL_X86_RESUME           \
    "mov  8(%%rbx), %%rbp\n"      \
    "mov  %%rbx, %%rsp\n"         \
    "and  $-16, %%rsp\n"          \
    "call *%%rax\n"               \
    "jmp  *(%%rbx)\n"

/* A thread resumes by an indirect jump, which needs a landing pad if branches are tracked. */
#if defined(__CET__) && (__CET__ & 1)
#define KEEL_X86_LAND "1: endbr64\n"
#else
#define KEEL_X86_LAND "1:\n"
#endif

/* GCC refuses to name registers that the file's own options do not enable. */
#if defined(__AVX512F__) || defined(__clang__)
#define KEEL_X86_AVX512_CLOBBERS                                                    \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23",         \
    "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",         \
    "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#else
#define KEEL_X86_AVX512_CLOBBERS
#endif

#ifdef __APX_F__
#define KEEL_X86_APX_CLOBBERS                                                       \
    "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23",                         \
    "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31",
#else
#define KEEL_X86_APX_CLOBBERS
#endif

#define KEEL_X86_CLOBBERS                                                           \
    "rcx", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",             \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",                 \
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",           \
    "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)",            \
    "mm0", "mm1", "mm2", "mm3", "mm4", "mm5", "mm6", "mm7",                         \
    KEEL_X86_AVX512_CLOBBERS KEEL_X86_APX_CLOBBERS "cc", "memory"

KEEL_INLINE void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    void *result;
    keel_ctx_anything_may_run();
    /* Reloading the controls costs less than comparing them first. */
    __asm__ volatile(KEEL_X86_END_BACKTRACES
                     KEEL_X86_SUSPEND
                     "stmxcsr 16(%%rsp)\n"
                     "fnstcw  20(%%rsp)\n"
                     KEEL_X86_RESUME
                     KEEL_X86_LAND
                     "ldmxcsr 16(%%rbx)\n"
                     "fldcw   20(%%rbx)\n"
                     "lea     152(%%rbx), %%rsp\n"
                     KEEL_X86_ALLOW_BACKTRACES
                     : "=a"(result), "+b"(to), "+S"(a0), "+d"(a1)
                     : "0"(helper)
                     : KEEL_X86_CLOBBERS);
    return result;
}

KEEL_INLINE void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    void *result;
    keel_ctx_anything_may_run();
    __asm__ volatile(KEEL_X86_END_BACKTRACES
                     KEEL_X86_SUSPEND
                     KEEL_X86_RESUME
                     KEEL_X86_LAND
                     "lea 152(%%rbx), %%rsp\n"
                     KEEL_X86_ALLOW_BACKTRACES
                     : "=a"(result), "+b"(to), "+S"(a0), "+d"(a1)
                     : "0"(helper)
                     : KEEL_X86_CLOBBERS);
    return result;
}

KEEL_INLINE __attribute__((noreturn))
void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    __asm__ volatile(KEEL_X86_END_BACKTRACES
                     KEEL_X86_RESUME
                     KEEL_X86_ALLOW_BACKTRACES
                     :
                     : "b"(to), "a"(helper), "D"((uintptr_t)0), "S"(a0), "d"(a1)
                     : "cc", "memory");
    __builtin_unreachable();
}

/* clang-format on */

#endif
