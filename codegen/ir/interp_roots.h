/* Finding the refs that outlive each call of a function that is to be interpreted. */
#ifndef KEEL_IR_INTERP_ROOTS_H
#define KEEL_IR_INTERP_ROOTS_H

#include "ir/function.h"

/* ---- The names that an instruction reads. Some are 0 ---- */

enum {
    KEEL_FIXED_READS = 4
};

KEEL_INLINE uint32_t keel_read_total(const keel_fn *fn, const keel_insn *insn)
{
    return KEEL_FIXED_READS + (keel_has_list(insn) ? keel_list_of(fn, insn).count : 0);
}

KEEL_INLINE keel_name keel_name_read(const keel_fn *fn, const keel_insn *insn, uint32_t index)
{
    if (index >= KEEL_FIXED_READS)
        return keel_list_of(fn, insn).names[index - KEEL_FIXED_READS];
    if (index < KEEL_COUNT(insn->in))
        return insn->in[index];
    return insn->op == KEEL_INSN_SELECT ? insn->index : 0;
}

/* ---- Roots ---- */

/* An item of a list. Lists are known by the index of their first item, and 0 is the empty one. */
typedef struct keel_list_item {
    uint32_t value;
    uint32_t next;
} keel_list_item;

typedef struct keel_interp_roots {
    /* By instruction, the list of the refs that outlive it if it is a call. NULL if the function
     * has no ref or no call. */
    uint32_t *at_call;
    KEEL_ARRAY(keel_list_item) items;
    /* The lists leave out the refs from this name on, which must be roots from start to end. That
     * keeps the work linear when very many refs live over very many calls. */
    keel_name first_lasting;
} keel_interp_roots;

/* False when memory runs out. Release both of its arrays in either case. */
bool keel_interp_find_roots(const keel_fn *fn, keel_interp_roots *roots);

#endif
