/* Code that someone else placed, whose side tables may be damaged. */
#include "support.h"

TestSuite(adopt, .init = open_heap, .fini = close_heap, .timeout = 120);

enum {
    SIZE = 48,
    START = 0x10000, /* the heap never touches adopted code, so nothing need be there */
};

static keel_code *adopt(const blob *b, keel_addr address, keel_error *error)
{
    const keel_placement placement = {
        .address = address,
        .size = SIZE,
        .section_count = KEEL_COUNT(b->sections),
        .sections = b->sections,
    };
    return keel_heap_adopt(heap, &placement, error);
}

static void expect_damage(const blob *b, const char *words)
{
    keel_error error = {0};
    cr_assert_null(adopt(b, START, &error), "%s", words);
    cr_assert_eq(error.status, KEEL_MALFORMED);
    cr_assert(strstr(error.message, words), "%s", error.message);
    cr_assert_str_empty(name_at(START));
}

Test(adopt, many_are_found_until_each_is_freed)
{
    static keel_code *codes[20000];
    const size_t count = KEEL_COUNT(codes);
    blob b;
    make_blob(&b, NULL, SIZE);
    for (size_t i = 0; i < count; i++) {
        size_t scattered = i * 7919 % count;
        codes[scattered] = adopt(&b, START + scattered * SIZE, NULL);
    }
    for (size_t i = 0; i < count; i += 3) {
        keel_code_free(codes[i]);
        codes[i] = NULL;
    }
    size_t right = 0;
    for (size_t i = 0; i < count; i++) {
        keel_function_info info;
        bool found = keel_heap_lookup(heap, START + i * SIZE + i % SIZE, &info);
        right += i % 3 == 0 ? !found : found && info.code == codes[i];
    }
    cr_assert_eq(right, count);
}

Test(adopt, overlapping_code_is_refused)
{
    blob b;
    make_blob(&b, NULL, SIZE);
    cr_assert_not_null(adopt(&b, START, NULL));
    keel_error error = {0};
    cr_assert_null(adopt(&b, START + SIZE - 1, &error));
    cr_assert_eq(error.status, KEEL_INVALID);
    cr_assert_null(adopt(&b, START - SIZE + 1, NULL));
    cr_assert_null(adopt(&b, UINT64_MAX - 1, NULL));
}

Test(adopt, a_column_out_of_bounds_is_an_error)
{
    static const struct {
        keel_function_column column;
        uint32_t value;
        const char *words;
    } cases[] = {
        {KEEL_FUNCTION_OFFSET, UINT32_MAX, "ends outside the code"},
        {KEEL_FUNCTION_SIZE, SIZE + 1, "ends outside the code"},
        {KEEL_FUNCTION_NAME, 1000, "outside the table of strings"},
        {KEEL_FUNCTION_SIGNATURE, 1000, "outside the table of strings"},
        {KEEL_FUNCTION_ENTRY, SIZE, "entry stub outside the code"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        blob b;
        make_blob(&b, NULL, SIZE);
        set_column(&b, cases[i].column, cases[i].value);
        expect_damage(&b, cases[i].words);
    }
}

Test(adopt, a_table_of_the_wrong_shape_is_an_error)
{
    static const char *const words[] = {"functions: row 0 is cut short",
                                        "symbols: row 0 is cut short", "the last has no end"};
    blob b;
    for (size_t i = 0; i < KEEL_COUNT(words); i++) {
        make_blob(&b, NULL, SIZE);
        b.sections[i].size--;
        expect_damage(&b, words[i]);
    }
    make_blob(&b, NULL, SIZE);
    keel_write_le32(b.symbol, 1);
    expect_damage(&b, "names no function");
}
