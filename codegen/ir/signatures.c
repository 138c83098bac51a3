/* Holds each signature once, and works out where its values travel. */
#include "ir/signatures.h"

enum {
    FIRST_BUCKETS = 8
};

static void free_plans(keel_signatures *table)
{
    while (KEEL_UNLIKELY(table->plans != NULL)) {
        keel_c_plan *plan = table->plans;
        table->plans = plan->older;
        keel_c_plan_free(plan);
    }
}

void keel_signatures_release(keel_signatures *table, const keel_allocator *allocator)
{
    free_plans(table);
    keel_release(allocator, table->records.items);
    keel_release(allocator, table->types.items);
    keel_release(allocator, table->locations.items);
    keel_release(allocator, table->buckets.items);
}

void keel_signatures_clear(keel_signatures *table)
{
    free_plans(table);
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

/* Whether it is plain, and keel_signature_check would pass it. */
static bool is_simple(const keel_signature *signature)
{
    const uint32_t most_results = signature->conv == KEEL_CONV_C ? 1 : KEEL_MAX_ARITY;
    return signature->conv < KEEL_CONV_COUNT && signature->param_count <= KEEL_MAX_ARITY &&
           signature->result_count <= most_results && keel_signature_is_plain(signature);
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

/* It starts from the table's address, so that signatures cannot be chosen to collide. No output
 * depends on it. */
static uint32_t hash_of(const keel_signatures *table, const keel_signature *signature)
{
    uint64_t hash = (uintptr_t)table + signature->param_count;
    for (uint32_t i = 0; i < signature->param_count + signature->result_count; i++)
        hash = ((hash ^ hash >> 32) + type_at(signature, i)) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash >> 32) | 1U;
}

static bool is_same(const keel_signatures *table, const keel_sig_record *record,
                    const keel_signature *signature)
{
    const keel_signature held = keel_declared_signature(table, record);
    bool same = held.conv == signature->conv && held.param_count == signature->param_count &&
                held.result_count == signature->result_count;
    for (uint32_t i = 0; same && i < held.param_count + held.result_count; i++)
        same = held.params[i] == type_at(signature, i);
    return same;
}

static uint32_t find(const keel_signatures *table, const keel_signature *signature, uint32_t hash)
{
    uint32_t i = table->buckets.count ? table->buckets.items[hash / 2 & (table->buckets.count - 1)]
                                      : KEEL_ABSENT;
    while (i != KEEL_ABSENT && (table->records.items[i].hash != hash ||
                                !is_same(table, &table->records.items[i], signature)))
        i = table->records.items[i].older;
    return i;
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

/* Adds a record of plain types, for which there is room. */
static keel_sig_record *append(keel_signatures *table, const keel_signature *signature,
                               uint32_t hash)
{
    const uint32_t count = signature->param_count + signature->result_count;
    keel_sig_record *record = &table->records.items[table->records.count];
    *record = (keel_sig_record){.first = table->types.count,
                                .param_count = signature->param_count,
                                .result_count = signature->result_count,
                                .conv = signature->conv,
                                .stub = KEEL_ABSENT,
                                .hash = hash};
    for (uint32_t i = 0; i < count; i++) {
        table->types.items[record->first + i] = type_at(signature, i);
        table->locations.items[record->first + i] = (keel_location){0};
    }
    keep(table);
    return record;
}

/* These two return NULL if the unit has failed. */
static keel_sig_record *add_simple(keel_signatures *table, const keel_signature *signature,
                                   uint32_t hash, const keel_target *target, keel_unit *unit)
{
    if (!reserve(table, signature->param_count + signature->result_count, unit->allocator)) {
        keel_unit_out_of_memory(unit);
        return NULL;
    }
    keel_sig_record *record = append(table, signature, hash);
    if (target)
        place_values(table, record, signature, target);
    return record;
}

static keel_sig_record *add_planned(keel_signatures *table, const keel_signature *signature,
                                    uint32_t hash, const keel_target *target, keel_unit *unit)
{
    keel_c_plan *plan = keel_c_plan_new(signature, target, unit->allocator, &unit->error);
    if (!plan)
        return NULL;
    plan->older = table->plans;
    table->plans = plan;
    const uint32_t parts = plan->parts.param_count + plan->parts.result_count;
    if (!reserve(table, parts + plan->value_count, unit->allocator)) {
        keel_unit_out_of_memory(unit);
        return NULL;
    }
    keel_sig_record *record = append(table, &plan->held, hash);
    record->plan = plan;
    if (!target)
        return record;
    keel_sig_record *twin = append(table, &plan->parts, 0);
    record->split = twin->split;
    twin->passing = plan->passing;
    memcpy(table->locations.items + twin->first, plan->locations, parts * sizeof(keel_location));
    return record;
}

keel_sig keel_signatures_add(keel_signatures *table, const keel_signature *signature,
                             const keel_target *target, keel_unit *unit)
{
    if (!keel_unit_is_open(unit))
        return (keel_sig){KEEL_ABSENT};
    const bool simple = is_simple(signature);
    if (KEEL_UNLIKELY(!simple) && keel_signature_check(signature, &unit->error) != KEEL_OK) {
        keel_error_locate(&unit->error, "signature");
        return (keel_sig){KEEL_ABSENT};
    }
    const uint32_t hash = hash_of(table, signature);
    const uint32_t found = find(table, signature, hash);
    if (found != KEEL_ABSENT)
        return (keel_sig){found};

    if (target && !target->parallel && keel_passes_parallel(signature)) {
        keel_fail(&unit->error, KEEL_UNSUPPORTED, "signature: the target has no parallel values");
        return (keel_sig){KEEL_ABSENT};
    }
    const keel_sig sig = {table->records.count};
    keel_sig_record *record = simple ? add_simple(table, signature, hash, target, unit)
                                     : add_planned(table, signature, hash, target, unit);
    if (!record)
        return (keel_sig){KEEL_ABSENT};
    record->text = keel_unit_write_signature(unit, signature);
    return sig;
}
