/* Compiles a module into one object: declares its functions, has each translated, and places it. */
#include "compile.h"

#include "translate.h"

enum {
    /* See wasm_spend. Real programs use less than one for each byte. */
    BUDGET_BASE = 1 << 22,
    BUDGET_PER_BYTE = 8,
    NO_FUNCTION = -1,
};

typedef struct compilation {
    wasm_store *store;
    keel_compiler *compiler;
    wasm_module *module;
    wasm_escape escape;
    wasm_reader file; /* for errors that belong to no place */
    int64_t function; /* the one being translated */
    const keel_object *object;
    wasm_translator translator;
} compilation;

/* The code generator's errors are never the module's, but for its size. */
static void check_compiler(compilation *c)
{
    const keel_error *error = keel_compiler_error(c->compiler);
    if (!error || error->status == KEEL_OK)
        return;
    /* The message names the function already. */
    c->function = NO_FUNCTION;
    keel_fail(c->escape.error, error->status == KEEL_INVALID ? KEEL_UNSUPPORTED : error->status,
              "code generator: %s", error->message);
    longjmp(c->escape.jump, 1);
}

/* ---- The host's functions ---- */

static void bind_to_host(compilation *c, const wasm_import *import, const keel_binding *binding)
{
    wasm_entity *function = &c->module->entities[WASM_FUNCTION].items[import->index];
    keel_signature signature = wasm_type_of(c->module, function)->signature;
    signature.conv = KEEL_CONV_C;
    char text[128];
    keel_signature_write(&signature, text, sizeof text);
    if (strcmp(text, binding->signature) != 0) {
        const wasm_reader place = wasm_reader_of(import->name, &c->escape);
        wasm_reject(&place, KEEL_NOT_FOUND, "incompatible import type: %s is %s, not %s",
                    binding->name, binding->signature, text);
    }
    function->host = binding;
    function->name = import->name;
    function->is_imported = false;
}

static void find_host_functions(compilation *c)
{
    const wasm_host *host = c->store->options.host;
    for (uint32_t i = 0; host && i < c->module->imports.count; i++) {
        const wasm_import *import = &c->module->imports.items[i];
        if (import->kind != WASM_FUNCTION || !wasm_is_named(import->module, host->module))
            continue;
        for (size_t j = 0; j < host->function_count; j++)
            if (wasm_is_named(import->name, host->functions[j].name))
                bind_to_host(c, import, &host->functions[j]);
    }
}

static keel_symbol import_binding(keel_compiler *compiler, const keel_binding *binding)
{
    return keel_import_function(compiler, binding->name,
                                keel_sig_parse(compiler, binding->signature));
}

/* A function of Keel's convention that calls the C function, so that tables can hold it. */
static void build_host_function(compilation *c, const wasm_entity *function, keel_symbol callee)
{
    wasm_translator *t = &c->translator;
    const keel_signature *type = &wasm_type_of(c->module, function)->signature;
    keel_value result = keel_i32(t->fn, c->store->options.host->refusal);
    for (uint32_t i = 0; i < type->param_count; i++)
        t->list[i] = keel_param(t->fn, i);
    if (function->host->function)
        keel_call(t->fn, callee, t->list, &result);
    keel_ret(t->fn, &result, type->result_count);
}

/* ---- Declarations ---- */

static bool passes_funcref(const keel_signature *type)
{
    return memchr(type->params, WASM_FUNCREF, type->param_count) ||
           memchr(type->results, WASM_FUNCREF, type->result_count);
}

/* Whether a funcref of another instance can get in, or one of this instance out. If none can,
 * call_indirect need not switch the pins. */
static bool shares_functions(const wasm_module *module)
{
    for (wasm_kind kind = 0; kind < WASM_KIND_COUNT; kind++) {
        for (uint32_t i = 0; i < module->entities[kind].count; i++) {
            const wasm_entity *entity = wasm_entity_at(module, kind, i);
            if (!entity->is_imported && !entity->is_exported)
                continue;
            if (entity->type == WASM_FUNCREF)
                return true;
            if (kind == WASM_FUNCTION && ((entity->is_imported && entity->is_referenced) ||
                                          passes_funcref(&wasm_type_of(module, entity)->signature)))
                return true;
        }
    }
    return false;
}

/* The name that the module gives a function, or else one like "function 12". */
static const char *name_function(const wasm_entity *function, uint32_t index,
                                 wasm_printable *buffer)
{
    if (function->name.size)
        return wasm_print_name(function->name, buffer);
    static const char prefix[9] = "function ";
    char *text = buffer->text + sizeof buffer->text;
    *--text = '\0';
    do
        *--text = (char)('0' + index % 10);
    while (index /= 10);
    return memcpy(text - sizeof prefix, prefix, sizeof prefix);
}

static void declare_functions(compilation *c)
{
    wasm_translator *t = &c->translator;
    wasm_module *module = c->module;
    for (uint32_t i = 0; i < module->types.count; i++)
        *WASM_APPEND(&c->file, t->sigs) =
            keel_sig_of(c->compiler, &module->types.items[i].signature);

    for (uint32_t i = 0; i < module->entities[WASM_FUNCTION].count; i++) {
        wasm_entity *function = &module->entities[WASM_FUNCTION].items[i];
        if (function->is_imported)
            continue;
        wasm_printable name;
        function->symbol = keel_declare(c->compiler, name_function(function, i, &name),
                                        t->sigs.items[function->type_index]);
        if (function->is_exported || (module->has_start && module->start == i))
            keel_export(c->compiler, function->symbol);
    }
    for (wasm_helper helper = 0; helper < WASM_HELPER_COUNT; helper++)
        t->helpers[helper] = import_binding(c->compiler, &wasm_helpers[helper]);
}

