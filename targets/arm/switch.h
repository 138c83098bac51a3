/* The inline context switch of ARM, for A32 and Thumb-2 alike. Only keel/ctx.h includes it, as
 * keel/host_switch.h.
 *
 * A keel_ctx is its thread's sp. Nothing lives below it:
 *
 *      0   where to resume, which is entered with the result in r0, and r4 at offset 16
 *      4   r6, which Clang reserves in a frame that is both realigned and of variable size
 *      8   r7, Thumb's frame pointer
 *     12   r11, A32's frame pointer
 *     16   FPSCR; a lean switch does not have it
 *
 * Every other register is a clobber, so the compiler saves just the live ones. ARM's unwind tables
 * have one rule for a whole function, which would mislead a backtrace from the helper. So the
 * helper is called from keel_arm_resume, where backtraces end. That routine is entered and left by
 * jumps, so the processor's return predictor stays in step. */
#ifndef KEEL_ARM_SWITCH_H
#define KEEL_ARM_SWITCH_H

/* clang-format off */

/* No constraint names one register, so variables do. They put a0 and a1 where the helper looks. */
#define KEEL_ARM_BIND_OPERANDS                           \
    register void *r1 __asm__("r1") = a0;                \
    register void *r2 __asm__("r2") = a1;                \
    register keel_ctx_helper *r3 __asm__("r3") = helper; \
    register keel_ctx *r4 __asm__("r4") = to

/* The address to resume at is odd in Thumb code. A `target` attribute changes a function's
 * instruction set behind the preprocessor's back, so the size of a nop that never runs tells. */
#define KEEL_ARM_SWITCH(saved)                  \
    "adr  r5, 1f + (((1f - 2f) >> 1) & 1)\n"    \
    "push {" saved "}\n"                        \
    "mov  r0, sp\n"                             \
    "b    keel_arm_resume\n"                    \
    "2: nop\n"                                  \
    "1:\n"

/* No macro says whether the compiler uses d16 to d31, so they are always named. Where it does not,
 * Clang warns that they are reserved. */
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winline-asm"
#endif

#define KEEL_ARM_CLOBBERS                                                           \
    "r5", "r8", "r9", "r10", "r12", "lr",                                           \
    "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7",                                 \
    "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15",                           \
    "d16", "d17", "d18", "d19", "d20", "d21", "d22", "d23",                         \
    "d24", "d25", "d26", "d27", "d28", "d29", "d30", "d31",                         \
    "cc", "memory"

KEEL_INLINE void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_ARM_BIND_OPERANDS;
    register void *result __asm__("r0");
    /* Writing FPSCR can drain the pipeline, so it is written only if the controls differ. They lie
     * between the flags of its highest five bits and those of its lowest eight. */
    __asm__ volatile("vmrs r12, fpscr\n"
                     KEEL_ARM_SWITCH("r5, r6, r7, r11, r12")
                     "ldr  r1, [r4], #4\n"
                     "vmrs r2, fpscr\n"
                     "mov  sp, r4\n"
                     "eor  r2, r2, r1\n"
                     "bic  r2, r2, #0xf8000000\n"
                     "bics r2, r2, #0xff\n"
                     "beq  3f\n"
                     "vmsr fpscr, r1\n"
                     "3:\n"
                     : "=r"(result), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r4)
                     :
                     : KEEL_ARM_CLOBBERS);
    return result;
}

KEEL_INLINE void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_ARM_BIND_OPERANDS;
    register void *result __asm__("r0");
    __asm__ volatile(KEEL_ARM_SWITCH("r5, r6, r7, r11")
                     "mov  sp, r4\n"
                     : "=r"(result), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r4)
                     :
                     : KEEL_ARM_CLOBBERS);
    return result;
}

KEEL_INLINE __attribute__((noreturn))
void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_ARM_BIND_OPERANDS;
    __asm__ volatile("mov  r0, #0\n"
                     "b    keel_arm_resume\n"
                     :
                     : "r"(r1), "r"(r2), "r"(r3), "r"(r4)
                     : "cc", "memory");
    __builtin_unreachable();
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

/* clang-format on */

#endif
