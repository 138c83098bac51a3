/* Exporting and importing: round trips, values at their limits, refusals and damaged texts. */
#include "forge.h"
#include "support.h"
#include "traveller.h"

#include <keel/image_info.h>
#include <keel/inspect.h>
#include <keel/invoke.h>
#include <keel/ir.h>
#include <keel/keep.h>
#include <keel/portable.h>
#include <keel/targets.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(call) cr_assert((call) == KEEL_OK, "%s", error.message)

/* Lines 1 to 9, so that the first node is on line 10. */
#define MODEL                                                                  \
    "keel portable 1\nvm \"\"\nalignment 8\ntag 1 0 signed\ntag 7 1 pointer\n" \
    "kind 0 \"pair\" \"value value\" mutable none 0 0\n"                       \
    "kind 1 \"short\" \"header u64*\" mutable words 4 2\n"                     \
    "kind 2 \"raw\" \"int uint i8 pointer\" mutable none 0 0\n"                \
    "kind 3 \"text\" \"u8*\" mutable none 0 0\n"
#define HEAP(nodes) MODEL nodes "\nroot \"r\" @0+1\nend\n"

static const keel_machine narrow = {
    .name = "narrow", .word_size = 4, .byte_order = KEEL_BIG_ENDIAN};
static const keel_machine wide = {.name = "wide", .word_size = 8};
static keel_error error;

TestSuite(portable, .init = enter_directory, .fini = remove_directory);

static keel_status import_with(const keel_compiler_options *compiler, const keel_machine *machine)
{
    keel_import_options options = {machine, keel_keep_again, compiler, NULL};
    return keel_image_import("in.txt", "out.img", &options, &error);
}

static keel_status import_text(const char *text, size_t size, const keel_machine *machine)
{
    const keel_compiler_options compiler = host_compiler();
    remove("in.txt");
    write_file("in.txt", text, size);
    return import_with(&compiler, machine);
}

static void assert_exports_as(const keel_machine *machine, const char *path)
{
    OK(keel_image_export("out.img", "out.txt", machine, NULL, &error));
    assert_same_files(path, "out.txt");
}

static void export_traveller(const char *path)
{
    const keel_compiler_options compiler = host_compiler();
    OK(save_traveller("home.img", &compiler, &error));
    OK(keel_image_export("home.img", path, keel_host_machine(), NULL, &error));
}

static void assert_fits(const char *text, const keel_machine *machine)
{
    OK(import_text(text, strlen(text), machine));
    assert_exports_as(machine, "in.txt");
}

static void assert_rejected(const char *text, keel_status status, const char *cause)
{
    cr_assert(import_text(text, strlen(text), &narrow) != KEEL_OK, "%s", cause);
    assert_error(error, status, cause);
}

static void assert_stays_home(keel_image_writer *writer, const char *cause)
{
    OK(keel_image_save(writer, "home.img", &error));
    keel_image_writer_free(writer);
    cr_assert(keel_image_export("home.img", "out.txt", keel_host_machine(), NULL, &error));
    assert_error(error, KEEL_UNSUPPORTED, cause);
    cr_assert_eq(count_files("."), 1);
}

Test(portable, either_tier_comes_back_as_either)
{
    const keel_compiler_options tiers[] = {host_compiler(), {.tier = KEEL_TIER_INTERP}};
    for (size_t i = 0; i < 4; i++) {
        OK(save_traveller("home.img", &tiers[i / 2], &error));
        OK(check_traveller("home.img", &error));
        OK(keel_image_export("home.img", "in.txt", keel_host_machine(), NULL, &error));
        OK(import_with(&tiers[i % 2], NULL));
        OK(check_traveller("out.img", &error));
        assert_exports_as(keel_host_machine(), "in.txt");
    }
}

Test(portable, every_target_gives_the_same_text)
{
    export_traveller("in.txt");
    cr_assert(keel_target_at(0));
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_machine *machine = keel_target_describe(keel_target_at(i)).machine;
        OK(import_with(&(keel_compiler_options){.target = keel_target_at(i)}, machine));
        assert_exports_as(machine, "in.txt");
    }
    cr_assert(import_with(&(keel_compiler_options){.tier = KEEL_TIER_INTERP}, &narrow));
    assert_error(error, KEEL_UNSUPPORTED, "compile for narrow, or import there");
    cr_assert(keel_image_import("in.txt", "out.img", NULL, &error));
    assert_error(error, KEEL_UNSUPPORTED, "no `recompile`");
}

