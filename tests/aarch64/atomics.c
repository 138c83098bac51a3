/* Overflow, atomics and fences. The orders are those that GCC gives C11's. */
#include "dialect.h"

TestSuite(atomics, .init = start);

Test(atomics, overflow_is_tested_without_changing_an_operand)
{
    static const overflow_case cases[] = {
        {KEEL_I32, KEEL_ADD_OVERFLOWS, WITH_B, "cmn {a},{b}; b.vs 1b"},
        {KEEL_I64, KEEL_SUB_FITS, WITH_B, "cmp {a},{b}; b.vc 1b"},
        {KEEL_I64, KEEL_ADD_FITS, 1, "cmn {a},1; b.vc 1b"},
        {KEEL_I32, KEEL_ADD_OVERFLOWS, -0x1000, "cmp {a},0x1000; b.vs 1b"},
        {KEEL_I32, KEEL_SUB_OVERFLOWS, 0x1001, "mov {t},0x1001; cmp {a},{t}; b.vs 1b"},
        {KEEL_I32, KEEL_ADD_OVERFLOWS, INT32_MIN, "mov {t},1<<31; cmn {a},{t}; b.vs 1b"},
        {KEEL_I64, KEEL_ADD_OVERFLOWS, INT64_MIN, "mov {t},1<<63; cmn {a},{t}; b.vs 1b"},
        {KEEL_I32, KEEL_MUL_OVERFLOWS, WITH_B, "smull x16,{a},{b}; cmp x16,w16,sxtw; b.ne 1b"},
        {KEEL_I64, KEEL_MUL_FITS, 10,
         "mov w17,10; mul x16,{a},{t}; smulh {t},{a},{t}; cmp {t},x16,asr 63; b.eq 1b"},
    };
    verify_overflows(cases, KEEL_COUNT(cases), "dmb ish");
}

#define LOOP(change, value) "2: ldaxr {d},[{a}]; " change "; stlxr w17," value ",[{a}]; cbnz w17,2b"

Test(atomics, a_loop_has_no_access_but_its_pair)
{
    static const atomic_case cases[] = {
        {KEEL_RMW_COMPARE_SWAP, KEEL_I32, LOOP("cmp {d},{e}; b.ne .+12", "{c}")},
        {KEEL_RMW_COMPARE_SWAP, KEEL_I64, LOOP("cmp {d},{e}; b.ne .+12", "{c}")},
        {KEEL_RMW_SWAP, KEEL_I64, LOOP("", "{c}")},
        {KEEL_RMW_ADD, KEEL_I32, LOOP("add w16,{d},{c}", "w16")},
        {KEEL_RMW_AND, KEEL_I64, LOOP("and x16,{d},{c}", "x16")},
        {KEEL_RMW_OR, KEEL_I32, LOOP("orr w16,{d},{c}", "w16")},
        {KEEL_RMW_XOR, KEEL_I64, LOOP("eor x16,{d},{c}", "x16")},
    };
    static const char *const fences[] = {"dmb ishld", "dmb ish", "dmb ish", "dmb ish"};
    verify_atomics(cases, KEEL_COUNT(cases), fences, "b 1b");
}
