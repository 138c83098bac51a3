/* There is one probe at a time, which lasts until the next. */
#include "probe.h"

#include "host.h"
#include "report.h"

#include <stdlib.h>

static probe only;

void probe_retarget(probe *p, const keel_target *target, keel_features features)
{
    keel_error error = {0};
    keel_asm_free(p->a);
    witness_forget();
    p->a = keel_asm_new(target, features, NULL, &error);
    if (!trial_require_compiled(p->t, p->a ? NULL : &error))
        exit(EXIT_FAILURE);
    p->b = &keel_asm_head_of(p->a)->buffer;
    p->x = keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0);
    p->y = keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 1);
    p->entry = keel_asm_declare_as(p->a, "probe", PROBE_SIGNATURE);
    keel_asm_begin(p->a, p->entry);
}

probe *probe_begin(trial *t, const char *suspect, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    trial_vbegin(t, suspect, format, arguments);
    va_end(arguments);

    probe *p = &only;
    keel_space *space = t->space;
    if (!p->t &&
        !trial_require(t,
                       space->map(space, keel_align_up(PROBE_MEMORY_SIZE, space->page_size),
                                  KEEL_ACCESS_WRITE, &p->memory, NULL) == KEEL_OK,
                       "out of memory"))
        exit(EXIT_FAILURE);
    if (p->code)
        keel_code_free(p->code);
    p->t = t;
    p->code = NULL;
    p->word_size = space->machine->word_size;
    p->bytes = memset(space->view(space, p->memory, PROBE_MEMORY_SIZE), 0, PROBE_MEMORY_SIZE);
    probe_retarget(p, t->target, space->features);
    return p;
}

bool probe_place(probe *p)
{
    trial *t = p->t;
    const keel_object *object = keel_asm_finish(p->a);
    witness_uses(p->entry, &t->ledger->current.uses);
    if (object && trial_wants_showing(t)) {
        report_code(t, object, NULL);
        trial_shown();
    }
    if (!trial_require_compiled(t, object ? NULL : keel_asm_error(p->a)))
        return false;
    size_t count = 0;
    const keel_binding *bindings = host_bindings(&count);
    keel_error error = {0};
    p->code = keel_heap_place(t->runner.heap, object, bindings, count, &error);
    return trial_require(t, p->code, "%s", error.message);
}

uint64_t probe_call(const probe *p, uint64_t first, uint64_t second)
{
    typedef uintptr_t function(uintptr_t, uintptr_t);
    const keel_addr address = keel_code_address(p->code, p->entry);
    if (p->t->is_native)
        return ((function *)(uintptr_t)address)((uintptr_t)first, (uintptr_t)second);
    const keel_machine *machine = p->t->port->machine;
    const uint64_t args[] = {keel_low_word(machine, first), keel_low_word(machine, second)};
    uint64_t result = 0;
    keel_error error;
    if (keel_sim_call(p->t->runner.sim, address, PROBE_SIGNATURE, args, &result, &error) != KEEL_OK)
        trial_require(p->t, false, "%s", error.message);
    return result;
}

bool probe_expect(probe *p, uint64_t first, uint64_t second, uint64_t expected)
{
    return (p->code || probe_place(p)) &&
           trial_require_equal(p->t, "the result", keel_low_word(p->t->port->machine, expected),
                               probe_call(p, first, second));
}

uint64_t probe_read(const probe *p, uint32_t offset, uint32_t size)
{
    return keel_read(p->bytes + offset, size, p->t->port->machine->byte_order);
}

keel_type probe_type_of(const trial *t, keel_reg reg)
{
    for (uint32_t i = 0; i < t->port->class_count; i++) {
        const keel_reg_class *members = &t->port->classes[i];
        if (keel_has_bit(members->allocatable, reg) && members->widest != KEEL_PAR)
            return members->widest;
    }
    return KEEL_VOID;
}

keel_regs probe_registers(const trial *t, bool with_floats)
{
    keel_regs regs = 0;
    for (keel_reg reg = 0; reg < KEEL_NO_REG; reg++) {
        const keel_type type = probe_type_of(t, reg);
        if (type != KEEL_VOID && (with_floats || !keel_type_is_float(type)))
            regs |= KEEL_BIT(reg);
    }
    return regs;
}

bool probe_has_floats(const trial *t)
{
    return t->port->class_of[KEEL_F64] != t->port->class_of[KEEL_PTR];
}

uint64_t probe_pattern(const trial *t, keel_type type, uint32_t n)
{
    const uint64_t bits = UINT64_C(0x4321a0b04567c0d0) + n * UINT64_C(0x0000010100000101);
    return keel_type_size(type, t->port->machine->word_size) == 8 ? bits : (uint32_t)bits;
}
