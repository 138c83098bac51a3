/* Relocating and linking, for a machine that is unlike the host. */
#include <keel/space.h>

#include <criterion/criterion.h>

static bool apply_absolute16(uint8_t *site, keel_addr address, keel_addr target)
{
    (void)address;
    keel_write(site, 2, KEEL_BIG_ENDIAN, target);
    return target <= UINT16_MAX;
}

static const keel_machine toy = {
    .name = "toy",
    .word_size = 4,
    .byte_order = KEEL_BIG_ENDIAN,
    .reloc_kinds = &(const keel_reloc_kind){.name = "abs16", .size = 2, .apply = apply_absolute16},
    .reloc_kind_count = 1,
};

static const keel_import imports[] = {{"table", ""}, {"add", "(i32, i32) -> i32"}};

static keel_status place(keel_reloc reloc, keel_addr cells, uint8_t to[4], keel_error *error)
{
    const keel_object object = {
        .machine = &toy,
        .size = 4,
        .bytes = (const uint8_t[]){1, 2, 3, 4},
        .reloc_count = 1,
        .relocs = &reloc,
        .import_count = KEEL_COUNT(imports),
        .imports = imports,
    };
    return keel_object_place(&object, to, 0x1000, cells, error);
}

Test(object, relocations_refer_to_cells_and_to_the_code_itself)
{
    uint8_t to[4];
    cr_assert_eq(place((keel_reloc){2, 0, 1, 1}, 0x2000, to, NULL), KEEL_OK);
    cr_assert_eq(keel_read(to, 4, KEEL_BIG_ENDIAN), 0x01022005);
    cr_assert_eq(place((keel_reloc){0, 0, KEEL_RELOC_SELF, -1}, 0x2000, to, NULL), KEEL_OK);
    cr_assert_eq(keel_read(to, 4, KEEL_BIG_ENDIAN), 0x0fff0304);
}

Test(object, cell_out_of_reach_is_named)
{
    uint8_t to[4];
    keel_error error;
    cr_assert_eq(place((keel_reloc){2, 0, 1, 0}, 0xfffc, to, &error), KEEL_LIMIT);
    cr_assert_str_eq(error.message, "relocation at offset 2: add is out of reach of abs16");
}

Test(object, relocation_outside_its_tables_is_rejected)
{
    const keel_reloc bad[] = {{3, 0, 0, 0}, {UINT32_MAX, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 2, 0}};
    uint8_t to[4];
    for (size_t i = 0; i < KEEL_COUNT(bad); i++)
        cr_assert_eq(place(bad[i], 0x2000, to, NULL), KEEL_INVALID);
}

static void add(void)
{
}

static keel_status bind_to_stub(keel_space *space, void (*function)(void), const char *signature,
                                keel_addr *address, keel_error *error)
{
    (void)space;
    (void)error;
    cr_assert_eq(function, add);
    cr_assert_str_eq(signature, imports[1].signature);
    *address = 0x0a0b0c0d;
    return KEEL_OK;
}

static keel_status link_with(keel_addr table, keel_binding other, uint8_t cells[8],
                             keel_error *error)
{
    keel_space space = {.machine = &toy, .bind = bind_to_stub};
    const keel_binding bindings[] = {other, {.name = "table", .address = table}};
    return keel_space_link(&space, imports, 2, bindings, 2, cells, error);
}

Test(link, cells_are_target_words_in_the_order_of_the_imports)
{
    uint8_t cells[8];
    const keel_binding binding = {"add", "(i32,i32)->(i32)", add, 0};
    cr_assert_eq(link_with(0x01020304, binding, cells, NULL), KEEL_OK);
    cr_assert_eq(keel_read(cells, 8, KEEL_BIG_ENDIAN), UINT64_C(0x010203040a0b0c0d));
}

Test(link, bad_binding_names_the_import)
{
    static const struct {
        keel_binding binding;
        keel_status status;
        const char *cause;
    } cases[] = {
        {{"sub", "(i32, i32) -> i32", add, 0}, KEEL_NOT_FOUND, "not bound"},
        {{"add", "(i32, i32) -> i64", add, 0}, KEEL_INVALID, "bound as (i32, i32) -> i64"},
        {{"add", NULL, NULL, 0}, KEEL_INVALID, "bound as data"},
        {{"add", "(i32", add, 0}, KEEL_MALFORMED, "column 5"},
        {{"add", "(i32, i32) -> i32", NULL, UINT64_C(1) << 32}, KEEL_LIMIT, "does not fit"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        uint8_t cells[8];
        keel_error error;
        cr_assert_eq(link_with(0, cases[i].binding, cells, &error), cases[i].status);
        cr_assert_eq(strstr(error.message, "import \"add\": "), error.message);
        cr_assert(strstr(error.message, cases[i].cause), "%s", error.message);
    }
}
