/* Builds packs of values, from the builder's public calls.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "ir/builder.h"

#include <keel/ir_counted.h>

/* Whether the packing is sound, and has room for `count` values. If not, that is the error. */
static bool has_room(keel_fn *fn, const char *what, const keel_packing *packing, uint64_t count)
{
    if (packing->held > KEEL_MAX_HELD || packing->held > packing->capacity)
        keel_fn_fail(fn, KEEL_INVALID, "%s: %u are held, but the area has %u and the most is %d",
                     what, packing->held, packing->capacity, KEEL_MAX_HELD);
    else if (count > packing->capacity)
        keel_fn_fail(fn, KEEL_LIMIT, "%s: the area has room for %u values", what,
                     packing->capacity);
    return !keel_fn_failed(fn);
}

keel_value keel_word_size(keel_fn *fn)
{
    if (!keel_must_suit_any_word(fn))
        return keel_ptr(fn, fn->word_size);
    const keel_value bits = keel_unary(fn, KEEL_OP_CLZ, keel_ptr(fn, 0));
    return keel_ushr(fn, bits, keel_ptr(fn, 3));
}

static keel_value bytes_in(keel_fn *fn, keel_value words)
{
    return keel_mul(fn, words, keel_word_size(fn));
}

static keel_mem word_of(keel_fn *fn, const keel_packing *packing, uint32_t index)
{
    keel_mem word = {.base = keel_get(fn, keel_pin(fn, packing->pin)), .offset = packing->offset};
    if (index > 0 && keel_must_suit_any_word(fn))
        word.index = bytes_in(fn, keel_ptr(fn, index));
    else
        word.offset += (int64_t)index * fn->word_size;
    return word;
}

static void store_word(keel_fn *fn, const keel_packing *packing, uint32_t index, keel_value value)
{
    const keel_mem word = word_of(fn, packing, index);
    keel_store_mem(fn, KEEL_OP_STORE, &word, value);
}

static keel_value load_word(keel_fn *fn, const keel_packing *packing, uint32_t index)
{
    const keel_mem word = word_of(fn, packing, index);
    return keel_load_mem(fn, KEEL_OP_LOAD, KEEL_REF, &word);
}

void keel_pack(keel_fn *fn, const keel_packing *packing, const keel_value *values, uint32_t count,
               keel_value *pack)
{
    if (!has_room(fn, "pack", packing, count))
        return;
    pack[0] = keel_const(fn, KEEL_I32, count);
    for (uint32_t i = 0; i < count || i < packing->held; i++) {
        const keel_value value = i < count ? values[i] : keel_const(fn, KEEL_REF, 0);
        keel_check_type(fn, "pack", i + 1, value, 1U << KEEL_REF);
        if (i < packing->held)
            pack[1 + i] = value;
        else
            store_word(fn, packing, i, value);
    }
}

static void copy_to_area(keel_fn *fn, const keel_packing *packing, keel_value array,
                         keel_value count)
{
    const keel_var left = keel_var_new(fn, KEEL_PTR); /* in bytes */
    const keel_block again = keel_block_new(fn);
    const keel_block done = keel_block_new(fn);
    const keel_value word_size = keel_word_size(fn);
    keel_set(fn, left, bytes_in(fn, keel_unary(fn, KEEL_OP_U_TO_PTR, count)));
    keel_jump_unless(fn, count, done);

    keel_block_start(fn, again);
    keel_set(fn, left, keel_sub(fn, keel_get(fn, left), word_size));
    const keel_mem from = {.base = array, .index = keel_get(fn, left)};
    keel_mem to = word_of(fn, packing, 0);
    to.index = from.index;
    keel_store_mem(fn, KEEL_OP_STORE, &to, keel_load_mem(fn, KEEL_OP_LOAD, KEEL_REF, &from));
    keel_jump_if(fn, from.index, again);
    keel_block_start(fn, done);
}

void keel_pack_array(keel_fn *fn, const keel_packing *packing, keel_value array, keel_value count,
                     keel_block too_many, keel_value *pack)
{
    static const char what[] = "pack_array";
    if (!has_room(fn, what, packing, 0) || !keel_check_type(fn, what, 1, array, 1U << KEEL_PTR) ||
        !keel_check_type(fn, what, 2, count, 1U << KEEL_I32))
        return;
    keel_branch(fn, KEEL_UGT, count, keel_const(fn, KEEL_I32, packing->capacity), too_many);
    copy_to_area(fn, packing, array, count);
    pack[0] = count;
    /* The words past the count are stale, and a collector must not see them. */
    const keel_value zero = keel_const(fn, KEEL_REF, 0);
    for (uint32_t i = 0; i < packing->held; i++) {
        const keel_value word = load_word(fn, packing, i);
        const keel_value is_there = keel_compare(fn, KEEL_UGT, count, keel_const(fn, KEEL_I32, i));
        pack[1 + i] = keel_select(fn, is_there, word, zero);
    }
}

keel_value keel_unpack(keel_fn *fn, const keel_packing *packing, const keel_value *pack,
                       uint32_t index)
{
    if (!has_room(fn, "unpack", packing, index + UINT64_C(1)))
        return KEEL_NO_VALUE;
    return index < packing->held ? pack[1 + index] : load_word(fn, packing, index);
}

keel_value keel_unpack_all(keel_fn *fn, const keel_packing *packing, const keel_value *pack)
{
    static const char what[] = "unpack_all";
    if (!has_room(fn, what, packing, 0))
        return KEEL_NO_VALUE;
    for (uint32_t i = 0; i < packing->held; i++)
        if (keel_check_type(fn, what, i + 2, pack[1 + i], 1U << KEEL_REF))
            store_word(fn, packing, i, pack[1 + i]);
    const keel_mem area = word_of(fn, packing, 0);
    return keel_add(fn, area.base, keel_ptr(fn, (keel_addr)area.offset));
}
