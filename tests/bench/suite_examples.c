/* keel-scheme and keel-wasm at the jobs that their own suites leave out, each beside a peer or a
 * floor. Every figure is a whole process. */
#include "bench.h"
#include "pairs.h"
#include "process.h"

#include <stdio.h>

enum {
    FEW = 3, /* rounds */
    MANY = 100,
};

typedef struct contest {
    const char *name;
    uint32_t rounds;
    const char *keel[8];
    const char *peer[8];
    const char *peer_name;
} contest;

static double time_process(const void *argv)
{
    process_result result = process_run(argv, "/dev/null");
    const double ms = result.ms;
    process_result_free(&result);
    return ms;
}

#define RUN(...) time_process((const char *[]){__VA_ARGS__, NULL})

static void race(const bench_options *options, const contest *c)
{
    if (!bench_wants(options, c->name))
        return;
    bench_side sides[] = {{time_process, c->keel, 0}, {time_process, c->peer, 0}};
    bench_race(sides, KEEL_COUNT(sides), c->rounds);
    bench_report(options, (bench_row){c->name, sides[0].best, sides[1].best, "ms", c->peer_name});
}

/* A file in which `line` comes `count` times, with each `@` as its number. */
static const char *file_of(const char *name, const char *head, const char *line, int count,
                           const char *tail)
{
    const char *path = pairs_path(name);
    FILE *file = fopen(path, "w");
    if (!file)
        bench_fail("cannot write %s", path);
    fputs(head, file);
    for (int i = 0; i < count; i++)
        for (const char *c = line; *c; c++)
            *c == '@' ? fprintf(file, "%d", i) : fputc(*c, file);
    fputs(tail, file);
    fclose(file);
    return path;
}

static const char *text_file(const char *name, const char *text)
{
    return file_of(name, text, "", 0, "");
}

static void race_scheme(const bench_options *options)
{
    static const char procedure[] = "(define (p@ x) (if (pair? x) (p@ (cdr x)) (cons x @)))\n";
    const char *data = file_of("data.scm", "(define x '(", "(s@ @ @.5 \"text\")\n", 100000, "))");
    const char *code = file_of("code.scm", "", procedure, 2000, "");
    const char *large =
        file_of("large.scm", "(define (f y)", " (define x@ (cons y @))", 2000, " x0)");
    const char *pairs = text_file("pairs.scm", "(define x (iota 1000000))");
    char saving[BENCH_NAME_SIZE + FILENAME_MAX];
    snprintf(saving, sizeof saving, "(define x (iota 1000000)) (save-image \"%s\")",
             pairs_path("saved.img"));
    static const char passing[] = "(define a (make-channel)) (define b (make-channel))\n"
                                  "(define (echo) (channel-send b (channel-receive a)))\n";
    const char *alone = file_of("alone.scm", passing, "", 0,
                                "(do ((i 0 (+ i 1))) ((= i 500000))"
                                " (channel-send a i) (echo) (channel-receive b))");
    const char *threads = file_of("threads.scm", passing, "", 0,
                                  "(spawn (lambda () (do () (#f) (echo))))"
                                  "(do ((i 0 (+ i 1))) ((= i 500000))"
                                  " (channel-send a i) (channel-receive b))");
    /* clang-format off */
#define GUILE(file) {"guile", "--no-auto-compile", file}, "Guile, which compiles nothing"
    const contest contests[] = {
        {"examples/scheme-empty", FEW, {KEEL_SCHEME, "/dev/null"}, GUILE("/dev/null")},
        {"examples/scheme-read", FEW, {KEEL_SCHEME, data},
         {"guile", "-c", "(call-with-input-file (cadr (command-line)) read)", data},
         "Guile's read"},
        {"examples/scheme-compile-many", FEW, {KEEL_SCHEME, code}, GUILE(code)},
        {"examples/scheme-compile-large", FEW, {KEEL_SCHEME, large}, GUILE(large)},
        {"examples/scheme-save", FEW, {KEEL_SCHEME, text_file("saving.scm", saving)},
         {KEEL_SCHEME, pairs}, "making the million pairs"},
        {"examples/scheme-threads", FEW, {KEEL_SCHEME, threads},
         {KEEL_SCHEME, alone}, "the same messages in one thread"},
    };
    /* clang-format on */
    for (size_t i = 0; i < KEEL_COUNT(contests); i++)
        race(options, &contests[i]);
}

