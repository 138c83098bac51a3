/* The test VM's allocator, its model, and a world that uses all of it. */
#include "vm.h"

#include <stdlib.h>

static const keel_tag tags[] = {
    {1, 0, KEEL_TAG_SIGNED},
    {7, TAG_PAIR, KEEL_TAG_POINTER},
    {7, TAG_HEADED, KEEL_TAG_POINTER},
    {7, TAG_CONSTANT_PAIR, KEEL_TAG_POINTER},
};

static const keel_node_kind kinds[KIND_COUNT] = {
    [PAIR] = {"pair", "value value", KEEL_NODE_MUTABLE, {0}},
    [CONSTANT_PAIR] = {"constant", "value value", KEEL_NODE_IMMUTABLE, {0}},
    [VECTOR] = {"vector", "header value*", KEEL_NODE_MUTABLE, {KEEL_LENGTH_WORDS, LENGTH_SHIFT, 0}},
    [STRING] = {"string", "header u8*", KEEL_NODE_IMMUTABLE, {KEEL_LENGTH_BYTES, LENGTH_SHIFT, 0}},
    [GENSYM] = {"gensym", "header u8*", KEEL_NODE_UNIQUE, {KEEL_LENGTH_BYTES, LENGTH_SHIFT, 0}},
    [FLONUM] = {"flonum", "header f64", KEEL_NODE_IMMUTABLE, {0}},
    [CLOSURE] = {"closure", "header pointer host value*", KEEL_NODE_MUTABLE, {0}},
    [SLICE] = {"slice", "header pointer end", KEEL_NODE_IMMUTABLE, {0}},
    [RECORD] = {"record", "header u8 i64 scratch value u16", KEEL_NODE_MUTABLE, {0}},
};

int host_datum;
const keel_image *vm_image;

int64_t negate(int64_t x)
{
    return -x;
}

static const keel_binding *bindings(void)
{
    static keel_binding all[4];
    memcpy(all, sample_options(keel_host_space()).bindings, 2 * sizeof *all);
    all[2] = (keel_binding){"negate", "(i64)->i64", (void (*)(void))negate, 0};
    all[3] = (keel_binding){"host_datum", NULL, NULL, (uintptr_t)&host_datum};
    return all;
}

static struct {
    uint8_t *bytes;
    size_t size;
    size_t used;
    size_t gap;
    KEEL_ARRAY(value) strings;
} heap;

void heap_start(size_t size, uint8_t junk, size_t gap)
{
    uint8_t *bytes = malloc(size);
    cr_assert(bytes);
    free(heap.bytes);
    heap.bytes = memset(bytes, junk, size);
    heap.size = size;
    heap.used = 0;
    heap.gap = gap;
    heap.strings.count = 0;
}

static value allocate(size_t size)
{
    size_t start = heap.used + heap.gap;
    heap.used = start + (size_t)keel_align_up(size, 8);
    if (heap.used > heap.size)
        cr_assert_fail("the heap is full");
    return (value)heap.bytes + start;
}

value cons(value car, value cdr)
{
    value pair = allocate(2 * sizeof(value)) + TAG_PAIR;
    fields(pair)[0] = car;
    fields(pair)[1] = cdr;
    return pair;
}

value constant(value car, value cdr)
{
    return cons(car, cdr) - TAG_PAIR + TAG_CONSTANT_PAIR;
}

value headed(kind which, size_t length, size_t size)
{
    value node = allocate(size) + TAG_HEADED;
    fields(node)[0] = length << LENGTH_SHIFT | which;
    return node;
}

value vector(size_t count, const value *items)
{
    value node = headed(VECTOR, count, (1 + count) * WORD);
    memcpy(fields(node) + 1, items, count * WORD);
    return node;
}

value string(const char *characters)
{
    size_t length = strlen(characters);
    value node = headed(STRING, length, WORD + length);
    memcpy(fields(node) + 1, characters, length);
    cr_assert(KEEL_PUSH(NULL, heap.strings, node));
    return node;
}

value flonum(double number)
{
    value node = headed(FLONUM, 0, 16);
    memcpy((char *)fields(node) + 8, &number, sizeof number);
    return node;
}

value closure(keel_addr code, value host, value captured)
{
    value node = headed(CLOSURE, 1, 4 * sizeof(value));
    fields(node)[1] = (value)code;
    fields(node)[2] = host;
    fields(node)[3] = captured;
    return node;
}

static bool describe(void *self, keel_addr tagged, keel_node *node)
{
    (void)self;
    if (node->address - (uintptr_t)heap.bytes >= heap.used &&
        !(vm_image && keel_image_segment_of(vm_image, node->address)))
        return false;
    if ((tagged & 7) == TAG_HEADED) {
        value header = fields((value)tagged)[0];
        node->kind = (uint8_t)header;
        node->count = header >> LENGTH_SHIFT;
    } else {
        node->kind = (tagged & 7) == TAG_PAIR ? PAIR : CONSTANT_PAIR;
    }
    return true;
}

