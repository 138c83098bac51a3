/* Filters the host's rules, and gives those that remain the faults of other machines. */
#include "lesser.h"

#include <keel/port.h>
#include <keel/targets.h>

static uint64_t chosen; /* a bit for each range of `optional`, and the quirks */

static const struct {
    keel_op first, last;
} optional[] = {
    {KEEL_OP_ROTL, KEEL_OP_ROTL},
    {KEEL_OP_ROTR, KEEL_OP_ROTR},
    {KEEL_OP_FMIN, KEEL_OP_COPYSIGN},
    {KEEL_OP_NEG, KEEL_OP_NEG},
    {KEEL_OP_CLZ, KEEL_OP_CLZ},
    {KEEL_OP_CTZ, KEEL_OP_CTZ},
    {KEEL_OP_POPCNT, KEEL_OP_POPCNT},
    {KEEL_OP_BSWAP, KEEL_OP_BSWAP},
    {KEEL_OP_SEXT8, KEEL_OP_ABS},
    {KEEL_OP_CEIL, KEEL_OP_NEAREST},
    {KEEL_OP_U_TO_F32, KEEL_OP_U_TO_F32},
    {KEEL_OP_U_TO_F64, KEEL_OP_U_TO_F64},
    {KEEL_OP_TO_S32_SAT, KEEL_OP_TO_U64_SAT},
    {KEEL_OP_RAW_SDIV, KEEL_OP_RAW_UDIV},
    {KEEL_OP_RAW_SREM, KEEL_OP_RAW_UREM},
    {KEEL_OP_ADD_LOW, KEEL_OP_SUB_HIGH},
};

enum {
    TRAP_MISALIGNED = KEEL_TRAP_USER + 1000,
};

/* A rule that stands in for the host's has its operation and type as the encoding. */
static uint32_t encode(keel_op op, keel_type type)
{
    return (uint32_t)op << 8 | type;
}

static keel_op op_of(uint32_t encoding)
{
    return (keel_op)(encoding >> 8 & 0xffU);
}

static keel_type type_of(uint32_t encoding)
{
    return (keel_type)(encoding & 0xffU);
}

static void operate_with_odd_nans(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                                  keel_reg rb)
{
    const keel_target *host = keel_target_host();
    const keel_rule rule = host->rule(op_of(encoding), type_of(encoding), b->features);
    const keel_type type = keel_ops[op_of(encoding)].results[type_of(encoding)];
    const keel_label is_number = keel_buffer_label(b);
    rule.regs(b, rule.encoding, rd, ra, rb);
    host->branch(b, (keel_test){KEEL_EQ, type, rd, rd, 0}, is_number);
    host->constant(b, type, rd, type == KEEL_F32 ? 0x7fbfffff : 0x7ff7ffffffffffff);
    keel_buffer_bind(b, is_number);
}

/* Shared code's own accesses go unchecked, as it may have a use for the scratch or the carry. */
static void access_strictly(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    const keel_target *host = keel_target_host();
    const keel_rule rule = host->rule(op_of(encoding), type_of(encoding), b->features);
    const keel_reg scratch = host->classes[host->class_of[KEEL_PTR]].scratch;
    if (at.base != host->sp && reg != scratch) {
        const uint32_t word_size = host->machine->word_size;
        const keel_type word = word_size == 8 ? KEEL_I64 : KEEL_I32;
        const uint32_t size = keel_access_size(op_of(encoding), type_of(encoding), word_size);
        const uint32_t low_bits = (size < word_size ? size : word_size) - 1;
        const keel_label is_aligned = keel_buffer_label(b);
        host->address(b, word, scratch, at);
        host->branch(b, (keel_test){KEEL_NO_BITS, word, scratch, KEEL_NO_REG, low_bits},
                     is_aligned);
        host->trap(b, TRAP_MISALIGNED);
        keel_buffer_bind(b, is_aligned);
    }
    rule.access(b, rule.encoding | (encoding & KEEL_MAY_TRAP), reg, at);
}

static bool is_lacking(keel_op op, keel_type type)
{
    if (op == KEEL_OP_NEG ? !keel_type_is_float(type)
                          : type == KEEL_I64 && (op == KEEL_OP_RAW_SDIV || op == KEEL_OP_RAW_UDIV))
        return false;
    for (size_t i = 0; i < KEEL_COUNT(optional); i++)
        if (keel_has_bit(chosen, i) && op >= optional[i].first && op <= optional[i].last)
            return true;
    return false;
}

static bool is_arithmetic(keel_op op, keel_type type)
{
    const bool moves_bits = op == KEEL_OP_COPY || op == KEEL_OP_NEG || op == KEEL_OP_ABS ||
                            op == KEEL_OP_COPYSIGN || op >= KEEL_OP_LOAD;
    return keel_type_is_float(type) && keel_type_is_float(keel_ops[op].results[type]) &&
           !moves_bits;
}

static uint8_t aligned_types(void)
{
    return (uint8_t)(((chosen & LESSER_ALIGNS_FLOATS) ? 1 << KEEL_F32 | 1 << KEEL_F64 : 0) |
                     ((chosen & LESSER_ALIGNS_INTEGERS) ? 1 << KEEL_I32 | 1 << KEEL_I64 : 0));
}

static keel_rule lesser_rule(keel_op op, keel_type type, keel_features features)
{
    const keel_target *host = keel_target_host();
    const keel_rule rule = host->rule(op, type, features);
    if (!rule.regs || is_lacking(op, type))
        return (keel_rule){0};
    if ((chosen & LESSER_MAKES_ODD_NANS) && is_arithmetic(op, type))
        return (keel_rule){
            .regs = operate_with_odd_nans, .clobbers = rule.clobbers, .encoding = encode(op, type)};
    if (keel_family_of(op) < KEEL_FAMILY_LOAD || !keel_has_bit(aligned_types(), type))
        return rule;
    /* A machine that is strict has its own check. */
    if (keel_has_bit(host->aligned_types, type))
        return (keel_rule){.access = rule.access, .encoding = rule.encoding};
    return (keel_rule){.access = access_strictly, .encoding = encode(op, type)};
}

static uint32_t only_compare_swap(keel_features features)
{
    return keel_target_host()->atomics(features) & 1U << KEEL_RMW_COMPARE_SWAP;
}

const keel_target *lesser_host(uint64_t choice)
{
    static keel_target port;
    chosen = choice;
    port = *keel_target_host();
    port.rule = lesser_rule;
    if (choice & LESSER_HAS_NO_FLAGS)
        memset(port.overflow_types, 0, sizeof port.overflow_types);
    if ((choice & LESSER_ONLY_COMPARES_AND_SWAPS) && port.atomics)
        port.atomics = only_compare_swap;
    port.aligned_types |= aligned_types();
    port.has_odd_nans |= (choice & LESSER_MAKES_ODD_NANS) != 0;
    return &port;
}
