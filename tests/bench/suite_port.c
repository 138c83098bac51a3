/* The time to compile for each other port, beside that for the host, with 32-bit and with 64-bit
 * integers. The code cannot run here, so the time ends with the object. */
#include "bench.h"
#include "host.h"
#include "shapes.h"
#include "stream_ir.h"

#include <keel/port.h>
#include <keel/targets.h>

#include <stdio.h>

enum {
    SHAPE_SIZE = 2000,
    STREAMS = 12, /* too many for the branch predictor to learn */
    ROUNDS = 100
};

typedef struct job {
    const shape *shape; /* NULL for the streams */
    const stream *streams;
    keel_type type;
    keel_compiler *compiler;
} job;

static double microseconds(const void *context)
{
    const job *j = context;
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < (j->shape ? 1 : STREAMS); i++) {
        keel_compiler_reset(j->compiler);
        if (j->shape)
            shape_define(j->compiler, j->shape, SHAPE_SIZE, j->type);
        else
            stream_define(j->compiler, &j->streams[i], j->type);
        if (!keel_compiler_finish(j->compiler))
            bench_fail("%s", keel_compiler_error(j->compiler)->message);
    }
    return bench_ns_since(start) / 1e3;
}

static void compare_with_host(const bench_options *options, const keel_target *port, job work)
{
    char name[BENCH_NAME_SIZE];
    snprintf(name, sizeof name, "port/%s-%s-%s", port->machine->name, keel_type_name(work.type),
             work.shape ? work.shape->name : "random");
    if (!bench_wants(options, name))
        return;
    keel_error error;
    job other = work;
    job host = work;
    other.compiler =
        keel_compiler_new(&(keel_compiler_options){.target = port, .features = UINT64_MAX}, &error);
    if (!other.compiler)
        bench_fail("%s", error.message);
    host.compiler = host_compiler_new(KEEL_TIER_FAST, NULL);
    bench_side sides[] = {{microseconds, &other, 0}, {microseconds, &host, 0}};
    bench_race(sides, KEEL_COUNT(sides), ROUNDS);
    bench_report(options,
                 (bench_row){name, sides[0].best, sides[1].best, "us", keel_host_machine()->name});
    keel_compiler_free(other.compiler);
    keel_compiler_free(host.compiler);
}

static void run_port_suite(const bench_options *options)
{
    uint64_t random = options->seed;
    stream streams[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = stream_generate(&stream_ir_recipe, &random);
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_target *port = keel_target_at(i);
        for (keel_type type = KEEL_I32; type <= KEEL_I64 && port != keel_target_host(); type++)
            for (size_t s = 0; s <= shape_count; s++)
                compare_with_host(options, port,
                                  (job){s ? &shapes[s - 1] : NULL, streams, type, NULL});
    }
    for (size_t i = 0; i < STREAMS; i++)
        stream_free(&streams[i]);
}

BENCH_SUITE(port, run_port_suite, "generating for each other port against generating for the host");