static void build_twice(keel_compiler *compiler, void *symbol)
{
    keel_import_data(compiler, "unused");
    keel_symbol twice = keel_declare(compiler, "twice", keel_sig_parse(compiler, "(i64) -> i64"));
    keel_export(compiler, twice);
    keel_fn *fn = keel_fn_begin(compiler, twice);
    keel_value sum = keel_add(fn, keel_param(fn, 0), keel_param(fn, 0));
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
    *(keel_symbol *)symbol = twice;
}

Test(portable, a_built_function_travels_without_a_heap)
{
    const keel_compiler_options compiler = host_compiler();
    keel_symbol twice;
    keel_kept *kept = keel_keep_built(build_twice, &twice, &compiler, &error);
    cr_assert(kept, "%s", error.message);
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, &error);
    keel_image_add_object(writer, NULL, kept->object, 0);
    keel_kept_free(kept);
    OK(keel_image_save(writer, "home.img", &error));
    keel_image_writer_free(writer);
    OK(keel_image_export("home.img", "in.txt", keel_host_machine(), NULL, &error));
    OK(import_with(&compiler, NULL));
    assert_same_files("home.img", "out.img");

    keel_image_options options = {.bindings = &(keel_binding){"unused", NULL, NULL, 8},
                                  .binding_count = 1};
    keel_image *image = keel_image_load("out.img", &options, &error);
    cr_assert(image, "%s", error.message);
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    keel_code *code = keel_heap_adopt(heap, keel_image_object(image, 0), &error);
    uint64_t value = 21;
    keel_invocation call = {
        .function = keel_code_address(code, twice), .args = &value, .results = &value};
    OK(keel_invoke(heap, &call, &error));
    cr_assert_eq(value, 42);
    keel_heap_free(heap);
    keel_image_unload(image);
}

Test(portable, a_value_fits_or_is_named)
{
    assert_fits(HEAP("@0 0 -2147483648 2147483646"), &narrow);
    assert_fits(HEAP("@0 0 4294967295 1"), &narrow);
    assert_fits(HEAP("@0 0 -9223372036854775808 18446744073709551615"), &wide);
    assert_fits(HEAP("@0 2 -2147483648 4294967295 -128 @0.2"), &narrow);
    assert_fits(HEAP("@0 1*2 15 1 18446744073709551615"), &wide);
    assert_rejected(HEAP("@0 0 0 2147483648"), KEEL_LIMIT,
                    "in.txt:10: pair @0, field 1: the value 2147483648 does not fit in 32 signed");
    assert_rejected(HEAP("@0 0 -2147483650 0"), KEEL_LIMIT, "the value -2147483650");
    assert_rejected(HEAP("@0 0 4294967299 0"), KEEL_LIMIT, "32 unsigned bits on narrow");
    assert_rejected(HEAP("@0 2 2147483648 0 0 0"), KEEL_LIMIT, "the int 2147483648");
    assert_rejected(HEAP("@0 2 0 -1 0 0"), KEEL_LIMIT, "the uint -1");
    assert_rejected(HEAP("@0 1*2 15 1 2"), KEEL_LIMIT, "the length 5 does not fit its header");
    assert_rejected(MODEL "root \"big\" 4294967296\nend", KEEL_LIMIT, "root \"big\": the value");
}

Test(portable, a_damaged_text_names_its_line)
{
    static const char *const cases[][2] = {
        {"", ":1: not a portable image"},
        {MODEL "@0 0 @1+1 0\n", ":10: expected 'end', but the text ends"},
        {HEAP("@0 0 0"), ":10: pair @0, field 1: expected a number, but the line ends"},
        {HEAP("@0 0 0 0 0"), ":10: expected the end of the line"},
        {HEAP("@1 0 0 0"), ":10: it has the number 1, and the next is 0"},
        {HEAP("@0 4"), ":10: there is no kind 4"},
        {HEAP("@0 0 @1+1 0"), "there is no node @1"},
        {HEAP("@0 0 @0.2+1 0"), "@0.2 is outside its node"},
        {HEAP("@0 0 @0+3 0"), "3 is not a pointer's tag"},
        {HEAP("@0 0 &0.0+1 0"), "there is no function &0.0"},
        {HEAP("@0 0 257 0"), "the number 257 would be a pointer"},
        {HEAP("@0 0 99999999999999999999 0"), "too large"},
        {HEAP("@0 3*4000000000 \"\""), "too short for its count"},
        {HEAP("@0 3*2 \"abc\""), "the string has 3 bytes"},
        {HEAP("@0 3*1 \"\\q\""), "one of the escapes"},
        {HEAP("@0 0 0 0\nroot \"r\" 2"), ":12: root \"r\": there are two"},
        {HEAP("@0 0 0 0") "end", ":13: expected nothing after 'end'"},
        {MODEL "block \"b\" 2\ndata 1 \"ab\"\nend", ":11: the data goes past"},
        {MODEL "object 0 \"o\"\nir \"nonsense\"\nend", ":10: object \"o\": IR:1:1: "},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++)
        assert_rejected(cases[i][0], KEEL_MALFORMED, cases[i][1]);
    assert_rejected("keel portable 2\n", KEEL_UNSUPPORTED, "version 2");
    assert_rejected(MODEL "block \"b\" 2000000000\nend", KEEL_LIMIT, "more than 1 GiB");
    assert_rejected(HEAP("@0 0 @0.1+1 0"), KEEL_LIMIT, "not aligned enough for the tag 1");
    cr_assert_eq(count_files("."), 1);
}

