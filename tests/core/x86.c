/* The machine description of an x86-64 host. */
#include <keel/machine.h>

#include <criterion/criterion.h>

#ifdef __x86_64__

static bool has(const char *name)
{
    const keel_machine *machine = keel_host_machine();
    KEEL_EACH_BIT(bit, keel_host_features()) {
        if (strcmp(machine->feature_names[bit], name) == 0)
            return true;
    }
    return false;
}

Test(x86, features_agree_with_the_compilers_runtime)
{
    cr_assert_eq(has("sse4.1"), __builtin_cpu_supports("sse4.1") != 0);
    cr_assert_eq(has("popcnt"), __builtin_cpu_supports("popcnt") != 0);
    cr_assert_eq(has("bmi1"), __builtin_cpu_supports("bmi") != 0);
    cr_assert_eq(has("bmi2"), __builtin_cpu_supports("bmi2") != 0);
    cr_assert_eq(has("avx"), __builtin_cpu_supports("avx") != 0);
}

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
