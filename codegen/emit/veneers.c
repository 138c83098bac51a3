/* Veneers: finds the branches and calls that may not reach, and gives them a jump that does.
 *
 * Emitting a branch does no work for this. The branches are looked at now and then, as seldom as is
 * safe if all the code in between should be branches that need veneers. */
#include "emit/islands.h"
#include "emit/rules.h"

enum {
    SHORTEST_BRANCH = 4,
    GROWTH = (SHORTEST_BRANCH + KEEL_VENEER_BYTES) / SHORTEST_BRANCH,
    /* One more operation with its veneers, the jump over the island, and padding. */
    MARGIN = KEEL_OP_BYTES + KEEL_OP_RECORDS * KEEL_VENEER_BYTES + 128,
    /* Veneers are placed within the last part of the reach. As each look comes a fixed fraction
     * nearer to that, a branch is looked at 16 times at most. */
    LAST_PART = 8,
};

uint32_t keel_risks_can_wait(const keel_risks *risks, uint64_t end)
{
    if (!risks->reach)
        return KEEL_MAX_CODE_BYTES;
    const uint64_t needed = end + (uint64_t)risks->count * KEEL_VENEER_BYTES + MARGIN;
    if (needed + risks->reach / LAST_PART > risks->latest)
        return 0;
    return (risks->latest - (uint32_t)needed) / GROWTH;
}

uint32_t keel_next_look(const keel_target *target, uint32_t offset)
{
    const keel_risks none = keel_no_risks(target, offset);
    return offset + keel_risks_can_wait(&none, offset);
}

/* These two give the reach of what is at risk, and 0 for the rest. */
static uint32_t risk_of_fixup(const keel_buffer *b, uint32_t index)
{
    const keel_fixup *fixup = &b->fixups.items[index];
    if (fixup->kind == KEEL_FIXUP_ALIGN)
        return 0;
    const uint32_t reach = b->target->fixup_kinds[fixup->kind].reach;
    return keel_is_at_risk(fixup->offset, b->labels.items[fixup->label].offset, reach) ? reach : 0;
}

/* Where another function lies is not known until this one is complete. */
static uint32_t risk_of_reloc(const keel_buffer *b, uint32_t index)
{
    const uint32_t kind = keel_noted_kind(&b->notes[KEEL_NOTE_RELOC].items[index]);
    return b->target->machine->reloc_kinds[kind].reach;
}

keel_risks keel_buffer_risks(keel_buffer *b)
{
    keel_deadlines *deadlines = &b->deadlines;
    keel_risks risks = keel_no_risks(b->target, keel_buffer_size(b));
    const keel_note *relocs = b->notes[KEEL_NOTE_RELOC].items;
    for (uint32_t i = deadlines->first_fixup; i < b->fixups.count; i++)
        keel_weigh(&risks, b->fixups.items[i].offset, risk_of_fixup(b, i), i,
                   &deadlines->first_fixup);
    for (uint32_t i = deadlines->first_reloc; i < b->notes[KEEL_NOTE_RELOC].count; i++)
        keel_weigh(&risks, relocs[i].mark.offset, risk_of_reloc(b, i), i, &deadlines->first_reloc);
    return risks;
}

/* The veneer that leads to a function, or else to a label, with this index. */
static keel_label veneer_to(keel_buffer *b, keel_veneers *veneers, bool is_function, uint32_t index)
{
    const uint32_t destination = 2 * index + is_function;
    const uint32_t slot = destination % KEEL_RECENT_VENEERS;
    if (veneers->recent[slot].destination == destination)
        return veneers->recent[slot].label;

    const keel_target *target = b->target;
    const keel_reg scratch = keel_word_scratch(target);
    const keel_label veneer = keel_buffer_label(b);
    keel_buffer_bind(b, veneer);
    keel_buffer_note(b, KEEL_NOTE_DATA, b->cursor, KEEL_DATA_VENEER);
    if (is_function)
        target->symbol_address(b, scratch, (keel_callee){.symbol = {index}, .reg = KEEL_NO_REG});
    else
        target->label_address(b, scratch, (keel_label){index});
    target->tail_call(b, NULL, 0, (keel_callee){.reg = scratch});

    veneers->recent[slot].destination = destination;
    veneers->recent[slot].label = veneer;
    return veneer;
}

void keel_buffer_detour(keel_buffer *b, keel_veneers *veneers, uint32_t reloc, keel_symbol callee)
{
    const keel_detour detour = {reloc, veneer_to(b, veneers, true, callee.index)};
    b->has_deadlines = true;
    if (!KEEL_PUSH(b->allocator, b->detours, detour))
        keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for veneers");
}

void keel_buffer_place_veneers(keel_buffer *b, uint32_t end)
{
    keel_veneers veneers = {0};
    for (uint32_t i = b->deadlines.first_fixup; i < end && !keel_buffer_failed(b); i++) {
        if (!risk_of_fixup(b, i))
            continue;
        const keel_label veneer = veneer_to(b, &veneers, false, b->fixups.items[i].label);
        b->fixups.items[i].label = veneer.index;
    }
    for (uint32_t i = b->deadlines.first_reloc; i < b->notes[KEEL_NOTE_RELOC].count; i++)
        if (risk_of_reloc(b, i))
            keel_buffer_detour(b, &veneers, i,
                               keel_noted_symbol(&b->notes[KEEL_NOTE_RELOC].items[i]));
    b->deadlines.first_fixup = b->fixups.count;
    b->deadlines.first_reloc = b->notes[KEEL_NOTE_RELOC].count;
}
