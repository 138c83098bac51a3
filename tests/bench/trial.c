/* Makes the trials of a case, runs the race and checks the answers. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

/* Adds each side's best figure to the row. */
static void race(const trial_case *c, uint64_t *random, jit *keel, jit *peer, bench_row *row)
{
    trial *trials = bench_allocate(c->streams, sizeof *trials);
    for (trial *t = trials; t < trials + c->streams; t++) {
        t->code = stream_generate(&c->recipe, random);
        stream_start(&t->before, random);
        t->after = t->before;
        stream_evaluate(&t->code, &t->after);
    }

    static uint64_t memory[STREAM_MEMORY_WORDS];
    const trial_run runs[] = {{keel, trials, c->streams, memory},
                              {peer, trials, c->streams, memory}};
    bench_side sides[] = {{c->measure, &runs[0], 0}, {c->measure, &runs[1], 0}};
    bench_race(sides, KEEL_COUNT(sides), c->rounds);
    row->keel += sides[0].best / c->divisor / c->races;
    row->peer += sides[1].best / c->divisor / c->races;

    for (uint32_t i = 0; i < c->streams; i++)
        stream_free(&trials[i].code);
    free(trials);
}

void trial_compare(const bench_options *options, const trial_case *cases, size_t count, jit *keel,
                   jit *peer)
{
    for (const trial_case *c = cases; c < cases + count; c++) {
        if (!bench_wants(options, c->name))
            continue;
        uint64_t random = options->seed;
        bench_row row = {.name = c->name, .unit = c->unit, .peer_name = peer->name};
        for (uint32_t i = 0; i < c->races; i++)
            race(c, &random, keel, peer, &row);
        bench_report(options, row);
    }
    keel->close(keel);
    peer->close(peer);
}

void trial_prepare(const trial_run *run, const trial *t)
{
    memcpy(run->memory, t->before.memory, sizeof t->before.memory);
}

void trial_check(const trial_run *run, const trial *t, uint64_t result, uint64_t expected)
{
    if (result != expected)
        bench_fail("%s's code returned the wrong result", run->jit->name);
    if (memcmp(run->memory, t->after.memory, sizeof t->after.memory) != 0)
        bench_fail("%s's code left the wrong values in memory", run->jit->name);
}
