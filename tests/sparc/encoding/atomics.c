/* Overflow, atomics, fences and throws. */
#include "dialect.h"

TestSuite(atomics, .init = start_sparc);

#define FULL_FENCE BY_SET("membar #StoreLoad", "ldstub [%sp-1],%g0")
#define ICC BY_WIDTH(",pt %icc,", " ")
#define PRODUCT(b) \
    "smul {a}," b  \
    ",%g1; " BY_WIDTH("sra %g1,%g0,%g5", "sra %g1,31,%g5; rd %y,%g1") "; cmp %g1,%g5; "

Test(atomics, overflow_is_tested_without_changing_an_operand)
{
    static const overflow_case cases[] = {
        {KEEL_I32, KEEL_ADD_OVERFLOWS, WITH_B, "addcc {a},{b},%g0; bvs" ICC "1b; nop"},
        {KEEL_I32, KEEL_SUB_FITS, -7, "cmp {a},-7; bvc" ICC "1b; nop"},
        {KEEL_I32, KEEL_ADD_FITS, 1 << 20, "sethi 1024,%g5; addcc {a},%g5,%g0; bvc" ICC "1b; nop"},
        {KEEL_I32, KEEL_MUL_OVERFLOWS, WITH_B,
         PRODUCT("{b}") "bne" BY_WIDTH(" %xcc,", " ") "1b; nop"},
        {KEEL_I32, KEEL_MUL_FITS, 10, PRODUCT("10") "be" BY_WIDTH(" %xcc,", " ") "1b; nop"},
#if ARCH == V9
        {KEEL_I64, KEEL_SUB_OVERFLOWS, WITH_B, "cmp {a},{b}; bvs %xcc,1b; nop"},
#endif
    };
    verify_overflows(cases, KEEL_COUNT(cases), FULL_FENCE);
}

Test(atomics, only_v9_compares_and_swaps_and_only_a_full_fence_is_an_instruction)
{
    static const atomic_case cases[] = {
#if ARCH == V9
        {KEEL_RMW_COMPARE_SWAP, KEEL_I64, "mov {c},{d}; casx [{a}],{e},{d}"},
#else
        {KEEL_RMW_SWAP, KEEL_I32, "mov {c},{d}; swap [{a}],{d}"},
#endif
#if ARCH != V8
        {KEEL_RMW_COMPARE_SWAP, KEEL_I32, "mov {c},{d}; cas [{a}],{e},{d}"},
#endif
    };
    buffer->i32s_may_be_loose = true;
    verify_atomics(cases, KEEL_COUNT(cases), (const char *[]){"", "", FULL_FENCE, ""}, "ba,a 1b");
}

Test(atomics, no_load_passes_a_fence_for_a_delay_slot)
{
    const keel_label top = bound_label();
    port->fence(buffer, KEEL_BARRIER_FULL);
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_I32, O0, keel_at(O5, 0));
    port->fence(buffer, KEEL_BARRIER_ACQUIRE);
    port->jump(buffer, top);
    expect("%s", "1: " FULL_FENCE "; " LOAD_I32 " [%o5+0],%o0; ba,a 1b");
    verify();
}

Test(atomics, a_throw_empties_the_windows_and_takes_the_catchers_frame)
{
    const int word = (int)port->machine->word_size;
    port->throw_to(buffer, L0);
    expect(BY_SET("flushw", "ta 3"));
    expect(LOAD_WORD " [%%l0+%d],%%g1; " LOAD_WORD " [%%l0+%d],%%g5", 3 * word, word);
    expect(LOAD_WORD " [%%l0+%d],%%i7; sub %%g1,%d,%%fp", 2 * word, SP_OFFSET);
    expect(LOAD_WORD " [%%l0+0],%%g1; jmp %%g5; sub %%g1,%d,%%sp", SP_OFFSET);
    verify();
}
