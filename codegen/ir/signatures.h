/* A compiler's signatures, each held once, with the places that its convention gives its values. */
#ifndef KEEL_IR_SIGNATURES_H
#define KEEL_IR_SIGNATURES_H

#include "abi/plan.h"
#include "emit/unit.h"

#include <keel/compiler.h>

typedef struct keel_sig_record {
    uint32_t first; /* of its parameters, then its results, in `types` and `locations` */
    uint32_t param_count;
    uint32_t result_count;
    keel_conv conv;
    uint32_t text; /* in the unit's strings */
    /* What instructions use: this one, or a twin in which each i64 is two i32s and each struct is
     * its pieces. Only that has locations, and no program sees it. */
    uint32_t split;
    keel_passing passing;
    uint32_t stub;  /* the offset of its entry stub, or KEEL_ABSENT */
    uint32_t hash;  /* 0 for a twin, and odd for any other */
    uint32_t older; /* the next in its bucket, or KEEL_ABSENT */
    /* NULL if the signature is plain. If not, the types here are those that the builder holds. */
    keel_c_plan *plan;
} keel_sig_record;

typedef struct keel_signatures {
    KEEL_ARRAY(keel_sig_record) records;
    KEEL_ARRAY(keel_type) types;
    KEEL_ARRAY(keel_location) locations;
    KEEL_ARRAY(uint32_t) buckets; /* a power of two of them, or none */
    keel_c_plan *plans;           /* the newest */
} keel_signatures;

/* The signature as its program wrote it, with the results just after the parameters. */
KEEL_INLINE keel_signature keel_declared_signature(const keel_signatures *table,
                                                   const keel_sig_record *record)
{
    const keel_type *types = table->types.items + record->first;
    return record->plan ? record->plan->declared
                        : (keel_signature){types, types + record->param_count, record->param_count,
                                           record->result_count, record->conv};
}

void keel_signatures_release(keel_signatures *table, const keel_allocator *allocator);
void keel_signatures_clear(keel_signatures *table);

/* `target` is NULL if no places are needed. The index is KEEL_ABSENT if the unit has failed. */
keel_sig keel_signatures_add(keel_signatures *table, const keel_signature *signature,
                             const keel_target *target, keel_unit *unit);

#endif
