/* Streams through gcc -O2, by way of a C file and a shared library. */
#include "bench.h"
#include "jit.h"
#include "process.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Only its code is timed, so it keeps the last stream's library. */
typedef struct gcc {
    jit face;
    stream last;
    void *library;
} gcc;

static void write_step(FILE *to, const step *at)
{
    static const char *const operators[] = {
        [STEP_ADD] = "+",     [STEP_SUB] = "-",      [STEP_MUL] = "*",
        [STEP_AND] = "&",     [STEP_OR] = "|",       [STEP_XOR] = "^",
        [STEP_ADD_IMM] = "+", [STEP_SHL_IMM] = "<<", [STEP_SHR_IMM] = ">>",
    };
    if (at->kind == STEP_MOVE)
        fprintf(to, "r%d = r%d;\n", at->d, at->b);
    else if (at->kind <= STEP_XOR)
        fprintf(to, "r%d = r%d %s r%d;\n", at->d, at->a, operators[at->kind], at->b);
    else if (at->kind <= STEP_SHR_IMM)
        fprintf(to, "r%d = r%d %s %d;\n", at->d, at->a, operators[at->kind], at->imm);
    else if (at->kind == STEP_LOAD)
        fprintf(to, "r%d = memory[%d];\n", at->d, at->imm / 8);
    else if (at->kind == STEP_STORE)
        fprintf(to, "memory[%d] = r%d;\n", at->imm / 8, at->b);
    else if (at->kind == STEP_LOOP)
        fprintf(to, "for (int trips = %d; trips; trips--) {\n", at->imm);
    else if (at->kind == STEP_END_LOOP)
        fputs("}\n", to);
    else
        bench_fail("gcc was given a step of kind %d", at->kind);
}

static void write_source(const char *path, const stream *s)
{
    FILE *to = fopen(path, "w");
    if (!to)
        bench_fail("cannot write %s", path);
    fputs("#include <stdint.h>\nuint64_t stream(uint64_t *memory) {\n", to);
    for (uint32_t i = 0; i < s->register_count; i++)
        fprintf(to, "uint64_t r%u = memory[%u];\n", i, i);
    for (uint32_t i = 0; i < s->step_count; i++)
        write_step(to, &s->steps[i]);
    fputs("return r0", to);
    for (uint32_t i = 1; i < s->register_count; i++)
        fprintf(to, " + r%u", i);
    fputs(";\n}\n", to);
    if (fclose(to) != 0)
        bench_fail("cannot write %s", path);
}

static void *build_library(const stream *s)
{
    char folder[] = "/tmp/keel-bench-XXXXXX";
    char source[PATH_MAX];
    char library[PATH_MAX];
    if (!mkdtemp(folder))
        bench_fail("cannot make a folder in /tmp");
    snprintf(source, sizeof source, "%s/stream.c", folder);
    snprintf(library, sizeof library, "%s/stream.so", folder);
    write_source(source, s);
    const char *const argv[] = {"gcc", "-O2", "-shared", "-fPIC", source, "-o", library, NULL};
    process_result result = process_run(argv, "/dev/null");
    process_result_free(&result);
    void *opened = dlopen(library, RTLD_NOW);
    unlink(source);
    unlink(library);
    rmdir(folder);
    if (!opened)
        bench_fail("%s", dlerror());
    return opened;
}

static void forget(gcc *self)
{
    if (self->library)
        dlclose(self->library);
    free(self->last.steps);
}

static keel_c_function *compile(jit *face, const stream *s)
{
    gcc *self = (gcc *)face;
    const size_t size = s->step_count * sizeof *s->steps;
    if (!self->library || s->step_count != self->last.step_count ||
        memcmp(s->steps, self->last.steps, size) != 0) {
        forget(self);
        self->last = *s;
        self->last.steps = memcpy(bench_allocate(1, size), s->steps, size);
        self->library = build_library(s);
    }
    return (keel_c_function *)dlsym(self->library, "stream");
}

static void release(jit *face)
{
    (void)face;
}

static void close_gcc(jit *face)
{
    forget((gcc *)face);
    free(face);
}

jit *open_gcc(void)
{
    gcc *self = bench_allocate(1, sizeof *self);
    self->face = (jit){"gcc -O2", compile, release, close_gcc};
    return &self->face;
}
