/* The C types that a signature's entries spell, and how they lie in memory. Nothing here keeps any
 * state, so all is thread-safe. Only keel_signature_check can fail, and the rest need entries that
 * it has passed. */
#ifndef KEEL_C_TYPE_H
#define KEEL_C_TYPE_H

#include <keel/bits.h>
#include <keel/type.h>

KEEL_BEGIN_DECLS

/* KEEL_INVALID or KEEL_LIMIT, with the cause, unless the signature keeps every rule. */
KEEL_API keel_status keel_signature_check(const keel_signature *signature, keel_error *error);

/* The entry that `length` bytes of `name` spell, such as "u8", "f64" or "...", or KEEL_VOID. */
KEEL_API keel_type keel_entry_named(const char *name, size_t length);

/* Writes the text of some types as snprintf does, and returns its length. */
KEEL_API size_t keel_entries_write(const keel_type *entries, uint32_t count, char *text,
                                   size_t size);

KEEL_INLINE bool keel_is_digit(keel_type entry)
{
    return entry >= KEEL_DIGIT && entry <= KEEL_DIGIT + 9;
}

/* The type of the value that stands for a parameter whose first entry this is. */
KEEL_INLINE keel_type keel_held_type(keel_type entry)
{
    return entry < KEEL_TYPE_END ? entry : entry == KEEL_STRUCT ? KEEL_PTR : KEEL_I32;
}

/* The signature as the builder has it, where room for a struct result is a last parameter. Its
 * types go into `storage`, which has room for as many as the signature has entries. */
KEEL_API keel_signature keel_held_signature(const keel_signature *signature, keel_type *storage);

/* A scalar in a struct is aligned to its size, or to `widest_alignment` if that is less. */
typedef struct keel_data_model {
    uint32_t word_size;
    uint32_t widest_alignment;
    keel_byte_order byte_order;
} keel_data_model;

KEEL_API keel_data_model keel_host_data_model(void);

typedef struct keel_c_layout {
    uint32_t size;
    uint32_t alignment;
    uint32_t entry_count;
} keel_c_layout;

/* Of the scalar or the struct that starts at `type`. */
KEEL_API keel_c_layout keel_c_layout_of(const keel_type *type, keel_data_model model);

/* A scalar within a struct. */
typedef struct keel_field {
    uint32_t offset;
    uint8_t size;
    keel_type type;
    bool is_nested; /* in an inner struct */
    bool is_in_array;
} keel_field;

/* False stops the walk. */
typedef bool keel_field_visitor(keel_field field, void *user);

/* Visits the scalars of the struct that starts at `type`, in order. False if it was stopped. */
KEEL_API bool keel_each_field(const keel_type *type, keel_data_model model,
                              keel_field_visitor *visit, void *user);

/* Copies each field of a struct from one machine's layout to another's. A ptr keeps its low bits,
 * or is zero-extended. */
KEEL_API void keel_convert_struct(const keel_type *type, void *to, keel_data_model to_model,
                                  const void *from, keel_data_model from_model);

/* ---- What a calling convention goes by ---- */

enum {
    KEEL_MAX_FIELDS = 64
};

typedef struct keel_struct_facts {
    uint32_t size;
    uint32_t alignment;
    uint32_t field_count; /* of those that start in the first KEEL_MAX_FIELDS bytes */
    keel_field fields[KEEL_MAX_FIELDS];
    uint64_t floats; /* a bit for each of those that is a float, and may use a float register */
    bool is_result;
} keel_struct_facts;

/* Whether it is just one to four such floats, of one type. */
KEEL_INLINE bool keel_is_float_aggregate(const keel_struct_facts *facts)
{
    bool is_uniform = facts->field_count <= 4 && facts->floats == KEEL_BIT(facts->field_count) - 1;
    for (uint32_t i = 1; is_uniform && i < facts->field_count; i++)
        is_uniform = facts->fields[i].type == facts->fields[0].type;
    return is_uniform;
}

/* The facts of the struct that starts at `type`, as an argument whose floats may use registers. */
KEEL_API void keel_gather_facts(const keel_type *type, keel_data_model model,
                                keel_struct_facts *facts);

KEEL_END_DECLS

#endif
