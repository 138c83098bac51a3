/* Emits and runs the probes of probe.h. */
#include "probe.h"

#include <inttypes.h>
#include <stdio.h>

/* Each register has a cell in each of these, and a narrow value lies at the start of its cell. */
static uint64_t before[KEEL_NO_REG];
static uint64_t after[KEEL_NO_REG];

static struct {
    keel_code *code;
    keel_symbol function;
    keel_address local;
    keel_type floats;
    keel_type type;
    keel_reg rd;
} probe;

/* The port keeps an i32 in one form, which is whatever a load makes. This function shows it. */
static keel_code *widener;
static keel_symbol widen;

static keel_regs to_save;

static void prepare(void)
{
    to_save = registers_in(KEEL_ROLE_SAVED);
    widen = begin("widen");
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_I32, result(), keel_at(argument(0), 0));
    keel_asm_ret(as);
    widener = place();
}

static uint64_t in_register(keel_type type, uint64_t bits)
{
    const uint32_t narrow = (uint32_t)bits;
    return type == KEEL_I32 ? call(widener, widen, (uintptr_t)&narrow, 0) : bits;
}

/* The type that moves all that matters of a register that holds a `type`. */
static keel_type whole(keel_type type)
{
    return keel_type_is_float(type) ? type : KEEL_PTR;
}

static uint64_t cell(const uint64_t *cells, keel_type type, keel_reg reg)
{
    return size_of(whole(type)) == 4 ? keel_read(&cells[reg], 4, KEEL_HOST_ORDER) : cells[reg];
}

static keel_address cell_at(keel_reg base, keel_reg reg)
{
    return keel_at(base, reg * (int32_t)sizeof(uint64_t));
}

static void load_all(keel_type type, keel_reg base)
{
    const reg_list *list = registers_for(type);
    for (uint32_t i = list->count; i-- > 0;)
        keel_asm_load(as, KEEL_OP_LOAD, type, list->regs[i], cell_at(base, list->regs[i]));
}

static void store_all(keel_type type, keel_reg base)
{
    const reg_list *list = registers_for(type);
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_reg reg = list->regs[i];
        keel_asm_store(as, KEEL_OP_STORE, reg == probe.rd ? whole(probe.type) : type, reg,
                       cell_at(base, reg));
    }
}

void probe_begin(keel_type operands)
{
    if (!widener)
        prepare();
    keel_code_free(probe.code);
    for (uint32_t reg = 0; reg < KEEL_NO_REG; reg++)
        before[reg] = (reg + 1) * UINT64_C(0x9e3779b97f4a7c15);
    probe.floats = operands == KEEL_F32 ? KEEL_F32 : KEEL_F64;
    probe.function = begin("probe");
    probe.local = keel_asm_enter(as, to_save, sizeof(void *));

    /* The first register is the last to be loaded. */
    const keel_reg base = nth(KEEL_PTR, 0);
    keel_asm_const(as, KEEL_PTR, base, (intptr_t)before);
    load_all(probe.floats, base);
    load_all(KEEL_PTR, base);
}

void probe_end(keel_type type, keel_reg rd)
{
    probe.type = type;
    probe.rd = rd;
    const keel_reg base = nth(KEEL_PTR, 0);
    const keel_reg other = nth(KEEL_PTR, 1);
    keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, base, probe.local);
    keel_asm_const(as, KEEL_PTR, base, (intptr_t)after);
    store_all(probe.floats, base);
    store_all(KEEL_PTR, base);
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, other, probe.local);
    keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, other, cell_at(base, base));
    keel_asm_ret(as);
    probe.code = place();
}

void probe_set(keel_type type, keel_reg reg, uint64_t bits)
{
    keel_write(&before[reg], size_of(whole(type)), KEEL_HOST_ORDER, in_register(type, bits));
}

uint64_t probe_get(keel_type type, keel_reg reg)
{
    return truncated(type, cell(before, type, reg));
}

static const char *mismatch(keel_reg reg, uint64_t found, uint64_t expected)
{
    static char text[96];
    snprintf(text, sizeof text, "register %u holds %#" PRIx64 ", not %#" PRIx64, reg, found,
             expected);
    return text;
}

static const char *first_change(keel_type type)
{
    const reg_list *list = registers_for(type);
    for (uint32_t i = 0; i < list->count; i++) {
        const keel_reg reg = list->regs[i];
        if (reg != probe.rd && cell(after, type, reg) != cell(before, type, reg))
            return mismatch(reg, cell(after, type, reg), cell(before, type, reg));
    }
    return NULL;
}

const char *probe_run(uint64_t expected, bool any_nan)
{
    call(probe.code, probe.function, 0, 0);
    if (probe.rd != KEEL_NO_REG) {
        const uint64_t found = cell(after, probe.type, probe.rd);
        expected = in_register(probe.type, expected);
        if (found != expected &&
            !(any_nan && is_quiet_nan(probe.type, expected) && is_quiet_nan(probe.type, found)))
            return mismatch(probe.rd, found, expected);
    }
    const char *change = first_change(KEEL_PTR);
    return change ? change : first_change(probe.floats);
}
