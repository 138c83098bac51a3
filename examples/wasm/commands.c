/* The commands that take one WASI program: run, snapshot and compile. */
#include "commands.h"

#include "compile.h"
#include "snapshot.h"
#include "wasi.h"

#include <keel/debug.h>
#include <keel/file.h>
#include <keel/inspect.h>

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct program {
    const char *path;
    bool is_image;
    keel_error error;
    wasi_state wasi;
    wasm_store *store;
    uint8_t *bytes;
    size_t size;
    wasm_module module;
    const keel_object *object;
    wasm_instance instance;
    wasm_restored restored;
    keel_addr entry; /* the funcref of _start */
} program;

static bool open_program(program *p, const wasm_command_line *line)
{
    *p = (program){.path = line->operands[0], .wasi = {.arguments = line->operands}};
    p->is_image = keel_is_image_file(p->path);
    wasm_options options = line->options;
    options.may_interpret &= !p->is_image; /* which has its tier already */
    options.host = &wasi_host;
    options.host_state = &p->wasi;
    p->store = wasm_store_new(&options, &p->error);
    return p->store;
}

/* Reports the error if there is one, and returns `code` if there is none. */
static int close_program(program *p, int code)
{
    if (p->error.status != KEEL_OK)
        fprintf(stderr, "keel-wasm: %s\n", p->error.message);
    wasm_module_free(&p->module);
    wasm_store_free(p->store);
    if (p->restored.image)
        keel_image_unload(p->restored.image);
    keel_release(NULL, p->bytes);
    return p->error.status == KEEL_OK ? code : EXIT_FAILURE;
}

/* Puts the path before an error that lacks it. */
static bool succeeded(program *p, keel_status status)
{
    if (status != KEEL_OK)
        keel_error_locate(&p->error, "%s", p->path);
    return status == KEEL_OK;
}

static bool read_module(program *p)
{
    p->bytes = keel_file_read(p->path, NULL, &p->size, &p->error);
    return p->bytes;
}

static bool compile(program *p)
{
    return succeeded(p,
                     wasm_compile(p->store, p->bytes, p->size, &p->module, &p->object, &p->error));
}

static keel_status instantiate(program *p)
{
    const wasm_export *start = wasm_find_export(&p->module, wasm_bytes_of("_start"));
    if (!start || start->kind != WASM_FUNCTION)
        return keel_fail(&p->error, KEEL_NOT_FOUND, "the module exports no function `_start`");
    const keel_signature *type =
        &wasm_type_of(&p->module, wasm_entity_at(&p->module, WASM_FUNCTION, start->index))
             ->signature;
    if (type->param_count || type->result_count)
        return keel_fail(&p->error, KEEL_INVALID, "`_start` must have no parameters or results");

    const keel_status status =
        wasm_instantiate(p->store, &p->module, NULL, NULL, &p->instance, &p->error);
    if (status == KEEL_OK)
        p->entry = wasm_address_of(p->store, &p->instance, WASM_FUNCTION, start->index);
    return status;
}

/* ---- Dumping the code ---- */

/* A line as perf reads it: start and size in hex, then the name. */
static void write_function(const keel_item *item, void *map)
{
    if (item->kind == KEEL_ITEM_FUNCTION)
        fprintf(map, "%" PRIx32 " %" PRIx32 " %s\n", item->offset, item->size, item->name);
}

static bool save(program *p, const char *path, const void *bytes, size_t size)
{
    return keel_file_replace(path, &(keel_file_piece){bytes, size}, 1, &p->error) == KEEL_OK;
}

static bool dump_map(program *p, const char *path)
{
    char *text = NULL;
    size_t size = 0;
    FILE *map = open_memstream(&text, &size);
    if (map)
        keel_object_walk(p->object, write_function, map);
    const bool is_whole = map && !ferror(map);
    if (!map || fclose(map) != 0 || !is_whole)
        keel_fail(&p->error, KEEL_NO_MEMORY, "%s: out of memory", path);
    else
        save(p, path, text, size);
    free(text);
    return p->error.status == KEEL_OK;
}

static bool dump_code(program *p, const char *path)
{
    /* Once the code is saved, its path is known to fit. */
    char map[PATH_MAX + sizeof ".map"];
    snprintf(map, sizeof map, "%s.map", path);
    return save(p, path, p->object->bytes, p->object->size) && dump_map(p, map);
}

/* ---- The commands ---- */

static bool start_perf_map(program *p)
{
    const keel_debug_options perf = {.tools = KEEL_DEBUG_PERF_MAP};
    return keel_debug_start(p->store->heap, &perf, &p->error) == KEEL_OK;
}

static bool load(program *p)
{
    if (!p->is_image && !read_module(p))
        return false;
    /* The first look passes over a pipe, or a file that it could not open. */
    if (!p->is_image && !keel_is_image(p->bytes, p->size))
        return compile(p) && succeeded(p, instantiate(p));
    if (wasm_restore(p->store, p->path, &p->restored, &p->error) != KEEL_OK)
        return false;
    p->entry = p->restored.entry;
    return true;
}

int wasm_run_command(const wasm_command_line *line)
{
    program p;
    if (open_program(&p, line) && (!line->perf_map || start_perf_map(&p)) && load(&p))
        succeeded(&p, wasm_call(p.store, p.entry, NULL, NULL, &p.error));
    if (p.store && p.store->cause == WASM_TRAP_EXIT)
        p.error.status = KEEL_OK;
    return close_program(&p, (int)(p.wasi.exit_code & 0xff));
}

int wasm_snapshot_command(const wasm_command_line *line)
{
    program p;
    if (open_program(&p, line) && read_module(&p) && compile(&p) && succeeded(&p, instantiate(&p)))
        wasm_snapshot(p.store, &p.instance, p.object, p.entry, line->output, &p.error);
    return close_program(&p, EXIT_SUCCESS);
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool time_compiles(program *p, uint32_t repeat, double *best)
{
    for (uint32_t i = 0; i < repeat; i++) {
        wasm_module_free(&p->module);
        const double start = milliseconds();
        if (!compile(p))
            return false;
        const double time = milliseconds() - start;
        if (i == 0 || time < *best)
            *best = time;
    }
    return true;
}

int wasm_compile_command(const wasm_command_line *line)
{
    program p;
    double best = 0;
    if (open_program(&p, line) && read_module(&p) && time_compiles(&p, line->repeat, &best) &&
        (!line->dump || dump_code(&p, line->dump)))
        printf("compile_ms=%.3f code_bytes=%" PRIu32 "\n", best, p.object->size);
    return close_program(&p, EXIT_SUCCESS);
}
