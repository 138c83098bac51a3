/* What the one Unicorn engine must know of each instruction set. */
#ifndef KEEL_UNICORN_ISA_H
#define KEEL_UNICORN_ISA_H

#include <keel/sim_engine.h>

#include <unicorn/unicorn.h>

enum {
    /* Unicorn has no number for some floating-point registers, so guest code moves them. Their ids
     * are this and the register's number. */
    HIDDEN_FLOAT = 1 << 16,
    DEFAULT_MODEL = -1,
    LONGEST_INSTRUCTION = 15,
};

typedef struct unicorn_isa unicorn_isa;

/* An instruction that is about to run. Zeros stand for what is outside the block. */
typedef struct candidate {
    const unicorn_isa *isa;
    uc_engine *uc;
    uint8_t code[LONGEST_INSTRUCTION + 2];
} candidate;

typedef bool unicorn_screen(const candidate *c);

/* Instructions are given as words, in the machine's byte order. */
struct unicorn_isa {
    keel_engine engine; /* first, so that either leads to the other */
    uc_arch arch;
    uc_mode mode;
    int model;
    keel_byte_order order;
    bool is_wide; /* its addresses have 64 bits */
    /* What a system would do before it ran a program, such as to turn the FPU on. 0 ends it. */
    uint32_t boot[6];
    uint32_t spare;         /* a register that `boot` leaves dirty, and `move_float` uses */
    uint32_t misaligned[2]; /* Unicorn's numbers for such exceptions, or 0 */

    /* These may be NULL. */
    bool (*has_slot)(uint32_t word);
    unicorn_screen *is_refused; /* it could escape the bounds, or change the mode for good */
    unicorn_screen *is_fatal;   /* it would trap, but Unicorn does not survive translating it */
    /* A load or a store of a hidden register, at the address in `spare`. */
    uint32_t (*move_float)(uint32_t number, keel_use use);
};

KEEL_INLINE uint32_t first_word(const candidate *c)
{
    return (uint32_t)keel_read(c->code, 4, c->isa->order);
}

unicorn_screen keel_unicorn_x86_is_fatal, keel_unicorn_x86_is_refused,
    keel_unicorn_aarch64_is_refused, keel_unicorn_mips_is_refused;

keel_status keel_unicorn_open(const keel_engine *engine, keel_sim_core *core, keel_error *error);
void keel_unicorn_close(keel_sim_core *core);
void keel_unicorn_run(keel_sim_core *core, uint64_t limit, keel_stop *stop);
void keel_unicorn_read(keel_sim_core *core, uint32_t id, uint8_t *bytes, uint32_t size);
void keel_unicorn_write(keel_sim_core *core, uint32_t id, const uint8_t *bytes, uint32_t size);
bool keel_unicorn_save(keel_sim_core *core, void **saved);
void keel_unicorn_restore(keel_sim_core *core, void *saved);
void keel_unicorn_discard(keel_sim_core *core, void *saved);
void keel_unicorn_forget_code(keel_sim_core *core, keel_range range);
void keel_unicorn_write_switch(const keel_engine *engine, keel_addr address,
                               keel_switch_code *code);

#endif
