/* What an engine gives a simulator, and what it may ask of one. An engine only executes: memory,
 * bounds, calls and traces are shared, and the port's own compiler writes the code that passes
 * arguments. A port's folder offers one as `keel_engine_NAME`, in its SIMULATOR files.
 *
 * The rules at the top of keel/sim.h hold here too. */
#ifndef KEEL_SIM_ENGINE_H
#define KEEL_SIM_ENGINE_H

#include <keel/sim.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_SIM_PAGE_BITS = 12,
    /* No memory is at these two. Guest code goes to one to call the host, and returns to the other.
     */
    KEEL_SIM_GATE = KEEL_SIM_MAX_MEMORY + KEEL_SIM_PAGE,
    KEEL_SIM_EXIT = KEEL_SIM_GATE + 16,
    KEEL_SIM_MAX_REGISTER = 4096, /* in bytes */
    KEEL_NO_LINK = -1,
    KEEL_PAGE_IS_SEALED = 1 << KEEL_USE_COUNT,
};

/* The part of a simulator that its engine works with. */
typedef struct keel_sim_core keel_sim_core;
struct keel_sim_core {
    uint8_t *memory;
    uint32_t size;
    const uint8_t
        *open_pages; /* for each page of 4 GiB: a bit for each use that all of it allows */
    keel_sim_counts counts;
    /* If set, the engine calls it before each instruction. */
    void (*trace)(keel_sim_core *core, keel_addr pc);
    const keel_allocator *allocator;
    void *cpu; /* the engine's own */
};

/* Whether the bounds and the mappings allow a use of each of these bytes. */
KEEL_API bool keel_sim_allows(const keel_sim_core *core, keel_use use, keel_addr address,
                              uint32_t size);

/* A quick way to the same yes, for bytes in one page. A no proves nothing. */
KEEL_INLINE bool keel_sim_is_open(const keel_sim_core *core, keel_use use, keel_addr address)
{
    return address < core->size && core->open_pages[address >> KEEL_SIM_PAGE_BITS] >> use & 1;
}

/* Whether the page is open for execution, and its code stays as it is until `forget_code`. */
KEEL_INLINE bool keel_sim_is_sealed(const keel_sim_core *core, uint32_t address)
{
    return core->open_pages[address >> KEEL_SIM_PAGE_BITS] & KEEL_PAGE_IS_SEALED;
}

/* For an access that is not allowed: the bytes to use instead if the host has emulated it, or NULL.
 */
KEEL_API uint8_t *keel_sim_stand_in(keel_sim_core *core, keel_use use, keel_addr address,
                                    uint32_t size);

enum {
    KEEL_SWITCH_BYTES = 2048,
    KEEL_SWITCH_ALIGNMENT = 1 << 16,
};

/* A port's context switch, as machine code. */
typedef struct keel_switch_code {
    uint8_t bytes[KEEL_SWITCH_BYTES];
    uint32_t entries[KEEL_SWITCH_ROUTINES]; /* offsets, in the order of keel_sim_switch */
} keel_switch_code;

struct keel_engine {
    const char *target; /* its name */
    keel_features features;
    const keel_bank *banks;
    uint32_t pc; /* ids */
    uint32_t sp;
    int32_t link; /* or KEEL_NO_LINK, if a call pushes its return address */

    /* Sets the core's `cpu`. `close` follows, whatever this returns. */
    keel_status (*open)(const keel_engine *engine, keel_sim_core *core, keel_error *error);
    void (*close)(keel_sim_core *core);

    /* Does as keel_sim_run, for a limit above 0, and adds to the counts. */
    void (*run)(keel_sim_core *core, uint64_t limit, keel_stop *stop);

    /* A whole register, its least significant byte first. */
    void (*read)(keel_sim_core *core, uint32_t id, uint8_t *bytes, uint32_t size);
    void (*write)(keel_sim_core *core, uint32_t id, const uint8_t *bytes, uint32_t size);

    /* Copies every register to `*saved`, which it makes if that is NULL. False: out of memory. */
    bool (*save)(keel_sim_core *core, void **saved);
    void (*restore)(keel_sim_core *core, void *saved);
    void (*discard)(keel_sim_core *core, void *saved);

    /* The rest are optional. */

    const keel_context_hooks *context_hooks; /* for keel/trap.h. Their context is the `cpu`. */
    /* Writes the switch to run at `address`, a multiple of KEEL_SWITCH_ALIGNMENT. If it has none,
     * it leaves `code` all zeros. */
    void (*write_switch)(const keel_engine *engine, keel_addr address, keel_switch_code *code);
    /* The host may have changed the code in this range, or what may be done with it. */
    void (*forget_code)(keel_sim_core *core, keel_range range);
};

/* The target's engine in a list that ends with NULL, or else NULL. Thread-safe. */
KEEL_API const keel_engine *keel_find_engine(const keel_engine *const *list,
                                             const keel_target *target);

KEEL_END_DECLS

#endif
