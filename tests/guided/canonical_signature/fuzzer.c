/* Signatures as text: the canonical form reads back the same, the heap's quick count of it agrees
 * with the reader, and structs are laid out as libffi lays them out. */
#include "guided/fuzzer.h"
#include "guided/insist.h"

#include "code/heap.h"

#include <keel/ffi.h>

#include <stdlib.h>

enum {
    LONGEST = 1024,
    MOST_MEMBERS = 512, /* of a struct that is shown to libffi, with its arrays spelt out */
};

static bool are_same(const keel_signature *a, const keel_signature *b)
{
    return a->conv == b->conv && a->param_count == b->param_count &&
           a->result_count == b->result_count &&
           memcmp(a->params, b->params, a->param_count) == 0 &&
           memcmp(a->results, b->results, a->result_count) == 0;
}

static void check_arity(const keel_signature *signature, const char *text)
{
    static const uint8_t row[4 * KEEL_FUNCTION_COLUMNS];
    const keel_code code = {.tables[KEEL_TABLE_STRINGS] = (const uint8_t *)text};
    const keel_arity arity = keel_function_arity(&(keel_function){&code, row});
    keel_type storage[LONGEST];
    const keel_signature held = keel_held_signature(signature, storage);
    INSIST(arity.params == held.param_count && arity.results == held.result_count);
}

typedef struct ffi_room {
    ffi_type structs[LONGEST];
    size_t count;
} ffi_room;

static ffi_type *members[LONGEST][MOST_MEMBERS + 1];

/* Moves `*at` past the type. NULL if it has too many members. */
static ffi_type *describe(const keel_type **at, ffi_room *room)
{
    const keel_type entry = *(*at)++;
    if (entry != KEEL_STRUCT)
        return keel_ffi_type(entry);
    ffi_type **list = members[room->count];
    ffi_type *type = &room->structs[room->count++];
    *type = (ffi_type){.type = FFI_TYPE_STRUCT, .elements = list};
    size_t count = 0;
    while (**at != KEEL_STRUCT_END) {
        ffi_type *member = describe(at, room);
        size_t length = keel_is_digit(**at) ? 0 : 1;
        while (keel_is_digit(**at))
            length = 10 * length + (size_t)(*(*at)++ - KEEL_DIGIT);
        if (!member || count + length > MOST_MEMBERS)
            return NULL;
        while (length-- > 0)
            list[count++] = member;
    }
    ++*at;
    list[count] = NULL;
    return type;
}

static void check_layouts(const keel_type *entries, uint32_t count)
{
    static ffi_room room;
    for (uint32_t i = 0; i < count; i++) {
        if (entries[i] != KEEL_STRUCT)
            continue;
        const keel_type *at = &entries[i];
        const keel_c_layout layout = keel_c_layout_of(at, keel_host_data_model());
        room.count = 0;
        ffi_type *type = describe(&at, &room);
        INSIST(!type || (ffi_get_struct_offsets(FFI_DEFAULT_ABI, type, NULL) == FFI_OK &&
                         type->size == layout.size && type->alignment == layout.alignment));
        i += layout.entry_count - 1;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > LONGEST / 4)
        return 0;
    char *text = memcpy(calloc(1, size + 1), data, size);
    keel_type *storage = malloc(strlen(text) + 1);
    keel_signature signature, again;
    keel_error error = {0};
    if (keel_signature_read(text, storage, strlen(text), &signature, &error) == KEEL_OK) {
        char canonical[LONGEST];
        keel_type other[LONGEST];
        INSIST(keel_signature_write(&signature, canonical, LONGEST) == strlen(canonical));
        INSIST(keel_signature_read(canonical, other, LONGEST, &again, NULL) == KEEL_OK);
        INSIST(are_same(&signature, &again));
        check_arity(&signature, canonical);
        check_layouts(signature.params, signature.param_count);
        check_layouts(signature.results, signature.result_count);
    } else {
        INSIST(error.message[0] != '\0');
    }
    free(storage);
    free(text);
    return 0;
}
