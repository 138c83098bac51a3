/* The features of an ARM host, and its faults in either instruction set. */
#include "host_machine.h"

#include <keel/vm.h>

#include <criterion/criterion.h>

#ifdef __arm__

/* Assembly, so that each has the instruction set that its name says. */
typedef uintptr_t routine(uintptr_t first, const void *second);
routine a32_udf, thumb_udf, a32_seven, thumb_seven, thumb_load_in_it_block;
routine a32_movw, a32_sdiv, a32_vmov;

/* clang-format off */
#define ROUTINE(set, name, body) \
    __asm__(".text\n .syntax unified\n .p2align 2\n" set "\n .type " #name ", %function\n" #name ":\n" body "\n bx lr")

ROUTINE(".arm", a32_udf, "udf #0\n mov r0, lr");
ROUTINE(".thumb", thumb_udf, "udf #0\n mov r0, lr");
ROUTINE(".arm", a32_seven, "mov r0, #7");
ROUTINE(".thumb", thumb_seven, "mov r0, #3\n add r0, #4");
ROUTINE(".thumb", thumb_load_in_it_block, "cmp r0, r0\n itee eq\n ldreq r1, [r1]\n movne r0, #1\n movne r0, #2");
/* As words, since the assembler may not be allowed them. */
ROUTINE(".arm", a32_movw, ".inst 0xe3001001"); /* movw r1, #1 */
ROUTINE(".arm", a32_sdiv, ".inst 0xe711f010"); /* sdiv r1, r0, r0 */
ROUTINE(".arm", a32_vmov, ".inst 0xeeb70b00"); /* vmov.f64 d0, #1.0 */
/* clang-format on */

static bool executes(routine *instruction)
{
    noted_fault noted = {.skip = 4};
    cr_assert_eq(keel_fault_listen(note_and_skip, &noted, NULL), KEEL_OK);
    instruction(1, NULL);
    keel_fault_unlisten(note_and_skip, &noted);
    return noted.fault.pc == 0;
}

Test(arm, features_agree_with_what_the_processor_executes)
{
    cr_assert_eq(host_has("movw"), executes(a32_movw));
    cr_assert_eq(host_has("idiv"), executes(a32_sdiv));
    cr_assert_eq(host_has("vfpv3"), executes(a32_vmov));
}

static void check_report(routine *function, keel_addr size, keel_addr mode)
{
    noted_fault noted = {.skip = size};
    cr_assert_eq(keel_fault_listen(note_and_skip, &noted, NULL), KEEL_OK);
    const uintptr_t link = function(0, NULL);
    cr_assert_eq(noted.fault.kind, KEEL_FAULT_INSTRUCTION);
    cr_assert(noted.fault.pc == (uintptr_t)function && noted.fault.pc_mode == mode);
    cr_assert_eq(noted.fault.link, link);
    cr_assert_lt((uintptr_t)&noted - noted.fault.sp, 65536);
    keel_fault_unlisten(note_and_skip, &noted);
}

Test(arm, udf_reports_its_address_as_a_function_pointer_and_the_link_register)
{
    check_report(a32_udf, 4, 0);
    check_report(thumb_udf, 2, 1);
}

static bool go_to(keel_fault *fault, void *target)
{
    fault->pc = (uintptr_t) * (routine **)target;
    return true;
}

Test(arm, new_pc_chooses_the_instruction_set_and_leaves_the_it_block)
{
    routine *const sources[] = {a32_udf, thumb_udf, thumb_load_in_it_block};
    routine *targets[] = {a32_seven, thumb_seven};
    for (size_t to = 0; to < KEEL_COUNT(targets); to++) {
        cr_assert_eq(keel_fault_listen(go_to, &targets[to], NULL), KEEL_OK);
        for (size_t from = 0; from < KEEL_COUNT(sources); from++)
            cr_assert_eq(sources[from](0, NULL), 7, "from %zu to %zu", from, to);
        keel_fault_unlisten(go_to, &targets[to]);
    }
}

static bool open_page(keel_fault *fault, void *page)
{
    (void)fault;
    return keel_vm_protect(page, 1, KEEL_ACCESS_READ, NULL) == KEEL_OK;
}

Test(arm, retried_instruction_is_still_in_its_it_block)
{
    void *page = keel_vm_map(1, KEEL_ACCESS_NONE, NULL);
    cr_assert_eq(keel_fault_listen(open_page, page, NULL), KEEL_OK);
    cr_assert_eq(thumb_load_in_it_block(42, page), 42);
}

#endif
