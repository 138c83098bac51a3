/* The switches that switch.h declares, and the way into a new thread. */
#include <keel/host_stubs.inc>

#define WORD __SIZEOF_POINTER__
#if WORD == 8
#define BIAS 2047
#define FRAME 176
#define LOAD ldx
#define STORE stx
#else
#define BIAS 0
#define FRAME 96
#define LOAD ld
#define STORE st
#endif

/* Each writes the windows older than the current one, and leaves none of them in the processor. */
#if WORD == 8 || defined __sparc_v9__
#define FLUSH_WINDOWS flushw
#else
#define FLUSH_WINDOWS ta 3
#endif

/* The words that a suspended thread has after its window. A lean switch uses only the first. */
#define RESUME(frame) [%sp + frame + BIAS + 17 * WORD]  /* as a link register has it */
#define LINK    [%sp + BIAS + 18 * WORD]
#define OWN_FSR [%sp + BIAS + 19 * WORD]
#define NEW_FSR [%sp + BIAS + 20 * WORD]

/* Moves the current window to or from the address in `base`. */
    .macro  move_window direction, base
    .set    .Lat, 0
#if WORD == 8
    .irp    register, l0, l1, l2, l3, l4, l5, l6, l7, i0, i1, i2, i3, i4, i5, i6, i7
    .ifc    \direction, out
    stx     %\register, [\base + .Lat]
    .else
    ldx     [\base + .Lat], %\register
    .endif
#else
    .irp    pair, l0, l2, l4, l6, i0, i2, i4, i6
    .ifc    \direction, out
    std     %\pair, [\base + .Lat]
    .else
    ldd     [\base + .Lat], %\pair
    .endif
#endif
    .set    .Lat, .Lat + 8
    .endr
    .endm

/* Loading FSR can drain the pipeline, so it is loaded only if the controls, its highest ten bits,
 * differ. */
function keel_host_switch, 15, exported=1
    STORE   %o7, LINK
    call    .Lsuspend
     st     %fsr, OWN_FSR
    st      %fsr, NEW_FSR
    ld      OWN_FSR, %o1
    ld      NEW_FSR, %o2
    xor     %o1, %o2, %o1
    srl     %o1, 22, %o1
    tst     %o1
    LOAD    LINK, %o7
    bne,a   1f
     ld     OWN_FSR, %fsr
1:  retl
     nop
end keel_host_switch

function keel_host_switch_lean, 15, exported=1
.Lsuspend:
    STORE   %o7, RESUME(0)
    add     %sp, BIAS, %o4
    move_window out, %o4
/* A trap may write the current window at sp at any moment. So sp points at neither thread's while
 * the registers change, and the helper runs on that spare frame too. */
.Lresume:
    FLUSH_WINDOWS
    sub     %o0, BIAS + FRAME, %sp
    move_window in, %o0
    mov     %o1, %o5
    mov     %o4, %o0
    mov     %o2, %o1
    call    %o5
     mov    %o3, %o2
    LOAD    RESUME(FRAME), %o7
    retl
     add    %sp, FRAME, %sp
end keel_host_switch_lean

function keel_host_abort, 15, exported=1
    b       .Lresume
     clr    %o4
end keel_host_abort

/* Where a new thread resumes, with the window of its first_frame (switch.c). */
function keel_sparc_start_thread, 15
    mov     %o0, %o1
    call    %l0
     mov    %l1, %o0
    unimp   0
end keel_sparc_start_thread
