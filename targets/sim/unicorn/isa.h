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
};

/* Instructions are given as words, in the machine's byte order. */
typedef struct unicorn_isa {
    keel_engine engine; /* first, so that either leads to the other */
    uc_arch arch;
    uc_mode mode;
    int model;
    keel_byte_order order;
    /* What a system would do before it ran a program, such as to turn the FPU on. 0 ends it. */
    uint32_t boot[6];
    uint32_t spare;         /* a register that `boot` leaves dirty, and `move_float` uses */
    uint32_t misaligned[2]; /* Unicorn's numbers for such exceptions, or 0 */

    /* These may be NULL. */
    bool (*has_slot)(uint32_t word);
    /* A load or a store of a hidden register, at the address in `spare`. */
    uint32_t (*move_float)(uint32_t number, keel_use use);
} unicorn_isa;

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
