/* Each allocation of the assembler fails in turn. */
#include "failing.h"
#include "same.h"

#include <keel/asm_vm.h>
#include <keel/subprims.h>
#include <keel/targets.h>

#include <criterion/criterion.h>

enum {
    ROUNDS = 80, /* enough to make every table grow, and to bring on pools */
    LOCAL_BYTES = 1024,
};

static const char own[] = "keel (ptr) -> ptr";

static void emit_records(keel_asm *a, keel_reg x, keel_address locals, uint32_t round)
{
    const keel_ref_run runs[] = {{(uint32_t)locals.offset, 1},
                                 {(uint32_t)locals.offset + 512, round % 64}};
    keel_asm_position(a, round);
    keel_asm_stack_map(a, &(keel_stack_map){.runs = runs, .run_count = KEEL_COUNT(runs)});
    keel_asm_resumable_trap(a, KEEL_TRAP_USER);
    keel_asm_guarded(a, KEEL_OP_LOAD, KEEL_PTR, x, keel_at(x, 0));
    keel_asm_patchable_word(a, x, round, KEEL_PATCH_LIVE);
    keel_asm_embedded_ref(a, x, round, KEEL_PATCH_STOPPED);
    keel_asm_const(a, KEEL_F64, keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_F64, 0),
                   INT64_C(0x123456789abcd) * round);
}

static void emit_control(keel_asm *a, keel_reg x, keel_reg y, keel_label far)
{
    const keel_label near = keel_asm_label(a);
    keel_asm_poll(a, y, keel_at(x, 0), near);
    keel_asm_checked(a, KEEL_OP_MUL, KEEL_PTR, y, x, x, far);
    keel_asm_jump_table(a, y, (const keel_label[]){near, far}, 2);
    keel_asm_bind(a, near);
    keel_asm_label_site(a, near);
    keel_asm_patchable_label(a, y, far);
    if (keel_asm_has_atomic(a, KEEL_RMW_XOR))
        keel_asm_atomic(a, KEEL_RMW_XOR, KEEL_PTR, y, x, y);
    keel_asm_patchable_jump(a, far);
}

static const keel_object *assemble(keel_asm *a)
{
    const keel_reg x = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0);
    const keel_reg y = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 1);
    const keel_symbol import = keel_asm_import(a, "import", "(ptr) -> ptr");
    const keel_symbol subprim = keel_asm_import_subprim(a, "subprim", own, KEEL_SUBPRIM_BY_STUB);
    const keel_symbol f = keel_asm_declare_as(a, "f", own);
    const keel_symbol g = keel_asm_declare(a, "g");
    keel_asm_export(a, f);
    keel_asm_begin(a, f);
    keel_asm_header(a, own, sizeof own);
    const keel_address locals = keel_asm_enter(a, 0, LOCAL_BYTES);
    keel_asm_receive(a, KEEL_REGS(x));
    const keel_label end = keel_asm_label(a);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        emit_records(a, x, locals, round);
        emit_control(a, x, y, end);
        keel_asm_link_exit(a, keel_at(y, 0));
        keel_asm_call_with(a, round % 2 ? import : subprim, KEEL_REGS(x, x));
        keel_asm_patchable_call(a, f, KEEL_REGS(x, x));
        keel_asm_call_reg_with(a, y, own, KEEL_REGS(x, x));
        keel_asm_call(a, g);
    }
    keel_asm_bind(a, end);
    keel_asm_return(a, KEEL_REGS(x));
    keel_asm_entry(a, keel_asm_declare_as(a, "entry", own));
    for (uint32_t round = 0; round < ROUNDS; round++)
        keel_asm_trap(a, KEEL_TRAP_USER);
    keel_asm_entry(a, keel_asm_declare_as(a, "last_entry", own));
    keel_asm_enter(a, 0, LOCAL_BYTES);
    keel_asm_tail_call(a, f, KEEL_REGS(x));
    keel_asm_begin(a, g);
    keel_asm_patchable_jump_symbol(a, f);
    return keel_asm_finish(a);
}

typedef struct job {
    const keel_target *target;
    const keel_object *wanted;
} job;

/* After a failure and a reset, the same assembler does the job. */
static keel_status assembles(void *user, keel_error *error)
{
    const job *j = user;
    keel_asm *a = keel_asm_new(j->target, 0, NULL, error);
    if (!a)
        return error->status;
    const keel_object *object = assemble(a);
    *error = *keel_asm_error(a);
    FAILING_CHECK(error->status == (object ? KEEL_OK : KEEL_NO_MEMORY));
    if (!object) {
        failing_pause();
        keel_asm_reset(a);
        object = assemble(a);
        failing_resume();
    }
    FAILING_CHECK(object && are_same_objects(object, j->wanted));
    keel_asm_free(a);
    return error->status;
}

static bool has_subprim_slots(const keel_target *target)
{
    return target->machine->subprims.area.size != 0;
}

Test(assembler, survives_each_failure, .timeout = 300)
{
    for (size_t nth = 0; keel_target_at(nth); nth++) {
        if (!is_chosen(nth, has_subprim_slots))
            continue;
        keel_asm *a = keel_asm_new(keel_target_at(nth), 0, NULL, NULL);
        job j = {keel_target_at(nth), assemble(a)};
        cr_assert(j.wanted, "%s", keel_asm_error(a)->message);
        cr_expect_gt(fail_each_call(assembles, &j), 50);
        keel_asm_free(a);
    }
}
