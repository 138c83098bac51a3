/* The machine of toy.h. */
#include "toy.h"

#include <criterion/criterion.h>

typedef struct fields {
    toy_op op;
    uint32_t rd;
    uint32_t ra;
    int32_t imm;
} fields;

static fields decode(uint32_t word)
{
    return (fields){word >> 24, word >> 20 & 15, word >> 16 & 15, (int16_t)word};
}

/* ---- The back end ---- */

enum {
    MEMORY = 1 << TOY_REGS
};

static keel_effects effects(uint32_t word)
{
    const uint64_t memory = MEMORY;
    const fields f = decode(word);
    switch (f.op) {
    case TOY_ADD:
        return (keel_effects){KEEL_BIT(f.ra), KEEL_BIT(f.rd), KEEL_WORD_MOVABLE};
    case TOY_MIX:
        return (keel_effects){KEEL_BIT(f.ra) | KEEL_BIT(f.imm), KEEL_BIT(f.rd), KEEL_WORD_MOVABLE};
    case TOY_LOAD:
        return (keel_effects){memory, KEEL_BIT(f.rd), KEEL_WORD_MOVABLE};
    case TOY_STORE:
        return (keel_effects){KEEL_BIT(f.ra), memory, KEEL_WORD_MOVABLE};
    default:
        return (keel_effects){.mobility = f.op == TOY_HALT ? KEEL_WORD_FIXED : KEEL_WORD_HAS_SLOT};
    }
}

static uint32_t skip_first(uint32_t word)
{
    const fields f = decode(word);
    return f.op == TOY_BRANCH ? toy_word(TOY_BRANCH_LIKELY, 0, f.ra, f.imm + 1) : 0;
}

static bool is_conditional(uint32_t word)
{
    return decode(word).op == TOY_BRANCH;
}

static void put(uint8_t *at, uint32_t word)
{
    keel_write(at, 4, KEEL_BIG_ENDIAN, word);
}

static void resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    cr_assert(is_short);
    put(at, toy_word(TOY_BRANCH, 0, fixup->detail, distance / 4));
}

static void fill_with_nops(uint8_t *at, uint32_t size)
{
    memset(at, TOY_NOP, size);
}

/* A branch has a word to spare, so that the code shrinks as it is laid out. */
static const keel_fixup_kind branch_kind = {12, 8, INT32_MIN, INT32_MAX, 0};

static const keel_target target = {
    .machine = &(const keel_machine){.byte_order = KEEL_BIG_ENDIAN,
                                     .reloc_kinds = &(const keel_reloc_kind){.size = 8}},
    .classes = {{.allocatable = (1 << TOY_SCRATCH) - 1}},
    .function_alignment = 4,
    .fixup_kinds = &branch_kind,
    .delay_slots = &(const keel_delay_slots){TOY_NOP, effects, MEMORY, 1 << TOY_SCRATCH,
                                             is_conditional, skip_first},
    .resolve = resolve,
    .fill_with_nops = fill_with_nops,
};

void toy_open(toy *t, bool fills)
{
    *t = (toy){.fills = fills};
    cr_assert(keel_buffer_init(&t->buffer, &target, 0, NULL, &t->error));
}

void toy_close(toy *t)
{
    keel_buffer_release(&t->buffer);
}

void toy_emit(toy *t, uint32_t word)
{
    put(t->buffer.cursor, word);
    keel_buffer_advance(&t->buffer, t->buffer.cursor + 4);
}

void toy_branch(toy *t, uint32_t ra, keel_label label)
{
    uint8_t *at = t->buffer.cursor;
    const uint32_t slot =
        t->fills ? keel_buffer_fill_slot(&t->buffer, &at, KEEL_BIT(ra), 0) : TOY_NOP;
    keel_buffer_fixup(&t->buffer, at, 0, ra, label);
    put(at, toy_word(TOY_BRANCH, 0, ra, 0));
    put(at + 4, slot);
    keel_buffer_advance(&t->buffer, at + branch_kind.size);
}

void toy_finish(toy *t)
{
    keel_layout layout;
    toy_emit(t, toy_word(TOY_HALT, 0, 0, 0));
    cr_assert(keel_buffer_lay_out(&t->buffer, 0, &layout) && layout.size <= 4 * TOY_MOST_WORDS);
    t->size = layout.size / 4;
    keel_buffer_write(&t->buffer, t->code);
    if (t->fills)
        keel_buffer_fill_from_targets(&t->buffer, t->code);
}

uint32_t toy_word_at(const toy *t, uint32_t index)
{
    cr_assert_lt(index, t->size);
    return (uint32_t)keel_read(t->code + (size_t)4 * index, 4, KEEL_BIG_ENDIAN);
}

/* ---- The simulator ---- */

typedef struct state {
    uint32_t values[TOY_REGS + TOY_CELLS];
    uint64_t hash;
} state;

static void observe(state *s)
{
    for (size_t i = 0; i < KEEL_COUNT(s->values); i++)
        s->hash = s->hash * 1000003 + (i == TOY_SCRATCH ? 0 : s->values[i]);
}

static void execute(const toy *t, state *s, uint32_t pc)
{
    const keel_buffer *b = &t->buffer;
    for (uint32_t i = 0; i < b->notes[KEEL_NOTE_TRAP].count; i++)
        if (keel_buffer_offset(b, b->notes[KEEL_NOTE_TRAP].items[i].mark) == 4 * pc)
            observe(s);

    const fields f = decode(toy_word_at(t, pc));
    uint32_t *regs = s->values;
    if (f.op == TOY_ADD)
        regs[f.rd] = regs[f.ra] + (uint32_t)f.imm;
    else if (f.op == TOY_MIX)
        regs[f.rd] = 3 * regs[f.ra] + regs[f.imm];
    else if (f.op == TOY_LOAD)
        regs[f.rd] = s->values[TOY_REGS + f.imm];
    else if (f.op == TOY_STORE)
        s->values[TOY_REGS + f.imm] = regs[f.ra];
    else
        cr_assert_eq(toy_word_at(t, pc), TOY_NOP, "word %u cannot run in a slot", pc);
}

uint64_t toy_run(const toy *t)
{
    state s = {0};
    for (uint32_t pc = 0;;) {
        const fields f = decode(toy_word_at(t, pc));
        if (f.op == TOY_HALT)
            break;
        if (f.op != TOY_BRANCH && f.op != TOY_BRANCH_LIKELY) {
            execute(t, &s, pc++);
            continue;
        }
        const bool is_taken = (int32_t)s.values[f.ra] > 0;
        if (is_taken || f.op == TOY_BRANCH)
            execute(t, &s, pc + 1);
        pc += is_taken ? (uint32_t)f.imm : 2;
    }
    observe(&s);
    return s.hash;
}
