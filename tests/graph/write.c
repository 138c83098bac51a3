/* Writing from a graph: what the image holds, and what it leaves out. */
#include "nodes.h"
#include "vm.h"

#include <stdlib.h>

LOADER_SUITE(graph);

enum {
    SMALL_HEAP = 1 << 20,
#ifdef FULL_SIZE
    LONG_LIST = 10000000,
#else
    LONG_LIST = 200000,
#endif
    DEEP_LIST = LONG_LIST / 20,
};

Test(graph, every_kind_survives_at_its_own_address_and_relocated)
{
    heap_start(SMALL_HEAP, 0xee, 0);
    save(vm_writer(world_new(), false));
    heap_start(SMALL_HEAP, 0, 0);
    for (int i = 0; i < 2; i++) {
        keel_image *image = vm_load(IMAGE, i ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_ANYWHERE, NULL);
        world_check(root_of(image));
        cr_assert_eq(keel_image_segment_of(image, root_of(image)), KEEL_SEGMENT_MUTABLE);
        cr_assert_eq(keel_image_segment_of(image, fields(root_of(image))[2]),
                     KEEL_SEGMENT_IMMUTABLE);
        keel_image_unload(image);
    }
}

Test(graph, the_same_heap_gives_the_same_bytes_wherever_it_lies_and_whatever_is_around_it)
{
    for (int merge = 0; merge < 2; merge++) {
        heap_start(SMALL_HEAP, 0x00, 0);
        save_as(vm_writer(world_new(), merge), "one.img");
        heap_start(SMALL_HEAP, 0xa5, 5000);
        save_as(vm_writer(world_new(), merge), "other.img");
        assert_same_files("one.img", "other.img");
    }
}

Test(graph, garbage_is_left_out)
{
    heap_start(SMALL_HEAP, 0, 0);
    save(vm_writer(world_new(), false));
    file_bytes file = read_file(IMAGE);
    cr_assert(memmem(file.bytes, file.size, "hello", 5));
    cr_assert(!memmem(file.bytes, file.size, "garbage", 7));
    free(file.bytes);
}

Test(graph, a_long_list_needs_no_recursion_and_a_few_bytes_of_index)
{
    heap_start((size_t)LONG_LIST * 2 * WORD, 0, 0);
    value list = NIL;
    for (intptr_t i = LONG_LIST; i-- > 0;)
        list = cons(fixnum(i), list);
    save(vm_writer(list, false));
    heap_start(SMALL_HEAP, 0, 0);
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
    intptr_t count = 0;
    for (list = root_of(image); list != NIL && fields(list)[0] == fixnum(count); count++)
        list = fields(list)[1];
    cr_assert(list == NIL && count == LONG_LIST);
    keel_image_unload(image);

    keel_file file;
    cr_assert_eq(keel_file_open(IMAGE, &file, NULL), KEEL_OK);
    size_t bitmaps = 2 * (2 * (size_t)LONG_LIST / 8);
    cr_assert_leq(file.size, (size_t)LONG_LIST * 2 * WORD + bitmaps + 2048);
    keel_file_close(&file);
}

/* Node n holds its number and two random nodes, and the root holds some of them. */
Test(graph, a_random_graph_keeps_its_shape)
{
    enum {
        COUNT = 20000
    };
    static value nodes[COUNT];
    static value copies[COUNT];
    heap_start(4 * (size_t)SMALL_HEAP, 0xff, 8);
    for (intptr_t i = 0; i < COUNT; i++) {
        nodes[i] = i % 3 ? VECTOR_OF(fixnum(i), NIL, NIL) : constant(fixnum(i), NIL);
    }
    uint32_t state = 1;
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t field = i % 3 ? 2 : 1; field < (i % 3 ? 4U : 2U); field++) {
            state = state * 1664525 + 1013904223;
            fields(nodes[i])[field] = nodes[(state >> 8) % COUNT];
        }
    }
    save(vm_writer(vector(100, nodes), false));
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_RELOCATED, NULL);

    static size_t queue[COUNT];
    size_t end = 0;
    for (; end < 100; end++) {
        copies[end] = fields(root_of(image))[1 + end];
        queue[end] = end;
    }
    bool same = true;
    for (size_t at = 0; at < end; at++) {
        size_t i = queue[at];
        size_t first = i % 3 != 0;
        same &=
            (copies[i] & 7) == (nodes[i] & 7) && fields(copies[i])[first] == fixnum((intptr_t)i);
        for (size_t field = first + 1; field < (first ? 4U : 2U); field++) {
            value original = fields(nodes[i])[field];
            size_t next = fields(original)[(original & 7) == TAG_HEADED] >> 1;
            if (!copies[next]) {
                copies[next] = fields(copies[i])[field];
                queue[end++] = next;
            }
            same &= copies[next] == fields(copies[i])[field];
        }
    }
    cr_assert(same && end > COUNT / 2);
    keel_image_unload(image);
}

Test(graph, only_equal_immutable_nodes_are_merged_and_only_on_request)
{
    heap_start(SMALL_HEAP, 0x55, 0);
    value items[14];
    for (size_t i = 0; i < 2; i++) {
        items[i] = constant(string("a"), constant(flonum(1), NIL));
        items[2 + i] = cons(fixnum(1), NIL);
        items[4 + i] = constant(items[2 + i], NIL);
        items[6 + i] = string("name");
        fields(items[6 + i])[0] += GENSYM - STRING;
        items[8 + i] = flonum(i ? 0.0 : -0.0);
        items[10 + i] = constant(i ? 0 : items[0], i ? items[0] : 0);
        items[12 + i] = constant(fixnum((intptr_t)i), NIL);
        fields(items[12 + i])[1] = items[12 + i];
    }
    for (int merge = 0; merge < 2; merge++) {
        save(vm_writer(vector(KEEL_COUNT(items), items), merge));
        keel_image *image = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
        const value *copy = fields(root_of(image)) + 1;
        cr_assert_eq(copy[0] == copy[1], merge);
        cr_assert_eq(*text(fields(copy[1])[0]), 'a');
        for (size_t i = 2; i < KEEL_COUNT(items); i += 2)
            cr_assert_neq(copy[i], copy[i + 1], "%zu", i);
        cr_assert_eq(fields(copy[13])[1], copy[13]);
        keel_image_unload(image);
    }
}

