/* Holds each signature once, and works out where its values travel. */
#include "ir/signatures.h"

enum {
    FIRST_BUCKETS = 8
};

void keel_signatures_release(keel_signatures *table, const keel_allocator *allocator)
{
    keel_release(allocator, table->records.items);
    keel_release(allocator, table->types.items);
    keel_release(allocator, table->locations.items);
    keel_release(allocator, table->buckets.items);
}

void keel_signatures_clear(keel_signatures *table)
{
    table->records.count = 0;
    table->types.count = 0;
    table->locations.count = 0;
    table->buckets.count = 0;
}

static keel_type type_at(const keel_signature *signature, uint32_t index)
{
    return index < signature->param_count ? signature->params[index]
                                          : signature->results[index - signature->param_count];
}

static bool is_valid(const keel_signature *signature, keel_error *error)
{
    if (signature->conv >= KEEL_CONV_COUNT)
        keel_fail_first(error, KEEL_INVALID, "signature: %u is not a convention", signature->conv);
    else if (signature->param_count > KEEL_MAX_ARITY || signature->result_count > KEEL_MAX_ARITY)
        keel_fail_first(error, KEEL_LIMIT, "signature: more than %d parameters or results",
                        KEEL_MAX_ARITY);
    else if (signature->conv == KEEL_CONV_C && signature->result_count > 1)
        keel_fail_first(error, KEEL_INVALID, "signature: a C function has one result at most");
    for (uint32_t i = 0; !error->status && i < signature->param_count + signature->result_count;
         i++)
        if (type_at(signature, i) == KEEL_VOID || type_at(signature, i) >= KEEL_TYPE_COUNT)
            keel_fail_first(error, KEEL_INVALID, "signature: %u is not the type of a value",
                            type_at(signature, i));
    return error->status == KEEL_OK;
}

static void link(keel_signatures *table, uint32_t index)
{
    keel_sig_record *record = &table->records.items[index];
    if (!record->hash)
        return;
    uint32_t *bucket = &table->buckets.items[record->hash / 2 & (table->buckets.count - 1)];
    record->older = *bucket;
    *bucket = index;
}

/* Makes room for one more signature with `count` types, and for its twin. */
static bool reserve(keel_signatures *table, uint32_t count, const keel_allocator *allocator)
{
    if (table->records.count >= table->buckets.count) {
        const uint32_t more = table->buckets.count ? table->buckets.count : FIRST_BUCKETS;
        if (!KEEL_RESERVE(allocator, table->buckets, more))
            return false;
        table->buckets.count += more;
        memset(table->buckets.items, 0xff, table->buckets.count * sizeof *table->buckets.items);
        for (uint32_t i = 0; i < table->records.count; i++)
            link(table, i);
    }
    return KEEL_RESERVE(allocator, table->records, 2) &&
           KEEL_RESERVE(allocator, table->types, 3 * count + 1) &&
           KEEL_RESERVE(allocator, table->locations, 3 * count + 1);
}

static bool is_same(const keel_signatures *table, const keel_sig_record *a,
                    const keel_sig_record *b)
{
    return a->hash == b->hash && a->conv == b->conv && a->param_count == b->param_count &&
           a->result_count == b->result_count &&
           memcmp(table->types.items + a->first, table->types.items + b->first,
                  (a->param_count + a->result_count) * sizeof(keel_type)) == 0;
}

/* Keeps the record that is past the end, whose types are there too. */
static void keep(keel_signatures *table)
{
    keel_sig_record *record = &table->records.items[table->records.count];
    record->split = table->records.count;
    table->types.count += record->param_count + record->result_count;
    table->locations.count = table->types.count;
    link(table, table->records.count++);
}

/* Writes the parts of the types at `to`, and returns how many there are. */
static uint32_t split_types(const keel_type *types, uint32_t count, uint32_t word_size,
                            keel_type *to)
{
    uint32_t parts = 0;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_split = keel_parts_of(types[i], word_size) > 1;
        to[parts++] = is_split ? KEEL_I32 : types[i];
        if (is_split)
            to[parts++] = KEEL_I32;
    }
    return parts;
}

/* `record` is the last, and is that of `signature`. */
static void place_values(keel_signatures *table, keel_sig_record *record,
                         const keel_signature *signature, const keel_target *target)
{
    const uint32_t word = target->machine->word_size;
    keel_type *to = table->types.items + table->types.count;
    const uint32_t params = split_types(signature->params, signature->param_count, word, to);
    const uint32_t results =
        split_types(signature->results, signature->result_count, word, to + params);
    if (params + results > record->param_count + record->result_count) {
        record->split = table->records.count;
        *++record = (keel_sig_record){.first = table->types.count,
                                      .param_count = params,
                                      .result_count = results,
                                      .conv = signature->conv};
        keep(table);
    }
    record->passing =
        keel_place_signature(target, signature, table->locations.items + record->first);
}

keel_sig keel_signatures_add(keel_signatures *table, const keel_signature *signature,
                             const keel_target *target, keel_unit *unit)
{
    if (!keel_unit_is_open(unit) || !is_valid(signature, &unit->error))
        return (keel_sig){KEEL_ABSENT};
    const uint32_t count = signature->param_count + signature->result_count;
    if (!reserve(table, count, unit->allocator)) {
        keel_unit_out_of_memory(unit);
        return (keel_sig){KEEL_ABSENT};
    }

    /* The candidate is written past the end, and kept only if it is new. */
    keel_sig_record *record = &table->records.items[table->records.count];
    *record = (keel_sig_record){.first = table->types.count,
                                .param_count = signature->param_count,
                                .result_count = signature->result_count,
                                .conv = signature->conv,
                                .stub = KEEL_ABSENT};
    uint32_t hash = signature->param_count + 1;
    for (uint32_t i = 0; i < count; i++) {
        table->types.items[record->first + i] = type_at(signature, i);
        hash = hash * KEEL_TYPE_COUNT + type_at(signature, i);
    }
    record->hash = (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 1U;
    for (uint32_t i = table->buckets.items[record->hash / 2 & (table->buckets.count - 1)];
         i != KEEL_ABSENT; i = table->records.items[i].older)
        if (is_same(table, &table->records.items[i], record))
            return (keel_sig){i};

    record->text = keel_unit_write_signature(unit, signature);
    const keel_sig sig = {table->records.count};
    memset(table->locations.items + record->first, 0, count * sizeof(keel_location));
    keep(table);
    if (target)
        place_values(table, record, signature, target);
    return sig;
}
