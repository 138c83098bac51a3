/* Builds the test that a comparison, a branch, a select or a trap makes. */
#ifndef KEEL_IR_BUILD_TEST_H
#define KEEL_IR_BUILD_TEST_H

#include "lower/match.h"

enum {
    KEEL_TEST_TYPES = 1 << KEEL_I32 | 1 << KEEL_I64 | 1 << KEEL_PTR | 1 << KEEL_REF
};

KEEL_INLINE bool keel_can_compare(const keel_fn *fn, keel_cond cond, keel_value a, keel_value b)
{
    return cond < KEEL_COND_COUNT && keel_has_bit(keel_conds[cond].types, keel_type_of(a)) &&
           keel_type_of(b) == keel_type_of(a) && keel_is_current(fn, a) && keel_is_current(fn, b) &&
           keel_has_room(fn);
}

KEEL_INLINE bool keel_can_test(const keel_fn *fn, keel_value test)
{
    return keel_has_bit(KEEL_TEST_TYPES, keel_type_of(test)) && keel_is_current(fn, test) &&
           keel_has_room(fn);
}

/* As keel_prepare, these make the two above true or else fail. They may change the test to
 * another that holds when it does. */
bool keel_prepare_comparison(keel_fn *fn, uint8_t op, keel_cond *cond, keel_value operands[2]);
bool keel_prepare_test(keel_fn *fn, uint8_t op, keel_value *test);

KEEL_INLINE keel_insn keel_comparison(const keel_fn *fn, keel_opcode op, keel_cond cond,
                                      keel_value a, keel_value b)
{
    keel_insn insn = {.op = op,
                      .type = keel_type_of(a),
                      .detail = cond,
                      .in = {keel_name_of(a), keel_name_of(b)}};
    if (KEEL_UNLIKELY(keel_traits_of(fn, insn.in[0]) & KEEL_IS_TEST) && cond <= KEEL_NE &&
        fn->names.items[insn.in[1]].kind == KEEL_NAME_CONSTANT && !fn->names.items[insn.in[1]].bits)
        keel_match_zero_test(fn, &insn);
    return insn;
}

/* `test cond 0`, where `cond` is KEEL_EQ or KEEL_NE. */
KEEL_INLINE keel_insn keel_zero_test(keel_fn *fn, keel_opcode op, keel_cond cond, keel_value test)
{
    keel_insn insn = {
        .op = op, .type = keel_type_of(test), .detail = cond, .in = {keel_name_of(test)}};
    if (!(keel_traits_of(fn, insn.in[0]) & KEEL_IS_TEST) || !keel_match_zero_test(fn, &insn))
        insn.in[1] = keel_new_name(fn, KEEL_NAME_CONSTANT, insn.type, 0);
    return insn;
}

#endif
