/* Filters the host's rules. */
#include "lesser.h"

#include <keel/port.h>
#include <keel/targets.h>

static uint64_t lacking; /* a bit for each range of `optional` */

static const struct {
    keel_op first, last;
} optional[] = {
    {KEEL_OP_ROTL, KEEL_OP_ROTL},
    {KEEL_OP_FMIN, KEEL_OP_COPYSIGN},
    {KEEL_OP_CLZ, KEEL_OP_CLZ},
    {KEEL_OP_CTZ, KEEL_OP_CTZ},
    {KEEL_OP_POPCNT, KEEL_OP_POPCNT},
    {KEEL_OP_CEIL, KEEL_OP_NEAREST},
    {KEEL_OP_U_TO_F32, KEEL_OP_U_TO_F32},
    {KEEL_OP_U_TO_F64, KEEL_OP_U_TO_F64},
    {KEEL_OP_TO_S32_SAT, KEEL_OP_TO_U64_SAT},
    {KEEL_OP_RAW_SDIV, KEEL_OP_RAW_UDIV},
    {KEEL_OP_RAW_SREM, KEEL_OP_RAW_UREM},
    {KEEL_OP_ADD_LOW, KEEL_OP_SUB_HIGH},
};

static keel_rule lesser_rule(keel_op op, keel_type type, keel_features features)
{
    const bool is_required = type == KEEL_I64 && (op == KEEL_OP_RAW_SDIV || op == KEEL_OP_RAW_UDIV);
    for (size_t i = 0; i < KEEL_COUNT(optional) && !is_required; i++)
        if (keel_has_bit(lacking, i) && op >= optional[i].first && op <= optional[i].last)
            return (keel_rule){0};
    return keel_target_host()->rule(op, type, features);
}

const keel_target *lesser_host(uint64_t choice)
{
    static keel_target port;
    lacking = choice;
    port = *keel_target_host();
    port.rule = lesser_rule;
    port.has_aligned_floats |= keel_has_bit(choice, KEEL_COUNT(optional));
    return &port;
}
