/* The table of symbols, which is in the heap, so that an image has it. It is a pair of a count and
 * a vector of lists, hashed by name alone, and so is right at any address and on any machine. */
#include "vm.h"

#include <string.h>

enum {
    FIRST_BUCKETS = 64 /* it stays a power of two */
};

static scm make_buckets(size_t count)
{
    const scm buckets = make_object(VECTOR, count);
    for (size_t i = 0; i < count; i++)
        slots(buckets)[i] = NIL;
    return buckets;
}

void start_symbols(void)
{
    vm.symbols = cons(fixnum(0), make_buckets(FIRST_BUCKETS));
}

uint32_t hash_of_name(const char *name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 16777619U;
    return hash;
}

static scm *bucket_of(const char *name)
{
    return &slots(cdr(vm.symbols))[hash_of_name(name) & (length_of(cdr(vm.symbols)) - 1)];
}

static void enter(scm symbol)
{
    scm *bucket = bucket_of(name_of(symbol));
    *bucket = cons(symbol, *bucket);
}

static void each_in(scm buckets, void (*visit)(scm symbol))
{
    for (size_t i = 0; i < length_of(buckets); i++)
        for (scm rest = slots(buckets)[i]; rest != NIL; rest = cdr(rest))
            visit(car(rest));
}

void each_symbol(void (*visit)(scm symbol))
{
    each_in(cdr(vm.symbols), visit);
}

scm fresh(const char *name)
{
    const scm symbol = make_object(SYMBOL, SYMBOL_SLOTS);
    const scm text = make_object(NAME, strlen(name) + 1);
    memcpy(slots(text), name, length_of(text));
    slots(symbol)[SYMBOL_NAME] = text;
    slots(symbol)[SYMBOL_VALUE] = slots(symbol)[SYMBOL_BUILTIN] = UNBOUND;
    slots(symbol)[SYMBOL_CALLERS] = slots(symbol)[SYMBOL_INLINERS] = NIL;
    return symbol;
}

scm intern(const char *name)
{
    for (scm rest = *bucket_of(name); rest != NIL; rest = cdr(rest))
        if (strcmp(name_of(car(rest)), name) == 0)
            return car(rest);

    const size_t count = (size_t)integer_of(car(vm.symbols));
    const scm buckets = cdr(vm.symbols);
    if (count > length_of(buckets)) {
        vm.symbols = cons(car(vm.symbols), make_buckets(2 * length_of(buckets)));
        each_in(buckets, enter);
    }
    const scm symbol = fresh(name);
    enter(symbol);
    words_of(vm.symbols)[0] += fixnum(1);
    return symbol;
}
