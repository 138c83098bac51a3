/* stb's lexer, hash tables and formatter: indexes the names in the C source on standard input. */
#include "driver.h"

#include <string.h>

#define STB_C_LEXER_IMPLEMENTATION
#define STB_DS_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_c_lexer.h>
#include <stb/stb_ds.h>
#include <stb/stb_sprintf.h>

typedef struct name_count {
    char *key;
    uint32_t value;
} name_count;

/* A total order, since C libraries differ in where qsort leaves equal items. */
static int commonest_first(const void *left, const void *right)
{
    const name_count *a = left;
    const name_count *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return strcmp(a->key, b->key);
}

/* Counts each name into `names`, and returns the number of tokens. */
static uint32_t scan(const char *text, size_t size, name_count **names)
{
    static char strings[1 << 16];
    stb_lexer lexer;
    stb_c_lexer_init(&lexer, text, text + size, strings, sizeof strings);
    uint32_t tokens = 0;
    for (; stb_c_lexer_get_token(&lexer); tokens++) {
        if (lexer.token != CLEX_id)
            continue;
        const uint32_t seen = shget(*names, lexer.string);
        shput(*names, lexer.string, seen + 1);
    }
    return tokens;
}

static void index_names(const char *text, size_t size)
{
    name_count *names = NULL;
    sh_new_arena(names);
    const uint32_t tokens = scan(text, size, &names);
    const size_t count = shlenu(names);
    require(count > 0, "find a name");
    qsort(names, count, sizeof *names, commonest_first);

    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        char line[128];
        const double share = (double)names[i].value / tokens;
        const int length = stbsp_snprintf(line, sizeof line, "%-24.60s %6u %8.4f%% %e",
                                          names[i].key, names[i].value, 100 * share, share);
        sum = checksum(sum, line, (size_t)length);
    }
    printf("%" PRIu32 " tokens, %zu names, most often %s, index %08" PRIx32 "\n", tokens, count,
           names[0].key, sum);
    shfree(names);
}

int main(int argc, char **argv)
{
    const int rounds = work_size(argc, argv, 300);
    const buffer input = read_input();
    for (int round = 0; round < rounds; round++)
        index_names((const char *)input.bytes, input.size);
    free(input.bytes);
    return 0;
}
