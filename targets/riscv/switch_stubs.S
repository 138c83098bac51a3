/* The two ways into a thread that are not a switch. switch.h gives the layout of a keel_ctx. */
#include <keel/host_stubs.inc>

/* Where a new thread resumes, with sp at its first_frame (switch.c). */
function keel_riscv64_start_thread, 1
    mv      a1, a0
    ld      t1, 16(sp)
    ld      a0, 24(sp)
    jalr    t1
    unimp
end keel_riscv64_start_thread

/* Resumes the keel_ctx at sp with a result of NULL. */
function keel_riscv64_resume_after_fault, 1
    ld      s0, 0(sp)
    ld      t1, 8(sp)
    li      a0, 0
    jr      t1
end keel_riscv64_resume_after_fault
