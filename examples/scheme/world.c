/* A world is the symbols, all that they reach, and the code. This starts, saves and restores one.
 */
#include "primitives.h"
#include "routines.h"
#include "threads.h"
#include "units.h"

#include <keel/graph.h>
#include <keel/saving.h>

shared_state state;
machine vm;

static const keel_tag tags[] = {
    {1, 0, KEEL_TAG_SIGNED},
    {TAG_MASK, TAG_PAIR, KEEL_TAG_POINTER},
    {TAG_MASK, TAG_OBJECT, KEEL_TAG_POINTER},
    {TAG_MASK, TAG_FLONUM, KEEL_TAG_POINTER},
};

static const keel_node_kind kinds[] = {
    [PAIR] = {"pair", "value value", .storage = KEEL_NODE_MUTABLE},
    [FLONUM] = {"flonum", "header f64", .storage = KEEL_NODE_IMMUTABLE},
    [STRING] = {"string", "header u32*", .storage = KEEL_NODE_MUTABLE},
    [NAME] = {"name", "header u8*", .storage = KEEL_NODE_IMMUTABLE},
    [VECTOR] = {"vector", "header value*", .storage = KEEL_NODE_MUTABLE},
    [SYMBOL] = {"symbol", "header value*", .storage = KEEL_NODE_MUTABLE},
    [CLOSURE] = {"closure", "header value*", .storage = KEEL_NODE_UNIQUE},
    [CODE] = {"code", "header pointer value*", .storage = KEEL_NODE_MUTABLE},
    [BOX] = {"box", "header value*", .storage = KEEL_NODE_MUTABLE},
    [VALUES] = {"values", "header value*", .storage = KEEL_NODE_UNIQUE},
    [RECORD] = {"record", "header value*", .storage = KEEL_NODE_MUTABLE},
    [ERROR] = {"error", "header value*", .storage = KEEL_NODE_UNIQUE},
    [CHANNEL] = {"channel", "header value*", .storage = KEEL_NODE_MUTABLE},
    [THREAD] = {"thread", "header scratch value*", .storage = KEEL_NODE_MUTABLE},
};

static bool describe(void *unused, keel_addr pointer, keel_node *node)
{
    (void)unused;
    const scm_kind what = kind_of((scm)pointer);
    node->kind = what;
    if (what != PAIR)
        node->count = length_of((scm)pointer) - (what == CODE || what == THREAD);
    return true;
}

static const struct {
    const char *name;
    scm *place;
} roots[] = {{"symbols", &vm.symbols}, {"routines", &vm.routines}, {"raise", &state.raise}};

/* Code knows primitives by number, so an image suits only a VM that numbers them the same. */
static const char *vm_tag(void)
{
    static char text[32];
    snprintf(text, sizeof text, "keel-scheme 1 %08x", hash_of_primitives());
    return text;
}

static void start_memory(void)
{
    start_heap();
    vm.code = keel_heap_new(keel_host_space(), NULL, &vm.error);
    require(vm.code);
}

static void settle_tier(void)
{
    if (vm.compiler.tier == KEEL_TIER_INTERP)
        return;
    const keel_status status = keel_heap_prepare_code(vm.code, &vm.error);
    if (status == KEEL_UNSUPPORTED && !vm.is_tier_named)
        vm.compiler.tier = KEEL_TIER_INTERP;
    else
        require(status == KEEL_OK);
}

void start_world(void)
{
    start_memory();
    settle_tier();
    start_symbols();
    start_routines();
    state.raise = builtin("raise");
}

void restore_world(const char *path, keel_image_options how)
{
    how.vm_tag = vm_tag();
    how.bindings = c_bindings;
    how.binding_count = BINDING_COUNT;
    vm.image = keel_image_load(path, &how, &vm.error);
    require(vm.image);
    start_memory();
    require(keel_heap_adopt_shelf(vm.code, keel_image_shelf(vm.image), &vm.error) == KEEL_OK);
    for (size_t i = 0; i < KEEL_COUNT(roots); i++)
        *roots[i].place = (scm)keel_image_root(vm.image, roots[i].name);
}

/* Machine code cannot call interpreted code, so new code is of the kind that the image has. */
static const keel_compiler_options *compiler_options(void)
{
    if (vm.image && keel_image_shelf(vm.image)->interpreted_code.size > 0)
        vm.compiler.tier = KEEL_TIER_INTERP;
    else if (vm.image && vm.compiler.tier == KEEL_TIER_INTERP)
        abandon("the image has machine code, which interpreted code cannot join");
    return &vm.compiler;
}

keel_keeper *keeper(void)
{
    if (!vm.keeper)
        vm.keeper = keel_keeper_new(compiler_options(), &vm.error);
    require(vm.keeper);
    return vm.keeper;
}

static bool write_image(keel_image_writer *writer, const char *path)
{
    const keel_graph graph = {
        .model = {tags, KEEL_COUNT(tags), kinds, KEEL_COUNT(kinds), ALIGNMENT},
        .describe = describe};
    keel_image_set_graph(writer, &graph);
    for (size_t i = 0; i < KEEL_COUNT(roots); i++)
        keel_image_add_value(writer, roots[i].name, *roots[i].place);
    return keel_heap_each_snapshot(vm.code, keel_image_add_snapshot, writer, &vm.error) ==
               KEEL_OK &&
           keel_image_save(writer, path, &vm.error) == KEEL_OK;
}

static scm save_image(const call *c)
{
    if (other_threads() != NIL)
        return refuse(c, other_threads(), "these threads have not finished:");
    const char *path = encode_string(c->args[0]);
    keel_image_writer *writer =
        keel_image_writer_new(keel_host_machine(), vm_tag(), NULL, &vm.error);
    const bool is_saved = writer && write_image(writer, path);
    keel_image_writer_free(writer);
    return is_saved ? UNSPECIFIED : refuse(c, NIL, vm.error.message);
}

static scm is_relocated(const call *c)
{
    (void)c;
    return boolean(vm.image && keel_image_relocated(vm.image));
}

const primitive world_primitives[] = {
    {"save-image", "s", save_image, 0},
    {"image-relocated?", "", is_relocated, 0},
    {0},
};
