/* Mistakes in a port's descriptor, and in its host routines, which the linker wraps. */
#include "mistakes.h"

#include <keel/c_abi.h>
#include <keel/host.h>
#include <keel/host_frames.h>

static keel_machine *own_machine(void)
{
    static keel_machine machine;
    machine = *sound->machine;
    harmed.machine = &machine;
    return &machine;
}

static void allocatable_scratch(void)
{
    harmed.classes[0].allocatable |= KEEL_BIT(harmed.classes[0].scratch);
}

static void pin_is_an_argument(void)
{
    harmed.pins.regs[0] = harmed.conventions[KEEL_CONV_C].args[0].regs[0];
}

static void overlapping_areas(void)
{
    own_machine()->io_area.start = sound->machine->image_area.start;
}

static void callee_saved_left_out(void)
{
    keel_regs *preserved = &harmed.conventions[KEEL_CONV_C].preserved;
    *preserved &= *preserved - 1;
}

static void caller_saved_taken_as_kept(void)
{
    const keel_regs floats = harmed.classes[harmed.class_of[KEEL_F64]].allocatable;
    harmed.conventions[KEEL_CONV_C].preserved |= KEEL_BIT(63 - __builtin_clzll(floats));
}

static void arguments_out_of_order(void)
{
    keel_reg *regs = harmed.conventions[KEEL_CONV_C].args[0].regs;
    const keel_reg third = regs[2];
    regs[2] = regs[3];
    regs[3] = third;
}

/* ---- Reaches ---- */

/* As when a field's sign bit is counted as one more of distance. */
static void double_reaches(bool of_short_forms, bool of_branches, bool of_loads)
{
    static keel_fixup_kind kinds[KEEL_FIXUP_ALIGN];
    for (uint32_t i = 0; i < sound->fixup_kind_count; i++) {
        kinds[i] = sound->fixup_kinds[i];
        kinds[i].short_forward *= 1 + of_short_forms;
        kinds[i].reach *= 1U + (kinds[i].reach < sound->branch_reach ? of_loads : of_branches);
    }
    harmed.fixup_kinds = kinds;
}

static void short_branch_reach(void)
{
    double_reaches(true, false, false);
}

static void long_branch_reach(void)
{
    double_reaches(false, true, false);
}

static void pool_reach(void)
{
    double_reaches(false, false, true);
}

static keel_reloc_kind *own_relocs(void)
{
    static keel_reloc_kind kinds[UINT8_MAX];
    memcpy(kinds, sound->machine->reloc_kinds, sound->machine->reloc_kind_count * sizeof *kinds);
    own_machine()->reloc_kinds = kinds;
    return kinds;
}

static void call_reach(void)
{
    keel_reloc_kind *kinds = own_relocs();
    for (uint32_t i = 0; i < sound->machine->reloc_kind_count; i++)
        kinds[i].reach *= 2;
}

static const keel_reloc_kind *site_kind;

static bool patch_low_half(uint8_t *site, keel_addr address, keel_addr target)
{
    const keel_addr high = site_kind->read(site, address) & ~(keel_addr)UINT16_MAX;
    return site_kind->apply(site, address, high | (target & UINT16_MAX));
}

/* A word is split over two instructions, and only one of them is patched. */
static void half_patched_site(void)
{
    keel_reloc_kind *kinds = own_relocs();
    for (uint32_t i = 0; i < sound->machine->reloc_kind_count && !site_kind; i++) {
        if (kinds[i].read) {
            site_kind = &sound->machine->reloc_kinds[i];
            kinds[i].apply = patch_low_half;
        }
    }
}

/* ---- C's ABI ---- */

static keel_struct_class classify_without_floats(const keel_struct_facts *facts)
{
    return (keel_struct_class){.way = sound->c_abi->classify(facts).way};
}

static void struct_floats_as_integers(void)
{
    static keel_c_abi abi;
    abi = *sound->c_abi;
    abi.classify = classify_without_floats;
    harmed.c_abi = &abi;
}

/* ---- Host routines ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
extern const keel_frame_reader __real_keel_host_frames;
keel_frame_reader __wrap_keel_host_frames;
__typeof__(keel_host_find_register) __real_keel_host_find_register, __wrap_keel_host_find_register;

static __attribute__((constructor)) void copy_frame_reader(void)
{
    __wrap_keel_host_frames = __real_keel_host_frames;
}

static void wrong_dwarf_number(void)
{
    __wrap_keel_host_frames.sp--;
}

static bool confuses_registers;

keel_saved_register __wrap_keel_host_find_register(void *context, uint32_t reg, keel_type type)
{
    return __real_keel_host_find_register(context, confuses_registers ? reg & ~1U : reg, type);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void wrong_register_in_context(void)
{
    confuses_registers = true;
}

const mistake data_mistakes[] = {
    MISTAKE(allocatable_scratch),
    MISTAKE(pin_is_an_argument),
    MISTAKE(overlapping_areas),
    MISTAKE(callee_saved_left_out),
    MISTAKE(caller_saved_taken_as_kept),
    MISTAKE(arguments_out_of_order),
    MISTAKE(short_branch_reach),
    MISTAKE(long_branch_reach),
    MISTAKE(pool_reach),
    MISTAKE(call_reach),
    MISTAKE(half_patched_site),
    MISTAKE(struct_floats_as_integers),
    MISTAKE(wrong_dwarf_number),
    MISTAKE(wrong_register_in_context),
    {0},
};
