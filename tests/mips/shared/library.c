/* The functions of library.h. */
#include "library.h"

static volatile uintptr_t datum = LIBRARY_DATUM;

uintptr_t library_sum(uintptr_t first, uintptr_t second)
{
    return first + second + datum;
}

uintptr_t library_apply(word_function *f, uintptr_t first, uintptr_t second)
{
    const uintptr_t result = f(first, second);
    return result + datum;
}
