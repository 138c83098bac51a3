/* The assembler's calls for a VM's runtime: what it records about a frame, and polls and traps. */
#include "emit/asm.h"

#include <keel/ir_sites.h>

void keel_asm_header(keel_asm *a, const void *bytes, uint32_t size)
{
    if (keel_asm_require(a, a->is_open && !a->unit.header.count, "header",
                         "the function has one already") &&
        keel_asm_require(a, size <= KEEL_MAX_HEADER_BYTES, "header", "it is above 64 KiB"))
        keel_unit_add_header(&a->unit, bytes, size);
}

void keel_asm_position(keel_asm *a, uint32_t position)
{
    if (keel_asm_require(a, a->is_open, "position", ""))
        keel_note_position(&a->head.buffer, position);
}

/* ---- Stack maps ---- */

static bool is_among_arguments(keel_asm *a, uint64_t start, uint64_t end)
{
    keel_asm_plan p;
    return start >= a->frame->depth && keel_asm_make_own_plan(a, "stack_map", &p) &&
           end <= a->frame->depth + p.passing.arg_bytes;
}

/* What is wrong with the words, or NULL. `end` is that of the ones before, and moves on. */
static const char *flaw_of_words(keel_asm *a, uint32_t offset, uint32_t count, uint64_t *end)
{
    const uint32_t word_size = a->target->machine->word_size;
    const uint32_t locals = (uint32_t)a->frame->locals;
    if (offset % word_size)
        return "a word is not aligned";
    if (offset < *end)
        return "the words overlap, or are not in rising order";
    *end = offset + (uint64_t)count * word_size;
    const bool is_local =
        offset >= locals + keel_asm_home_bytes(a) && *end <= locals + a->frame->local_bytes;
    return is_local || is_among_arguments(a, offset, *end)
               ? NULL
               : "a word is neither a local nor a parameter";
}

static bool is_ref(const keel_stack_map *map, uint32_t word_size, uint32_t offset)
{
    for (uint32_t low = 0, high = map->run_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const keel_ref_run run = map->runs[middle];
        if (offset < run.offset)
            high = middle;
        else if ((offset - run.offset) / word_size >= run.count)
            low = middle + 1;
        else
            return offset % word_size == 0;
    }
    return false;
}

static const char *flaw_of_map(keel_asm *a, const keel_stack_map *map)
{
    const uint32_t word_size = a->target->machine->word_size;
    const char *flaw = NULL;
    uint64_t end = 0;
    for (uint32_t i = 0; i < map->run_count && !flaw; i++)
        flaw = flaw_of_words(a, map->runs[i].offset, map->runs[i].count, &end);
    end = 0;
    for (uint32_t i = 0; i < map->derived_count && !flaw; i++) {
        const keel_derived_word word = map->derived[i];
        if (is_ref(map, word_size, word.offset))
            return "a derived word is a ref";
        if (!is_ref(map, word_size, word.base))
            return "the base of a derived word is not a ref";
        flaw = flaw_of_words(a, word.offset, 1, &end);
    }
    return flaw;
}

void keel_asm_stack_map(keel_asm *a, const keel_stack_map *map)
{
    if (!keel_asm_require_frame(a, "stack_map"))
        return;
    const char *flaw = map ? flaw_of_map(a, map) : NULL;
    if (keel_asm_require(a, !flaw, "stack_map", flaw))
        keel_asm_extras_of(a)->map =
            map ? keel_buffer_encode_map(&a->head.buffer, map) : KEEL_MAP_EMPTY;
}

void keel_asm_link_exit(keel_asm *a, keel_address anchor)
{
    const int32_t last_offset = INT32_MAX - 4 * (int32_t)a->target->machine->word_size;
    if (keel_asm_require_frame(a, "link_exit") &&
        keel_asm_require(a,
                         keel_asm_address_types(&a->head, anchor) && anchor.index == KEEL_NO_REG &&
                             anchor.offset <= last_offset,
                         "link_exit", KEEL_BAD_ADDRESS))
        keel_asm_extras_of(a)->anchor = anchor;
}

/* ---- Polls and traps ---- */

void keel_asm_poll(keel_asm *a, keel_reg temporary, keel_address limit, keel_label slow)
{
    if (!keel_asm_require_word(a, temporary, "poll") || !keel_asm_require_label(a, slow, "poll") ||
        !keel_asm_require(a, keel_asm_address_types(&a->head, limit), "poll", KEEL_BAD_ADDRESS))
        return;
    keel_buffer *b = &a->head.buffer;
    const keel_type word = a->head.rules.machine_types[KEEL_PTR];
    const keel_reg scratch = keel_word_scratch(a->target);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, temporary, limit);
    a->target->address(b, word, scratch, keel_at(a->target->sp, 0));
    a->target->branch(b, (keel_test){KEEL_UGT, word, temporary, scratch, 0}, slow);
}

void keel_asm_resumable_trap(keel_asm *a, keel_cause cause)
{
    if (keel_asm_require(a, a->is_open && cause != KEEL_TRAP_NONE, "trap", "the cause is 0"))
        keel_emit_resumable_trap(&a->head.buffer, cause, a->extras.map);
}

void keel_asm_guarded(keel_asm *a, keel_op op, keel_type type, keel_reg reg, keel_address at)
{
    const keel_family family = op < KEEL_OP_COUNT && keel_family_of(op) == KEEL_FAMILY_STORE
                                   ? KEEL_FAMILY_STORE
                                   : KEEL_FAMILY_LOAD;
    const uint32_t types = a->head.op_types[family][op] & keel_asm_address_types(&a->head, at);
    if (!keel_asm_suits(&a->head, types, type, reg, reg, reg)) {
        keel_asm_refuse_op(a, family, op, type);
        return;
    }
    const keel_rule *rule = &a->head.rules.of[op][type];
    rule->access(&a->head.buffer, rule->encoding | KEEL_MAY_TRAP, reg, at);
}
