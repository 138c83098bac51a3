/* Children of images that were written from graphs. */
#include "vm.h"

#include <inttypes.h>
#include <stdio.h>

LOADER_SUITE(graph_child);

enum {
    BALLAST = 5000,
    /* The items of the base's root. */
    WORLD = 1,
    BOX,
    FUNCTION,
    FIXED,
};

static keel_image *save_and_load_base(keel_image_position position)
{
    heap_start(1 << 20, 0x33, 0);
    value ballast = NIL;
    for (intptr_t i = 0; i < BALLAST; i++)
        ballast = cons(fixnum(i), ballast);
    value box = cons(fixnum(1), string("old"));
    value fixed = headed(RECORD, 0, sizeof(record));
    ((record *)fields(fixed))->next = NIL;
    value world = world_new();
    value function = closure(0, (value)negate, NIL);
    save_as(vm_writer(VECTOR_OF(world, box, function, fixed, ballast), false), "base.img");
    heap_start(1 << 20, 0x44, 0);
    return vm_load("base.img", position, NULL);
}

static keel_image_writer *child_writer(const keel_image *parent, value root)
{
    keel_image_writer *writer = vm_writer(root, true);
    keel_image_set_parent(writer, parent);
    return writer;
}

/* The box's fixnum becomes a new pair that points back, and its string becomes a fixnum. */
static void save_child(const keel_image *base)
{
    const value *items = fields(root_of(base));
    fields(items[BOX])[0] = cons(items[WORLD], string("child"));
    fields(items[BOX])[1] = fixnum(-2);
    ((record *)fields(items[FIXED]))->big = -7;
    save_as(child_writer(base, root_of(base)), "child.img");
}

static value check_child(value root)
{
    const value *items = fields(root);
    value pair = fields(items[BOX])[0];
    cr_assert_eq(fields(pair)[0], items[WORLD]);
    cr_assert_eq(fields(items[BOX])[1], fixnum(-2));
    cr_assert_eq(((record *)fields(items[FIXED]))->big, -7);
    world_check(items[WORLD]);
    return pair;
}

Test(graph_child, three_generations_keep_their_references_however_each_is_loaded)
{
    for (int ways = 0; ways < 8; ways++) {
        keel_image_position base_way = ways & 1 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_ANYWHERE;
        keel_image_position child_way = ways & 2 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_ANYWHERE;
        keel_image_position last_way = ways & 4 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_ANYWHERE;
        keel_image *base = save_and_load_base(last_way);
        save_child(base);
        keel_image_unload(base);
        cr_assert_lt(size_of("child.img"), 2048);

        heap_start(4096, 0x55, 0);
        base = vm_load("base.img", base_way, NULL);
        keel_image *child = vm_load("child.img", child_way, base);
        value pair = check_child(root_of(child));
        cr_assert_arr_eq(text(fields(pair)[1]), "child", 5);
        fields(pair)[1] = constant(fields(pair)[1], root_of(base));
        save_as(child_writer(child, cons(pair, NIL)), "last.img");
        keel_image_unload(child);
        keel_image_unload(base);

        heap_start(4096, 0x66, 0);
        base = vm_load("base.img", child_way, NULL);
        child = vm_load("child.img", base_way, base);
        keel_image *last = vm_load("last.img", last_way, child);
        pair = check_child(root_of(base));
        cr_assert_eq(fields(root_of(last))[0], pair);
        cr_assert_arr_eq(text(fields(fields(pair)[1])[0]), "child", 5);
        cr_assert_eq(fields(fields(pair)[1])[1], root_of(base));
        keel_image_unload(last);
        keel_image_unload(child);
        keel_image_unload(base);
    }
}

