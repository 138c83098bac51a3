/* The state of the engine that is on top of Unicorn. */
#ifndef KEEL_UNICORN_ENGINE_H
#define KEEL_UNICORN_ENGINE_H

#include "unicorn_isa.h"

enum {
    PAGE = KEEL_SIM_PAGE,
    /* A page for the engine's own code and data, after the one with the gate. */
    PRIVATE_CODE = KEEL_SIM_GATE + PAGE,
    PRIVATE_DATA = PRIVATE_CODE + PAGE / 2,
    LONGEST_TRANSFER = 256, /* what one instruction may touch from its first access on */
    MOST_CHANGES = 160,
    MOST_STRAY_PAGES = 8,
};

/* Bytes that the current instruction has changed. */
typedef struct change {
    keel_addr address;
    uint8_t old[8];
    uint8_t size;
    bool is_pretence; /* for an access that the host emulates, so it is undone in any case */
} change;

typedef struct unicorn {
    const unicorn_isa *isa;
    keel_sim_core *core;
    uc_engine *uc;
    keel_addr pc; /* between runs; during one, that of the current instruction or its branch */

    keel_stop *stop; /* NULL while the engine runs its own code */
    bool has_stopped;
    uint64_t left;
    uint64_t counted; /* for the current instruction, with its slot */
    keel_addr slot;   /* of the branch that has just run, or 0 */
    keel_addr last_access;
    uc_context *before; /* the registers, if the current instruction might fault */
    bool has_before;
    change changes[MOST_CHANGES];
    uint32_t change_count;
    keel_addr strays[MOST_STRAY_PAGES]; /* mapped so that an access outside the block can end */
    uint32_t stray_count;
    uint8_t last_code[CANDIDATE_BYTES]; /* for a candidate that runs past the block */
    bool is_screened;   /* the next translation has an exit at each fatal instruction */
    bool has_abandoned; /* a translation that had none */
} unicorn;

/* Runs a few words of the engine's own, which no bound applies to. */
uc_err keel_unicorn_run_private(unicorn *u, const uint32_t *words, uint32_t count);

#endif
