/* The time to compile for each other port, beside that for the host. The code cannot run here, so
 * the time ends with the object. */
#include "bench.h"
#include "host.h"
#include "shapes.h"

#include <keel/port.h>
#include <keel/targets.h>

#include <stdio.h>

enum {
    SIZE = 2000,
    ROUNDS = 100
};

typedef struct job {
    const shape *shape;
    keel_compiler *compiler;
} job;

static double microseconds(const void *context)
{
    const job *j = context;
    const uint64_t start = bench_now();
    keel_compiler_reset(j->compiler);
    shape_define(j->compiler, j->shape, SIZE);
    if (!keel_compiler_finish(j->compiler))
        bench_fail("%s", keel_compiler_error(j->compiler)->message);
    return bench_ns_since(start) / 1e3;
}

static void compare_with_host(const bench_options *options, const keel_target *port, const shape *s)
{
    char name[BENCH_NAME_SIZE];
    snprintf(name, sizeof name, "port/%s-%s", port->machine->name, s->name);
    if (!bench_wants(options, name))
        return;
    keel_error error;
    const keel_compiler_options for_port = {.target = port, .features = UINT64_MAX};
    const job other = {s, keel_compiler_new(&for_port, &error)};
    if (!other.compiler)
        bench_fail("%s", error.message);
    const job host = {s, host_compiler_new(NULL)};
    bench_side sides[] = {{microseconds, &other, 0}, {microseconds, &host, 0}};
    bench_race(sides, KEEL_COUNT(sides), ROUNDS);
    bench_report(options,
                 (bench_row){name, sides[0].best, sides[1].best, "us", keel_host_machine()->name});
    keel_compiler_free(other.compiler);
    keel_compiler_free(host.compiler);
}

void bench_port(const bench_options *options)
{
    for (size_t i = 0; keel_target_at(i); i++)
        for (size_t s = 0; s < shape_count && keel_target_at(i) != keel_target_host(); s++)
            compare_with_host(options, keel_target_at(i), &shapes[s]);
}
