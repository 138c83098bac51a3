/* Heaps and models that cannot be saved, and how the errors name them. */
#include "vm.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

LOADER_SUITE(graph_errors);

static _Alignas(8) value outside[2];

static void assert_names(value root, value node, const char *name, const char *rest)
{
    char message[200];
    snprintf(message, sizeof message, "%s at %#" PRIxPTR "%s", name, (value)fields(node), rest);
    for (int merge = 0; merge < 2; merge++)
        assert_save_fails(vm_writer(root, merge), KEEL_INVALID, message);
    cr_assert_neq(access(IMAGE, F_OK), 0);
}

Test(graph_errors, a_pointer_that_leads_outside_names_its_node)
{
    heap_start(4096, 0, 0);
    value stray = (value)outside + TAG_PAIR;
    char rest[100];
    snprintf(rest, sizeof rest, ", offset %d: the pointer %#" PRIxPTR " leads outside the image",
             WORD, stray);
    value node = constant(NIL, stray);
    assert_names(cons(NIL, node), node, "constant", rest);
    node = closure(stray, 0, NIL);
    assert_names(node, node, "closure", rest);
    assert_save_fails(vm_writer(stray, false), KEEL_INVALID, "root \"root\": ");
}

Test(graph_errors, a_host_address_needs_a_binding)
{
    heap_start(4096, 0, 0);
    value node = closure(0, (value)outside, NIL);
    assert_names(node, node, "closure", ", offset ");
    assert_save_fails(vm_writer(node, false), KEEL_INVALID, "is in no binding");
}

static keel_node lie;

static bool describe_falsely(void *self, keel_addr tagged, keel_node *node)
{
    (void)self;
    (void)tagged;
    node->address += lie.address;
    node->kind = lie.kind;
    node->count = lie.count;
    return true;
}

static void assert_lie_fails(keel_node told, keel_status status, const char *text)
{
    heap_start(4096, 0, 64);
    lie = told;
    keel_graph graph = vm_graph();
    graph.describe = describe_falsely;
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "root", string("abc"));
    assert_save_fails(writer, status, text);
}

Test(graph_errors, a_false_description_is_refused)
{
    assert_lie_fails((keel_node){.kind = KIND_COUNT}, KEEL_INVALID, "kind is not in the model");
    assert_lie_fails((keel_node){.address = 8}, KEEL_INVALID, "the pointer is outside it");
    assert_lie_fails((keel_node){.address = 0 - (keel_addr)1}, KEEL_INVALID, "misaligned");
    assert_lie_fails((keel_node){.kind = STRING, .count = 4}, KEEL_INVALID,
                     "its header has the length 3, and its layout and count make 4");
    assert_lie_fails((keel_node){.kind = CLOSURE, .count = UINT32_MAX}, KEEL_LIMIT, "at most");
}

static void assert_model_fails(keel_tag tag, keel_node_kind declared, const char *text)
{
    keel_graph graph = vm_graph();
    graph.model = (keel_model){&tag, 1, &declared, 1, 0};
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_set_graph(writer, &graph);
    assert_save_fails(writer, KEEL_INVALID, text);
}

static void assert_layout_fails(const char *layout, keel_length length, const char *text)
{
    assert_model_fails((keel_tag){0}, (keel_node_kind){"box", layout, KEEL_NODE_MUTABLE, length},
                       text);
}

Test(graph_errors, a_bad_model_is_refused_with_its_tag_or_kind)
{
    keel_node_kind box = {.name = "box", .layout = "value"};
    assert_model_fails((keel_tag){15, 1, KEEL_TAG_POINTER}, box, "tag 0: a pointer's mask");
    assert_model_fails((keel_tag){1, 2, KEEL_TAG_SIGNED}, box, "tag 0: its bits");
    assert_layout_fails("valve", (keel_length){0}, "kind \"box\": \"valve\" is no type of field");
    assert_layout_fails("*", (keel_length){0}, "is no type of field");
    assert_layout_fails("u8* value", (keel_length){0}, "only the last field can repeat");
    assert_layout_fails("header header", (keel_length){0}, "more than one header");
    assert_layout_fails(NULL, (keel_length){0}, "no name or no layout");
    assert_layout_fails("u8*", (keel_length){KEEL_LENGTH_BYTES, 0, 0}, "no header");
    assert_layout_fails("header", (keel_length){KEEL_LENGTH_BYTES, 32, 0}, "outside its header");
}

Test(graph_errors, calls_out_of_order_are_refused)
{
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_value(writer, "early", NIL);
    assert_save_fails(writer, KEEL_INVALID, "root \"early\": a value needs a graph");
    writer = vm_writer(NIL, false);
    keel_graph graph = vm_graph();
    keel_image_set_graph(writer, &graph);
    assert_save_fails(writer, KEEL_INVALID, "has a graph already");
}

static keel_status save_and_compact(value world, const keel_allocator *allocator, keel_error *error)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), "", allocator, error);
    if (!writer)
        return error->status;
    keel_graph graph = vm_graph();
    graph.merge = true;
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "root", world);
    keel_status status = keel_image_save(writer, IMAGE, error);
    keel_image_writer_free(writer);
    return status == KEEL_OK
               ? keel_image_compact(IMAGE, IMAGE, keel_host_machine(), allocator, error)
               : status;
}

Test(graph_errors, every_allocation_can_fail_and_nothing_leaks)
{
    heap_start(4096, 0, 0);
    value world = world_new();
    for (int countdown = 1;; countdown++) {
        failing_allocator failing;
        failing_allocator_init(&failing, countdown);
        keel_error error;
        keel_status status = save_and_compact(world, &failing.allocator, &error);
        cr_assert_eq(failing.live_blocks, 0);
        if (failing.countdown > 0) {
            cr_assert(status == KEEL_OK && countdown > 40);
            break;
        }
        cr_assert_eq(status, KEEL_NO_MEMORY, "allocation %d: %s", countdown, error.message);
    }
}