Test(portable, what_cannot_travel_says_why)
{
    for (keel_region_kind kind = KEEL_REGION_IMMUTABLE; kind <= KEEL_REGION_MUTABLE; kind++) {
        keel_image_writer *writer = new_writer(keel_host_machine());
        keel_image_add_region(writer, &(keel_region){.kind = kind, .address = BASE, .size = 8});
        assert_stays_home(writer, "home.img: it has plain regions");
    }
    const keel_compiler_options compiler = host_compiler();
    keel_symbol twice;
    keel_kept *kept = keel_keep_built(build_twice, &twice, &compiler, &error);
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_object(writer, "o", kept->object, BASE);
    keel_image_add_root(writer, "return", BASE + 2);
    assert_stays_home(writer, "root \"return\": the pointer");

    keel_object bare = *kept->object;
    bare.section_count = 0;
    writer = new_writer(keel_host_machine());
    keel_image_add_object(writer, "o", &bare, 0);
    assert_stays_home(writer, "object \"o\": it keeps no IR");
    keel_kept_free(kept);
}

typedef enum habit {
    HAS_CRLF = 1,
    HAS_MARK = 2,
    HAS_TABS = 4,
    LACKS_LAST_NEWLINE = 8,
    ALL_HABITS = 15,
} habit;

static void save_as_an_editor_would(file_bytes text, unsigned habits)
{
    const char *line_end = habits & HAS_CRLF ? "\r\n" : "\n";
    FILE *file = fopen("in.txt", "wb");
    fprintf(file, "%s# a remark%s%s", habits & HAS_MARK ? "\xef\xbb\xbf" : "", line_end, line_end);
    bool is_quoted = false;
    for (size_t i = 0; i + 1 < text.size; i++) {
        const char c = (char)text.bytes[i];
        is_quoted ^= c == '"';
        if (c == '\\')
            fprintf(file, "\\%c", text.bytes[++i]);
        else if (c == '\n')
            fprintf(file, habits & HAS_TABS ? "\t%s\t" : "%s", line_end);
        else
            fputc(c == ' ' && habits & HAS_TABS && !is_quoted ? '\t' : c, file);
    }
    fputs(habits & LACKS_LAST_NEWLINE ? "" : line_end, file);
    cr_assert_eq(fclose(file), 0);
}

/* Its roots, hosts, block and object have quotes, newlines, escapes and nothing for names. */
Test(portable, odd_names_and_an_editors_habits_change_nothing)
{
    static const unsigned tried[] = {0,        HAS_CRLF,           HAS_MARK,
                                     HAS_TABS, LACKS_LAST_NEWLINE, ALL_HABITS};
    const keel_compiler_options compiler = host_compiler();
    file_bytes text = read_file(FIXTURES "/sites.txt");
    for (size_t i = 0; i < KEEL_COUNT(tried); i++) {
        save_as_an_editor_would(text, tried[i]);
        OK(import_with(&compiler, NULL));
        assert_exports_as(keel_host_machine(), FIXTURES "/sites.txt");
    }
    free(text.bytes);
}

Test(portable, a_tab_in_a_string_is_itself_and_parts_a_layouts_fields)
{
    static const char text[] = MODEL "kind 4 \"k\" \"int\tu8*\" mutable none 0 0\n"
                                     "@0 4*1 5 \"\t\"\nroot \"r\" @0+1\nend";
    OK(import_text(text, strlen(text), &wide));
    OK(keel_image_export("out.img", "out.txt", &wide, NULL, &error));
    file_bytes exported = read_file("out.txt");
    cr_assert(strstr((const char *)exported.bytes, "\n@0 4*1 5 \"\\x09\"\n"));
    free(exported.bytes);
}

