/* The relocations of i386, at the ends of its address space. */
#include <keel/machine.h>

#include <criterion/criterion.h>

static const keel_reloc_kind *kind_named(const char *name)
{
    const keel_machine *machine = keel_host_machine();
    for (uint32_t i = 0; i < machine->reloc_kind_count; i++)
        if (strcmp(machine->reloc_kinds[i].name, name) == 0)
            return &machine->reloc_kinds[i];
    cr_assert_fail("no relocation %s", name);
    return NULL;
}

static uint32_t applied(const char *name, keel_addr site, keel_addr target)
{
    uint8_t bytes[4];
    cr_assert(kind_named(name)->apply(bytes, site, target));
    return keel_read_le32(bytes);
}

Test(relocations, a_distance_wraps_round_the_address_space)
{
    cr_assert_eq(applied("rel32", 0x1000, 0xfffff004), 0xffffe000);
    cr_assert_eq(applied("rel32", 0xfffff000, 0x1004), 0x2000);
    cr_assert_eq(applied("popped32", 0x1003, 0xfffff000), 0xffffe000);
    cr_assert_eq(applied("popped32", 0xfffff003, 0x1000), 0x2000);
}

Test(relocations, an_absolute_address_must_fit_32_bits)
{
    uint8_t bytes[4];
    cr_assert_eq(applied("abs32", 0x1000, UINT32_MAX), UINT32_MAX);
    cr_assert_not(kind_named("abs32")->apply(bytes, 0x1000, KEEL_BIT(32)));
    cr_assert_not(kind_named("abs32")->pc_relative);
}
