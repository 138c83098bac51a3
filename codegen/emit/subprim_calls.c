/* Calls of subprimitives. Each starts as a direct branch to a stub at the end of its object, which
 * jumps through the import's cell. So it works anywhere, and placing it can only shorten the way.
 */
#include "emit/subprim_calls.h"

#include "emit/asm.h"

keel_symbol keel_unit_make_subprim(keel_unit *unit, keel_symbol import, keel_subprim_form form)
{
    if (keel_unit_failed(unit))
        return import;
    keel_unit_symbol *symbol = &unit->symbols.items[import.index];
    if (form > KEEL_SUBPRIM_BY_STUB)
        keel_unit_refuse_symbol(unit, import.index, "there is no such form of call");
    else if (symbol->signature == 0)
        keel_unit_refuse_symbol(unit, import.index, "a subprimitive needs a signature");
    else
        symbol->subprim = form;
    return import;
}

keel_symbol keel_asm_import_subprim(keel_asm *a, const char *name, const char *signature,
                                    keel_subprim_form form)
{
    return keel_unit_make_subprim(&a->unit, keel_asm_import(a, name, signature), form);
}

static const keel_reloc_kind *kind_of(const keel_unit *unit, uint32_t reloc)
{
    return &unit->object.machine->reloc_kinds[unit->relocs.items[reloc].kind];
}

/* The first relocation from `at` on that leads to a subprimitive, or else their count. */
static uint32_t next_call(const keel_unit *unit, uint32_t at)
{
    while (at < unit->relocs.count && !kind_of(unit, at)->use_slot)
        at++;
    return at;
}

bool keel_unit_calls_subprims(const keel_unit *unit)
{
    return next_call(unit, 0) < unit->relocs.count;
}

/* The first jump can come to name the slot. Until then it leads to the second. */
static void write_stub(const keel_unit *unit, keel_buffer *b, keel_symbol routine)
{
    keel_callee callee = keel_unit_callee(unit, routine);
    b->target->tail_call(b, NULL, 0, callee);
    callee.subprim = KEEL_SUBPRIM_NONE;
    b->target->tail_call(b, NULL, 0, callee);
}

/* The relocations from `first` on are the stubs' own. */
static void lead_to_stubs(keel_unit *unit, uint32_t first, uint32_t *stubs)
{
    keel_reloc *relocs = unit->relocs.items;
    for (uint32_t i = next_call(unit, first); i < unit->relocs.count; i = next_call(unit, i + 1)) {
        stubs[relocs[i].target] = relocs[i].offset;
        relocs[i].addend = (int32_t)(relocs[i].offset + kind_of(unit, i)->size);
    }
    for (uint32_t i = next_call(unit, 0); i < first; i = next_call(unit, i + 1)) {
        const uint32_t stub = stubs[relocs[i].target];
        relocs[i].addend = (int32_t)stub;
        if (!kind_of(unit, i)->apply(unit->bytes.items + relocs[i].offset, relocs[i].offset, stub))
            keel_fail_first(&unit->error, KEEL_LIMIT,
                            "an object that calls subprimitives must be within a branch's reach");
    }
}

void keel_unit_add_subprim_stubs(keel_unit *unit, keel_buffer *b)
{
    /* For each symbol: first whether it has a stub, and then where. */
    uint32_t *stubs = keel_allocate(unit->allocator, unit->symbols.count * sizeof *stubs);
    if (!stubs) {
        keel_unit_out_of_memory(unit);
        return;
    }
    const uint32_t count = unit->relocs.count;
    for (uint32_t i = next_call(unit, 0); i < count; i = next_call(unit, i + 1)) {
        const uint32_t routine = unit->relocs.items[i].target;
        if (!stubs[routine])
            write_stub(unit, b, (keel_symbol){routine});
        stubs[routine] = 1;
    }
    if (!keel_unit_failed(unit))
        keel_unit_add_veneers(unit, b);
    if (!keel_unit_failed(unit))
        lead_to_stubs(unit, count, stubs);
    keel_release(unit->allocator, stubs);
}
