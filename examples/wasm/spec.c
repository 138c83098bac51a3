/* Runs test scripts in the JSON form that wast2json writes.
 *
 * A module must be refused at the stage that the script names, and a trap or a failure to link must
 * be of the kind that it names. The words of other errors are free. */
#include "commands.h"
#include "compile.h"
#include "instance.h"
#include "spectest.h"

#include <keel/file.h>

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each lasts to the end of the script, since another instance's table may hold its functions. */
typedef struct loaded {
    struct loaded *older;
    uint8_t *bytes;
    wasm_module module;
    wasm_instance instance;
} loaded;

typedef struct named {
    wasm_bytes name;
    const wasm_instance *instance; /* NULL if its module failed */
} named;

typedef KEEL_ARRAY(named) names;

typedef struct tally {
    uint32_t passed;
    uint32_t failed;
    uint32_t skipped;
} tally;

typedef struct script {
    const char *path;
    wasm_store *store;
    loaded *newest;
    names defined;    /* by `module`; the last is the current one */
    names registered; /* for imports */
    keel_error error;
    const keel_type *result_types; /* of the last action */
    uint32_t result_count;
    uint64_t results[WASM_MAX_ARITY];
} script;

/* What goes wrong with a script itself has a status that no assertion expects. */
#define FAIL(s, ...) keel_fail(&(s)->error, KEEL_SYSTEM, __VA_ARGS__)

/* A member that is missing, or is no string, reads as "". */
static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static wasm_bytes name_of(const json_t *object, const char *key)
{
    return (wasm_bytes){(const uint8_t *)text_of(object, key),
                        (uint32_t)json_string_length(json_object_get(object, key))};
}

static bool has_text(const json_t *object, const char *key, const char *text)
{
    return strcmp(text_of(object, key), text) == 0;
}

/* ---- Modules ---- */

static keel_status add_name(script *s, names *list, wasm_bytes name, const wasm_instance *instance)
{
    return KEEL_PUSH(NULL, *list, (named){name, instance}) ? KEEL_OK : FAIL(s, "out of memory");
}

static const wasm_instance *find_name(wasm_bytes name, void *list)
{
    const names *known = list;
    for (uint32_t i = known->count; i-- > 0;)
        if (wasm_compare_bytes(known->items[i].name, name) == 0)
            return known->items[i].instance;
    return NULL;
}

/* The instance that `key` names, or else the current one. */
static const wasm_instance *instance_of(script *s, const json_t *object, const char *key)
{
    const wasm_instance *instance = NULL;
    if (json_object_get(object, key))
        instance = find_name(name_of(object, key), &s->defined);
    else if (s->defined.count)
        instance = s->defined.items[s->defined.count - 1].instance;
    if (!instance)
        FAIL(s, "there is no module to use");
    return instance;
}

static loaded *new_module(script *s)
{
    loaded *module = keel_allocate(NULL, sizeof *module);
    if (!module) {
        FAIL(s, "out of memory");
        return NULL;
    }
    module->older = s->newest;
    s->newest = module;
    return module;
}

static keel_status instantiate(script *s, loaded *module)
{
    return wasm_instantiate(s->store, &module->module, find_name, &s->registered, &module->instance,
                            &s->error);
}

/* Compiles the command's file, which is beside the script. */
static keel_status compile(script *s, const json_t *command)
{
    loaded *module = new_module(s);
    const char *slash = strrchr(s->path, '/');
    char *path = NULL;
    if (!module || asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - s->path) : 0, s->path,
                            text_of(command, "filename")) < 0)
        return FAIL(s, "out of memory");
    size_t size = 0;
    module->bytes = keel_file_read(path, NULL, &size, &s->error);
    free(path);
    if (!module->bytes)
        return KEEL_SYSTEM;
    return wasm_compile(s->store, module->bytes, size, &module->module, NULL, &s->error);
}

static keel_status load_module(script *s, const json_t *command)
{
    const keel_status status = compile(s, command);
    return status == KEEL_OK ? instantiate(s, s->newest) : status;
}

static keel_status define_module(script *s, const json_t *command)
{
    const keel_status status = load_module(s, command);
    const wasm_instance *instance = status == KEEL_OK ? &s->newest->instance : NULL;
    return add_name(s, &s->defined, name_of(command, "name"), instance) ? KEEL_SYSTEM : status;
}

static keel_status register_module(script *s, const json_t *command)
{
    const wasm_instance *instance = instance_of(s, command, "name");
    return instance ? add_name(s, &s->registered, name_of(command, "as"), instance) : KEEL_SYSTEM;
}

static bool register_spectest(script *s)
{
    loaded *module = new_module(s);
    return module &&
           wasm_compile(s->store, wasm_spectest.start, wasm_spectest.size, &module->module, NULL,
                        &s->error) == KEEL_OK &&
           instantiate(s, module) == KEEL_OK &&
           add_name(s, &s->registered, wasm_bytes_of("spectest"), &module->instance) == KEEL_OK;
}

