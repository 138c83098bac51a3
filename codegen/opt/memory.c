/* Folds arithmetic into addresses, and drops the loads whose values are known.
 *
 * The IR says nothing of what may overlap, so two accesses are apart only if they differ in nothing
 * but their offsets. */
#include "opt/number.h"

#include "ir/eval.h"

enum {
    MOST_STORES_PASSED = 8,
    WIDEST_ACCESS = 8,
};

static bool add_to_offset(opt_term *access, uint64_t bytes)
{
    const int64_t sum = (int64_t)(bytes + (uint64_t)access->offset);
    if (sum == (int32_t)sum)
        access->offset = (int32_t)sum;
    return sum == (int32_t)sum;
}

/* As an index, which is unsigned if it is narrower than the word. */
static uint64_t index_bits(const keel_opt *o, opt_id constant)
{
    const opt_term *is = opt_is(o, constant);
    return is->type == o->word ? (uint64_t)is->constant : (uint32_t)is->constant;
}

/* What is taken out of a narrow index must not have made it wrap. */
static bool fold_index(const keel_opt *o, opt_term *access)
{
    const opt_id index = access->in[1];
    if (opt_is_constant(o, index) && add_to_offset(access, index_bits(o, index) << access->shift)) {
        access->in[1] = access->shift = 0;
        return false;
    }
    const opt_term *maker = opt_maker(o, index);
    if ((maker->op != KEEL_OP_ADD && maker->op != KEEL_OP_SHL) || !opt_is_constant(o, maker->in[1]))
        return false;
    const uint64_t c = index_bits(o, maker->in[1]);
    const uint64_t most = maker->type == o->word ? 0 : (uint32_t)opt_most(o, maker->in[0]);
    if (maker->op == KEEL_OP_ADD) {
        if ((most && most + c > UINT32_MAX) || opt_is(o, maker->in[0])->op == OPT_PHI ||
            !add_to_offset(access, c << access->shift))
            return false;
    } else if (c <= (uint64_t)(KEEL_MAX_INDEX_SHIFT - access->shift) && most << c <= UINT32_MAX) {
        access->shift += (uint8_t)c;
    } else {
        return false;
    }
    access->in[1] = maker->in[0];
    return true;
}

static bool fold_base(const keel_opt *o, opt_term *access)
{
    const opt_term *base = opt_is(o, access->in[0]);
    if (base->op == KEEL_INSN_SLOT_ADDRESS) {
        const uint64_t offset = o->fn->slots.items[base->index].offset;
        if (access->offset < KEEL_MAX_SLOT_BYTES && add_to_offset(access, offset))
            access->in[0] = o->frame;
        return false;
    }
    const opt_term *sum = opt_maker(o, access->in[0]);
    if (sum->op != KEEL_OP_ADD || !opt_is_constant(o, sum->in[1]) ||
        opt_is(o, sum->in[0])->op == OPT_PHI || !add_to_offset(access, index_bits(o, sum->in[1])))
        return false;
    access->in[0] = sum->in[0];
    return true;
}

/* Where an address with three parts takes more instructions, an index is best left as it is. */
static void fold_address(const keel_opt *o, opt_term *access)
{
    while (fold_base(o, access))
        continue;
    while (access->in[1] && (opt_has_rich_addresses(o) || opt_is_constant(o, access->in[1])) &&
           fold_index(o, access))
        continue;
}

KEEL_INLINE int64_t end_of(const keel_opt *o, const opt_term *access)
{
    return (int64_t)access->offset +
           keel_access_size((keel_op)access->op, access->type, o->fn->word_size);
}

static bool has_same_start(const opt_term *a, const opt_term *b)
{
    return a->in[0] == b->in[0] && a->in[1] == b->in[1] && a->shift == b->shift;
}

bool keel_opt_are_apart(const keel_opt *o, const opt_term *a, const opt_term *b)
{
    const uint64_t gap = (uint64_t)((int64_t)a->offset - b->offset);
    return has_same_start(a, b) && (gap + WIDEST_ACCESS - 1 >= 2 * WIDEST_ACCESS - 1 ||
                                    a->offset >= end_of(o, b) || b->offset >= end_of(o, a));
}

/* Whether the load reads just what the store wrote, and could not trap if that did not. */
static bool reads_back(const opt_term *load, const opt_term *store)
{
    const uint32_t orders = KEEL_MEM_LITTLE | KEEL_MEM_BIG;
    return load->op == KEEL_OP_LOAD && store->op == KEEL_OP_STORE && load->type == store->type &&
           load->offset == store->offset && !((load->flags ^ store->flags) & orders);
}

opt_id keel_opt_load(keel_opt *o, opt_term *is)
{
    fold_address(o, is);
    is->in[3] = o->world.memory;
    if (is->flags & KEEL_MEM_VOLATILE)
        return opt_append(o, is);
    for (uint32_t passed = 0; passed < MOST_STORES_PASSED; passed++) {
        const opt_term *store = opt_is(o, is->in[3]);
        if (!opt_is_store(store->op) || !has_same_start(is, store))
            break;
        if (reads_back(is, store) && opt_is(o, store->in[2])->op != OPT_PIN)
            return store->in[2];
        if (!keel_opt_are_apart(o, is, store))
            break;
        is->in[3] = store->in[3];
    }
    return keel_opt_number(o, is);
}

/* A narrow store takes the low bits, so a mask or an extension that keeps those is needless. */
static void narrow_value(const keel_opt *o, opt_term *store)
{
    const opt_term *maker = opt_maker(o, store->in[2]);
    const uint64_t stored = store->op == KEEL_OP_STORE8 ? UINT8_MAX : UINT16_MAX;
    if (maker->op == KEEL_OP_SEXT16 || (maker->op == KEEL_OP_SEXT8 && stored == UINT8_MAX) ||
        (maker->op == KEEL_OP_AND && opt_is_constant(o, maker->in[1]) &&
         !(stored & ~(uint64_t)opt_is(o, maker->in[1])->constant)))
        store->in[2] = maker->in[0];
}

void keel_opt_store(keel_opt *o, opt_term *is)
{
    fold_address(o, is);
    if (is->op == KEEL_OP_STORE8 || is->op == KEEL_OP_STORE16)
        narrow_value(o, is);
    is->in[3] = o->world.memory;
    o->world.memory = opt_append(o, is);
}
