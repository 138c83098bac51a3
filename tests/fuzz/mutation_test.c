/* The reader, given damaged copies of the kit's files or too little memory, succeeds or gives an
 * error with a place. KEEL_MUTATIONS sets how many copies are made of each file. */
#include "random.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <keel/file.h>
#include <keel/targets.h>
#include <keel/text.h>
#include <stdlib.h>

enum {
    LARGEST_SAMPLE = 4000,
    ROOM = 2 * LARGEST_SAMPLE,
};

typedef struct sample {
    char bytes[ROOM];
    uint32_t size;
} sample;

static void splice(sample *s, uint32_t at, uint32_t removed, const char *added, uint32_t count)
{
    if (s->size - removed + count > ROOM)
        return;
    memmove(s->bytes + at + count, s->bytes + at + removed, s->size - at - removed);
    memcpy(s->bytes + at, added, count);
    s->size += count - removed;
}

/* The start of a stretch between two of the `marks`, with its length in `length`. */
static uint32_t pick_stretch(rng *r, const sample *s, const char *marks, uint32_t *length)
{
    uint32_t start = below(r, s->size);
    uint32_t end = start;
    while (start > 0 && !strchr(marks, s->bytes[start - 1]))
        start--;
    while (end < s->size && !strchr(marks, s->bytes[end]))
        end++;
    *length = end - start;
    return start;
}

/* Whole words and lines mostly get past the lexer, and so reach the builder. */
static void mutate(rng *r, sample *s, const sample *original)
{
    static const char *const words[] = {
        "",    "0",   "-1",  "0xffffffff", "1e999",  "nan(",     "1:f32", "2:ref", "3:i64",
        "i32", "f64", "ref", "keel",       "$pin0",  "@\"\\",    "(",     "]",     "}",
        "\r",  "_",   "&s",  "as",         "little", "raw_sdiv", "ret",   "65536", "@host_anchor"};
    const char *marks = one_in(r, 2) ? "\n" : " ,()[]\n";
    uint32_t length = 0;
    uint32_t at = pick_stretch(r, s, marks, &length);
    switch (below(r, 8)) {
    case 0:
        s->size = at;
        break;
    case 1:
        splice(s, at, length > 0, &(char){(char)random_bits(r)}, 1);
        break;
    case 2:
    case 3: {
        const char *word = one_in(r, 4) ? keel_ops[below(r, KEEL_OP_COUNT)].name : ONE_OF(r, words);
        splice(s, at, length, word, (uint32_t)strlen(word));
        break;
    }
    default: {
        uint32_t count = 0;
        uint32_t from = pick_stretch(r, original, marks, &count);
        splice(s, at, length, original->bytes + from, count);
    }
    }
}

static bool has_place_and_cause(const char *message)
{
    if (strncmp(message, "m.kir", 5) != 0)
        return false;
    const char *rest = message + 5;
    for (int i = 0; i < 2; i++) {
        if (rest[0] != ':' || rest[1] < '1' || rest[1] > '9')
            return false;
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    return strncmp(rest, ": ", 2) == 0 && strlen(rest) > 8;
}

/* The copy is exactly as long as the text, so that ASan sees a read past its end. */
static keel_status read_and_print(const sample *s, keel_tier tier, const keel_allocator *allocator)
{
    keel_error error = {0};
    keel_printer *printer = keel_printer_new(allocator, &error);
    if (!printer)
        return error.status;
    char *copy = memcpy(malloc(s->size + !s->size), s->bytes, s->size);
    keel_text_options options = {.file_name = "m.kir",
                                 .compiler = {.target = keel_target_host(),
                                              .tier = keel_target_host() ? tier : KEEL_TIER_INTERP,
                                              .allocator = allocator,
                                              .inspect = keel_printer_inspect,
                                              .user = printer}};
    keel_text *text = keel_text_read(copy, s->size, &options, &error);
    free(copy);
    if (text)
        keel_printer_text(printer, text->compiler, text->expectations, text->expectation_count,
                          &error);
    else if (error.status == KEEL_OK || !has_place_and_cause(error.message))
        cr_assert_fail("\"%s\" for:\n%.*s", error.message, (int)s->size, s->bytes);
    keel_text_free(text);
    keel_printer_free(printer);
    return error.status;
}

static void for_each_sample(void (*check)(const sample *s))
{
    glob_t files;
    cr_assert_eq(glob(KIT "/[0-9]*/*.kir", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t size = 0;
        char *bytes = (char *)keel_file_read(files.gl_pathv[i], NULL, &size, NULL);
        cr_assert_not_null(bytes);
        if (size <= LARGEST_SAMPLE) {
            sample s = {.size = (uint32_t)size};
            memcpy(s.bytes, bytes, size);
            check(&s);
        }
        keel_release(NULL, bytes);
    }
    globfree(&files);
}

static uint32_t outcomes[KEEL_TRAPPED];

static void check_mutants(const sample *original)
{
    const char *setting = getenv("KEEL_MUTATIONS");
    unsigned long count = setting ? strtoul(setting, NULL, 10) : 600;
    rng r = {original->size};
    for (unsigned long i = 0; i < count; i++) {
        sample s = *original;
        do
            mutate(&r, &s, original);
        while (one_in(&r, 3));
        outcomes[read_and_print(&s, (keel_tier)(i % (KEEL_TIER_OPT + 1)), NULL)]++;
    }
}

Test(mutation, a_damaged_file_is_read_or_refused_with_a_place)
{
    for_each_sample(check_mutants);
    cr_assert(outcomes[KEEL_OK] && outcomes[KEEL_MALFORMED] && outcomes[KEEL_INVALID]);
}

/* Refuses one request: an error that is dropped shows best when later requests succeed. */
typedef struct ration {
    int64_t until_refusal;
    int64_t blocks;
} ration;

static void *rationed_resize(void *self, void *block, size_t size)
{
    ration *r = self;
    if (size == 0) {
        r->blocks -= block != NULL;
        free(block);
        return NULL;
    }
    if (r->until_refusal-- == 0)
        return NULL;
    r->blocks += block == NULL;
    return realloc(block, size);
}

static void check_each_refusal(const sample *s)
{
    for (keel_tier tier = KEEL_TIER_FAST; tier <= KEEL_TIER_OPT; tier++) {
        ration r = {.until_refusal = -1};
        for (int64_t granted = 0; r.until_refusal < 0; granted++) {
            r.until_refusal = granted;
            keel_status status = read_and_print(s, tier, &(keel_allocator){rationed_resize, &r});
            if (status != (r.until_refusal < 0 ? KEEL_NO_MEMORY : KEEL_OK) || r.blocks != 0)
                cr_assert_fail("tier %d, request %lld: status %d, %lld blocks left, for:\n%.200s",
                               tier, (long long)granted, status, (long long)r.blocks, s->bytes);
        }
    }
}

Test(mutation, each_refused_allocation_is_an_error_that_leaks_nothing)
{
    for_each_sample(check_each_refusal);
}
