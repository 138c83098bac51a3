/* Finds the emitter at fault: of those that wrote the failing code, the one whose use goes most
 * closely with failing, over all the cases so far. */
#include "report.h"

#include "listing.h"
#include "objdump.h"

#include <keel/inspect.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SUSPECTS_SHOWN = 3,
    BYTES_SHOWN = 1024,     /* of a function */
    PROBE_BYTES_SHOWN = 96, /* of a longer one in a probe, which is mostly filling */
};

typedef struct suspect {
    double score;
    uint32_t use;
    bool is_alone; /* no other use of its emitter has the same score */
} suspect;

/* Ochiai's coefficient, squared, and without the factor that all uses share. A use that is
 * new in this stage counts double. */
static double score_of(const ledger *l, uint32_t use)
{
    const double failures = l->failures[use];
    if (!use_set_has(&l->first_failure.uses, use))
        return 0;
    return (use_set_has(&l->proven, use) ? 1 : 2) * failures * failures /
           (failures + l->passes[use]);
}

static suspect worst_use(const ledger *l, uint32_t emitter)
{
    suspect worst = {0};
    for (uint32_t use = emitter * USES_PER_EMITTER; use / USES_PER_EMITTER == emitter; use++) {
        const double score = score_of(l, use);
        if (score > worst.score)
            worst = (suspect){score, use, true};
        else if (score == worst.score)
            worst.is_alone = false;
    }
    return worst;
}

static int worst_first(const void *a, const void *b)
{
    const suspect *first = a;
    const suspect *second = b;
    if (first->score == second->score)
        return (first->use > second->use) - (first->use < second->use);
    return first->score < second->score ? 1 : -1;
}

static void print_suspects(const ledger *l)
{
    suspect suspects[EMITTER_COUNT];
    for (uint32_t i = 0; i < EMITTER_COUNT; i++)
        suspects[i] = worst_use(l, i);
    qsort(suspects, EMITTER_COUNT, sizeof *suspects, worst_first);
    for (uint32_t i = 0; i < SUSPECTS_SHOWN && suspects[i].score > suspects[0].score / 2; i++) {
        const suspect *s = &suspects[i];
        printf("%-10s %s (in %u failing and %u passing cases)\n",
               i ? "or else:" : "at fault:", name_use(s->use, s->is_alone).text,
               l->failures[s->use], l->passes[s->use]);
    }
}

void report_failure(const ledger *l)
{
    const test_case *c = &l->first_failure;
    printf("\nfailed:    %s\nbecause:   %s\n", c->name, c->failure.message);
    if (c->suspect[0])
        printf("at fault:  %s\n", c->suspect);
    else
        print_suspects(l);
}

typedef struct showing {
    const trial *t;
    const keel_object *object;
    const char *function;
} showing;

static void show_function(const keel_item *item, void *user)
{
    const showing *s = user;
    if (item->kind != KEEL_ITEM_FUNCTION || (s->function && strcmp(item->name, s->function) != 0))
        return;
    const uint32_t cut = s->function ? BYTES_SHOWN : PROBE_BYTES_SHOWN;
    const uint32_t size = item->size <= BYTES_SHOWN ? item->size : cut;
    keel_disassembler d;
    if (!keel_disassembler_open(&d, s->t->port) &&
        !objdump_open(&d, s->t->tool_prefix, s->object->bytes + item->offset, size, item->offset))
        puts("; there is no disassembler for the target");
    print_listing(s->object, &d, item->offset, item->offset + size);
    if (size < item->size)
        printf("        ; and %u bytes more\n", item->size - size);
    keel_disassembler_close(&d);
}

void report_code(const trial *t, const keel_object *object, const char *function)
{
    keel_object_walk(object, show_function, &(showing){t, object, function});
}
