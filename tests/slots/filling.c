/* What may move into a delay slot, and what may not. */
#include "fuzz/random.h"
#include "toy.h"

#include <criterion/criterion.h>

#define WORK toy_word(TOY_ADD, 1, 1, 5)
#define COMPARE toy_word(TOY_ADD, 0, 2, -1) /* the branches test register 0 */

static toy t;
static keel_buffer *const b = &t.buffer;

static void open_toy(void)
{
    toy_open(&t, true);
}

static void close_toy(void)
{
    toy_close(&t);
}

TestSuite(filling, .init = open_toy, .fini = close_toy);

/* Ends the function with a branch to its halt, and returns what the slot has. */
static uint32_t last_slot(void)
{
    const keel_label end = keel_buffer_label(b);
    toy_branch(&t, 0, end);
    keel_buffer_bind(b, end);
    toy_finish(&t);
    return toy_word_at(&t, t.size - 2);
}

Test(filling, work_moves_past_the_compare)
{
    toy_emit(&t, WORK);
    toy_emit(&t, COMPARE);
    cr_assert_eq(last_slot(), WORK);
    cr_assert(t.size == 4 && toy_word_at(&t, 0) == COMPARE);
}

Test(filling, what_the_compare_needs_stays)
{
    toy_emit(&t, toy_word(TOY_LOAD, 2, 0, 0));
    toy_emit(&t, COMPARE);
    cr_assert_eq(last_slot(), TOY_NOP);
}

Test(filling, a_nop_goes_on_keeping_two_instructions_apart)
{
    toy_emit(&t, WORK);
    toy_emit(&t, COMPARE);
    toy_emit(&t, TOY_NOP);
    cr_assert_eq(last_slot(), WORK);
    cr_assert_eq(toy_word_at(&t, 1), TOY_NOP);
}

Test(filling, nothing_moves_past_a_label)
{
    toy_emit(&t, WORK);
    keel_buffer_bind(b, keel_buffer_label(b));
    cr_assert_eq(last_slot(), TOY_NOP);
}

Test(filling, nothing_moves_past_a_fence)
{
    toy_emit(&t, WORK);
    keel_buffer_fence(b, b->cursor);
    cr_assert_eq(last_slot(), TOY_NOP);
}

Test(filling, an_access_that_may_trap_neither_moves_nor_is_passed)
{
    toy_emit(&t, WORK);
    keel_buffer_note(b, KEEL_NOTE_TRAP, b->cursor, KEEL_TRAP_MEMORY);
    toy_emit(&t, toy_word(TOY_LOAD, 3, 0, 0));
    cr_assert_eq(last_slot(), TOY_NOP);
}

Test(filling, the_last_word_of_a_relocation_stays)
{
    keel_buffer_reloc(b, b->cursor, TOY_RELOC_PAIR, (keel_symbol){0});
    toy_emit(&t, WORK);
    toy_emit(&t, WORK);
    cr_assert_eq(last_slot(), TOY_NOP);
}

Test(filling, the_last_word_of_a_patch_site_stays)
{
    keel_buffer_site(b, b->cursor, TOY_RELOC_PAIR);
    toy_emit(&t, WORK);
    toy_emit(&t, WORK);
    cr_assert_eq(last_slot(), TOY_NOP);
}

Test(filling, data_is_not_taken_for_instructions)
{
    keel_buffer_note(b, KEEL_NOTE_DATA, b->cursor, 8);
    toy_emit(&t, WORK);
    toy_emit(&t, WORK);
    cr_assert_eq(last_slot(), TOY_NOP);
}

Test(filling, the_slot_of_another_branch_stays)
{
    toy_emit(&t, toy_word(TOY_BRANCH, 0, 0, 2));
    toy_emit(&t, WORK);
    cr_assert_eq(last_slot(), TOY_NOP);
}

/* Starts the function with a branch to just after itself. */
static void branch_to_next(void)
{
    const keel_label next = keel_buffer_label(b);
    toy_branch(&t, 0, next);
    keel_buffer_bind(b, next);
}

Test(filling, an_empty_slot_takes_the_first_instruction_of_the_target)
{
    branch_to_next();
    toy_emit(&t, WORK);
    toy_finish(&t);
    cr_assert_eq(toy_word_at(&t, 0), toy_word(TOY_BRANCH_LIKELY, 0, 0, 3));
    cr_assert(toy_word_at(&t, 1) == WORK && toy_word_at(&t, 2) == WORK);
}

Test(filling, an_instruction_that_is_patched_later_is_not_copied)
{
    branch_to_next();
    keel_buffer_site(b, b->cursor, TOY_RELOC_PAIR);
    toy_emit(&t, WORK);
    toy_emit(&t, WORK);
    toy_finish(&t);
    cr_assert_eq(toy_word_at(&t, 1), TOY_NOP);
}

typedef enum ending {
    HALT,
    TRAP,
    FAILED_STACK_CHECK
} ending;

