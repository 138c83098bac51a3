/* The two ways into a thread that are not a switch. switch.h gives the layout of a keel_ctx. */
#include <keel/host_stubs.inc>

/* Where a new thread resumes. ebx is its first_frame (switch.c), esi its entry, and esp is aligned
 * at the helper's arguments, whose places the entry's now take. */
function keel_i386_start_thread, %eip
    endbr32
    mov     12(%ebx), %ecx
    mov     %ecx, (%esp)
    mov     %eax, 4(%esp)
    call    *%esi
    ud2
end keel_i386_start_thread

/* Resumes the keel_ctx at esp with a result of NULL. A fault can strike in mid-function, so this
 * first restores what the ABI promises between functions. */
function keel_i386_resume_after_fault, %eip
    cld
    emms                            /* empties the x87 stack */
    mov     %esp, %ebx
    mov     4(%ebx), %ebp
    mov     8(%ebx), %esi
    xor     %eax, %eax
    jmp     *(%ebx)
end keel_i386_resume_after_fault

/* GNU_PROPERTY_X86_FEATURE_1_AND: indirect branch tracking. It does not claim the shadow stack, which
 * the switch does not change, so no program that links this claims that either. */
claim 0xc0000002, 1
