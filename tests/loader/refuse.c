/* Foreign, truncated and damaged files are refused with the cause, and leave nothing behind. */
#include "forge.h"
#include "support.h"

#include <stdlib.h>

static file_bytes good; /* the mock machine's sample */
static uint8_t *copy;
static keel_image_options options;

static void set_up(void)
{
    enter_directory();
    save_sample(&mock_machine);
    good = read_file(IMAGE);
    copy = read_file(IMAGE).bytes;
    options = sample_options(mock_space());
}

TestSuite(refuse, .init = set_up, .fini = remove_directory);

static void put(size_t offset, uint64_t value)
{
    put_word(copy, offset, value);
}

#define ENTRY(id, field) (entry_of(good.bytes, id) + offsetof(image_entry, field))
#define FIRST_ROW(id, type, field) \
    ((size_t)get_word(good.bytes, ENTRY(id, offset)) + offsetof(type, field))

/* Writes the changed copy with checksums that match it, and starts a fresh copy. */
static void write_forgery(void)
{
    reseal(copy, good.size);
    write_file(IMAGE, copy, good.size);
    memcpy(copy, good.bytes, good.size);
}

static void assert_forgery_refused(size_t offset, uint64_t value, keel_status status,
                                   const char *text)
{
    put(offset, value);
    write_forgery();
    assert_refused(&options, status, text);
}

Test(refuse, another_target_is_named)
{
    options = sample_options(keel_host_space());
    assert_refused(&options, KEEL_UNSUPPORTED, "it is for the target mock32");
}

Test(refuse, missing_cpu_feature_is_named)
{
    options.space->features = ~(keel_features)MOCK_SIMD;
    assert_refused(&options, KEEL_UNSUPPORTED, "needs the CPU feature simd");
}

Test(refuse, features_and_relocations_are_known_by_name_and_not_by_number)
{
    keel_machine later = mock_machine;
    later.feature_names = (const char *const[]){"simd", "divide"};
    later.reloc_kinds =
        (keel_reloc_kind[]){mock_machine.reloc_kinds[1], mock_machine.reloc_kinds[0]};
    options.space->machine = &later;
    options.position = KEEL_IMAGE_RELOCATED;
    assert_refused(&options, KEEL_UNSUPPORTED, "simd");
    options.space->features = 1;
    keel_image *image = load(&options);
    cr_assert_null(sample_fault(image, mock_space()));
    keel_image_unload(image);

    options.space->machine = &later;
    options.space->features = 1;
    later.reloc_kind_count = 1;
    assert_refused(&options, KEEL_UNSUPPORTED, "relocation \"abs32\"");
}

Test(refuse, another_vm_tag_is_named)
{
    options.vm_tag = "sample 2";
    assert_refused(&options, KEEL_UNSUPPORTED, "\"sample 1\", and this VM's is \"sample 2\"");
}

Test(refuse, missing_import_or_changed_signature_is_named)
{
    options.binding_count = 1;
    assert_refused(&options, KEEL_NOT_FOUND, "import \"datum\"");
    static const keel_binding changed = {"twice", "(i32) -> i64", NULL, 1};
    options.bindings = &changed;
    assert_refused(&options, KEEL_INVALID, "import \"twice\": expected (i64) -> i64");
}

Test(refuse, space_that_is_not_native_gets_no_host_mapping)
{
    options.space->native = false;
    assert_refused(&options, KEEL_UNSUPPORTED, "native");
}

Test(refuse, newer_format_is_told_from_damage)
{
    assert_forgery_refused(HEADER(version), 2, KEEL_UNSUPPORTED, "format version 2 is newer");
    assert_forgery_refused(HEADER(flags), 4, KEEL_UNSUPPORTED, "flags 0x4 need a newer loader");
    assert_forgery_refused(ENTRY(IMAGE_ROOTS, flags), 5, KEEL_UNSUPPORTED, "needs a newer loader");
    assert_forgery_refused(ENTRY(IMAGE_FEATURES, tag), KEEL_TAG('n', 'e', 'w', '\n'),
                           KEEL_UNSUPPORTED, "section \"new?\"");
}

Test(refuse, unknown_section_is_skipped_unless_it_is_required)
{
    put(ENTRY(IMAGE_FEATURES, tag), KEEL_TAG('n', 'e', 'w', 0));
    put(ENTRY(IMAGE_FEATURES, flags), 0);
    write_forgery();
    assert_sample_loads(IMAGE, options.space, KEEL_IMAGE_ANYWHERE);
}

Test(refuse, other_files_are_not_images)
{
    write_file(IMAGE, "\0asm\1\0\0\0", 8);
    assert_refused(&options, KEEL_MALFORMED, "not a Keel image");
    keel_error error;
    cr_assert_null(keel_image_load("missing", NULL, &error));
    assert_error(error, KEEL_SYSTEM, "missing: cannot open: No such file");
    cr_assert_null(keel_image_load(".", NULL, &error));
    assert_error(error, KEEL_SYSTEM, "not a regular file");
    cr_assert_null(keel_image_load(IMAGE, NULL, NULL));
}

Test(refuse, every_other_length_is_refused)
{
    for (size_t size = 0; size < good.size; size++) {
        write_file(IMAGE, good.bytes, size);
        keel_error error;
        cr_assert_null(keel_image_load(IMAGE, &options, &error));
        assert_error(error, KEEL_MALFORMED,
                     size < KEEL_IMAGE_MAGIC_SIZE ? "not a Keel image" : "truncated");
    }
    write_file(IMAGE, good.bytes, good.size + 1);
    assert_refused(&options, KEEL_MALFORMED, "too long");
}

