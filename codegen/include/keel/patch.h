/* Patchable words: constants in machine code that can be read back and changed once it is placed.
 */
#ifndef KEEL_PATCH_H
#define KEEL_PATCH_H

#include <keel/asm.h>
#include <keel/code.h>

KEEL_BEGIN_DECLS

/* An object's sites count from 0, in the order in which they are asked for. */
typedef struct keel_site {
    uint32_t index;
} keel_site;

typedef enum keel_patching {
    KEEL_PATCH_LIVE,    /* at any time, so it is a word in a pool, which changes in one store */
    KEEL_PATCH_STOPPED, /* only while no thread is running the site, so it may take any form */
} keel_patching;

typedef enum keel_site_use {
    KEEL_SITE_WORD,
    KEEL_SITE_REF,  /* a collector visits it */
    KEEL_SITE_CODE, /* the address of code, which follows that code when it moves */
} keel_site_use;

/* How constants and sites are loaded from now on, where the target has that form. It lasts through
 * a reset. */
KEEL_API void keel_asm_word_form(keel_asm *a, keel_word_form form);

/* rd, a ptr, becomes the site's word. That starts as the low bits of `value`. */
KEEL_API keel_site keel_asm_patchable_word(keel_asm *a, keel_reg rd, uint64_t value,
                                           keel_patching patching);

/* The same for a KEEL_SITE_REF, which a collector visits. */
KEEL_API keel_site keel_asm_embedded_ref(keel_asm *a, keel_reg rd, uint64_t value,
                                         keel_patching patching);

/* The rest are live KEEL_SITE_CODE words, which start as the address of a symbol or a label. */
KEEL_API keel_site keel_asm_patchable_address(keel_asm *a, keel_reg rd, keel_symbol function);
KEEL_API keel_site keel_asm_patchable_label(keel_asm *a, keel_reg rd, keel_label label);

/* These jump to the word, with the registers and the frame as they are. */
KEEL_API keel_site keel_asm_patchable_jump(keel_asm *a, keel_label target);
KEEL_API keel_site keel_asm_patchable_jump_symbol(keel_asm *a, keel_symbol target);

/* As keel_asm_call_with and keel_asm_tail_call. Any function of the same signature may follow. */
KEEL_API keel_site keel_asm_patchable_call(keel_asm *a, keel_symbol callee, const keel_reg *regs,
                                           uint32_t count);
KEEL_API keel_site keel_asm_patchable_tail_call(keel_asm *a, keel_symbol callee,
                                                const keel_reg *regs, uint32_t count);

/* Emits no instruction: read it to learn where the label is, as a new target for a jump. */
KEEL_API keel_site keel_asm_label_site(keel_asm *a, keel_label label);

/* ---- In the code heap ---- */

/* A thread that runs a live site gets the old word or the new one, and after the new one sees all
 * that the patching thread wrote before, as far as it reads that through the word. */
KEEL_API keel_status keel_code_patch(keel_code *code, keel_site site, uint64_t value,
                                     keel_error *error);
KEEL_API keel_status keel_code_read(const keel_code *code, keel_site site, uint64_t *value,
                                    keel_error *error);

/* ---- In memory that the VM owns ---- */

/* All that is needed to patch a site, so it may outlive its object. Offsets count from the object's
 * first byte. */
typedef struct keel_site_info {
    uint32_t start;  /* of the instruction that loads the word, or the first of them */
    uint32_t offset; /* of the `size` bytes that a patch changes */
    uint32_t size;
    const keel_machine *machine;
    const keel_reloc_kind *kind; /* how instructions hold the word; NULL if it is in a pool */
} keel_site_info;

KEEL_API keel_status keel_object_site(const keel_object *object, keel_site site,
                                      keel_site_info *info, keel_error *error);
KEEL_API keel_status keel_code_site(const keel_code *code, keel_site site, keel_site_info *info,
                                    keel_error *error);

/* `bytes` is a copy of the object's, aligned as it asks. The caller flushes what a write changes.
 */
KEEL_API void keel_site_write(const keel_site_info *info, uint8_t *bytes, uint64_t value);
KEEL_API uint64_t keel_site_read(const keel_site_info *info, const uint8_t *bytes);

KEEL_END_DECLS

#endif
