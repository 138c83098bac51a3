/* Builds entry stubs in IR, so that no port has to write one. */
#include "compile/stub.h"

#include "code/tables.h"

typedef struct cells {
    keel_fn *fn;
    keel_value address;
    keel_byte_order order;
} cells;

static int64_t offset_of(const cells *c, uint32_t cell, keel_type type)
{
    const uint32_t unused = 8 - keel_type_size(type, c->fn->word_size);
    return (int64_t)cell * 8 + (c->order == KEEL_BIG_ENDIAN ? unused : 0);
}

static keel_value load(const cells *c, uint32_t cell, keel_type type)
{
    return keel_load(c->fn, type, c->address, offset_of(c, cell, type));
}

static void store(const cells *c, uint32_t cell, keel_value value)
{
    const int64_t offset = offset_of(c, cell, keel_type_of(value));
    keel_store(c->fn, c->address, offset, value);
    if (keel_type_size(keel_type_of(value), c->fn->word_size) == 4)
        keel_store(c->fn, c->address, offset ^ 4, keel_i32(c->fn, 0));
}

void keel_build_stub(keel_fn *fn, keel_sig sig, keel_byte_order order)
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
    cells c = {fn, keel_param(fn, 0), order};
    fn->is_stub = true;

    keel_store(fn, keel_slot_address(fn, slot), 0, c.address);
    for (uint32_t i = 0; i < pins; i++)
        keel_set(fn, keel_pin(fn, i), load(&c, KEEL_CELL_PINS + i, KEEL_PTR));
    for (uint32_t i = 0; i < callee.param_count; i++)
        values[i] = load(&c, KEEL_CELL_VALUES + i, callee.params[i]);
    keel_call_indirect(fn, sig, load(&c, KEEL_CELL_CALLEE, KEEL_PTR), values, results);

    const keel_block done = keel_block_new(fn);
    c.address = keel_load(fn, KEEL_PTR, keel_slot_address(fn, slot), 0);
    keel_jump_if(fn, load(&c, KEEL_CELL_CAUSE, KEEL_I32), done);
    for (uint32_t i = 0; i < callee.result_count; i++)
        store(&c, KEEL_CELL_VALUES + i, results[i]);
    for (uint32_t i = 0; i < pins; i++)
        store(&c, KEEL_CELL_PINS + i, keel_get(fn, keel_pin(fn, i)));
    keel_block_start(fn, done);
    keel_ret(fn, NULL, 0);
    keel_release(fn->allocator, values);
}
