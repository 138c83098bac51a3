/* Spells the load of a value as a port's back end emits it. */
#include "imm.h"

#include <keel/asm.h>
#include <keel/disassemble.h>
#include <keel/inspect.h>

/* The load lies between the start of its function and a trap, which keeps any pool behind it. */
typedef struct bounds {
    uint32_t start;
    uint32_t end;
} bounds;

static void find_bounds(const keel_item *item, void *user)
{
    bounds *load = user;
    if (item->kind == KEEL_ITEM_FUNCTION)
        load->start = item->offset;
    else if (item->kind == KEEL_ITEM_TRAP)
        load->end = item->offset;
}

static const keel_object *emit_load(keel_asm *a, const keel_machine *machine, uint64_t value)
{
    const keel_type type = machine->word_size == 8 ? KEEL_I64 : KEEL_I32;
    keel_asm_begin(a, keel_asm_declare(a, "load"));
    keel_asm_const(a, type, keel_asm_reg(a, KEEL_ROLE_TEMPORARY, type, 0), (int64_t)value);
    keel_asm_trap(a, KEEL_TRAP_UNREACHABLE);
    return keel_asm_finish(a);
}

/* What cannot be disassembled is taken for instructions of four bytes. */
static uint32_t spell_next(keel_spelling *spelling, const keel_disassembler *disassembler,
                           const keel_object *object, uint32_t at, uint32_t end)
{
    const keel_instruction known = keel_disassemble(disassembler, object->bytes + at, end - at, at);
    if (known.size) {
        keel_spell(spelling, "%s", known.text);
        return known.size;
    }
    const uint32_t size = end - at >= 4 ? 4 : end - at >= 2 ? 2 : 1;
    keel_spell(spelling, "%s 0x%0*x",
               size == 4   ? ".4byte"
               : size == 2 ? ".2byte"
                           : ".byte",
               2 * (int)size,
               (uint32_t)keel_read(object->bytes + at, size, object->machine->byte_order));
    return size;
}

static void spell_object(keel_spelling *spelling, const keel_target *target,
                         const keel_object *object)
{
    bounds load = {0};
    keel_object_walk(object, find_bounds, &load);
    keel_disassembler disassembler;
    keel_disassembler_open(&disassembler, target);
    for (uint32_t at = load.start; at < load.end;)
        at += spell_next(spelling, &disassembler, object, at, load.end);
    keel_disassembler_close(&disassembler);
}

outcome spell_emitted_load(keel_spelling *spelling, const keel_compiler_options *compiler,
                           uint64_t value)
{
    keel_error error;
    keel_asm *a = keel_asm_new(compiler->target, compiler->features, NULL, &error);
    if (!a)
        return complain(FAILURE, "%s", error.message);
    const keel_object *object = emit_load(a, keel_target_describe(compiler->target).machine, value);
    if (object)
        spell_object(spelling, compiler->target, object);
    else
        complain(FAILURE, "%s", keel_asm_error(a)->message);
    keel_asm_free(a);
    return object ? SUCCESS : FAILURE;
}
