/* Entering and leaving frames, and tail calls out of them. */
#include "dialect.h"

TestSuite(frames, .init = start);

#define S1 KEEL_BIT(9)
#define S2 KEEL_BIT(18)
#define FS0 KEEL_BIT(F0 + 8)
#define PROBES "addi sp,sp,-2048; sd zero,(sp); bne sp,t5,.-8; "

/* clang-format off */
static const frame_case frames[] = {
    {{.calls = false}, 0, "", ""},
    {{.saved = S1 | S2 | FS0, .calls = true, .local_bytes = 1, .pops = 32}, 48,
     "addi sp,sp,-48; sd ra,40(sp); sd s1,32(sp); sd s2,24(sp); fsd fs0,16(sp)",
     "ld ra,40(sp); ld s1,32(sp); ld s2,24(sp); fld fs0,16(sp); addi sp,sp,80"},
    {{.local_bytes = 2032}, 2032, "addi sp,sp,-2032", "addi sp,sp,2032"},
    {{.calls = true, .local_bytes = 2032}, 2048,
     "addi sp,sp,-16; sd ra,8(sp); addi sp,sp,-2032", "addi sp,sp,2032; ld ra,8(sp); addi sp,sp,16"},
    {{.local_bytes = 8208}, 8208, "lui t6,0xffffe; add t5,sp,t6; " PROBES "addi sp,sp,-16",
     "lui t6,2; addiw t6,t6,16; add sp,sp,t6"},
    {{.local_bytes = 1024, .checks_stack = true, .limit = {{8, 27, KEEL_NO_REG, 0, false}}}, 1024,
     "ld t5,8(s11); bltu sp,t5,.-4; addi sp,sp,-1024", "addi sp,sp,1024"},
    {{.local_bytes = 8192, .checks_stack = true, .limit = {{4096, 27, KEEL_NO_REG, 0, false}}}, 8192,
     "1: lui t6,1; add t6,t6,s11; ld t5,(t6); bltu sp,t5,1b; sub t5,sp,t5; lui t6,2; "
     "bltu t5,t6,1b; lui t6,0xffffe; add sp,sp,t6", "lui t6,2; add sp,sp,t6"},
};

static const tail_call_case tail_calls[] = {
    {{.pops = 16}, 0, "addi sp,sp,16"},
    /* The arguments cover the saved registers. */
    {{.saved = S1, .calls = true, .local_bytes = 16}, 16,
     "ld ra,24(sp); ld s1,16(sp); fld ft11,8(sp); fsd ft11,24(sp); fld ft11,(sp); fsd ft11,16(sp); "
     "addi sp,sp,16"},
    {{.calls = true, .local_bytes = 8176}, 0, "lui t6,2; add t6,t6,sp; ld ra,-8(t6); lui t6,2; add sp,sp,t6"},
};
/* clang-format on */

Test(frames, a_frame_checks_or_probes_the_stack_and_saves_its_registers_from_the_top)
{
    verify_frames(frames, KEEL_COUNT(frames), "ret");
}

Test(frames, a_tail_call_undoes_the_frame_and_moves_its_arguments_up)
{
    verify_tail_calls(tail_calls, KEEL_COUNT(tail_calls), "jr t4");
}
