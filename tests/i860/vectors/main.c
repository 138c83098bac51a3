/* i860-vectors: checks the simulator against a file of single steps. Each row has, between tabs: a
 * class, the words at 0x1000, the state before, what has changed after, and the text. */
#include <keel/sim.h>
#include <keel/targets.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CODE = 0x1000,
    DATA = 0x2000,
    MEMORY_SIZE = 0x10000,
    ROUNDING_SHIFT = 2, /* in fsr */

    /* A state is an array: the integers, the floats, the words at DATA, and then these. */
    FIRST_FLOAT = 32,
    FIRST_WORD = 64,
    PC = 72,
    ROUNDING = PC + 5,
    TRAP,
    ITEMS
};

typedef enum column {
    CLASS,
    WORDS,
    BEFORE,
    AFTER,
    TEXT,
    COLUMNS
} column;

typedef struct state {
    uint32_t values[ITEMS];
    bool is_unknown[ITEMS];
} state;

typedef struct item_name {
    char text[8];
} item_name;

static _Alignas(16) uint8_t memory[MEMORY_SIZE];

static item_name name_of(uint32_t item)
{
    static const char *const others[] = {"pc", "cc", "lcc", "sc", "of", "rm", "trap"};
    item_name name;
    if (item >= PC)
        snprintf(name.text, sizeof name.text, "%s", others[item - PC]);
    else
        snprintf(name.text, sizeof name.text, "%c%" PRIu32, "rfm"[item / 32], item % 32);
    return name;
}

static bool read_hex(const char *text, uint32_t *value)
{
    const size_t length = strspn(text, "0123456789abcdefABCDEF");
    *value = (uint32_t)strtoul(text, NULL, 16);
    return length >= 1 && length <= 8 && !text[length];
}

/* Applies "name=value ...", or "-" for no change. */
static bool read_changes(char *text, state *s)
{
    for (char *name; (name = strsep(&text, " "));) {
        if (!*name || strcmp(name, "-") == 0)
            continue;
        char *value = strchr(name, '=');
        if (!value)
            return false;
        *value++ = '\0';
        uint32_t item = 0;
        while (item < ITEMS && strcmp(name_of(item).text, name) != 0)
            item++;
        if (item == ITEMS)
            return false;
        s->is_unknown[item] = strcmp(value, "?") == 0;
        if (!s->is_unknown[item] && !read_hex(value, &s->values[item]))
            return false;
    }
    return true;
}

static bool read_code(char *text)
{
    memset(memory, 0, sizeof memory);
    for (uint8_t *at = memory + CODE; text; at += 4) {
        uint32_t word = 0;
        if (at == memory + CODE + 8 || !read_hex(strsep(&text, ","), &word))
            return false;
        keel_write_le32(at, word);
    }
    return true;
}

static uint8_t *word_of(uint32_t item)
{
    return item >= FIRST_WORD && item < PC ? memory + DATA + 4 * (size_t)(item - FIRST_WORD) : NULL;
}

static void set_item(keel_sim *sim, uint32_t item, uint32_t value)
{
    if (word_of(item))
        keel_write_le32(word_of(item), value);
    else if (item == ROUNDING)
        keel_sim_set(sim, "fsr", value << ROUNDING_SHIFT, NULL);
    else if (item != TRAP)
        keel_sim_set(sim, name_of(item).text, value, NULL);
}

static uint32_t get_item(keel_sim *sim, const keel_stop *stop, uint32_t item)
{
    if (word_of(item))
        return keel_read_le32(word_of(item));
    if (item == TRAP)
        return stop->kind == KEEL_STOP_MISALIGNED || stop->kind == KEEL_STOP_TRAP;
    uint64_t value = 0;
    keel_sim_get(sim, item == ROUNDING ? "fsr" : name_of(item).text, &value, NULL);
    return (uint32_t)(item == ROUNDING ? value >> ROUNDING_SHIFT & 3 : value);
}

