/* The second half of every switch, and the two ways into a thread that are not a switch. switch.h
 * gives the layout of a keel_ctx. */
#include <keel/host_stubs.inc>

    .syntax unified
    .cfi_sections .debug_frame
/* In the compiler's instruction set, so that most switches get here without a linker's veneer. */
#ifdef __thumb2__
    .thumb
#endif

/* One entry of ARM's own unwind table covers all three routines. */
    .fnstart
    .cantunwind

/* Resumes the keel_ctx in r4, by way of the helper in r3, whose arguments are in place. The frame
 * pointers change first, so that its frame chain never leads into a stack that it frees. */
function keel_arm_resume, lr, exported=1
    bic     ip, r4, #7              /* a leaf function may have suspended with sp at any word */
    ldm     r4!, {r5, r6, r7, r11}
    mov     sp, ip
    blx     r3
    bx      r5
end keel_arm_resume

/* Where a new thread resumes. r4 is at the last two words of its first_frame (switch.c). */
function keel_arm_start_thread, lr
    mov     r1, r0
    ldm     r4, {r0, r2}
    blx     r2
    udf     #0
end keel_arm_start_thread

/* Resumes the keel_ctx at sp with a result of NULL. */
function keel_arm_resume_after_fault, lr
    mov     r4, sp
    ldm     r4!, {r5, r6, r7, r11}
    mov     r0, #0
    bx      r5
end keel_arm_resume_after_fault

    .fnend
