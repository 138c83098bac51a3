/* The two ways into a thread that are not a switch. switch.h gives the layout of a keel_ctx. */
#include <keel/host_stubs.inc>

/* Where a new thread resumes. rbx is its first_frame (switch.c), and rsp is aligned below that. */
function keel_x86_start_thread, %rip
    endbr64
    mov     24(%rbx), %rdi
    mov     %rax, %rsi
    lea     1f(%rip), %rax
    push    %rax
    jmp     *16(%rbx)               /* a call that never returns would skew the return predictor */
1:  ud2
end keel_x86_start_thread

/* Resumes the keel_ctx at rsp with a result of NULL. A fault can strike in mid-function, so this
 * first restores what the ABI promises between functions. */
function keel_x86_resume_after_fault, %rip
    cld
    emms                            /* empties the x87 stack */
    mov     %rsp, %rbx
    mov     8(%rbx), %rbp
    xor     %eax, %eax
    jmp     *(%rbx)
end keel_x86_resume_after_fault

/* GNU_PROPERTY_X86_FEATURE_1_AND: indirect branch tracking. It does not claim the shadow stack, which
 * the switch does not change, so no program that links this claims that either. */
claim 0xc0000002, 1
