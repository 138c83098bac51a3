/* The rarer parts of recording uses: bits for the names that cross blocks, and starting again. */
#include "ir/uses.h"

void keel_track(keel_fn *fn, keel_name name)
{
    keel_name_info *info = &fn->names.items[name];
    fn->shares_refs |= info->type == KEEL_REF;
    if (fn->tracked_count < KEEL_TRACKED_BITS) {
        info->bit = (uint8_t)fn->tracked_count;
        fn->tracked[fn->tracked_count++] = name;
    } else {
        info->bit = KEEL_BIT_UNTRACKED;
        fn->untracked_count++;
        fn->must_record_again = true;
    }
}

/* The first segment that does not end before both the instruction and the word. */
static keel_segment *segment_with(const keel_fn *fn, uint32_t insn, uint32_t position)
{
    keel_segment *first = fn->segments.items;
    for (uint32_t count = fn->segments.count; count > 1;) {
        const uint32_t half = count / 2;
        const bool is_later = first[half - 1].last_insn < insn || first[half - 1].end <= position;
        first += is_later ? half : 0;
        count -= half;
    }
    return first;
}

/* Its verdicts so far hold, as each led to a read. The live sets have only to learn where it is
 * made, and that it lasts until its last use there. */
void keel_share(keel_fn *fn, keel_name name)
{
    keel_track(fn, name);
    const keel_name_info *info = &fn->names.items[name];
    keel_segment *made = segment_with(fn, info->insn, 0);
    keel_segment *used = segment_with(fn, info->insn, info->last);
    const keel_live bit = KEEL_BIT(info->bit) & KEEL_TRACKED;
    made->writes |= bit;
    used->reads |= used != made ? bit : 0;
    fn->uses.items[info->last] = KEEL_NEVER | info->bit;
}

void keel_record_entry(keel_fn *fn)
{
    fn->segments.count = 0;
    fn->segment_block = 0;
    fn->reads = fn->writes = 0;
    fn->calls = false;
    /* Word 0 is where the link to a name's first access goes. */
    fn->uses.count = fn->segment_start = 1;
    for (uint32_t i = 0; i < fn->param_count; i++)
        keel_record_write(fn, KEEL_FIRST_PARAM + i, fn->uses.count++);
}

/* How many operands have a word, apart from those in a list. A call's one is its callee. */
static uint8_t operand_count(uint8_t op)
{
    switch (op) {
    case KEEL_INSN_SLOT_ADDRESS:
    case KEEL_INSN_SYMBOL_ADDRESS:
    case KEEL_INSN_STACK_POINTER:
    case KEEL_INSN_SITE:
    case KEEL_INSN_POSITION:
    case KEEL_INSN_FENCE:
    case KEEL_INSN_BLOCK:
    case KEEL_INSN_ENTRY:
    case KEEL_INSN_JUMP:
    case KEEL_INSN_RET:
    case KEEL_INSN_TRAP:
        return 0;
    case KEEL_INSN_FIX_NAN:
    case KEEL_INSN_LINK_EXIT:
    case KEEL_INSN_LINK_CATCH:
    case KEEL_INSN_CALL:
    case KEEL_INSN_SWITCH:
    case KEEL_INSN_TAIL_CALL:
    case KEEL_INSN_THROW:
        return 1;
    case KEEL_INSN_ATOMIC:
    case KEEL_INSN_PARALLEL:
        return 3;
    case KEEL_INSN_SELECT:
        return 4;
    default: {
        const keel_family family = op < KEEL_OP_COUNT ? keel_family_of(op) : KEEL_FAMILY_BINARY;
        return family == KEEL_FAMILY_UNARY ? 1 : family == KEEL_FAMILY_STORE ? 3 : 2;
    }
    }
}

KEEL_INLINE void record(keel_fn *fn, const keel_insn *insn, uint32_t index, uint32_t operands)
{
    uint32_t results = insn->out != 0;
    if (insn->op == KEEL_INSN_CALL)
        keel_record_call(fn);
    keel_record_operands(fn, insn, operands);
    if (keel_has_list(insn)) {
        const keel_operand_list list = keel_list_of(fn, insn);
        for (uint32_t i = 0; i < list.count; i++)
            keel_record_read(fn, list.names[i], fn->uses.count++);
        results = insn->op == KEEL_INSN_CALL ? list.sig->result_count : 0;
    }
    for (uint32_t i = 0; i < results; i++)
        keel_record_write(fn, insn->out + i, fn->uses.count++);

    if (insn->op == KEEL_INSN_BLOCK)
        keel_record_block(fn, insn->index, index);
    else if (insn->op >= KEEL_INSN_BRANCH)
        keel_record_exit(fn, insn, index);
}

void keel_record_again(keel_fn *fn)
{
    if (fn->untracked_count)
        keel_rank_names(fn);
    for (keel_name name = 0; name < fn->names.count; name++)
        fn->names.items[name].last = 0;
    for (uint32_t block = 0; block < fn->blocks.count; block++)
        fn->blocks.items[block].segment = 0;
    keel_record_entry(fn);
    uint8_t counts[KEEL_INSN_COUNT];
    for (uint32_t op = 0; op < KEEL_INSN_COUNT; op++)
        counts[op] = operand_count((uint8_t)op);
    for (uint32_t i = 1; i < fn->insns.count; i++)
        record(fn, &fn->insns.items[i], i, counts[fn->insns.items[i].op]);
}