Test(graph_child, its_bytes_depend_on_neither_its_parents_place_nor_scratch_and_padding)
{
    keel_image *base = save_and_load_base(KEEL_IMAGE_ANYWHERE);
    save_child(base);
    keel_image_unload(base);
    cr_assert_eq(rename("child.img", "first.img"), 0);

    base = save_and_load_base(KEEL_IMAGE_RELOCATED);
    record *fixed = (record *)fields(fields(root_of(base))[FIXED]);
    fixed->mark = 99;
    ((uint8_t *)fixed)[offsetof(record, small) + 1] = 99;
    save_child(base);
    keel_image_unload(base);
    assert_same_files("child.img", "first.img");
}

Test(graph_child, a_loaded_child_can_be_saved_over_itself_as_a_child_of_the_base)
{
    keel_image *base = save_and_load_base(KEEL_IMAGE_ANYWHERE);
    save_child(base);
    keel_image_unload(base);
    cr_assert_eq(rename("child.img", "first.img"), 0);

    base = vm_load("base.img", KEEL_IMAGE_RELOCATED, NULL);
    keel_image *child = vm_load("first.img", KEEL_IMAGE_ANYWHERE, base);
    vm_image = child;
    save_as(child_writer(base, root_of(child)), "child.img");
    assert_same_files("child.img", "first.img");
    keel_image_unload(child);
    keel_image_unload(base);
}

Test(graph_child, a_family_can_be_saved_as_one_image)
{
    keel_image *base = save_and_load_base(KEEL_IMAGE_ANYWHERE);
    fields(fields(root_of(base))[BOX])[0] = string("child");
    save_as(child_writer(base, fields(root_of(base))[BOX]), "child.img");
    keel_image_unload(base);

    base = vm_load("base.img", KEEL_IMAGE_ANYWHERE, NULL);
    keel_image *child = vm_load("child.img", KEEL_IMAGE_RELOCATED, base);
    vm_image = child;
    save(vm_writer(root_of(child), false));
    keel_image_unload(child);
    keel_image_unload(base);
    keel_image *whole = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
    cr_assert_arr_eq(text(fields(root_of(whole))[0]), "child", 5);
    cr_assert_arr_eq(text(fields(root_of(whole))[1]), "old", 3);
    keel_image_unload(whole);
}

Test(graph_child, a_root_of_zero_hides_the_parents)
{
    keel_image *base = save_and_load_base(KEEL_IMAGE_ANYWHERE);
    save(child_writer(base, fixnum(0)));
    keel_image *child = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, base);
    cr_assert_eq(root_of(child), fixnum(0));
    keel_image_unload(child);
    keel_image_unload(base);
}

Test(graph_child, what_would_lose_data_is_refused)
{
    keel_image *base = save_and_load_base(KEEL_IMAGE_ANYWHERE);
    const value *items = fields(root_of(base));
    keel_error error;
    keel_image_writer *writer = child_writer(base, NIL);
    keel_image_save(writer, "base.img", &error);
    assert_error(error, KEEL_INVALID, "base.img: a child cannot replace its own ancestor");
    save_as(writer, "child.img");
    keel_image_compact("child.img", "child.img", keel_host_machine(), NULL, &error);
    assert_error(error, KEEL_UNSUPPORTED, "it is a child");
    cr_assert(remove("base.img") == 0 && remove("child.img") == 0);

    writer = child_writer(base, NIL);
    keel_image_set_address(writer, keel_host_machine()->image_area.start);
    assert_save_fails(writer, KEEL_INVALID, "overlap those of its ancestor");

    char message[100];
    snprintf(message, sizeof message,
             "the parent's word at %#" PRIxPTR ": the pointer 0x1001 leads",
             (value)fields(items[BOX]));
    fields(items[BOX])[0] = 0x1000 + TAG_PAIR;
    assert_save_fails(child_writer(base, NIL), KEEL_INVALID, message);
    fields(items[BOX])[0] = NIL;

    fields(items[FUNCTION])[2] = (value)&host_datum;
    assert_save_fails(child_writer(base, NIL), KEEL_UNSUPPORTED, "cannot change a host address");
    keel_image_unload(base);
}
