/* Builds entry stubs in IR, so that no port has to write one. */
#include "compile/stub.h"

#include "code/tables.h"
#include "ir/cells.h"

void keel_build_stub(keel_fn *fn, keel_sig sig)
{
    const keel_signature callee = keel_signature_at(fn->compiler, sig);
    keel_value *values = keel_allocate(
        fn->allocator, ((size_t)callee.param_count + callee.result_count + 1) * sizeof *values);
    if (!values) {
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for a stub");
        return;
    }
    keel_value *results = values + callee.param_count;
    const uint32_t pins = callee.conv == KEEL_CONV_KEEL ? fn->pin_count : 0;
    const keel_slot slot = keel_slot_new(fn, fn->word_size, fn->word_size);
    keel_value cells = keel_param(fn, 0);
    fn->is_stub = true;

    keel_store(fn, keel_slot_address(fn, slot), 0, cells);
    for (uint32_t i = 0; i < pins; i++)
        keel_set(fn, keel_pin(fn, i), keel_load_cell(fn, cells, KEEL_CELL_PINS + i, KEEL_PTR));
    for (uint32_t i = 0; i < callee.param_count; i++)
        values[i] = keel_load_cell(fn, cells, KEEL_CELL_VALUES + i, callee.params[i]);
    keel_call_indirect(fn, sig, keel_load_cell(fn, cells, KEEL_CELL_CALLEE, KEEL_PTR), values,
                       results);

    const keel_block done = keel_block_new(fn);
    cells = keel_load(fn, KEEL_PTR, keel_slot_address(fn, slot), 0);
    keel_jump_if(fn, keel_load_cell(fn, cells, KEEL_CELL_CAUSE, KEEL_I32), done);
    for (uint32_t i = 0; i < callee.result_count; i++)
        keel_store_cell(fn, cells, KEEL_CELL_VALUES + i, results[i]);
    for (uint32_t i = 0; i < pins; i++)
        keel_store_cell(fn, cells, KEEL_CELL_PINS + i, keel_get(fn, keel_pin(fn, i)));
    keel_block_start(fn, done);
    keel_ret(fn, NULL, 0);
    keel_release(fn->allocator, values);
}
