/* Opening and closing windows, and tail calls out of them. */
#include "dialect.h"

TestSuite(frames, .init = start_sparc);

/* clang-format off */
#define RESERVED BY_WIDTH(176, 88)
#define SAVE(locals) "save %sp,-" BY_WIDTH("176", "88") "-" #locals ",%sp"
#define TOUCH "; ld [%sp+" BY_WIDTH("2047", "0") "],%g0"
#define STEPS(count) "; mov " #count ",%g1; add %sp,-2048,%sp; subcc %g1,1,%g1; " BY_WIDTH("bne,pt %icc,", "bne ") ".-8" TOUCH
#define RETURN "ret; restore"
#define CHECKS .checks_stack = true, .limit = {{8, G4, KEEL_NO_REG, 0, false}}
#define ROOM BY_WIDTH("ldx [%g4+8],%g5; add %sp,2047,%g1; subcc %g1,%g5,%g1; ", \
                      "ld [%g4+8],%g5; subcc %sp,%g5,%g1; ")
#define BELOW BY_WIDTH("blu,pn %xcc,", "blu ") "1f; "
#define STACK(offset) "[%sp+" BY_WIDTH("2223", "88") "+" #offset "]"

/* A stack check goes to the end of its case. */
static const frame_case frames[] = {
    {{.calls = false}, 0, "", "retl; nop"},
    {{.pops = 16}, 0, "", "retl; add %sp,16,%sp"},
    {{.calls = true}, RESERVED, SAVE(0) TOUCH, RETURN},
    {{.saved = KEEL_BIT(L0), .pops = 32}, RESERVED, SAVE(0) TOUCH, "ret; restore %fp,32,%sp"},
    {{.local_bytes = 9, .pops = 4096}, RESERVED + 16, SAVE(16) TOUCH,
     "sethi %hi(4096),%g5; ret; restore %fp,%g5,%sp"},
    {{.local_bytes = 512}, RESERVED + 512, SAVE(512) TOUCH, RETURN},
    {{.local_bytes = 2048}, RESERVED + 2048, SAVE(0) TOUCH STEPS(1), RETURN},
    {{.local_bytes = 8208}, RESERVED + 8208, SAVE(16) TOUCH STEPS(4), RETURN},
    {{CHECKS}, 0, ROOM BELOW "nop", "retl; nop"},
    {{CHECKS, .local_bytes = 512}, RESERVED + 512, ROOM BELOW SAVE(512), RETURN},
    {{CHECKS, .local_bytes = 1024}, RESERVED + 1024,
     ROOM BELOW "mov 1024+" BY_WIDTH("176", "88") ",%g5; cmp %g1,%g5; " BELOW "nop; " SAVE(1024),
     RETURN},
};

/* They go to %l7. */
static const tail_call_case tail_calls[] = {
    {{.calls = true, .local_bytes = 16}, 0, "jmp %l7; restore"},
    {{.calls = true, .pops = 16}, 0, "jmp %l7; restore %fp,16,%sp"},
    {{.calls = true, .local_bytes = 16, .pops = 32}, 16,
     "mov %l7,%g1; restore %sp,%g0,%sp; "
     "ldd " STACK(8) ",%f30; std %f30," BY_WIDTH(STACK(216), STACK(128)) "; "
     "ldd " STACK(0) ",%f30; std %f30," BY_WIDTH(STACK(208), STACK(120)) "; "
     "jmp %g1; add %sp," BY_WIDTH("208", "120") ",%sp"},
};
/* clang-format on */

Test(frames, a_frame_checks_or_probes_the_stack_and_opens_a_window_if_it_needs_one)
{
    for (size_t i = 0; i < KEEL_COUNT(frames); i++) {
        keel_frame frame = frames[i].frame;
        frame.overflow = keel_asm_label(as);
        port->lay_out_frame(&frame);
        cr_expect_eq(frame.depth, frames[i].depth, "frame %zu", i);
        cr_expect_eq(frame.has_window, frame.depth != 0, "frame %zu", i);
        port->enter(buffer, &frame);
        port->leave(buffer, &frame);
        keel_asm_bind(as, frame.overflow);
        keel_asm_trap(as, KEEL_TRAP_USER);
        expect("%s; %s; !1: unimp 0", frames[i].enter, frames[i].leave);
    }
    verify();
}

Test(frames, a_tail_call_closes_the_window_and_then_moves_its_arguments_up)
{
    verify_tail_calls(tail_calls, KEEL_COUNT(tail_calls), "");
}