/* ---- Values and actions ---- */

/* Reads a value's bits. The script's externref n is n + 1 here, since 0 is null. */
static bool read_value(const json_t *value, keel_type type, uint64_t *bits)
{
    *bits = 0;
    if (!has_text(value, "type", wasm_type_name(type)))
        return false;
    if (has_text(value, "value", "null"))
        return wasm_is_ref(type);
    const char *text = text_of(value, "value");
    char *end = NULL;
    errno = 0;
    *bits = strtoull(text, &end, 10) + (type == WASM_EXTERNREF);
    return type != WASM_FUNCREF && end != text && !*end && errno == 0 &&
           (keel_type_size(type, 8) == 8 || *bits <= UINT32_MAX);
}

static bool is_expected(const json_t *value, keel_type type, uint64_t bits)
{
    if (keel_type_is_float(type) && has_text(value, "type", wasm_type_name(type))) {
        const uint64_t sign = type == KEEL_F32 ? KEEL_BIT(31) : KEEL_BIT(63);
        const uint64_t quiet_nan = type == KEEL_F32 ? 0x7fc00000 : UINT64_C(0x7ff8) << 48;
        if (has_text(value, "value", "nan:canonical"))
            return (bits & ~sign) == quiet_nan;
        if (has_text(value, "value", "nan:arithmetic"))
            return (bits & quiet_nan) == quiet_nan;
    }
    uint64_t expected = 0;
    return read_value(value, type, &expected) && bits == expected;
}

static keel_status invoke(script *s, const keel_signature *type, keel_addr function,
                          const json_t *values)
{
    uint64_t args[WASM_MAX_ARITY];
    if (json_array_size(values) != type->param_count)
        return FAIL(s, "the function takes %u arguments", type->param_count);
    for (uint32_t i = 0; i < type->param_count; i++)
        if (!read_value(json_array_get(values, i), type->params[i], &args[i]))
            return FAIL(s, "argument %u is no %s", i + 1, wasm_type_name(type->params[i]));
    s->result_types = type->results;
    s->result_count = type->result_count;
    return wasm_call(s->store, function, args, s->results, &s->error);
}

static keel_status perform(script *s, const json_t *command)
{
    const json_t *action = json_object_get(command, "action");
    const wasm_instance *instance = instance_of(s, action, "module");
    if (!instance)
        return KEEL_SYSTEM;
    const wasm_kind kind = has_text(action, "type", "get") ? WASM_GLOBAL : WASM_FUNCTION;
    const wasm_export *export = wasm_find_export(instance->module, name_of(action, "field"));
    if (!export || export->kind != kind)
        return FAIL(s, "the module exports no %s \"%s\"", wasm_kind_names[kind],
                    text_of(action, "field"));

    const wasm_entity *entity = wasm_entity_at(instance->module, kind, export->index);
    const keel_addr address = wasm_address_of(s->store, instance, kind, export->index);
    if (kind == WASM_FUNCTION)
        return invoke(s, &wasm_type_of(instance->module, entity)->signature, address,
                      json_object_get(action, "args"));
    s->result_types = &entity->type;
    s->result_count = 1;
    s->results[0] = wasm_load(s->store, address, entity->type);
    return KEEL_OK;
}

static keel_status compare_results(script *s, const json_t *command)
{
    const keel_status status = perform(s, command);
    if (status != KEEL_OK)
        return status;
    const json_t *expected = json_object_get(command, "expected");
    if (json_array_size(expected) != s->result_count)
        return FAIL(s, "expected %zu results, got %u", json_array_size(expected), s->result_count);
    for (uint32_t i = 0; i < s->result_count; i++) {
        const json_t *value = json_array_get(expected, i);
        if (!is_expected(value, s->result_types[i], s->results[i]))
            return FAIL(s, "result %u: expected %s %s, got %s %" PRIu64 " (0x%" PRIx64 ")", i + 1,
                        text_of(value, "type"), text_of(value, "value"),
                        wasm_type_name(s->result_types[i]), s->results[i], s->results[i]);
    }
    return KEEL_OK;
}

/* ---- Commands ---- */

