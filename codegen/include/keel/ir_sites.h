/* The parts of a built function that the VM sees once it is placed: patch sites, further entry
 * points, a header and positions. Ownership, threads and errors are as in keel/ir.h. */
#ifndef KEEL_IR_SITES_H
#define KEEL_IR_SITES_H

#include <keel/ir.h>
#include <keel/patch.h>

KEEL_BEGIN_DECLS

/* ---- Patch sites: keel/patch.h changes them. Each is read anew whenever it is reached ---- */

/* A word that starts as `bits`: a ref for KEEL_SITE_REF, and else a ptr. `site` may be NULL. */
KEEL_API keel_value keel_patchable(keel_fn *fn, keel_site_use use, keel_patching patching,
                                   uint64_t bits, keel_site *site);

/* A live KEEL_SITE_CODE that starts as the address of `function`. */
KEEL_API keel_value keel_patchable_address(keel_fn *fn, keel_symbol function, keel_site *site);

/* Calls through such a site, which may be given any function of the same signature. */
KEEL_API keel_site keel_patchable_call(keel_fn *fn, keel_symbol callee, const keel_value *args,
                                       keel_value *results);
KEEL_API keel_site keel_patchable_tail_call(keel_fn *fn, keel_symbol callee,
                                            const keel_value *args);

/* Jumps to targets[n], where n is a live word that starts as 0. A larger n takes the last. */
KEEL_API keel_site keel_patchable_jump(keel_fn *fn, const keel_block *targets, uint32_t count);

/* ---- Entries, headers and positions ---- */

enum {
    KEEL_MAX_ENTRIES = 1 << 10, /* of one function */
    KEEL_MAX_HEADER_BYTES = 1 << 16,
};

/* Defines the declared function `entry`, of the same signature, as this one entered at `block`,
 * with its own arguments as the parameters. It comes before anything else that makes an
 * instruction. */
KEEL_API void keel_entry(keel_fn *fn, keel_symbol entry, keel_block block);

/* The bytes, which are copied, end just where the function starts. */
KEEL_API void keel_header(keel_fn *fn, const void *bytes, uint32_t size);

/* What is built from here on belongs to this position, such as a line or a bytecode's offset. A
 * function starts at 0. */
KEEL_API void keel_position(keel_fn *fn, uint32_t position);

KEEL_END_DECLS

#endif