Test(graph, merging_deep_lists_needs_no_recursion)
{
    heap_start((size_t)(2 * DEEP_LIST + 1) * 2 * WORD, 0, 0);
    value lists[2] = {NIL, NIL};
    for (intptr_t i = 0; i < 2 * (intptr_t)DEEP_LIST; i++)
        lists[i % 2] = constant(lists[i % 2], fixnum(i / 2));
    save(vm_writer(cons(lists[0], lists[1]), true));
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
    cr_assert_eq(fields(root_of(image))[0], fields(root_of(image))[1]);
    cr_assert_eq(keel_image_segment(image, KEEL_SEGMENT_IMMUTABLE).size,
                 (size_t)DEEP_LIST * 2 * WORD);
    keel_image_unload(image);
}

Test(graph, a_root_can_be_an_immediate_or_a_plain_address)
{
    heap_start(SMALL_HEAP, 0, 0);
    keel_image_writer *writer = vm_writer(fixnum(-3), false);
    keel_image_add_value(writer, "nil", NIL);
    keel_image_add_root(writer, "letter", (uintptr_t)text(string("abc")) + 2);
    save(writer);
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_RELOCATED, NULL);
    cr_assert_eq(root_of(image), fixnum(-3));
    cr_assert_eq(keel_image_root(image, "nil"), NIL);
    cr_assert_eq(*(char *)pointer(keel_image_root(image, "letter")), 'c');
    keel_image_unload(image);
}

/* A closure whose header is at its third word, as OCaml's mutually recursive ones are. */
static bool describe_infix(void *self, keel_addr tagged, keel_node *node)
{
    (void)tagged;
    node->address = (uintptr_t)fields(*(const value *)self);
    node->kind = VECTOR;
    node->count = 3;
    return true;
}

Test(graph, a_tagged_pointer_can_lead_inside_a_node)
{
    heap_start(SMALL_HEAP, 0, 0);
    value whole = VECTOR_OF(NIL, fixnum(9), NIL);
    fields(whole)[3] = whole;
    keel_graph graph = vm_graph();
    graph.describe = describe_infix;
    graph.self = &whole;
    keel_image_writer *writer = tagged_writer(keel_host_machine());
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "root", whole + 2 * sizeof(value));
    save(writer);
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_RELOCATED, NULL);
    cr_assert_eq(fields(root_of(image))[0], fixnum(9));
    cr_assert_eq(fields(root_of(image))[1], root_of(image) - 2 * sizeof(value));
    keel_image_unload(image);
}

static void count_slot(void *self, void *slot)
{
    (void)slot;
    ++*(size_t *)self;
}

Test(graph, a_collector_gets_every_slot_that_could_hold_a_pointer)
{
    heap_start(SMALL_HEAP, 0, 0);
    save(
        vm_writer(VECTOR_OF(fixnum(1), closure(0, (value)negate, NIL), constant(NIL, NIL)), false));
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
    size_t count = 0;
    keel_image_each_slot(image, count_slot, &count);
    cr_assert_eq(count, 3 + 2);
    keel_image_unload(image);
}

static bool describe_foreign(void *self, keel_addr tagged, keel_node *node)
{
    node->kind = (tagged & 7) == TAG_PAIR ? PAIR : STRING;
    node->count = 2;
    node->bytes = (const uint8_t *)self + (node->address - BASE);
    return true;
}

Test(graph, a_heap_in_another_machines_words_is_written_and_indexed)
{
    static char heap[] = "\0\0\2\3hi??"
                         "\xff\xff\xff\xfe\x50\0\0\3";
    keel_graph graph = {.model = vm_graph().model, .describe = describe_foreign, .self = heap};
    keel_image_writer *writer = tagged_writer(&mock_machine);
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "root", BASE + 8 + TAG_PAIR);
    save(writer);

    file_bytes file = read_file(IMAGE);
    image_contents contents;
    image_model model;
    cr_assert_eq(keel_image_parse(file.bytes, file.size, &contents, NULL), KEEL_OK);
    cr_assert_eq(keel_model_read(&contents, NULL, &model, NULL), KEEL_OK);
    node_cursor node = keel_nodes_begin(&contents, &model, SEGMENT_IMMUTABLE);
    cr_assert(keel_nodes_next(&node) && node.kind == STRING && node.count == 2 && node.size == 6);
    cr_assert(!keel_nodes_next(&node) && !node.damaged);
    const image_section *immutable = &contents.sections[IMAGE_IMMUTABLE];
    const uint8_t *pair = contents.sections[IMAGE_MUTABLE].bytes;
    cr_assert_arr_eq(immutable->bytes, "\0\0\2\3hi\0\0", 8);
    cr_assert_eq(keel_read(pair, 4, KEEL_BIG_ENDIAN), 0xfffffffe);
    cr_assert_eq(keel_read(pair + 4, 4, KEEL_BIG_ENDIAN), immutable->address + TAG_HEADED);
    keel_model_free(&model);
    free(file.bytes);
}
