/* Entering and leaving frames, and tail calls out of them. */
#include "dialect.h"

TestSuite(frames, .init = start);

#define X(n) KEEL_BIT(n)
#define D(n) KEEL_BIT(V0 + (n))
#define PROBES "mov x16,sp; sub x16,x16,2048; ldrb wzr,[x16]; cmp x16,x17; b.ne .-12; "

/* clang-format off */
static const frame_case frames[] = {
    {{.calls = false}, 0, "", ""},
    {{.calls = true}, 16, "stp xzr,x30,[sp,-16]!", "ldp xzr,x30,[sp],16"},
    {{.saved = X(19), .calls = true, .local_bytes = 1, .pops = 32}, 32,
     "stp x19,x30,[sp,-16]!; sub sp,sp,16", "add sp,sp,16; ldp x19,x30,[sp],16; add sp,sp,32"},
    {{.saved = X(19) | X(24) | X(29) | D(8) | D(9) | D(15)}, 64,
     "stp x24,x29,[sp,-16]!; stp xzr,x19,[sp,-16]!; stp d9,d15,[sp,-16]!; stp d31,d8,[sp,-16]!",
     "ldp d31,d8,[sp],16; ldp d9,d15,[sp],16; ldp xzr,x19,[sp],16; ldp x24,x29,[sp],16"},
    {{.calls = true, .local_bytes = 2032}, 2048,
     "stp xzr,x30,[sp,-16]!; sub sp,sp,2032", "add sp,sp,2032; ldp xzr,x30,[sp],16"},
    {{.local_bytes = 2033}, 2048, "sub x17,sp,2048; " PROBES "sub sp,sp,2048", "add sp,sp,2048"},
    {{.local_bytes = 8208}, 8208, "sub x17,sp,8192; " PROBES "sub sp,sp,8192; sub sp,sp,16",
     "add sp,sp,8192; add sp,sp,16"},
    {{.local_bytes = 1 << 28}, 1 << 28,
     "mov x17,-1<<28; add x17,sp,x17; " PROBES "mov x17,-1<<28; add sp,sp,x17",
     "mov w17,1<<28; add sp,sp,x17"},
    {{.local_bytes = 1024, .checks_stack = true, .limit = {{8, 28, KEEL_NO_REG, 0, false}}}, 1024,
     "ldr x17,[x28,8]; cmp sp,x17; b.lo .-8; sub sp,sp,1024", "add sp,sp,1024"},
    {{.local_bytes = 1024, .calls = true, .checks_stack = true,
      .limit = {{0, 25, KEEL_NO_REG, 0, false}}}, 1040,
     "sub x16,sp,1040; ldr x17,[x25]; cmp x16,x17,uxtx; b.lo .-12; stp xzr,x30,[sp,-16]!; "
     "sub sp,sp,1024", "add sp,sp,1024; ldp xzr,x30,[sp],16"},
    {{.local_bytes = 8192, .checks_stack = true, .limit = {{32768, 27, KEEL_NO_REG, 0, false}}},
     8192, "sub x16,sp,8192; add x17,x27,32768; ldr x17,[x17]; cmp x16,x17,uxtx; b.lo .-16; "
     "sub sp,sp,8192", "add sp,sp,8192"},
};

static const tail_call_case tail_calls[] = {
    {{.saved = X(19), .calls = true, .local_bytes = 16}, 0, "add sp,sp,16; ldp x19,x30,[sp],16"},
    {{.pops = 16}, 0, "mov x16,sp; add sp,sp,16"},
    /* The arguments cover the saved pair. */
    {{.saved = X(19), .calls = true, .local_bytes = 16}, 16,
     "add x16,sp,16; ldp x19,x30,[x16],16; ldr x16,[sp,8]; str x16,[sp,24]; ldr x16,[sp]; "
     "str x16,[sp,16]; add sp,sp,16"},
    {{.local_bytes = 32768, .pops = 16}, 16,
     "add x16,sp,32768; ldr x16,[sp,8]; add x17,sp,32768; str x16,[x17,8]; ldr x16,[sp]; "
     "add x17,sp,32768; str x16,[x17]; add sp,sp,32768"},
};
/* clang-format on */

Test(frames, a_frame_checks_or_probes_the_stack_and_saves_its_registers_in_pairs)
{
    verify_frames(frames, KEEL_COUNT(frames), "ret");
}

Test(frames, a_tail_call_undoes_the_frame_and_moves_its_arguments_up)
{
    verify_tail_calls(tail_calls, KEEL_COUNT(tail_calls), "br x15");
}
