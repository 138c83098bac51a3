/* Binding imports by name, in any space. */
#include <keel/space.h>
#include <keel/type.h>

#include <stdlib.h>

enum {
    /* With no more imports or bindings than this, searching in turn is as quick as sorting. */
    FEW = 16
};

typedef struct named_binding {
    const char *name;
    const keel_binding *binding;
} named_binding;

/* Of two bindings with one name, the first counts. */
typedef struct binding_index {
    const keel_binding *bindings;
    size_t count;
    named_binding *sorted; /* those that have names, if they are worth sorting */
} binding_index;

static int compare_bindings(const void *left, const void *right)
{
    const named_binding *a = left;
    const named_binding *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->binding > b->binding) - (a->binding < b->binding);
}

static binding_index index_bindings(const keel_binding *bindings, size_t count, size_t searches)
{
    named_binding *sorted =
        count > FEW && searches > FEW ? keel_allocate(NULL, count * sizeof *sorted) : NULL;
    if (!sorted)
        return (binding_index){bindings, count, NULL};
    size_t named = 0;
    for (size_t i = 0; i < count; i++) {
        if (bindings[i].name)
            sorted[named++] = (named_binding){bindings[i].name, &bindings[i]};
    }
    qsort(sorted, named, sizeof *sorted, compare_bindings);
    return (binding_index){bindings, named, sorted};
}

static const keel_binding *find_sorted(const binding_index *index, const char *name)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->sorted[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < index->count && strcmp(index->sorted[low].name, name) == 0;
    return found ? index->sorted[low].binding : NULL;
}

static const keel_binding *find(const binding_index *index, const char *name)
{
    if (index->sorted)
        return find_sorted(index, name);
    for (size_t i = 0; i < index->count; i++) {
        if (index->bindings[i].name && strcmp(index->bindings[i].name, name) == 0)
            return &index->bindings[i];
    }
    return NULL;
}

static const char *describe(const char *signature)
{
    return *signature ? signature : "data";
}

static keel_status mismatch(const char *wanted, const char *offered, keel_error *error)
{
    return keel_fail(error, KEEL_INVALID, "expected %s, but it is bound as %s", describe(wanted),
                     describe(offered));
}

/* `wanted` is canonical, and `offered` need not be. Either is "" for data. */
static keel_status check_signature(const char *wanted, const char *offered, keel_error *error)
{
    if (strcmp(wanted, offered) == 0)
        return KEEL_OK;
    if (!*wanted || !*offered)
        return mismatch(wanted, offered, error);

    size_t capacity = strlen(offered);
    size_t length = strlen(wanted);
    keel_type *types = keel_allocate(NULL, capacity * sizeof *types + length + 1);
    if (!types)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    char *canonical = (char *)(types + capacity);
    keel_signature signature;
    keel_status status = keel_signature_read(offered, types, capacity, &signature, error);
    if (status == KEEL_OK && (keel_signature_write(&signature, canonical, length + 1) != length ||
                              strcmp(canonical, wanted) != 0))
        status = mismatch(wanted, offered, error);
    keel_release(NULL, types);
    return status;
}

static keel_status fill_cell(keel_space *space, const keel_import *import,
                             const keel_binding *binding, uint8_t *cell, keel_error *error)
{
    if (!binding)
        return keel_fail(error, KEEL_NOT_FOUND, "not bound");
    keel_addr address = binding->address;
    keel_status status =
        check_signature(import->signature, binding->signature ? binding->signature : "", error);
    if (status == KEEL_OK && binding->function)
        status = space->bind(space, binding->function, import->signature, &address, error);
    if (status != KEEL_OK)
        return status;

    const keel_machine *machine = space->machine;
    if (machine->word_size < sizeof address && address >> (8 * machine->word_size))
        return keel_fail(error, KEEL_LIMIT, "its address does not fit a word of %s", machine->name);
    keel_write(cell, machine->word_size, machine->byte_order, address);
    return KEEL_OK;
}

keel_status keel_space_link(keel_space *space, const keel_import *imports, size_t import_count,
                            const keel_binding *bindings, size_t binding_count, uint8_t *cells,
                            keel_error *error)
{
    const binding_index index = index_bindings(bindings, binding_count, import_count);
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < import_count && status == KEEL_OK; i++) {
        status = fill_cell(space, &imports[i], find(&index, imports[i].name),
                           cells + i * space->machine->word_size, error);
        if (status != KEEL_OK)
            keel_error_locate(error, "import \"%.200s\"", imports[i].name);
    }
    keel_release(NULL, index.sorted);
    return status;
}
