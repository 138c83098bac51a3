/* Generates streams, and evaluates them. */
#include "stream.h"

#include "bench.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_SKIP = 6, /* the operations that a branch may pass over */
    NO_SPARE = STREAM_MAX_REGISTERS
};

typedef struct generator {
    const stream_recipe *recipe;
    uint64_t random;
    stream out;
    uint32_t next_store; /* a word of memory */
    /* The register that was read last. Overwriting that one keeps the others' values alive. */
    uint8_t spare;
} generator;

static uint32_t below(generator *g, uint32_t limit)
{
    return (uint32_t)(bench_random(&g->random) % limit);
}

static void append(generator *g, step s)
{
    g->out.steps[g->out.step_count++] = s;
}

static int32_t draw_immediate(generator *g, step_kind kind)
{
    switch (kind) {
    case STEP_ADD_IMM:
        return 1 + (int32_t)below(g, below(g, 4) ? 100 : 100000);
    case STEP_SHL_IMM:
    case STEP_SHR_IMM:
        return 1 + (int32_t)below(g, 15);
    case STEP_LOAD:
        return 8 * (int32_t)below(g, STREAM_INPUT_WORDS);
    case STEP_STORE:
        if (g->next_store == STREAM_MEMORY_WORDS)
            bench_fail("a stream has more stores than its memory has words");
        return 8 * (int32_t)g->next_store++;
    default:
        return 0;
    }
}

/* As in ordinary code, most arithmetic updates a register in place, and some does not. */
static step draw_step(generator *g, step_kind kind)
{
    const uint32_t registers = g->recipe->register_count;
    step s = {.kind = kind, .imm = draw_immediate(g, kind)};
    s.d = s.a = (uint8_t)below(g, registers);
    if (g->spare != NO_SPARE && (kind == STEP_MOVE || kind == STEP_LOAD || below(g, 2)))
        s.d = g->spare;
    do
        s.b = (uint8_t)below(g, registers);
    while (s.b == s.a || s.b == s.d);

    if (kind < STEP_ADD_IMM || kind > STEP_LOAD)
        g->spare = s.b;
    else if (s.d == g->spare)
        g->spare = NO_SPARE;
    return s;
}

static void append_operations(generator *g)
{
    const stream_recipe *recipe = g->recipe;
    uint32_t until_label = 0;
    for (uint32_t left = recipe->part_operations; left > 0; left--) {
        const bool may_branch = until_label == 0 && left > 1;
        step_kind kind;
        do
            kind = recipe->kinds[below(g, recipe->kind_count)];
        while (kind == STEP_BRANCH && !may_branch);
        append(g, draw_step(g, kind));

        if (kind == STEP_BRANCH)
            until_label = 1 + below(g, left > LONGEST_SKIP ? LONGEST_SKIP : left - 1);
        else if (until_label > 0 && --until_label == 0)
            append(g, (step){.kind = STEP_LABEL});
    }
}

stream stream_generate(const stream_recipe *recipe, uint64_t *random)
{
    /* At worst, a label for each operation and a loop for each part. */
    const size_t capacity = 2 * ((size_t)stream_operations(recipe) + recipe->part_count);
    const generator fresh = {
        .recipe = recipe,
        .random = bench_random(random),
        .out = {bench_allocate(capacity, sizeof(step)), 0, recipe->register_count},
        .next_store = STREAM_INPUT_WORDS,
        .spare = NO_SPARE,
    };
    generator g = fresh;
    for (uint32_t part = 0; part < recipe->part_count; part++) {
        if (recipe->periodic) {
            const stream so_far = g.out;
            g = fresh;
            g.out = so_far;
        }
        if (recipe->trips)
            append(&g, (step){.kind = STEP_LOOP, .imm = recipe->trips});
        append_operations(&g);
        if (recipe->trips)
            append(&g, (step){.kind = STEP_END_LOOP});
    }
    return g.out;
}

void stream_free(stream *s)
{
    free(s->steps);
    *s = (stream){0};
}

void stream_start(stream_state *state, uint64_t *random)
{
    memset(state, 0, sizeof *state);
    for (size_t i = 0; i < STREAM_INPUT_WORDS; i++)
        state->registers[i] = state->memory[i] = bench_random(random);
}

void stream_evaluate(const stream *s, stream_state *state)
{
    const step *loop = s->steps;
    int32_t trips_left = 0;
    for (const step *at = s->steps; at < s->steps + s->step_count; at++) {
        uint64_t *d = &state->registers[at->d];
        const uint64_t a = state->registers[at->a];
        const uint64_t b = state->registers[at->b];
        switch (at->kind) {
        case STEP_MOVE:
            *d = b;
            break;
        case STEP_ADD:
            *d = a + b;
            break;
        case STEP_SUB:
            *d = a - b;
            break;
        case STEP_MUL:
            *d = a * b;
            break;
        case STEP_AND:
            *d = a & b;
            break;
        case STEP_OR:
            *d = a | b;
            break;
        case STEP_XOR:
            *d = a ^ b;
            break;
        case STEP_ADD_IMM:
            *d = a + (uint64_t)at->imm;
            break;
        case STEP_SHL_IMM:
            *d = a << at->imm;
            break;
        case STEP_SHR_IMM:
            *d = a >> at->imm;
            break;
        case STEP_LOAD:
            *d = state->memory[at->imm / 8];
            break;
        case STEP_STORE:
            state->memory[at->imm / 8] = b;
            break;
        case STEP_BRANCH:
            while ((int64_t)a < (int64_t)b && at->kind != STEP_LABEL)
                at++;
            break;
        case STEP_LABEL:
            break;
        case STEP_LOOP:
            loop = at;
            trips_left = at->imm;
            break;
        case STEP_END_LOOP:
            if (--trips_left > 0)
                at = loop;
            break;
        }
    }
}