/* A branch over `next` to the end. Returns whether `next` is in its slot. */
static bool takes_next(uint32_t next, ending how)
{
    const keel_label end = keel_buffer_label(b);
    toy_branch(&t, 0, end);
    toy_emit(&t, next);
    keel_buffer_bind(b, end);
    if (how == FAILED_STACK_CHECK)
        keel_buffer_note(b, KEEL_NOTE_DEPTH, b->cursor, 0);
    if (how != HALT)
        keel_buffer_note(b, KEEL_NOTE_TRAP, b->cursor, KEEL_TRAP_UNREACHABLE);
    toy_finish(&t);
    cr_assert_eq(toy_word_at(&t, 0), toy_word(TOY_BRANCH, 0, 0, (int32_t)t.size - 1));
    return toy_word_at(&t, 1) == next;
}

Test(filling, an_empty_slot_gives_way_to_a_write_of_a_scratch_register)
{
    cr_assert(takes_next(toy_word(TOY_ADD, TOY_SCRATCH, 1, 1), HALT));
}

Test(filling, an_empty_slot_stays_before_a_write_that_the_target_may_see)
{
    cr_assert(!takes_next(WORK, HALT));
}

Test(filling, the_slot_of_a_branch_to_a_trap_gives_way_to_what_no_handler_sees)
{
    b->hidden_from_traps = KEEL_BIT(1);
    cr_assert(takes_next(WORK, TRAP));
}

Test(filling, a_register_that_a_handler_may_read_does_not_change_early)
{
    b->hidden_from_traps = KEEL_BIT(2);
    cr_assert(!takes_next(WORK, TRAP));
}

Test(filling, a_failed_stack_check_leaves_the_arguments_as_they_came)
{
    b->hidden_from_traps = KEEL_BIT(1);
    cr_assert(!takes_next(WORK, FAILED_STACK_CHECK));
}

Test(filling, a_load_never_runs_before_the_branch_that_guards_it)
{
    cr_assert(!takes_next(toy_word(TOY_LOAD, TOY_SCRATCH, 0, 0), TRAP));
}

Test(filling, a_store_never_runs_before_the_branch_that_guards_it)
{
    cr_assert(!takes_next(toy_word(TOY_STORE, 0, 1, 0), TRAP));
}

/* ---- Random programs ---- */

enum {
    BLOCKS = 24,
    FUEL = TOY_SCRATCH - 1, /* each branch back takes one from this register, and tests it */
};

static void random_instruction(toy *program, rng *r)
{
    const toy_op op = TOY_ADD + below(r, TOY_BRANCH - TOY_ADD);
    const uint32_t rd = below(r, FUEL);
    const uint32_t ra = one_in(r, 3) ? TOY_SCRATCH : below(r, TOY_SCRATCH);
    const int32_t imm = (int32_t)below(r, TOY_CELLS);
    if (ra == TOY_SCRATCH)
        toy_emit(program, toy_word(TOY_MIX, ra, below(r, TOY_SCRATCH), imm));
    if (op >= TOY_LOAD && one_in(r, 3))
        keel_buffer_note(&program->buffer, KEEL_NOTE_TRAP, program->buffer.cursor, 1);
    toy_emit(program, toy_word(op, rd, ra, op == TOY_ADD ? imm - 2 : imm));
}

static void random_block(toy *program, rng *r, keel_label first, uint32_t index)
{
    if (one_in(r, 8))
        keel_buffer_align(&program->buffer, 16);
    keel_buffer_bind(&program->buffer, (keel_label){first.index + index});
    for (uint32_t steps = below(r, 12); steps; steps--) {
        if (!one_in(r, 4)) {
            random_instruction(program, r);
            continue;
        }
        const uint32_t to = below(r, BLOCKS + 1);
        if (to <= index)
            toy_emit(program, toy_word(TOY_ADD, FUEL, FUEL, -1));
        toy_branch(program, to <= index ? FUEL : below(r, FUEL), (keel_label){first.index + to});
    }
}

static uint64_t run_random_program(uint64_t seed, bool fills, uint32_t *nops)
{
    static toy program;
    rng r = {seed};
    toy_open(&program, fills);
    const keel_label first = keel_buffer_labels(&program.buffer, BLOCKS + 1);
    toy_emit(&program, toy_word(TOY_ADD, FUEL, FUEL, 20));
    for (uint32_t i = 0; i < BLOCKS; i++)
        random_block(&program, &r, first, i);
    keel_buffer_bind(&program.buffer, (keel_label){first.index + BLOCKS});
    toy_finish(&program);
    for (uint32_t i = 0; i < program.size; i++)
        *nops += toy_word_at(&program, i) == TOY_NOP;
    const uint64_t hash = toy_run(&program);
    toy_close(&program);
    return hash;
}

Test(filling, random_programs_do_what_they_would_with_nops)
{
    uint32_t nops[2] = {0};
    for (uint64_t seed = 1; seed <= 2000; seed++)
        cr_assert_eq(run_random_program(seed, true, &nops[true]),
                     run_random_program(seed, false, &nops[false]), "seed %u", (unsigned)seed);
    cr_assert_lt(nops[true], nops[false] / 2);
}
