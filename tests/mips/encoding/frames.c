/* Frames, their checks and probes, and tail calls. */
#include "dialect.h"

TestSuite(frames, .init = start);

/* clang-format off */
#define SP_BY(bytes) D "addiu $29,$29," bytes
#define RETURN(bytes) "jr $31; " SP_BY(bytes)
#define ALIGNED BY_WIDTH("16", "8") /* a frame of one word, which has it here: */
#define LINK "$31," BY_WIDTH("8", "4") "($29)"
#define CHECKS .checks_stack = true, .limit = {{8, S8, KEEL_NO_REG, 0, false}}
#define TEST_SP LOAD_WORD " $25,8($30); sltu $1,$29,$25; "
#define TRANSFER(way) BY_WIDTH(way "d $16,24($29); " way "d $30,32($29); " way "d $31,40($29); ", \
                                      way "w $16,28($29); " way "w $30,32($29); " way "w $31,36($29); ") \
                             way "dc1 $f24,16($29)"

Test(frames, a_frame_is_made_and_undone_in_as_few_steps_as_its_size_allows)
{
    static const frame_case cases[] = {
        {{.calls = false}, 0, "", "jr $31; nop"},
        {{.local_bytes = 9, .pops = 32, .overflow_depth = 16}, 16, SP_BY("-16"), RETURN("48")},
        {{.calls = true, .overflow_depth = BY_WIDTH(16, 8)}, BY_WIDTH(16, 8),
         SP_BY("-" ALIGNED) "; " STORE_WORD " " LINK,
         LOAD_WORD " " LINK "; " RETURN(ALIGNED)},
        {{.saved = KEEL_BIT(S0) | KEEL_BIT(S8) | KEEL_BIT(F0 + 24), .local_bytes = 16, .calls = true,
          .overflow_depth = BY_WIDTH(48, 40)},
         BY_WIDTH(48, 40), SP_BY(BY_WIDTH("-48", "-40")) "; " TRANSFER("s"),
         TRANSFER("l") "; " RETURN(BY_WIDTH("48", "40"))},
        {{.local_bytes = 0x10010, .calls = true}, 0x10010 + BY_WIDTH(16, 8),
         SP_BY("-" ALIGNED) "; " STORE_WORD " " LINK "; lui $1,0xffff; " D "addu $25,$29,$1; "
         SP_BY("-2048") "; bne $29,$25,.-4; sw $0,0($29); " SP_BY("-16"),
         "lui $1,1; ori $1,$1,16; " D "addu $29,$29,$1; " LOAD_WORD " " LINK "; " RETURN(ALIGNED)},
    };
    verify_frames(cases, KEEL_COUNT(cases), "");
}

Test(frames, a_small_frame_is_made_as_the_stack_is_checked_and_a_large_one_after)
{
    static const frame_case cases[] = {
        {{CHECKS, .local_bytes = 1024, .overflow_depth = 1024}, 1024,
         TEST_SP "bnez $1,.-8; " SP_BY("-1024"), RETURN("1024")},
        {{CHECKS, .local_bytes = 4096}, 4096,
         TEST_SP D "subu $25,$29,$25; movn $25,$0,$1; li $1,4096; sltu $1,$25,$1; bnezl $1,.-20; "
         LOAD_WORD " $25,8($30); " SP_BY("-4096"), RETURN("4096")},
    };
    verify_frames(cases, KEEL_COUNT(cases), "");
}

Test(frames, a_tail_call_reads_the_link_and_then_moves_its_arguments_up)
{
    static const tail_call_case cases[] = {
        {{.calls = false}, 0, ""},
        {{.local_bytes = 16, .pops = 32, .calls = true}, 16,
         LOAD_WORD " $31," BY_WIDTH("24", "20") "($29); ldc1 $f10,8($29); "
         "sdc1 $f10," BY_WIDTH("56", "48") "($29); ldc1 $f10,0($29); "
         "sdc1 $f10," BY_WIDTH("48", "40") "($29); " SP_BY(BY_WIDTH("48", "40"))},
    };
    verify_tail_calls(cases, KEEL_COUNT(cases), "jr $24; move $25,$24");
}
/* clang-format on */
