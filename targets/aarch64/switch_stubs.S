/* The two ways into a thread that are not a switch. switch.h gives the layout of a keel_ctx. */
#include <keel/host_stubs.inc>

/* Where a new thread resumes. sp is its first_frame (switch.c). */
function keel_aarch64_start_thread, x30
    hint    #36                     /* bti j */
    mov     x1, x0
    ldp     x16, x0, [sp, #16]
    adr     x30, 1f
    br      x16                     /* a call that never returns would skew the return predictor */
1:  udf     #0
end keel_aarch64_start_thread

/* Resumes the keel_ctx at sp with a result of NULL. */
function keel_aarch64_resume_after_fault, x30
    ldp     x29, x19, [sp]
    mov     x0, #0
    br      x19
end keel_aarch64_resume_after_fault

/* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC. It does not claim the guarded control stack, which
 * the switch does not change. */
claim 0xc0000000, (1 << 0 | 1 << 1)