static const struct step {
    const char *type;
    keel_status (*run)(script *s, const json_t *command);
    keel_status expected;
} steps[] = {
    {"module", define_module, KEEL_OK},
    {"register", register_module, KEEL_OK},
    {"action", perform, KEEL_OK},
    {"assert_return", compare_results, KEEL_OK},
    {"assert_trap", perform, KEEL_TRAPPED},
    {"assert_exhaustion", perform, KEEL_TRAPPED},
    {"assert_malformed", compile, KEEL_MALFORMED},
    {"assert_invalid", compile, KEEL_INVALID},
    {"assert_unlinkable", load_module, KEEL_NOT_FOUND},
    {"assert_uninstantiable", load_module, KEEL_TRAPPED},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A script may shorten the name of a trap, or add an index to it. */
static bool is_right_kind(const script *s, keel_status status, const char *wanted)
{
    if (status == KEEL_TRAPPED) {
        const char *found = wasm_trap_text(s->store->cause);
        return starts_with(found, wanted) || starts_with(wanted, found);
    }
    return status != KEEL_NOT_FOUND || starts_with(s->error.message, wanted);
}

/* False leaves the reason in the script's error. */
static bool run_command(script *s, const json_t *command)
{
    for (size_t i = 0; i < KEEL_COUNT(steps); i++) {
        if (!has_text(command, "type", steps[i].type))
            continue;
        const char *wanted = text_of(command, "text");
        const keel_status status = steps[i].run(s, command);
        if (status == steps[i].expected && is_right_kind(s, status, wanted))
            return true;
        if (status == KEEL_OK)
            FAIL(s, "expected \"%s\", but it succeeded", wanted);
        else if (steps[i].expected != KEEL_OK)
            keel_error_locate(&s->error, "expected \"%s\", but got another error", wanted);
        return false;
    }
    FAIL(s, "unknown command");
    return false;
}

static void run_commands(script *s, const json_t *root, tally *total)
{
    const json_t *commands = json_object_get(root, "commands");
    for (size_t i = 0; i < json_array_size(commands); i++) {
        const json_t *command = json_array_get(commands, i);
        const bool is_assertion = starts_with(text_of(command, "type"), "assert_");
        if (is_assertion && has_text(command, "module_type", "text")) {
            total->skipped++;
        } else if (run_command(s, command)) {
            total->passed += is_assertion;
        } else {
            total->failed++;
            fprintf(stderr, "%s:%" JSON_INTEGER_FORMAT ": %s: %s\n",
                    text_of(root, "source_filename"),
                    json_integer_value(json_object_get(command, "line")), text_of(command, "type"),
                    s->error.message);
        }
    }
}

/* ---- Scripts ---- */

/* A script's JSON is many small blocks that all last to its end, so they are cut from chunks. */
typedef struct chunk {
    struct chunk *older;
    size_t room;
    _Alignas(max_align_t) uint8_t bytes[];
} chunk;

enum {
    CHUNK_SIZE = 256 << 10
};

static chunk *newest_chunk; /* Jansson passes no state to an allocator */
static bool lacked_chunk;   /* and does not report each allocation that fails */

static void *cut_block(size_t size)
{
    size = (size_t)keel_align_up(size, _Alignof(max_align_t));
    if (!newest_chunk || newest_chunk->room < size) {
        const size_t room = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        chunk *added = malloc(sizeof *added + room);
        lacked_chunk |= !added;
        if (!added)
            return NULL;
        *added = (chunk){newest_chunk, room};
        newest_chunk = added;
    }
    newest_chunk->room -= size;
    return newest_chunk->bytes + newest_chunk->room;
}

static void leave_block(void *block)
{
    (void)block;
}

static void free_chunks(void)
{
    while (newest_chunk) {
        chunk *older = newest_chunk->older;
        free(newest_chunk);
        newest_chunk = older;
    }
}

static json_t *read_script(script *s)
{
    size_t size = 0;
    uint8_t *text = keel_file_read(s->path, NULL, &size, &s->error);
    if (!text)
        return NULL;
    json_error_t problem;
    lacked_chunk = false;
    json_t *root = json_loadb((const char *)text, size, JSON_ALLOW_NUL, &problem);
    keel_release(NULL, text);
    if (lacked_chunk)
        keel_fail(&s->error, KEEL_NO_MEMORY, "%s: out of memory for the script", s->path);
    else if (json_is_array(json_object_get(root, "commands")))
        return root;
    else if (root)
        FAIL(s, "%s: there is no list of commands", s->path);
    else
        FAIL(s, "%s:%d: %s", s->path, problem.line, problem.text);
    return NULL;
}

static void run_script(const char *path, const wasm_options *options, tally *total)
{
    script s = {.path = path};
    json_t *root = read_script(&s);
    s.store = root ? wasm_store_new(options, &s.error) : NULL;
    if (s.store && register_spectest(&s)) {
        run_commands(&s, root, total);
    } else {
        total->failed++;
        fprintf(stderr, "keel-wasm: %s\n", s.error.message);
    }

    while (s.newest) {
        loaded *module = s.newest;
        s.newest = module->older;
        wasm_module_free(&module->module);
        keel_release(NULL, module->bytes);
        keel_release(NULL, module);
    }
    keel_release(NULL, s.defined.items);
    keel_release(NULL, s.registered.items);
    wasm_store_free(s.store);
    free_chunks();
}

int wasm_spec_command(const wasm_command_line *line)
{
    tally total = {0};
    json_set_alloc_funcs(cut_block, leave_block);
    for (char *const *path = line->operands; *path; path++)
        run_script(*path, &line->options, &total);
    printf("%u passed, %u failed, %u skipped\n", total.passed, total.failed, total.skipped);
    return total.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
