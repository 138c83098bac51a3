/* Builds a dictionary of 250,000 words, saves it, and answers from the image at once.
 *
 * The dictionary is ordinary C structs from malloc. Keel finds them from one root, and saves equal
 * texts once. `dictionary FILE WORD...` keeps the image, and builds it only if it is missing. */
#include <keel/graph.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define VM_TAG "dictionary 1"

enum {
    WORD_COUNT = 250000,
    WORD_SIZE = 32,
};

/* Each struct starts with its kind, and how many elements it ends with. */
enum {
    TEXT,
    ENTRY,
    TABLE,
    KIND_BITS = 2
};

typedef struct text {
    uintptr_t header;
    char bytes[];
} text;

typedef struct entry {
    uintptr_t header;
    text *word;
    text *meaning;
    struct entry *next;
} entry;

typedef struct table {
    uintptr_t header;
    entry *buckets[];
} table;

static const keel_tag plain_pointers = {.meaning = KEEL_TAG_POINTER};

static const keel_node_kind kinds[] = {
    [TEXT] = {.name = "text", .layout = "header u8*", .storage = KEEL_NODE_IMMUTABLE},
    [ENTRY] = {.name = "entry", .layout = "header value value value", .storage = KEEL_NODE_UNIQUE},
    [TABLE] = {.name = "table", .layout = "header value*", .storage = KEEL_NODE_UNIQUE},
};

static bool describe(void *self, keel_addr pointer, keel_node *node)
{
    (void)self;
    uintptr_t header = *(const uintptr_t *)(uintptr_t)pointer;
    node->kind = header % (1 << KIND_BITS);
    node->count = header >> KIND_BITS;
    return true;
}

static void *allocate(uintptr_t kind, size_t count, size_t size)
{
    uintptr_t *header = calloc(1, size);
    if (!header) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    *header = count << KIND_BITS | kind;
    return header;
}

static text *new_text(const char *bytes)
{
    size_t size = strlen(bytes) + 1;
    text *made = allocate(TEXT, size, sizeof *made + size);
    memcpy(made->bytes, bytes, size);
    return made;
}

/* FNV-1a. It hashes the letters, since addresses change when the dictionary is saved. */
static size_t bucket_of(const char *word)
{
    uint32_t hash = 2166136261;
    while (*word)
        hash = (hash ^ (uint8_t)*word++) * 16777619;
    return hash % WORD_COUNT;
}

/* The words are the numbers from 1 as a spreadsheet names its columns: a, b, ..., z, aa, ab. */
static table *build(void)
{
    table *words = allocate(TABLE, WORD_COUNT, sizeof *words + WORD_COUNT * sizeof(entry *));
    for (unsigned number = 1; number <= WORD_COUNT; number++) {
        char buffer[WORD_SIZE] = "";
        char *word = &buffer[WORD_SIZE - 1];
        for (unsigned rest = number; rest > 0; rest = (rest - 1) / 26)
            *--word = (char)('a' + (rest - 1) % 26);
        char meaning[WORD_SIZE];
        snprintf(meaning, sizeof meaning, "a word on page %u", number / 1000 + 1);

        entry *made = allocate(ENTRY, 0, sizeof *made);
        entry **bucket = &words->buckets[bucket_of(word)];
        *made = (entry){made->header, new_text(word), new_text(meaning), *bucket};
        *bucket = made;
    }
    return words;
}

static void destroy(table *words)
{
    for (size_t i = 0; i < WORD_COUNT; i++) {
        for (entry *at = words->buckets[i], *next; at; at = next) {
            next = at->next;
            free(at->word);
            free(at->meaning);
            free(at);
        }
    }
    free(words);
}

static keel_status build_and_save(const char *path, keel_error *error)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), VM_TAG, NULL, error);
    if (!writer)
        return error->status;
    table *words = build();
    keel_image_set_graph(writer, &(keel_graph){.model = {.tags = &plain_pointers,
                                                         .tag_count = 1,
                                                         .kinds = kinds,
                                                         .kind_count = KEEL_COUNT(kinds)},
                                               .describe = describe,
                                               .merge = true});
    keel_image_add_value(writer, "words", (uintptr_t)words);
    keel_status status = keel_image_save(writer, path, error);
    keel_image_writer_free(writer);
    destroy(words);
    return status;
}

static const char *look_up(const keel_image *image, const char *word)
{
    const table *words = (const table *)(uintptr_t)keel_image_root(image, "words");
    for (const entry *at = words->buckets[bucket_of(word)]; at; at = at->next) {
        if (strcmp(at->word->bytes, word) == 0)
            return at->meaning->bytes;
    }
    return "no such word";
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int report(const keel_error *error)
{
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}

static int answer(const char *path, char **questions, int count)
{
    keel_error error;
    double start = milliseconds();
    if (access(path, F_OK) != 0) {
        if (build_and_save(path, &error) != KEEL_OK)
            return report(&error);
        printf("built and saved %d words in %.0f ms\n", WORD_COUNT, milliseconds() - start);
        start = milliseconds();
    }

    /* A trusted load reads only the pages that the questions touch. */
    keel_image_options options = {.vm_tag = VM_TAG, .trusted = true};
    keel_image *image = keel_image_load(path, &options, &error);
    if (!image)
        return report(&error);
    const char *keel = look_up(image, "keel");
    printf("loaded and answered in %.2f ms\nkeel: %s\n", milliseconds() - start, keel);
    for (int i = 0; i < count; i++)
        printf("%s: %s\n", questions[i], look_up(image, questions[i]));
    bool right = strcmp(keel, "a word on page 197") == 0;
    keel_image_unload(image);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return answer(argv[1], argv + 2, argc - 2);
    char path[WORD_SIZE];
    snprintf(path, sizeof path, "dictionary-%ld.img", (long)getpid());
    int status = answer(path, NULL, 0);
    remove(path);
    return status;
}
