/* The board's trap table and start-up code: what a kernel does for register windows. */

#define WINDOWS 8
#define STACK_TOP 0x40400000
#define PSR_RUNNING 0x1fa0  /* the FPU on, interrupts masked, supervisor, traps on, window 0 */

    .macro  trap handler, count=1
    .rept   \count
    b       \handler
     rd     %wim, %l3
    .skip   8
    .endr
    .endm

/* A write to %wim or %psr may take three instructions to show. */
    .macro  settle value, register
    wr      \value, \register
    nop
    nop
    nop
    .endm

/* No handler may change the condition codes. */
    .macro  count counter
    sethi   %hi(\counter), %l4
    ld      [%l4 + %lo(\counter)], %l5
    inc     %l5
    st      %l5, [%l4 + %lo(\counter)]
    .endm

    .section .note.GNU-stack, ""
    .text
    .balign 4096
    .globl  _start
_start:
    trap    reset
    trap    unexpected, 4
    trap    overflow
    trap    underflow
    trap    unexpected, 0x83 - 7
    trap    flush_request
    trap    unexpected, 0x100 - 0x84

reset:
    set     _start, %g1
    wr      %g1, %tbr
    wr      1 << 1, %wim
    set     PSR_RUNNING, %g1
    settle  %g1, %psr
    set     STACK_TOP - 96, %sp
    call    run_tests
     clr    %fp
/* A trap with traps off stops the processor, and with it the emulator. */
halt:
    set     PSR_RUNNING & ~0x20, %g1
    settle  %g1, %psr
    ta      0

unexpected:
    set     PSR_RUNNING, %g1
    rd      %tbr, %g2
    mov     %l1, %g3
    wr      1 << 1, %wim
    settle  %g1, %psr
    set     STACK_TOP - 96, %sp
    srl     %g2, 4, %o0
    and     %o0, 0xff, %o0
    call    report_trap
     mov    %g3, %o1
    b,a     halt

/* This runs in the invalid window. It writes the oldest one, which is next, and marks that. */
overflow:
    count   window_overflows
    mov     %g1, %l7
    srl     %l3, 1, %g1
    sll     %l3, WINDOWS - 1, %l3
    or      %g1, %l3, %g1
    save
    settle  %g1, %wim
    .set    .Lat, 0
    .irp    pair, l0, l2, l4, l6, i0, i2, i4, i6
    std     %\pair, [%sp + .Lat]
    .set    .Lat, .Lat + 8
    .endr
    restore
    mov     %l7, %g1
    jmp     %l1
     rett   %l2

/* This runs two windows below the invalid one. It moves the mark up, and fills that window. */
underflow:
    count   window_underflows
    sll     %l3, 1, %l4
    srl     %l3, WINDOWS - 1, %l3
    or      %l4, %l3, %l3
    settle  %l3, %wim
    restore
    restore
    .set    .Lat, 0
    .irp    pair, l0, l2, l4, l6, i0, i2, i4, i6
    ldd     [%sp + .Lat], %\pair
    .set    .Lat, .Lat + 8
    .endr
    save
    save
    jmp     %l1
     rett   %l2

/* `ta 3` returns by way of code that takes every window, so that overflow traps write them all.
 * %g6 belongs to the system. */
flush_request:
    mov     %l2, %g6
    set     flush, %l1
    jmp     %l1
     rett   %l1 + 4

flush:
    .rept   WINDOWS - 1
    save    %sp, -64, %sp
    .endr
    .rept   WINDOWS - 1
    restore
    .endr
    jmp     %g6
     nop
