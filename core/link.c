/* Binding imports by name, in any space. */
#include <keel/space.h>
#include <keel/type.h>

enum {
    /* With no more imports or bindings than this, searching in turn is as quick as hashing. */
    FEW = 8
};

/* Of two bindings with one name, the first counts. */
typedef struct binding_index {
    const keel_binding *bindings;
    size_t count;
    const keel_binding **table; /* at most half full; NULL if it is not worth making */
    size_t mask;
} binding_index;

/* FNV-1a, with the high bits folded in. Only the host's own names go in the table. */
static uint32_t hash_of(const char *name)
{
    uint32_t hash = 0x811c9dc5;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 0x01000193;
    return hash ^ hash >> 15;
}

/* The entry that has this name, or the empty one that would. */
static const keel_binding **entry_for(const binding_index *index, const char *name)
{
    for (size_t at = hash_of(name);; at++) {
        const keel_binding **entry = &index->table[at & index->mask];
        if (!*entry || strcmp((*entry)->name, name) == 0)
            return entry;
    }
}

/* Without the memory for a table, searches are only slower. */
static binding_index index_bindings(const keel_binding *bindings, size_t count, size_t searches)
{
    binding_index index = {bindings, count, NULL, 0};
    if (count <= FEW || searches <= FEW)
        return index;
    while (index.mask / 2 < count)
        index.mask = 2 * index.mask + 1;
    index.table = keel_allocate(NULL, (index.mask + 1) * sizeof(keel_binding *));
    for (size_t i = count; index.table && i-- > 0;) {
        if (bindings[i].name)
            *entry_for(&index, bindings[i].name) = &bindings[i];
    }
    return index;
}

static const keel_binding *find(const binding_index *index, const char *name)
{
    if (index->table)
        return *entry_for(index, name);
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
    keel_release(NULL, (void *)index.table);
    return status;
}
