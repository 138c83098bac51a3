/* Entering and leaving frames, and tail calls out of them. */
#include "dialect.h"

TestSuite(frames, .init = start_with_all);

#define R(n) KEEL_BIT(n)
#define D(n) KEEL_BIT(D0 + (n))
#define PROBES "str ip,[sp,#-2048]!; cmp sp,ip; bne .-8; "

/* clang-format off */
static const frame_case frames[] = {
    {{.calls = false}, 0, "", "bx lr"},
    {{.calls = true}, 8, "push {ip,lr}", "pop {ip,pc}"},
    {{.saved = R(4)}, 8, "push {r4,ip}", "pop {r4,ip}; bx lr"},
    {{.saved = R(4), .calls = true, .local_bytes = 1, .pops = 32}, 16,
     "push {r4,lr}; sub sp,sp,#8", "add sp,sp,#8; pop {r4,lr}; add sp,sp,#32; bx lr"},
    {{.saved = R(5) | R(11) | D(9) | D(11), .calls = true}, 40,
     "push {r5,r11,ip,lr}; vpush {d9-d11}", "vpop {d9-d11}; pop {r5,r11,ip,pc}"},
    {{.saved = 0xff0 | 0xffULL << (D0 + 8), .calls = true}, 104,
     "push {r4-ip,lr}; vpush {d8-d15}", "vpop {d8-d15}; pop {r4-ip,pc}"},
    {{.saved = D(15)}, 8, "vpush {d15}", "vpop {d15}; bx lr"},
    {{.local_bytes = 2040}, 2040,
     "sub sp,sp,#0x3f8; sub sp,sp,#0x400", "add sp,sp,#0x3f8; add sp,sp,#0x400; bx lr"},
    {{.local_bytes = 2041}, 2048, "sub ip,sp,#2048; " PROBES, "add sp,sp,#2048; bx lr"},
    {{.local_bytes = (1 << 28) + 8}, (1 << 28) + 8,
     "sub ip,sp,#1<<28; " PROBES "sub sp,sp,#8", "add sp,sp,#8; add sp,sp,#1<<28; bx lr"},
    {{.local_bytes = 1024, .checks_stack = true, .limit = {{8, 11, KEEL_NO_REG, 0, false}}}, 1024,
     "ldr ip,[r11,#8]; subs ip,sp,ip; blo .-8; sub sp,sp,#1024", "add sp,sp,#1024; bx lr"},
    {{.local_bytes = 8192, .calls = true, .checks_stack = true,
      .limit = {{4096, 8, KEEL_NO_REG, 0, false}}}, 8200,
     "add ip,r8,#4096; ldr ip,[ip]; subs ip,sp,ip; subshs ip,ip,#8; subshs ip,ip,#8192; blo .-20; "
     "push {ip,lr}; sub sp,sp,#8192", "add sp,sp,#8192; pop {ip,pc}"},
};

static const tail_call_case tail_calls[] = {
    {{.calls = false}, 0, ""},
    {{.calls = true, .local_bytes = 16, .pops = 8}, 0, "ldr lr,[sp,#20]; add sp,sp,#32"},
    /* The arguments cover the link register. */
    {{.calls = true, .local_bytes = 16}, 16,
     "ldr lr,[sp,#20]; vldr d7,[sp,#8]; vstr d7,[sp,#16]; vldr d7,[sp]; vstr d7,[sp,#8]; "
     "add sp,sp,#8"},
    {{.calls = true, .local_bytes = 8192}, 8,
     "add ip,sp,#8192; ldr lr,[ip,#4]; vldr d7,[sp]; add ip,sp,#8192; vstr d7,[ip]; "
     "add sp,sp,#8192"},
};
/* clang-format on */

Test(frames, a_frame_checks_or_probes_the_stack_and_pushes_an_even_list)
{
    verify_frames(frames, KEEL_COUNT(frames), "");
}

Test(frames, a_tail_call_takes_back_its_link_and_moves_its_arguments_up)
{
    verify_tail_calls(tail_calls, KEEL_COUNT(tail_calls), "bx r4");
}
