/* What the one Unicorn engine must know of an instruction set. A port's unicorn.c says it, in a
 * line that starts `const unicorn_isa keel_unicorn_NAME =` for each variant, and the build finds
 * those. */
#ifndef KEEL_UNICORN_ISA_H
#define KEEL_UNICORN_ISA_H

#include "library.h"

#include <keel/sim_engine.h>

enum {
    /* Unicorn has no number for some floating-point registers, so guest code moves them. Their ids
     * are this and the register's number. */
    HIDDEN_FLOAT = 1 << 16,
    DEFAULT_MODEL = -1,
    LONGEST_INSTRUCTION = 15,
    CANDIDATE_BYTES = LONGEST_INSTRUCTION + 2,
};

typedef struct unicorn_isa unicorn_isa;

/* An instruction that is about to run. Zeros stand for what is outside the block. */
typedef struct candidate {
    const unicorn_isa *isa;
    uc_engine *uc;
    const uint8_t *code; /* CANDIDATE_BYTES of it */
} candidate;

typedef bool unicorn_screen(const candidate *c);

/* A port's context switch, as compile_switch.sh prints it. */
typedef struct compiled_switch {
    uint32_t entries[KEEL_SWITCH_ROUTINES];
    int32_t upper_half; /* where the code has that of its own address, or -1 */
    uint8_t bytes[KEEL_SWITCH_BYTES];
} compiled_switch;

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
    keel_addr (*mode_bits)(uc_engine *uc); /* what the low bits of pc say of the current mode */
    const compiled_switch *context_switch; /* for keel_sim_switch */
};

KEEL_INLINE uint32_t first_word(const candidate *c)
{
    return (uint32_t)keel_read(c->code, 4, c->isa->order);
}

/* Starts a unicorn_isa. After the name come `banks`, `pc`, `sp`, `link` and any `features`. */
#define UNICORN_ENGINE(name, ...)                         \
    .engine = {.target = (name),                          \
               .open = keel_unicorn_open,                 \
               .close = keel_unicorn_close,               \
               .run = keel_unicorn_run,                   \
               .read = keel_unicorn_read,                 \
               .write = keel_unicorn_write,               \
               .save = keel_unicorn_save,                 \
               .restore = keel_unicorn_restore,           \
               .discard = keel_unicorn_discard,           \
               .forget_code = keel_unicorn_forget_code,   \
               .write_switch = keel_unicorn_write_switch, \
               __VA_ARGS__}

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
