/* The two ways into a thread that are not a switch. switch.h gives the layout of a keel_ctx. */
#include <keel/host_stubs.inc>

#define WORD __SIZEOF_POINTER__
#if WORD == 8
#define ADD daddiu
#define LOAD ld
#define HOMES 0
#else
#define ADD addiu
#define LOAD lw
#define HOMES 16
#endif

    .set    noreorder

/* Where a new thread resumes. Its first_frame (switch.c) is just above the homes. */
function keel_mips_start_thread, 31
    move    $25, $28
    LOAD    $4, HOMES + 3 * WORD($sp)
    jalr    $25
    move    $5, $2
    .word   0x04170000              /* sigrie 0, which is reserved before Release 6 */
end keel_mips_start_thread

/* Resumes the keel_ctx at sp with a result of NULL. */
function keel_mips_resume_after_fault, 31
    LOAD    $16, 0($sp)
    LOAD    $30, WORD($sp)
    LOAD    $28, 2 * WORD($sp)
    move    $2, $0
    jr      $16
    ADD     $sp, $sp, -HOMES
end keel_mips_resume_after_fault
