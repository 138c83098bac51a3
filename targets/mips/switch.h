/* The inline context switch of MIPS, for o32 and n64. Only keel/ctx.h includes it, as
 * keel/host_switch.h.
 *
 * A keel_ctx is its thread's sp. Nothing lives below it, and it has four words:
 *
 *      0   where to resume, which is entered with the result in $2, and sp at the helper's homes
 *      1   $30, whether or not it is a frame pointer
 *      2   gp, which a compiler does not let assembly clobber
 *      3   FCSR, which a lean switch leaves out
 *
 * Every other register is a clobber, so the compiler saves just the live ones. The one call is the
 * helper's, which returns, so the processor's return predictor stays in step. */
#ifndef KEEL_MIPS_SWITCH_H
#define KEEL_MIPS_SWITCH_H

/* clang-format off */

/* HOMES is the room that a caller leaves at sp for the arguments that go in registers. */
#if _MIPS_SZPTR == 64
#define KEEL_MIPS_ADD "daddiu"
#define KEEL_MIPS_LOAD "ld"
#define KEEL_MIPS_STORE "sd"
#define KEEL_MIPS_WORD "8"
#define KEEL_MIPS_HOMES "0"
#else
#define KEEL_MIPS_ADD "addiu"
#define KEEL_MIPS_LOAD "lw"
#define KEEL_MIPS_STORE "sw"
#define KEEL_MIPS_WORD "4"
#define KEEL_MIPS_HOMES "16"
#endif

/* The enclosing function's unwind rules are wrong while sp is elsewhere, so a backtrace from a
 * helper or a profiler's signal is told to end here. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define KEEL_MIPS_BEGIN ".set push\n .set noreorder\n .cfi_remember_state\n .cfi_undefined 31\n"
#define KEEL_MIPS_END ".cfi_restore_state\n .set pop\n"
#else
#define KEEL_MIPS_BEGIN ".set push\n .set noreorder\n"
#define KEEL_MIPS_END ".set pop\n"
#endif

/* No constraint names one register, so variables do. They put a0 and a1 where the helper looks, and
 * its own address in $25, from which position-independent code finds its data. */
#define KEEL_MIPS_BIND_OPERANDS                            \
    register void *r5 __asm__("$5") = a0;                  \
    register void *r6 __asm__("$6") = a1;                  \
    register keel_ctx *r7 __asm__("$7") = to;              \
    register keel_ctx_helper *r25 __asm__("$25") = helper

/* The branch is never taken, and only reads the pc. */
#define KEEL_MIPS_SUSPEND                                       \
    "bltzal $0, 2f\n"                                           \
    KEEL_MIPS_ADD "   $sp, $sp, -4 * " KEEL_MIPS_WORD "\n"      \
    "2:\n"                                                      \
    KEEL_MIPS_ADD "   $31, $31, %%lo(1f - 2b)\n"                \
    KEEL_MIPS_STORE " $31, 0($sp)\n"                            \
    KEEL_MIPS_STORE " $30, " KEEL_MIPS_WORD "($sp)\n"           \
    KEEL_MIPS_STORE " $28, 2 * " KEEL_MIPS_WORD "($sp)\n"       \
    "move $4, $sp\n"

#define KEEL_MIPS_RESUME                                        \
    KEEL_MIPS_LOAD " $16, 0($7)\n"                              \
    KEEL_MIPS_LOAD " $17, 2 * " KEEL_MIPS_WORD "($7)\n"         \
    KEEL_MIPS_LOAD " $30, " KEEL_MIPS_WORD "($7)\n"             \
    "jalr $25\n"                                                \
    KEEL_MIPS_ADD "  $sp, $7, -" KEEL_MIPS_HOMES "\n"           \
    "jr   $16\n"                                                \
    "move $28, $17\n"

#define KEEL_MIPS_POP KEEL_MIPS_ADD " $sp, $sp, " KEEL_MIPS_HOMES " + 4 * " KEEL_MIPS_WORD "\n"

#ifdef __mips_dsp
#define KEEL_MIPS_ACCUMULATORS \
    "hi", "lo", "$ac1hi", "$ac1lo", "$ac2hi", "$ac2lo", "$ac3hi", "$ac3lo"
#else
#define KEEL_MIPS_ACCUMULATORS "hi", "lo"
#endif

/* Naming an f register covers the MSA register that it is part of. */
#define KEEL_MIPS_CLOBBERS                                                          \
    "$3", "$4", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15",               \
    "$16", "$17", "$18", "$19", "$20", "$21", "$22", "$23", "$24", "$31",           \
    "$f0", "$f1", "$f2", "$f3", "$f4", "$f5", "$f6", "$f7",                         \
    "$f8", "$f9", "$f10", "$f11", "$f12", "$f13", "$f14", "$f15",                   \
    "$f16", "$f17", "$f18", "$f19", "$f20", "$f21", "$f22", "$f23",                 \
    "$f24", "$f25", "$f26", "$f27", "$f28", "$f29", "$f30", "$f31",                 \
    "$fcc0", "$fcc1", "$fcc2", "$fcc3", "$fcc4", "$fcc5", "$fcc6", "$fcc7",         \
    KEEL_MIPS_ACCUMULATORS, "memory"

KEEL_INLINE void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_MIPS_BIND_OPERANDS;
    register void *result __asm__("$2");
    /* Writing FCSR can drain the pipeline, so it is written only if the controls differ: flushing to
     * zero, the traps and the rounding mode. */
    __asm__ volatile(KEEL_MIPS_BEGIN
                     "cfc1 $3, $31\n"
                     KEEL_MIPS_SUSPEND
                     KEEL_MIPS_STORE " $3, 3 * " KEEL_MIPS_WORD "($sp)\n"
                     KEEL_MIPS_RESUME
                     "1:\n"
                     KEEL_MIPS_LOAD " $3, " KEEL_MIPS_HOMES " + 3 * " KEEL_MIPS_WORD "($sp)\n"
                     "cfc1 $4, $31\n"
                     "lui  $5, 0x0100\n"
                     "ori  $5, $5, 0x0f83\n"
                     "xor  $4, $4, $3\n"
                     "and  $4, $4, $5\n"
                     "beqz $4, 3f\n"
                     KEEL_MIPS_POP
                     "ctc1 $3, $31\n"
                     "3:\n"
                     KEEL_MIPS_END
                     : "=r"(result), "+r"(r5), "+r"(r6), "+r"(r7), "+r"(r25)
                     :
                     : KEEL_MIPS_CLOBBERS);
    return result;
}

KEEL_INLINE void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_MIPS_BIND_OPERANDS;
    register void *result __asm__("$2");
    __asm__ volatile(KEEL_MIPS_BEGIN
                     KEEL_MIPS_SUSPEND
                     KEEL_MIPS_RESUME
                     "1:\n"
                     KEEL_MIPS_POP
                     KEEL_MIPS_END
                     : "=r"(result), "+r"(r5), "+r"(r6), "+r"(r7), "+r"(r25)
                     :
                     : KEEL_MIPS_CLOBBERS);
    return result;
}

KEEL_INLINE __attribute__((noreturn))
void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    KEEL_MIPS_BIND_OPERANDS;
    __asm__ volatile(KEEL_MIPS_BEGIN
                     "move $4, $0\n"
                     KEEL_MIPS_RESUME
                     KEEL_MIPS_END
                     :
                     : "r"(r5), "r"(r6), "r"(r7), "r"(r25)
                     : "memory");
    __builtin_unreachable();
}

/* clang-format on */

#endif