Test(portable, numbers_of_every_length_are_printed_as_c_prints_them)
{
    char text[2048] = MODEL "kind 4 \"numbers\" \"u64*\" mutable none 0 0\n@0 4*60";
    uint64_t power = 1;
    for (int digits = 0; digits < 20; digits++, power *= 10) {
        const size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, " %" PRIu64 " %" PRIu64 " %" PRIu64, power - 1,
                 power, UINT64_C(12345678901234567890) / power);
    }
    snprintf(text + strlen(text), sizeof text - strlen(text), "\nroot \"r\" @0+1\nend\n");
    assert_fits(text, &wide);
}

static uint32_t below(uint64_t *state, size_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)(*state >> 33) % (uint32_t)limit;
}

static size_t mutate(char *text, size_t size, uint64_t *state)
{
    static const char marks[] = "0123456789012345@&.+*-\"\\ \n\rx#\xff";
    const size_t at = below(state, size);
    const size_t length = below(state, size - at < 40 ? size - at : 40);
    switch (below(state, 8)) {
    case 0:
        memmove(text + at, text + at + length, size - at - length);
        return size - length;
    case 1:
        memmove(text + below(state, size - length), text + at, length);
        return size;
    case 2:
        text[at] = marks[below(state, sizeof marks)];
        return size;
    default: {
        size_t digit = at;
        while (digit + 1 < size && (text[digit] < '0' || text[digit] > '9'))
            digit++;
        text[digit] = (char)('0' + below(state, 10));
        return size;
    }
    }
}

/* Each success waits for the disk, so the usual run is short. */
static uint64_t fuzz_rounds(void)
{
    const char *asked = getenv("KEEL_FUZZ_ROUNDS");
    return asked ? strtoull(asked, NULL, 10) : 200;
}

Test(portable, a_changed_text_is_refused_or_travels)
{
    const uint64_t rounds = fuzz_rounds();
    export_traveller("home.txt");
    file_bytes good = read_file("home.txt");
    char *text = malloc(good.size);
    uint64_t accepted = 0;
    for (uint64_t seed = 1, state = 1; seed <= rounds; seed++) {
        size_t size = good.size;
        memcpy(text, good.bytes, size);
        for (uint32_t left = 1 + below(&state, 3); left > 0; left--)
            size = mutate(text, size, &state);
        if (import_text(text, size, NULL) != KEEL_OK) {
            cr_assert(strncmp(error.message, "in.txt:", 7) == 0, "%s", error.message);
            continue;
        }
        accepted++;
        OK(keel_image_export("out.img", "out.txt", keel_host_machine(), NULL, &error));
    }
    cr_assert(accepted > 0 && accepted < rounds);
    free(text);
    free(good.bytes);
}

/* Found by fuzzing: it passed every check, and then did not load. */
Test(portable, a_host_site_must_be_one_of_the_sites)
{
    file_bytes text = read_file(FIXTURES "/sites.txt");
    OK(import_text((const char *)text.bytes, text.size, NULL));
    file_bytes image = read_file("out.img");
    const size_t entry = entry_of(image.bytes, IMAGE_HOST_SITES);
    put_word(image.bytes, (size_t)get_word(image.bytes, entry + offsetof(image_entry, offset)), 4);
    reseal(image.bytes, image.size);
    write_file("forged.img", image.bytes, image.size);
    cr_assert_null(keel_image_inspect("forged.img", keel_host_machine(), NULL, &error));
    assert_error(error, KEEL_MALFORMED, "section \"hostsite\", row 0: there is no such site");
    free(image.bytes);
    free(text.bytes);
}

Test(portable, a_forged_image_is_refused_or_exported)
{
    export_traveller("home.txt");
    file_bytes good = read_file("home.img");
    uint8_t *forged = malloc(good.size);
    uint64_t refused = 0;
    for (uint64_t round = 0, state = 1; round < fuzz_rounds(); round++) {
        memcpy(forged, good.bytes, good.size);
        for (uint32_t left = 1 + below(&state, 6); left > 0; left--) {
            uint8_t *byte = forged + below(&state, good.size / 8) * (size_t)8;
            *byte ^= (uint8_t)KEEL_BIT(below(&state, 8));
        }
        reseal(forged, good.size);
        write_file("forged.img", forged, good.size);
        if (keel_image_export("forged.img", "out.txt", keel_host_machine(), NULL, &error)) {
            cr_assert(strncmp(error.message, "forged.img: ", 12) == 0, "%s", error.message);
            refused++;
        }
    }
    cr_assert(refused > 0 && refused < fuzz_rounds());
    free(forged);
    free(good.bytes);
}