static keel_status check_row(keel_sim *sim, char *const columns[COLUMNS], keel_error *error)
{
    state s = {.values = {[FIRST_WORD] = 0x7f80ff01,
                          0x80007fff,
                          0x12345678,
                          0xfedcba98,
                          0,
                          0x3ff00000,
                          0xdeadbeef,
                          0x0badf00d,
                          [PC] = CODE}};
    if (!columns[AFTER] || !read_code(columns[WORDS]) || !read_changes(columns[BEFORE], &s))
        return keel_fail(error, KEEL_MALFORMED, "the row is malformed");
    for (uint32_t item = 0; item < ITEMS; item++)
        set_item(sim, item, s.values[item]);
    s.values[0] = s.values[FIRST_FLOAT] = s.values[FIRST_FLOAT + 1] = 0;
    s.values[PC] = CODE + 4;
    if (!read_changes(columns[AFTER], &s))
        return keel_fail(error, KEEL_MALFORMED, "the row is malformed");

    const keel_stop stop = keel_sim_run(sim, 1);
    if (stop.kind != KEEL_STOP_LIMIT && !(s.values[TRAP] && get_item(sim, &stop, TRAP)))
        return keel_stop_explain(&stop, error);
    s.is_unknown[PC] |= s.values[TRAP] != 0;
    for (uint32_t item = 0; item < ITEMS; item++) {
        const uint32_t value = get_item(sim, &stop, item);
        if (!s.is_unknown[item] && value != s.values[item])
            return keel_fail(error, KEEL_INVALID, "%s is %08" PRIx32 ", expected %08" PRIx32,
                             name_of(item).text, value, s.values[item]);
    }
    return KEEL_OK;
}

/* A remark, the heading, or a line with nothing on it. */
static bool is_no_row(char *const columns[COLUMNS])
{
    bool is_blank = true;
    for (column c = CLASS; c < COLUMNS && columns[c]; c++)
        is_blank &= !columns[c][strspn(columns[c], " ")];
    return is_blank || *columns[CLASS] == '#' || strcmp(columns[CLASS], "class") == 0;
}

static int check_file(keel_sim *sim, const char *path, FILE *file)
{
    size_t counts[2] = {0}; /* passed, and failed */
    char *line = NULL;
    size_t room = 0;
    for (size_t number = 1; getline(&line, &room, file) >= 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        char *rest =
            strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line; /* a byte-order mark */
        char *columns[COLUMNS];
        for (column c = CLASS; c < COLUMNS; c++)
            columns[c] = strsep(&rest, "\t");
        if (is_no_row(columns))
            continue;
        keel_error error;
        const bool fails = check_row(sim, columns, &error) != KEEL_OK;
        if (fails)
            fprintf(stderr, "%s:%zu: %s: %s\n", path, number, columns[TEXT] ? columns[TEXT] : "?",
                    error.message);
        counts[fails]++;
    }
    free(line);
    if (counts[0] + counts[1] == 0)
        fprintf(stderr, "%s: %s\n", path, ferror(file) ? strerror(errno) : "there are no rows");
    printf("%zu passed, %zu failed, 0 skipped\n", counts[0], counts[1]);
    return counts[1] || !counts[0] || ferror(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const char usage[] = "usage: i860-vectors FILE.tsv\n"
                                "checks the i860 simulator against each single step in the file\n";
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "--version") == 0)) {
        fputs(argv[1][2] == 'h' ? usage : "i860-vectors " KEEL_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }
    if (argc != 2 || argv[1][0] == '-') {
        fputs(usage, stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "r");
    if (!file) {
        fprintf(stderr, "i860-vectors: %s: %s\n", argv[1], strerror(errno));
        return EXIT_FAILURE;
    }
    const keel_sim_options options = {
        .target = keel_target_named("i860"), .memory = memory, .size = sizeof memory};
    keel_error error;
    keel_sim *sim = keel_sim_new(&options, &error);
    if (!sim)
        fprintf(stderr, "i860-vectors: %s\n", error.message);
    const int code = sim ? check_file(sim, argv[1], file) : EXIT_FAILURE;
    keel_sim_free(sim);
    fclose(file);
    return code;
}
