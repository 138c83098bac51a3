/* The names by which a command line chooses a compiler's options. */
#include <keel/compiler.h>

#include <string.h>

/* `count` if it is none of them. */
static size_t index_of(const char *name, const char *const *names, size_t count)
{
    size_t index = 0;
    while (index < count && !(names[index] && strcmp(name, names[index]) == 0))
        index++;
    return index;
}

keel_status keel_tier_named(const char *name, keel_tier *tier, keel_error *error)
{
    static const char *const names[] = {
        [KEEL_TIER_FAST] = "fast", [KEEL_TIER_INTERP] = "interp", [KEEL_TIER_OPT] = "opt"};
    const size_t index = index_of(name, names, KEEL_COUNT(names));
    if (index == KEEL_COUNT(names))
        return keel_fail(error, KEEL_NOT_FOUND, "there is no tier '%s': use interp, fast or opt",
                         name);
    *tier = (keel_tier)index;
    return KEEL_OK;
}

keel_status keel_word_form_named(const char *name, keel_word_form *form, keel_error *error)
{
    static const char *const names[] = {
        [KEEL_WORD_POOL] = "pool", [KEEL_WORD_HALVES] = "halves", [KEEL_WORD_BYTES] = "bytes"};
    const size_t index = index_of(name, names, KEEL_COUNT(names));
    if (index == KEEL_COUNT(names))
        return keel_fail(error, KEEL_NOT_FOUND,
                         "there is no form of word '%s': use pool, halves or bytes", name);
    *form = (keel_word_form)index;
    return KEEL_OK;
}
