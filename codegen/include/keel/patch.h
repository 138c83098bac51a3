/* Patchable words: constants in machine code that can be read back and changed once it is placed.
 */
#ifndef KEEL_PATCH_H
#define KEEL_PATCH_H

#include <keel/asm.h>
#include <keel/code.h>
#include <keel/sites.h>

KEEL_BEGIN_DECLS

/* ---- In the assembler, with the ownership, threads and errors of keel/asm.h ---- */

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

/* ---- In the code heap ----
 *
 * These two are thread-safe, and keep no pointer. They fail as keel_object_site does. A patch also
 * fails, and changes nothing, if the code cannot be made writable: with KEEL_UNSUPPORTED if it is
 * from keel_heap_adopt or the system forbids it, and else with KEEL_NO_MEMORY or KEEL_SYSTEM. */

/* A thread that runs a live site gets the old word or the new one, and after the new one sees all
 * that the patching thread wrote before, as far as it reads that through the word. */
KEEL_API keel_status keel_code_patch(keel_code *code, keel_site site, uint64_t value,
                                     keel_error *error);
KEEL_API keel_status keel_code_read(const keel_code *code, keel_site site, uint64_t *value,
                                    keel_error *error);

/* ---- In memory that the VM owns ---- */

/* Says where the site is, for keel/sites.h. Threads and errors are as for keel_code_read. */
KEEL_API keel_status keel_code_site(const keel_code *code, keel_site site, keel_site_info *info,
                                    keel_error *error);

KEEL_END_DECLS

#endif
