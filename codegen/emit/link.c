/* Links the functions of one object, with veneers between them where a call may not reach. */
#include "emit/link.h"

#include "emit/islands.h"
#include "emit/subprim_calls.h"

KEEL_INLINE uint32_t offset_of(const keel_unit *unit, uint32_t function)
{
    return keel_read_le32(keel_unit_column(unit, (keel_symbol){function}, KEEL_FUNCTION_OFFSET));
}

static bool is_defined(const keel_unit *unit, uint32_t function)
{
    return function < KEEL_FIRST_PLACEHOLDER && unit->symbols.items[function].row != KEEL_ABSENT;
}

/* The reach of a call that has no veneer and may need one, and 0 for the rest. */
static uint32_t risk_of(const keel_unit *unit, const keel_reloc *reloc)
{
    const uint32_t reach = unit->object.machine->reloc_kinds[reloc->kind].reach;
    const uint32_t to =
        is_defined(unit, reloc->target) ? offset_of(unit, reloc->target) : KEEL_UNBOUND;
    return !reloc->addend && keel_is_at_risk(reloc->offset, to, reach) ? reach : 0;
}

static keel_risks risks_of(keel_unit *unit)
{
    keel_risks risks = keel_no_risks(unit->target, unit->bytes.count);
    for (uint32_t i = unit->first_at_risk; i < unit->relocs.count; i++)
        keel_weigh(&risks, unit->relocs.items[i].offset, risk_of(unit, &unit->relocs.items[i]), i,
                   &unit->first_at_risk);
    return risks;
}

static void write_veneers(keel_unit *unit, keel_buffer *b)
{
    keel_veneers veneers = {0};
    b->held_below = KEEL_NEVER;
    for (uint32_t i = unit->first_at_risk; i < unit->relocs.count; i++) {
        const keel_reloc *reloc = &unit->relocs.items[i];
        if (risk_of(unit, reloc))
            keel_buffer_detour(b, &veneers, i, (keel_symbol){reloc->target});
    }
    if (!keel_unit_failed(unit))
        keel_unit_add_veneers(unit, b);
}

/* They take a buffer of their own, as the owner's may hold the next function. */
static KEEL_COLD void add_apart(keel_unit *unit, void (*write)(keel_unit *unit, keel_buffer *b))
{
    keel_buffer b = {0};
    if (keel_buffer_init(&b, unit->target, unit->object.features, unit->allocator, &unit->error))
        write(unit, &b);
    else
        keel_unit_out_of_memory(unit);
    keel_buffer_release(&b);
}

void keel_unit_make_way(keel_unit *unit, const keel_buffer *b)
{
    unit->target = b->target;
    unit->first_look = keel_next_look(b->target, 0);
    if (keel_unit_failed(unit))
        return;
    keel_risks risks = risks_of(unit);
    const bool has_risks = risks.count > 0;
    risks.count += b->notes[KEEL_NOTE_RELOC].count;
    const uint64_t end = (uint64_t)unit->bytes.count + unit->header.count + keel_buffer_size(b);
    const uint32_t wait = keel_risks_can_wait(&risks, end);
    /* The wait does not count from the function's end, which is yet to shrink. */
    unit->next_look = unit->bytes.count + wait;
    if (wait == 0 && has_risks)
        add_apart(unit, write_veneers);
}

/* True if that leaves nothing for placing to do. */
static bool settle(keel_unit *unit, keel_reloc *reloc)
{
    const keel_reloc_kind *kind = &unit->object.machine->reloc_kinds[reloc->kind];
    uint32_t to = offset_of(unit, reloc->target);
    if (KEEL_UNLIKELY(reloc->addend) && keel_is_at_risk(reloc->offset, to, kind->reach))
        to = (uint32_t)reloc->addend;
    if (kind->pc_relative && kind->apply(unit->bytes.items + reloc->offset, reloc->offset, to))
        return true;
    reloc->target = KEEL_RELOC_SELF;
    reloc->addend = (int32_t)to;
    return false;
}

void keel_unit_link(keel_unit *unit)
{
    const uint32_t reach = unit->target->branch_reach;
    if (KEEL_UNLIKELY(reach && unit->bytes.count > reach) && risks_of(unit).count)
        add_apart(unit, write_veneers);

    if (unit->object.machine->subprims.area.size && keel_unit_calls_subprims(unit))
        add_apart(unit, keel_unit_add_subprim_stubs);

    uint32_t kept = 0;
    for (uint32_t i = 0; i < unit->relocs.count; i++) {
        keel_reloc reloc = unit->relocs.items[i];
        const uint32_t import = unit->symbols.items[reloc.target].import;
        if (import != KEEL_ABSENT)
            reloc.target = import;
        else if (settle(unit, &reloc))
            continue;
        unit->relocs.items[kept++] = reloc;
    }
    unit->relocs.count = kept;
}
