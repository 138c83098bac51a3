/* The two ways into a thread that are not a switch. switch.h gives the layout of a keel_ctx.
 *
 * This object has no control-flow protection note, so a program that links it claims none: the
 * switch does not change shadow stacks. */

    .macro  function name
    .globl  \name
    .hidden \name
    .type   \name, @function
    .p2align 4
\name:
    .cfi_startproc
    .cfi_undefined %rip             /* a backtrace ends here */
    .endm

    .macro  end name
    .cfi_endproc
    .size   \name, . - \name
    .endm

    .text

/* Where a new thread resumes. rbx is its first_frame (switch.c), and rsp is aligned below that. */
function keel_x86_start_thread
    mov     24(%rbx), %rdi
    mov     %rax, %rsi
    call    *16(%rbx)
    ud2
end keel_x86_start_thread

/* Resumes the keel_ctx at rsp with a result of NULL. A fault can strike in mid-function, so this
 * first restores what the ABI promises between functions. */
function keel_x86_resume_after_fault
    cld
    emms                            /* empties the x87 stack */
    mov     %rsp, %rbx
    mov     8(%rbx), %rbp
    xor     %eax, %eax
    jmp     *(%rbx)
end keel_x86_resume_after_fault

    .section .note.GNU-stack, "", @progbits
