/* Cells: how values of any type pass between code and C. Each is 64 bits in the target's byte
 * order, and holds its value zero-extended. */
#ifndef KEEL_IR_CELLS_H
#define KEEL_IR_CELLS_H

#include "ir/function.h"

KEEL_INLINE int64_t keel_cell_offset(const keel_fn *fn, uint32_t cell, keel_type type)
{
    const uint32_t unused = 8 - keel_type_size(type, fn->word_size);
    return (int64_t)cell * 8 + (fn->foreign_order == KEEL_MEM_LITTLE ? unused : 0);
}

KEEL_INLINE keel_value keel_load_cell(keel_fn *fn, keel_value cells, uint32_t cell, keel_type type)
{
    return keel_load(fn, type, cells, keel_cell_offset(fn, cell, type));
}

KEEL_INLINE void keel_store_cell(keel_fn *fn, keel_value cells, uint32_t cell, keel_value value)
{
    const int64_t offset = keel_cell_offset(fn, cell, keel_type_of(value));
    keel_store(fn, cells, offset, value);
    if (keel_type_size(keel_type_of(value), fn->word_size) == 4)
        keel_store(fn, cells, offset ^ 4, keel_i32(fn, 0));
}

#endif