static const char bulk_text[] =
    "(memory (export \"memory\") 1) (func (export \"_start\") (local $i i32) (loop\n"
    "  (memory.copy (i32.and (local.get $i) (i32.const 1023)) (i32.const 2000) (i32.const 24))\n"
    "  (memory.fill (i32.const 4000) (local.get $i) (i32.const 40))\n"
    "  (local.set $i (i32.add (local.get $i) (i32.const 1)))\n"
    "  (br_if 0 (i32.ne (local.get $i) (i32.const 20000000)))))";

static void race_wasm(const bench_options *options)
{
    static const char large[] = PROGRAMS "/duktape.wasm", empty[] = "an empty process";
    const char *tiny = pairs_path("tiny.wasm"), *bulk = pairs_path("bulk.wasm");
    const char *image = pairs_path("tiny.img"), *saved = pairs_path("saved.img");
    const char *script = pairs_path("script.json");
    RUN("wat2wasm", text_file("tiny.wat", "(memory 1) (func (export \"_start\"))"), "-o", tiny);
    RUN("wat2wasm", text_file("bulk.wat", bulk_text), "-o", bulk);
    RUN(KEEL_WASM, "snapshot", tiny, "-o", image);
    const char *assertions =
        file_of("script.wast",
                "(module (func (export \"f\") (param i32) (result i32)"
                " (local.get 0)))\n",
                "(assert_return (invoke \"f\" (i32.const @)) (i32.const @))\n", 10000, "");
    pairs_path("script.0.wasm"); /* so that it is removed too */
    RUN("wast2json", assertions, "-o", script);
    /* clang-format off */
    const contest contests[] = {
        {"examples/wasm-tiny-opt", MANY, {KEEL_WASM, "run", tiny}, {KEEL_EMPTY}, empty},
        {"examples/wasm-tiny-fast", MANY, {KEEL_WASM, "run", "--tier", "fast", tiny},
         {KEEL_EMPTY}, empty},
        {"examples/wasm-tiny-interp", MANY, {KEEL_WASM, "run", "--tier", "interp", tiny},
         {KEEL_EMPTY}, empty},
        {"examples/wasm-tiny-image", MANY, {KEEL_WASM, "run", image}, {KEEL_EMPTY}, empty},
        {"examples/wasm-snapshot", FEW, {KEEL_WASM, "snapshot", large, "-o", saved},
         {KEEL_WASM, "compile", large}, "only compiling Duktape"},
        {"examples/wasm-compile-interp", FEW, {KEEL_WASM, "compile", "--tier", "interp", large},
         {KEEL_WASM, "compile", "--tier", "fast", large}, "the fast tier"},
        {"examples/wasm-spec", FEW, {KEEL_WASM, "spec", script},
         {"spectest-interp", script}, "wabt's spectest-interp"},
        {"examples/wasm-bulk", FEW, {KEEL_WASM, "run", bulk},
         {"node", "--no-warnings", "--no-liftoff", V8_SCRIPT, "run", bulk}, "V8 TurboFan"},
    };
    /* clang-format on */
    for (size_t i = 0; i < KEEL_COUNT(contests); i++)
        race(options, &contests[i]);
}

static void run_examples_suite(const bench_options *options)
{
    race_scheme(options);
    race_wasm(options);
}

BENCH_SUITE(examples, run_examples_suite, "the other jobs of keel-scheme and keel-wasm");
