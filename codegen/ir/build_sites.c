/* Builds patch sites, further entry points, headers and positions. */
#include "ir/builder.h"

#include <keel/ir_sites.h>

static keel_value append_site(keel_fn *fn, keel_site_spec spec, keel_site *site)
{
    spec.site.index = KEEL_ABSENT;
    if (keel_make_room(fn, 0) && !keel_fn_failed(fn)) {
        spec.site = keel_unit_new_site(keel_unit_of(fn));
        if (!KEEL_PUSH(fn->allocator, fn->sites, spec))
            keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for patch sites");
    }
    if (site)
        *site = spec.site;
    const keel_type type = spec.use == KEEL_SITE_REF ? KEEL_REF : KEEL_PTR;
    return keel_append_nullary(
        fn, (keel_insn){.op = KEEL_INSN_SITE, .type = type, .index = fn->sites.count - 1});
}

keel_value keel_patchable(keel_fn *fn, keel_site_use use, keel_patching patching, uint64_t bits,
                          keel_site *site)
{
    if (use > KEEL_SITE_CODE || patching > KEEL_PATCH_STOPPED)
        keel_fn_fail(fn, KEEL_INVALID, "patchable: there is no such use or way of patching");
    const keel_site_spec spec = {.bits = keel_low_word(keel_unit_of(fn)->object.machine, bits),
                                 .symbol = {KEEL_ABSENT},
                                 .use = use,
                                 .patching = patching};
    return append_site(fn, spec, site);
}

keel_value keel_patchable_address(keel_fn *fn, keel_symbol function, keel_site *site)
{
    if (keel_symbol_sig(fn->compiler, function).index == KEEL_ABSENT)
        keel_fn_fail(fn, KEEL_INVALID, "patchable: symbol %u is not a function", function.index);
    const keel_site_spec spec = {
        .symbol = function, .use = KEEL_SITE_CODE, .patching = KEEL_PATCH_LIVE};
    return append_site(fn, spec, site);
}

keel_site keel_patchable_call(keel_fn *fn, keel_symbol callee, const keel_value *args,
                              keel_value *results)
{
    keel_site site;
    const keel_value address = keel_patchable_address(fn, callee, &site);
    keel_call_indirect(fn, keel_symbol_sig(fn->compiler, callee), address, args, results);
    return site;
}

keel_site keel_patchable_tail_call(keel_fn *fn, keel_symbol callee, const keel_value *args)
{
    keel_site site;
    const keel_value address = keel_patchable_address(fn, callee, &site);
    keel_tail_call_indirect(fn, keel_symbol_sig(fn->compiler, callee), address, args);
    return site;
}

keel_site keel_patchable_jump(keel_fn *fn, const keel_block *targets, uint32_t count)
{
    if (!count) {
        keel_fn_fail(fn, KEEL_INVALID, "patchable_jump: there is no target");
        return (keel_site){KEEL_ABSENT};
    }
    keel_site site;
    const keel_value choice = keel_patchable(fn, KEEL_SITE_WORD, KEEL_PATCH_LIVE, 0, &site);
    const keel_block last = targets[count - 1];
    keel_branch(fn, KEEL_UGE, choice, keel_ptr(fn, count - 1), last);
    if (count > 2)
        keel_switch(fn, keel_unary(fn, KEEL_OP_WRAP, choice), targets, count - 1, last);
    else
        keel_jump(fn, targets[0]);
    return site;
}

/* ---- Entries, headers and positions ---- */

static bool is_entry_already(const keel_fn *fn, keel_symbol entry)
{
    for (uint32_t i = 0; i < fn->entries.count; i++)
        if (fn->entries.items[i].index == entry.index)
            return true;
    return entry.index == fn->symbol.index;
}

void keel_entry(keel_fn *fn, keel_symbol entry, keel_block block)
{
    if (!keel_make_room(fn, 0) || !keel_unit_can_define(keel_unit_of(fn), entry))
        return;
    if (fn->signatures->records.items[fn->declared_sig.index].plan)
        keel_fn_fail(fn, KEEL_UNSUPPORTED, "entry: the signature has more than plain types");
    else if (fn->insns.count != fn->entries.count + 1)
        keel_fn_fail(fn, KEEL_INVALID, "entry: it comes after an instruction");
    else if (fn->entries.count == KEEL_MAX_ENTRIES)
        keel_fn_fail(fn, KEEL_LIMIT, "entry: more than %d", KEEL_MAX_ENTRIES);
    else if (is_entry_already(fn, entry))
        keel_fn_fail(fn, KEEL_INVALID, "entry: symbol %u enters it already", entry.index);
    else if (keel_symbol_sig(fn->compiler, entry).index != fn->declared_sig.index)
        keel_fn_fail(fn, KEEL_INVALID, "entry: %s has another signature",
                     keel_symbol_at(fn->compiler, entry).name);
    else if (!KEEL_PUSH(fn->allocator, fn->entries, entry))
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for entries");
    else
        keel_append_side_exit(fn, (keel_insn){.op = KEEL_INSN_ENTRY}, 0, block);
}

void keel_header(keel_fn *fn, const void *bytes, uint32_t size)
{
    if (!keel_make_room(fn, 0) || !size)
        return;
    if (fn->header.count) {
        keel_fn_fail(fn, KEEL_INVALID, "header: the function has one already");
    } else if (size > KEEL_MAX_HEADER_BYTES) {
        keel_fn_fail(fn, KEEL_LIMIT, "header: more than %d bytes", KEEL_MAX_HEADER_BYTES);
    } else if (!KEEL_RESERVE(fn->allocator, fn->header, size)) {
        keel_fn_fail(fn, KEEL_NO_MEMORY, "out of memory for a header");
    } else {
        memcpy(fn->header.items, bytes, size);
        fn->header.count = size;
    }
}

void keel_position(keel_fn *fn, uint32_t position)
{
    keel_append_nullary(fn, (keel_insn){.op = KEEL_INSN_POSITION, .index = position});
}
