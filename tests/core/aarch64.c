/* The machine description of an AArch64 host, and what its faults report. */
#include "host_machine.h"

#include <criterion/criterion.h>

#ifdef __aarch64__

Test(aarch64, branch26_reaches_exactly_128_megabytes_and_keeps_its_opcode)
{
    const keel_reloc_kind *branch = &keel_host_machine()->reloc_kinds[0];
    const keel_addr site = KEEL_BIT(40), reach = KEEL_BIT(27);
    uint8_t bl[4] = {0, 0, 0, 0x94};
    cr_assert(branch->apply(bl, site, site + reach - 4));
    cr_assert_eq(keel_read_le32(bl), 0x95ffffff);
    cr_assert(branch->apply(bl, site, site - reach));
    cr_assert_eq(keel_read_le32(bl), 0x96000000);
    cr_assert_not(branch->apply(bl, site, site + reach));
    cr_assert_not(branch->apply(bl, site, site - reach - 4));
    cr_assert_not(branch->apply(bl, site, site + 2));
}

Test(aarch64, udf_reports_its_own_address_and_the_link_register)
{
    noted_fault noted = {.skip = 4};
    keel_addr site, sp;
    cr_assert_eq(keel_fault_listen(note_and_skip, &noted, NULL), KEEL_OK);
    __asm__ volatile("adr %0, 1f\n"
                     "mov %1, sp\n"
                     "mov x30, #0x1234\n"
                     "1: udf #0"
                     : "=r"(site), "=r"(sp)
                     :
                     : "x30", "memory");
    cr_assert_eq(noted.fault.kind, KEEL_FAULT_INSTRUCTION);
    cr_assert(noted.fault.pc == site && noted.fault.sp == sp && noted.fault.link == 0x1234);
}

#endif