/* Only the heap's strings have plain pointers into them. */
static bool describe_interior(void *self, keel_addr address, keel_node *node)
{
    for (uint32_t i = 0; i < heap.strings.count; i++) {
        value candidate = heap.strings.items[i];
        node->address = candidate - TAG_HEADED;
        if (address - node->address < WORD + (fields(candidate)[0] >> LENGTH_SHIFT))
            return describe(self, candidate, node);
    }
    return false;
}

keel_graph vm_graph(void)
{
    return (keel_graph){.model = {tags, KEEL_COUNT(tags), kinds, KIND_COUNT, 0},
                        .describe = describe,
                        .describe_interior = describe_interior,
                        .bindings = bindings(),
                        .binding_count = 4};
}

keel_image_writer *tagged_writer(const keel_machine *machine)
{
    keel_image_writer *writer = keel_image_writer_new(machine, SAMPLE_TAG, NULL, NULL);
    cr_assert(writer);
    return writer;
}

keel_image_writer *vm_writer(value root, bool merge)
{
    keel_image_writer *writer = tagged_writer(keel_host_machine());
    keel_graph graph = vm_graph();
    graph.merge = merge;
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "root", root);
    return writer;
}

void save_as(keel_image_writer *writer, const char *path)
{
    keel_error error;
    cr_assert_eq(keel_image_save(writer, path, &error), KEEL_OK, "%s", error.message);
    keel_image_writer_free(writer);
}

keel_image *vm_load(const char *path, keel_image_position position, keel_image *parent)
{
    keel_image_options options = {.vm_tag = SAMPLE_TAG,
                                  .bindings = bindings(),
                                  .binding_count = 4,
                                  .position = position,
                                  .parent = parent};
    keel_error error;
    keel_image *image = keel_image_load(path, &options, &error);
    cr_assert(image, "%s", error.message);
    return image;
}

size_t size_of(const char *path)
{
    file_bytes file = read_file(path);
    free(file.bytes);
    return file.size;
}

enum {
    RING = 1,
    TEXT,
    TEXT_AGAIN,
    EQUAL_TEXT,
    NUMBER,
    FUNCTION,
    DATUM,
    PART,
    FIELDS,
    EMPTY,
    MIXED,
};

value world_new(void)
{
    value ring = cons(fixnum(-5), NIL);
    fields(ring)[1] = cons(fixnum(6), ring);
    cons(string("garbage"), ring);
    value hello = string("hello");

    /* It ends where the next node starts. */
    value letters = string(&"abcdefghijklmnopqrstuvwx"[WORD]);
    value slice = headed(SLICE, 0, 3 * sizeof(value));
    fields(slice)[1] = (value)(text(letters) + 21 - WORD);
    fields(slice)[2] = (value)(text(letters) + 24 - WORD);

    value fixed = headed(RECORD, 0, sizeof(record));
    record *r = (record *)fields(fixed);
    r->small = 200;
    r->big = INT64_MIN + 1;
    r->mark = fixed;
    r->next = fixed;
    r->last = 60000;

    value equal = string("hello");
    value number = flonum(-1.5);
    value function = closure(0, (value)negate, ring);
    value datum = closure(0, (value)&host_datum, NIL);
    value empty = string("");
    value mixed = constant(ring, constant(hello, NIL));
    return VECTOR_OF(ring, hello, hello, equal, number, function, datum, slice, fixed, empty,
                     mixed);
}

void world_check(value world)
{
    const value *item = fields(world);
    cr_assert_eq(world & 7, TAG_HEADED);
    cr_assert_eq(item[0], MIXED << LENGTH_SHIFT | VECTOR);
    value ring = item[RING];
    cr_assert_eq(fields(ring)[0], fixnum(-5));
    cr_assert_eq(fields(fields(ring)[1])[0], fixnum(6));
    cr_assert_eq(fields(fields(ring)[1])[1], ring);
    cr_assert_eq(item[TEXT], item[TEXT_AGAIN]);
    cr_assert_arr_eq(text(item[TEXT]), "hello", 5);
    cr_assert_arr_eq(text(item[EQUAL_TEXT]), "hello", 5);
    cr_assert_arr_eq((char *)fields(item[NUMBER]) + 8, &(double){-1.5}, 8);
    cr_assert_eq(fields(item[FUNCTION])[2], (value)negate);
    cr_assert_eq(fields(item[FUNCTION])[3], ring);
    cr_assert_eq(fields(item[DATUM])[2], (value)&host_datum);
    const value *slice = fields(item[PART]);
    cr_assert_eq(slice[2] - slice[1], 3);
    cr_assert_arr_eq(pointer(slice[1]), "vwx", 3);
    const record *r = (const record *)fields(item[FIELDS]);
    cr_assert(r->small == 200 && r->big == INT64_MIN + 1 && r->last == 60000);
    cr_assert(r->mark == 0 && r->next == item[FIELDS]);
    cr_assert_eq(fields(item[EMPTY])[0], STRING);
    cr_assert_eq(fields(item[MIXED])[0], ring);
    cr_assert_eq(fields(fields(item[MIXED])[1])[0], item[TEXT]);
}