Test(refuse, change_to_any_byte_is_noticed)
{
    for (size_t i = 0; i < good.size; i++) {
        copy[i] ^= (uint8_t)KEEL_BIT(i % 7);
        write_file(IMAGE, copy, good.size);
        copy[i] = good.bytes[i];
        keel_error error;
        cr_assert_null(keel_image_load(IMAGE, &options, &error), "byte %zu", i);
        bool in_version = i - HEADER(version) < 8;
        cr_assert(error.status == KEEL_MALFORMED || in_version, "byte %zu: %s", i, error.message);
    }
    copy[get_word(copy, ENTRY(IMAGE_MUTABLE, offset))] ^= 1;
    write_file(IMAGE, copy, good.size);
    assert_refused(&options, KEEL_MALFORMED, "section \"mut.data\" at offset");
}

static bool is_payload(size_t offset)
{
    for (size_t i = 0; i < get_word(good.bytes, HEADER(section_count)); i++) {
        image_entry entry;
        image_copy_record(&entry, good.bytes + sizeof(image_header) + i * sizeof entry,
                          sizeof entry);
        if (offset - entry.offset < entry.size)
            return entry.flags & IMAGE_PAYLOAD;
    }
    return false;
}

Test(refuse, trusted_load_checks_the_length_and_every_byte_but_the_payload)
{
    options.trusted = true;
    for (size_t i = 0; i < get_word(good.bytes, ENTRY(IMAGE_PAGES, offset)) + 8; i++) {
        copy[i] ^= 1;
        keel_image *image = keel_image_load_memory(copy, good.size, &options, NULL);
        copy[i] ^= 1;
        cr_assert_eq(image != NULL, is_payload(i), "byte %zu", i);
        keel_image_unload(image);
    }
    write_file(IMAGE, good.bytes, good.size - 1);
    assert_refused(&options, KEEL_MALFORMED, "truncated");
}

Test(refuse, bad_table_under_a_good_checksum_is_named_with_its_row)
{
    const struct {
        size_t offset;
        uint64_t value;
        const char *text;
    } cases[] = {
        {HEADER(address), 0xffff0000, "header: its addresses do not fit its target"},
        {HEADER(span), 0x10000, "\"imports\": its segment overlaps another, or leaves the image"},
        {HEADER(word_size), 8, "header: the word size"},
        {ENTRY(IMAGE_MUTABLE, address), 0x20030008, "\"mut.data\": its segment is misaligned"},
        {ENTRY(IMAGE_RUNS, tag), get_word(good.bytes, ENTRY(IMAGE_BLOCKS, tag)), "there are two"},
        {FIRST_ROW(IMAGE_ROOTS, image_root, offset), 4096, "\"roots\", row 0: it is in no segment"},
        {FIRST_ROW(IMAGE_IMPORTS, image_import, name), 4096, "\"imports\", row 0: a name is"},
        {FIRST_ROW(IMAGE_HOST_SLOTS, image_host_slot, segment), SEGMENT_CODE, "no data segment"},
        {FIRST_ROW(IMAGE_OBJECTS, image_object, size), 4096, "\"objects\", row 0: it is not in"},
        {FIRST_ROW(IMAGE_RELOCS, image_reloc, offset), 9, "\"relocs\", row 0: it is outside"},
        {FIRST_ROW(IMAGE_SIDE_TABLES, image_side_table, size), 99, "outside the side data"},
        {FIRST_ROW(IMAGE_RUNS, image_run, offset), SAMPLE_BLOCK_SIZE, "leaves its block"},
        {FIRST_ROW(IMAGE_RUNS, image_run, source), 1, "\"runs\", row 0: it is outside the pages"},
        {FIRST_ROW(IMAGE_MUTABLE_POINTERS, image_feature, name), 1 << STATE_WORDS,
         "\"mut.ptrs\": it goes past the end"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++)
        assert_forgery_refused(cases[i].offset, cases[i].value, KEEL_MALFORMED, cases[i].text);
}

Test(refuse, no_word_of_any_table_crashes_the_loader_under_a_good_checksum)
{
    const keel_range memory = guarded_block_memory();
    size_t loaded = 0;
    size_t refused = 0;
    for (size_t at = 0; at < get_word(good.bytes, ENTRY(IMAGE_CODE, offset)); at += 8) {
        uint64_t old = get_word(good.bytes, at);
        const uint64_t values[] = {0,
                                   1,
                                   2,
                                   3,
                                   4,
                                   64,
                                   old + 1,
                                   old - 1,
                                   old + 8,
                                   old - 8,
                                   old + 4096,
                                   old * 2,
                                   old / 2,
                                   old + 65536,
                                   old - 65536,
                                   INT32_MAX,
                                   UINT32_MAX,
                                   KEEL_BIT(32),
                                   KEEL_BIT(63),
                                   -old,
                                   UINT64_MAX,
                                   UINT64_MAX - 65535};
        for (size_t i = 0; i < 2 * KEEL_COUNT(values); i++) {
            if (i % 2 == 0) {
                put(at, values[i / 2]);
                write_forgery();
            }
            options.position = i % 2 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_ANYWHERE;
            keel_error error = {0};
            keel_image *image = keel_image_load(IMAGE, &options, &error);
            if (image)
                read_all_of(image, memory);
            loaded += image && error.status == KEEL_OK;
            refused += !image && error.status != KEEL_OK;
            keel_image_unload(image);
        }
    }
    cr_assert(loaded > 100 && refused > 5000, "%zu loaded, %zu refused", loaded, refused);
    assert_nothing_left(options.space);
}
