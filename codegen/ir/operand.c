/* Operands that are older than their block, or than the last change to their variable. */
#include "ir/builder.h"

enum {
    LONGEST_SEARCH = 64
};

/* Where a variable still held what was read at `time`. The instruction just before may since have
 * been made to write it, or for the half of a pair the one before that. */
static uint32_t place_of_read(const keel_fn *fn, keel_name variable, uint32_t time)
{
    const uint32_t count = (time - fn->first_clock) / 2;
    const keel_insn *last = &fn->insns.items[count - 1];
    if (time & 1U)
        return count;
    if (last->out == variable)
        return count - 1;
    return count > 1 && last[-1].out == variable && (last[-1].flags & KEEL_MERGED_LATE) ? count - 2
                                                                                        : count;
}

/* Whether the variable is read soon after `index`, and before it is written. It is then known to be
 * live there, so a copy of it changes nothing that has been recorded. */
static bool is_read_next(const keel_fn *fn, keel_name variable, uint32_t index)
{
    for (uint32_t i = index; i < fn->insns.count && i < index + LONGEST_SEARCH; i++) {
        const keel_insn *insn = &fn->insns.items[i];
        if (insn->in[0] == variable || insn->in[1] == variable || insn->in[2] == variable)
            return true;
        if (insn->out == variable || insn->op == KEEL_INSN_BLOCK)
            break;
    }
    return false;
}

/* A value that is copied from the variable at the place where it was read. */
static keel_name capture(keel_fn *fn, keel_name variable, uint32_t time)
{
    const keel_name_info *info = &fn->names.items[variable];
    if (info->other && fn->captures.items[info->other - 1].stamp == time)
        return fn->captures.items[info->other - 1].copy;

    const keel_name copy = keel_new_name(fn, KEEL_NAME_LOCAL, info->type, 0);
    const uint32_t place = place_of_read(fn, variable, time);
    /* Nothing comes before the function's entries. */
    const keel_capture wanted = {place > fn->entries.count ? place : fn->entries.count + 1, time,
                                 variable, copy};
    if (!KEEL_PUSH(fn->allocator, fn->captures, wanted))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for values");
    fn->names.items[variable].other = fn->captures.count;
    fn->must_record_again |= !is_read_next(fn, variable, wanted.before);
    return copy;
}

keel_value keel_refresh(keel_fn *fn, keel_value value, uint8_t op)
{
    if (!keel_is_genuine(fn, value))
        keel_fn_fail(fn, KEEL_INVALID, "%s: an operand is not a value of this function",
                     keel_insn_name(op));
    if (keel_fn_failed(fn) || !keel_make_room(fn, 1))
        return KEEL_NO_VALUE;

    keel_name name = keel_name_of(value);
    uint32_t time = keel_time_of(value);
    if (fn->names.items[name].kind == KEEL_NAME_PAIR)
        return value;
    if (fn->names.items[name].kind == KEEL_NAME_MERGED) {
        name = fn->names.items[name].other;
        time |= 1U;
    }
    const keel_name_info *info = &fn->names.items[name];
    const bool in_block = time >= fn->block_clock;
    const bool is_variable = info->kind == KEEL_NAME_VARIABLE || info->kind == KEEL_NAME_PIN;
    if (is_variable && (!in_block || time < info->changed))
        name = capture(fn, name, time);
    if (!in_block && fn->names.items[name].kind == KEEL_NAME_LOCAL) {
        keel_share(fn, name);
        fn->names.items[name].kind = KEEL_NAME_SHARED;
        fn->names.items[name].traits = 0;
        /* Every path starts with the first segment. */
        fn->needs_verifying |=
            is_variable || fn->names.items[name].insn > fn->segments.items[0].last_insn;
        fn->must_record_again |= is_variable;
    }
    return keel_handle(name, info->type, fn->clock);
}

bool keel_prepare(keel_fn *fn, uint8_t op, keel_value *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!keel_is_current(fn, values[i]))
            values[i] = keel_refresh(fn, values[i], op);
    return !keel_fn_failed(fn) && keel_make_room(fn, 0);
}

void keel_insert_captures(keel_fn *fn)
{
    /* A counting sort: ends[i] is one past where the copies in front of instruction i go. */
    const uint32_t count = fn->insns.count;
    const uint32_t lists = fn->lists.count;
    uint32_t *ends = keel_new_list(fn, count);
    if (!ends || !keel_reserve(fn, fn->captures.count, 0, 0))
        return;
    memset(ends, 0, count * sizeof *ends);
    for (uint32_t i = 0; i < fn->captures.count; i++)
        ends[fn->captures.items[i].before]++;

    keel_insn *insns = fn->insns.items;
    for (uint32_t i = count, shift = fn->captures.count; shift;) {
        i--;
        insns[i + shift] = insns[i];
        const uint32_t copies = ends[i];
        ends[i] = i + shift;
        shift -= copies;
    }
    for (uint32_t i = 0; i < fn->captures.count; i++) {
        const keel_capture *wanted = &fn->captures.items[i];
        insns[--ends[wanted->before]] = (keel_insn){.op = KEEL_OP_COPY,
                                                    .type = fn->names.items[wanted->copy].type,
                                                    .detail = !fn->must_record_again,
                                                    .out = wanted->copy,
                                                    .in = {wanted->variable}};
    }
    fn->insns.count += fn->captures.count;
    fn->lists.count = lists;
}
