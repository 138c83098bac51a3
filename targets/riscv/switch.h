/* The inline context switch of RISC-V. Only keel/ctx.h includes it, as keel/host_switch.h.
 *
 * A keel_ctx is its thread's sp. Nothing lives below it, and it has these words:
 *
 *      0   s0, whether or not it is a frame pointer
 *      1   where to resume, which is entered with the keel_ctx in sp and the result in a0
 *      2   the rounding mode, and padding, which a lean switch leaves out
 *
 * Every other register is a clobber, so the compiler saves just the live ones, but gp and tp stay
 * with the OS thread. The one call is the helper's, so the return predictor stays in step. */
#ifndef KEEL_RISCV64_SWITCH_H
#define KEEL_RISCV64_SWITCH_H

/* clang-format off */

/* The enclosing function's unwind rules are wrong while sp is elsewhere, so a backtrace ends here. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define KEEL_RISCV64_ASM(text) ".cfi_remember_state\n .cfi_undefined 1\n" text ".cfi_restore_state\n"
#else
#define KEEL_RISCV64_ASM(text) text
#endif

#define KEEL_RISCV64_BIND_OPERANDS                         \
    register void *x11 __asm__("a1") = a0;                 \
    register void *x12 __asm__("a2") = a1;                 \
    register keel_ctx *x13 __asm__("a3") = to;             \
    register keel_ctx_helper *x14 __asm__("a4") = helper

#define KEEL_RISCV64_SUSPEND(bytes) \
    "addi sp, sp, -" #bytes "\n"    \
    "lla  t1, 1f\n"                 \
    "sd   s0, 0(sp)\n"              \
    "sd   t1, 8(sp)\n"              \
    "mv   a0, sp\n"

#define KEEL_RISCV64_RESUME \
    "ld   s0, 0(a3)\n"      \
    "ld   s1, 8(a3)\n"      \
    "mv   sp, a3\n"         \
    "jalr a4\n"             \
    "jr   s1\n"

/* The ten registers whose numbers start with `prefix`. */
#define KEEL_RISCV64_TEN(prefix)                                     \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4",      \
    prefix "5", prefix "6", prefix "7", prefix "8", prefix "9"
#define KEEL_RISCV64_BANK(letter)                                    \
    KEEL_RISCV64_TEN(letter), KEEL_RISCV64_TEN(letter "1"),          \
    KEEL_RISCV64_TEN(letter "2"), letter "30", letter "31"

/* GCC keeps nothing in vector registers before version 13, and cannot name their controls. */
#if defined __riscv_vector && (defined __clang__ || __GNUC__ >= 13)
#define KEEL_RISCV64_VECTORS KEEL_RISCV64_BANK("v"), "vl", "vtype",
#else
#define KEEL_RISCV64_VECTORS
#endif

#define KEEL_RISCV64_OPERANDS                                                          \
    : "=r"(result), "+r"(x11), "+r"(x12), "+r"(x13), "+r"(x14)                         \
    :                                                                                  \
    : "ra", "x5", "x6", "x7", "x9", "x15", "x16", "x17", "x18", "x19",                 \
      KEEL_RISCV64_TEN("x2"), "x30", "x31", KEEL_RISCV64_BANK("f"), KEEL_RISCV64_VECTORS "memory"

KEEL_INLINE void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_RISCV64_BIND_OPERANDS;
    register void *result __asm__("a0");
    /* Writing frm can drain the pipeline, so it is written only if it differs. */
    __asm__ volatile(KEEL_RISCV64_ASM(KEEL_RISCV64_SUSPEND(32)
                                      "frrm t1\n"
                                      "sd   t1, 16(sp)\n"
                                      KEEL_RISCV64_RESUME
                                      "1:\n"
                                      "ld   t1, 16(sp)\n"
                                      "frrm t2\n"
                                      "beq  t1, t2, 2f\n"
                                      "fsrm t1\n"
                                      "2:\n"
                                      "addi sp, sp, 32\n")
                     KEEL_RISCV64_OPERANDS);
    return result;
}

KEEL_INLINE void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_RISCV64_BIND_OPERANDS;
    register void *result __asm__("a0");
    __asm__ volatile(KEEL_RISCV64_ASM(KEEL_RISCV64_SUSPEND(16)
                                      KEEL_RISCV64_RESUME
                                      "1:\n"
                                      "addi sp, sp, 16\n")
                     KEEL_RISCV64_OPERANDS);
    return result;
}

KEEL_INLINE __attribute__((noreturn))
void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_RISCV64_BIND_OPERANDS;
    __asm__ volatile(KEEL_RISCV64_ASM("li a0, 0\n" KEEL_RISCV64_RESUME)
                     :
                     : "r"(x11), "r"(x12), "r"(x13), "r"(x14)
                     : "memory");
    __builtin_unreachable();
}

/* clang-format on */

#endif
