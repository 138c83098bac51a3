/* Emits and runs the probes of probe.h. */
#include "probe.h"

#include <inttypes.h>
#include <stdio.h>

/* Each register has a cell in each of these, and a narrow value lies at the start of its cell. A
 * float register is saved twice, as an f64 and as an f32. */
static uint64_t before[KEEL_NO_REG];
static uint64_t after[KEEL_NO_REG];
static uint64_t singles_after[KEEL_NO_REG];

static struct {
    keel_code *code;
    keel_symbol function;
    keel_type floats;
    keel_type type;
    keel_reg rd;
    keel_regs excused;
    keel_address spare; /* a word above the locals */
} probe;

/* Every probe calls the same routines, which spares an emulator translating them each time. They
 * go by no convention: a call changes no register of itself. */
enum {
    FILL_WITH_DOUBLES,
    FILL_WITH_SINGLES,
    SAVE,
    ROUTINE_COUNT
};
static keel_binding routines[ROUTINE_COUNT] = {{.name = "d"}, {.name = "s"}, {.name = "save"}};

/* The port keeps an i32 in one form, which is whatever a load makes. This function shows it. */
static uintptr_t (*widen)(const uint32_t *narrow);

static keel_regs to_save;

uint64_t in_register(keel_type type, uint64_t bits)
{
    const uint32_t narrow = (uint32_t)bits;
    return type == KEEL_I32 ? widen(&narrow) : bits;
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

/* The first register holds the cells' address, so it is the last to be loaded. */
static void transfer_all(keel_op op, keel_type type, const uint64_t *cells)
{
    const keel_reg base = nth(KEEL_PTR, 0);
    const reg_list *list = registers_for(type);
    keel_asm_const(as, KEEL_PTR, base, (intptr_t)cells);
    for (uint32_t i = list->count; i-- > 0;)
        keel_asm_access(as, keel_family_of(op), op, type, list->regs[i],
                        cell_at(base, list->regs[i]));
}

static keel_symbol emit_fill(keel_type floats)
{
    const keel_symbol fill = begin("fill");
    transfer_all(KEEL_OP_LOAD, floats, before);
    transfer_all(KEEL_OP_LOAD, KEEL_PTR, before);
    keel_asm_ret(as);
    return fill;
}

/* It has no frame, which could hide its caller's registers behind a window. So the first register
 * is left to the caller, and comes back with the address of `after`. */
static keel_symbol emit_save(void)
{
    const keel_symbol save = begin("save");
    transfer_all(KEEL_OP_STORE, KEEL_F32, singles_after);
    transfer_all(KEEL_OP_STORE, KEEL_F64, after);
    transfer_all(KEEL_OP_STORE, KEEL_PTR, after);
    keel_asm_ret(as);
    return save;
}

/* The routines have a heap of their own, since an emulator forgets a block that is written to. */
static void prepare(void)
{
    static keel_heap *quiet;
    to_save = registers_in(KEEL_ROLE_SAVED);
    keel_symbol symbols[ROUTINE_COUNT];
    symbols[FILL_WITH_DOUBLES] = emit_fill(KEEL_F64);
    symbols[FILL_WITH_SINGLES] = emit_fill(KEEL_F32);
    symbols[SAVE] = emit_save();
    const keel_symbol widener = begin_as("widen", "(ptr) -> ptr");
    keel_asm_receive(as, KEEL_REGS(temp(0)));
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_I32, temp(0), keel_at(temp(0), 0));
    return_register(temp(0));

    quiet = keel_heap_new(keel_host_space(), NULL, NULL);
    const keel_code *code = quiet ? keel_heap_place(quiet, finish(), NULL, 0, NULL) : NULL;
    cr_assert_not_null(code);
    keel_asm_reset(as);
    for (uint32_t i = 0; i < ROUTINE_COUNT; i++)
        routines[i].address = keel_code_address(code, symbols[i]);
    widen = (uintptr_t(*)(const uint32_t *))keel_code_pointer(code, widener);
}

static void call_routine(uint32_t routine)
{
    keel_asm_call(as, keel_asm_import(as, routines[routine].name, NULL));
}

keel_address probe_begin_with_locals(keel_type operands, uint32_t local_bytes)
{
    if (!widen)
        prepare();
    keel_code_free(probe.code);
    for (uint32_t reg = 0; reg < KEEL_NO_REG; reg++)
        before[reg] = (reg + 1) * UINT64_C(0x9e3779b97f4a7c15);
    probe.floats = operands == KEEL_F32 ? KEEL_F32 : KEEL_F64;
    probe.excused = 0;
    probe.function = keel_asm_declare(as, "probe");
    keel_asm_begin(as, probe.function);
    const uint32_t end = (uint32_t)keel_align_up(local_bytes, sizeof(void *));
    const keel_address locals = keel_asm_enter(as, to_save, end + (uint32_t)sizeof(void *));
    probe.spare = keel_at(locals.base, locals.offset + (int32_t)end);
    call_routine(operands == KEEL_F32 ? FILL_WITH_SINGLES : FILL_WITH_DOUBLES);
    return locals;
}

void probe_begin(keel_type operands)
{
    probe_begin_with_locals(operands, 0);
}

void probe_excuse(keel_regs regs)
{
    probe.excused |= regs;
}

void probe_end(keel_type type, keel_reg rd)
{
    probe.type = type;
    probe.rd = rd;
    probe.excused |= KEEL_BIT(rd);
    const keel_reg first = nth(KEEL_PTR, 0);
    const keel_reg other = nth(KEEL_PTR, 1);
    keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, first, probe.spare);
    call_routine(SAVE);
    keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, other, probe.spare);
    keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, other, cell_at(first, first));
    keel_asm_ret(as);
    probe.code = place_with(routines, ROUTINE_COUNT);
}

void probe_set(keel_type type, keel_reg reg, uint64_t bits)
{
    keel_write(&before[reg], size_of(whole(type)), KEEL_HOST_ORDER, in_register(type, bits));
}

uint64_t probe_get(keel_type type, keel_reg reg)
{
    return truncated(type, cell(before, type, reg));
}

uint64_t probe_found(keel_type type, keel_reg reg)
{
    return cell(type == KEEL_F32 ? singles_after : after, type, reg);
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
        if (probe_found(type, reg) != cell(before, type, reg) && !keel_has_bit(probe.excused, reg))
            return mismatch(reg, probe_found(type, reg), cell(before, type, reg));
    }
    return NULL;
}

const char *probe_run(uint64_t expected, bool any_nan)
{
    call(probe.code, probe.function, 0, 0);
    if (probe.rd != KEEL_NO_REG) {
        const uint64_t found = probe_found(probe.type, probe.rd);
        expected = in_register(probe.type, expected);
        if (found != expected &&
            !(any_nan && is_quiet_nan(probe.type, expected) && is_quiet_nan(probe.type, found)))
            return mismatch(probe.rd, found, expected);
    }
    const char *change = first_change(KEEL_PTR);
    return change ? change : first_change(probe.floats);
}