/* ---- The whole module ---- */

/* No byte of code adds more to the stack than two of a type's lists. */
static uint32_t most_operands(const wasm_module *module)
{
    uint64_t longest = 1;
    for (uint32_t i = 0; i < module->types.count; i++) {
        const keel_signature *type = &module->types.items[i].signature;
        if (type->param_count + type->result_count > longest)
            longest = type->param_count + type->result_count;
    }
    const uint64_t most = 2 * longest * module->bytes.size;
    return most < WASM_MAX_OPERANDS ? (uint32_t)most : WASM_MAX_OPERANDS;
}

static void prepare_translator(compilation *c)
{
    wasm_translator *t = &c->translator;
    t->store = c->store;
    t->module = c->module;
    t->shares_functions = shares_functions(c->module);
    /* An alignment is only a hint, which a program may break. */
    if (c->module->entities[WASM_MEMORY].count)
        t->mem_flags = KEEL_MEM_LITTLE | KEEL_MEM_UNALIGNED |
                       (c->store->guards_memory ? KEEL_MEM_MAY_TRAP : 0);
    t->budget = BUDGET_BASE + (uint64_t)BUDGET_PER_BYTE * c->module->bytes.size;

    /* Frames point into the operands, so those never move. What is not used is not touched. */
    const uint32_t room = most_operands(c->module);
    WASM_RESERVE(&c->file, t->operands, room);
    t->limit = t->operands.items + room;
}

static void define_function(compilation *c, const wasm_entity *function)
{
    wasm_translator *t = &c->translator;
    keel_symbol callee = {0};
    if (function->host && function->host->function)
        callee = import_binding(c->compiler, function->host);
    t->fn = keel_fn_begin(c->compiler, function->symbol);
    keel_check_stack(t->fn, WASM_PIN_INSTANCE,
                     (int32_t)(WASM_HEADER_STACK_LIMIT * c->store->word_size));
    if (function->host)
        build_host_function(c, function, callee);
    else
        wasm_translate(t, function, &c->escape);
    if (keel_fn_end(t->fn) != KEEL_OK)
        check_compiler(c);
}

static void build_object(compilation *c)
{
    wasm_module *module = c->module;
    wasm_decode(module, &c->store->types, &c->escape);
    find_host_functions(c);
    if (!wasm_lay_out(module, c->store->word_size, c->store->guards_memory))
        wasm_reject(&c->file, KEEL_LIMIT, "an instance would need more than 2 GiB of records");

    keel_compiler_reset(c->compiler);
    declare_functions(c);
    prepare_translator(c);
    for (uint32_t i = 0; i < module->entities[WASM_FUNCTION].count; i++) {
        c->function = i;
        if (!wasm_entity_at(module, WASM_FUNCTION, i)->is_imported)
            define_function(c, wasm_entity_at(module, WASM_FUNCTION, i));
    }
    c->function = NO_FUNCTION;
    c->object = keel_compiler_finish(c->compiler);
    check_compiler(c);
}

static void try_build_object(compilation *c)
{
    if (setjmp(c->escape.jump) == 0)
        build_object(c);
}

static void free_translator(wasm_translator *t)
{
    keel_release(NULL, t->locals.items);
    keel_release(NULL, t->frames.items);
    keel_release(NULL, t->carriers.items);
    keel_release(NULL, t->targets.items);
    keel_release(NULL, t->operands.items);
    keel_release(NULL, t->sigs.items);
}

static keel_status locate_error(const compilation *c, keel_error *error)
{
    if (c->function == NO_FUNCTION)
        return error->status;
    const uint32_t index = (uint32_t)c->function;
    const wasm_bytes name = wasm_entity_at(c->module, WASM_FUNCTION, index)->name;
    if (name.size == 0)
        return keel_error_locate(error, "function %u", index);
    wasm_printable buffer;
    return keel_error_locate(error, "function %u (%s)", index, wasm_print_name(name, &buffer));
}

keel_status wasm_compile(wasm_store *store, const uint8_t *bytes, size_t size, wasm_module *module,
                         const keel_object **object, keel_error *error)
{
    *module = (wasm_module){.bytes = {bytes, (uint32_t)size}};
    if (size > WASM_MAX_MODULE_BYTES)
        return keel_fail(error, KEEL_LIMIT, "a module may have at most 1 GiB");
    compilation c = {.store = store,
                     .compiler = store->compiler,
                     .module = module,
                     .escape = {.error = error, .origin = bytes},
                     .function = NO_FUNCTION};
    c.file = wasm_reader_of(module->bytes, &c.escape);
    try_build_object(&c);
    free_translator(&c.translator);
    if (!c.object)
        return locate_error(&c, error);

    if (object)
        *object = c.object;
    if (!store->space)
        return KEEL_OK;
    module->code =
        keel_heap_place(store->heap, c.object, store->bindings.items, store->bindings.count, error);
    return module->code ? KEEL_OK : error->status;
}
