/* The machine description of an x86-64 or i386 host, and what its faults report. */
#include "host_machine.h"

#include <criterion/criterion.h>

#if defined(__x86_64__) || defined(__i386__)

Test(x86, features_agree_with_the_compilers_runtime)
{
    cr_assert_eq(host_has("sse4.1"), __builtin_cpu_supports("sse4.1") != 0);
    cr_assert_eq(host_has("popcnt"), __builtin_cpu_supports("popcnt") != 0);
    cr_assert_eq(host_has("bmi1"), __builtin_cpu_supports("bmi") != 0);
    cr_assert_eq(host_has("bmi2"), __builtin_cpu_supports("bmi2") != 0);
    cr_assert_eq(host_has("avx"), __builtin_cpu_supports("avx") != 0);
}

Test(x86, ud2_reports_its_own_address)
{
    noted_fault noted = {.skip = 2};
    uintptr_t site = 0;
    cr_assert_eq(keel_fault_listen(note_and_skip, &noted, NULL), KEEL_OK);
#ifdef __x86_64__
    __asm__ volatile("lea 1f(%%rip), %0\n 1: ud2" : "=r"(site) : : "memory");
#else
    __asm__ volatile("call 1f\n 1: ud2\n pop %0" : "=r"(site) : : "memory");
#endif
    cr_assert_eq(noted.fault.kind, KEEL_FAULT_INSTRUCTION);
    cr_assert(noted.fault.pc == site && noted.fault.pc_mode == 0 && noted.fault.link == 0);
    /* An i386's stack can lie above 2 GiB, where a signed register would spoil it. */
    cr_assert_lt((uintptr_t)&noted - noted.fault.sp + 128, 65536);
}

#endif

#ifdef __x86_64__

Test(x86, rel32_reaches_exactly_two_gigabytes_from_its_end)
{
    const keel_reloc_kind *rel32 = &keel_host_machine()->reloc_kinds[0];
    const keel_addr site = KEEL_BIT(40), end = site + 4;
    uint8_t bytes[4];
    cr_assert(rel32->apply(bytes, site, end + INT32_MAX));
    cr_assert_eq(keel_read_le32(bytes), 0x7fffffff);
    cr_assert(rel32->apply(bytes, site, end - KEEL_BIT(31)));
    cr_assert_eq(keel_read_le32(bytes), 0x80000000);
    cr_assert_not(rel32->apply(bytes, site, end + KEEL_BIT(31)));
    cr_assert_not(rel32->apply(bytes, site, end - KEEL_BIT(31) - 1));
}

#endif
