/* Simulators: running any target's code in a block of the host's memory. A guest address is an
 * offset into that block, and nothing that guest code does can reach outside it.
 *
 * One thread uses a simulator at a time. Separate simulators are independent, and what takes none
 * is thread-safe. A pointer that a function gives lasts as long as the simulator, and an engine for
 * ever. No argument is kept unless its comment says so. A function with no `error` cannot fail, and
 * after any failure the simulator is still usable. */
#ifndef KEEL_SIM_H
#define KEEL_SIM_H

#include <keel/anchor.h>
#include <keel/op.h>
#include <keel/space.h>

KEEL_BEGIN_DECLS

typedef struct keel_sim keel_sim;

/* What executes one target's instructions. keel/sim_engine.h says how to write one. */
typedef struct keel_engine keel_engine;

/* The engine that Keel itself has for a target, or NULL. keel/sim_unicorn.h has the others. */
KEEL_API const keel_engine *keel_own_engine(const keel_target *target);

/* The optional CPU features that an engine can run. */
KEEL_API keel_features keel_engine_features(const keel_engine *engine);

enum {
    KEEL_SIM_PAGE = 4096,
    KEEL_SIM_MAX_MEMORY = 0x7ff00000,
    KEEL_SIM_MAX_ACCESS = 128, /* the most bytes that one access moves */
    KEEL_SIM_MAX_DEPTH = 256,  /* of calls into the guest, each of which takes the host's stack */
};

/* Sizes are multiples of KEEL_SIM_PAGE. */
typedef struct keel_sim_options {
    const keel_target *target;
    const keel_engine *engine; /* NULL for keel_own_engine's */
    /* The caller's block, which outlives the simulator. With NULL the simulator reserves one, of
     * `size` bytes or else as many as it can, and all of that is the space's. */
    void *memory;
    size_t size;
    /* How many bytes at the end of the caller's block belong to keel_sim_space. Host functions and
     * keel_sim_call need a few pages of it. The caller lays out the rest. */
    size_t space_size;
    size_t stack_size; /* taken from the space; 0 for a quarter of it, and 16 MiB at most */
    const keel_allocator *allocator; /* it outlives the simulator, as the engine does */
} keel_sim_options;

/* The caller frees it. sp starts at the end of the block, where the stack is. NULL on failure:
 * KEEL_UNSUPPORTED if there is no engine, KEEL_INVALID or KEEL_LIMIT for a bad size, or
 * KEEL_NO_MEMORY. */
KEEL_API keel_sim *keel_sim_new(const keel_sim_options *options, keel_error *error);

/* Free the heaps and unload the images of its space first. Accepts NULL. */
KEEL_API void keel_sim_free(keel_sim *sim);

/* The simulator as an address space, for the code heap, keel_invoke and the loader. A host function
 * that is bound in it receives each ptr as a guest address, which `view` turns into a pointer. */
KEEL_API keel_space *keel_sim_space(keel_sim *sim);

/* The stack, above a guard. It is empty if there is no space. */
KEEL_API keel_range keel_sim_stack(const keel_sim *sim);

/* ---- Bounds ---- */

typedef enum keel_use {
    KEEL_USE_READ,
    KEEL_USE_WRITE,
    KEEL_USE_EXECUTE,
    KEEL_USE_COUNT
} keel_use;

/* Confines one use of memory to a range, to the byte. Each starts as the whole block. The pages of
 * the space must also have been mapped for that use. */
KEEL_API void keel_sim_bound(keel_sim *sim, keel_use use, keel_range range);

/* ---- Registers ---- */

/* Registers of one kind: `name` followed by each number below `count`, or by none if that is 0. */
typedef struct keel_bank {
    const char *name;
    uint32_t count;
    uint32_t size; /* of each, in bytes */
    uint32_t id;   /* the engine's own number for the first */
} keel_bank;

/* Every register. The list ends with a NULL name. "pc" and "sp" are known on every target too. */
KEEL_API const keel_bank *keel_sim_banks(const keel_sim *sim);

/* The low 64 bits of a register. Setting clears any above them. KEEL_NOT_FOUND for another name. */
KEEL_API keel_status keel_sim_get(keel_sim *sim, const char *name, uint64_t *value,
                                  keel_error *error);
KEEL_API keel_status keel_sim_set(keel_sim *sim, const char *name, uint64_t value,
                                  keel_error *error);

/* The same for the low `size` bytes of a register of any width, the least significant first. */
KEEL_API keel_status keel_sim_get_bytes(keel_sim *sim, const char *name, void *bytes, size_t size,
                                        keel_error *error);
KEEL_API keel_status keel_sim_set_bytes(keel_sim *sim, const char *name, const void *bytes,
                                        size_t size, keel_error *error);

/* ---- Running ---- */

typedef enum keel_stop_kind {
    KEEL_STOP_READ = KEEL_USE_READ, /* these three crossed a bound */
    KEEL_STOP_WRITE = KEEL_USE_WRITE,
    KEEL_STOP_EXECUTE = KEEL_USE_EXECUTE,
    KEEL_STOP_MISALIGNED,
    KEEL_STOP_TRAP,    /* an instruction that traps, or that the machine does not have */
    KEEL_STOP_REFUSED, /* one that the engine does not model */
    KEEL_STOP_LIMIT,
} keel_stop_kind;

/* The instruction at `pc` has changed no register and no memory, and running again retries it. A
 * delayed branch and its slot are one step, so a stop in the slot may leave pc at the branch. */
typedef struct keel_stop {
    keel_stop_kind kind;
    keel_addr pc;
    keel_addr address; /* of the access or the fetch */
    uint32_t size;
    uint8_t bytes[KEEL_SIM_MAX_ACCESS]; /* what a write would have put there */
} keel_stop;

#define KEEL_NO_LIMIT UINT64_MAX

/* Runs from pc until something stops it, or for `limit` instructions: 1 is a single step. Calls to
 * the space's host functions are made on the way. */
KEEL_API keel_stop keel_sim_run(keel_sim *sim, uint64_t limit);

/* Says that the host has done the read or the write that stopped the run. When its instruction is
 * retried, the read gives `bytes`, and the write, for which those may be NULL, is left out.
 * KEEL_INVALID for any other stop, or KEEL_NO_MEMORY. */
KEEL_API keel_status keel_sim_emulate(keel_sim *sim, const keel_stop *stop, const void *bytes,
                                      keel_error *error);

/* Returns from the function at whose first instruction the run stopped, so that the host can stand
 * in for it. KEEL_INVALID if the return address should be on the stack, and sp is astray. */
KEEL_API keel_status keel_sim_return(keel_sim *sim, keel_error *error);

/* Fills `error` with a sentence on the stop, and returns its status: KEEL_LIMIT for the limit,
 * KEEL_UNSUPPORTED for what is not modelled, and otherwise KEEL_INVALID. */
KEEL_API keel_status keel_stop_explain(const keel_stop *stop, keel_error *error);

/* Since the simulator was made. An engine with no model of time counts no cycles. */
typedef struct keel_sim_counts {
    uint64_t instructions;
    uint64_t cycles;
} keel_sim_counts;

KEEL_API keel_sim_counts keel_sim_count(const keel_sim *sim);

/* Is shown each instruction before it runs. `text` is "" if nothing here can disassemble it. */
typedef void keel_tracer(keel_sim *sim, keel_addr pc, const char *text, void *user);

/* Keeps `tracer` and `user`. NULL ends the trace, and so does the one failure, KEEL_NO_MEMORY. */
KEEL_API keel_status keel_sim_trace(keel_sim *sim, keel_tracer *tracer, void *user,
                                    keel_error *error);

/* ---- Calls ---- */

/* Calls a guest function below the current sp, and then gives every register its old value. A host
 * function may do so too. Values travel as their bits, zero-extended, and a struct as its address
 * in the guest (docs/abi.md). A stop that no handler takes ends the call, as keel_stop_explain
 * says. KEEL_LIMIT if KEEL_SIM_MAX_DEPTH calls are under way or the guest has no stack,
 * KEEL_INVALID for a bad signature, or KEEL_NO_MEMORY. */
KEEL_API keel_status keel_sim_call(keel_sim *sim, keel_addr function, const char *signature,
                                   const uint64_t *args, uint64_t *results, keel_error *error);

/* True goes on, from wherever the handler has left the registers. */
typedef bool keel_stop_handler(keel_sim *sim, const keel_stop *stop, void *user);

/* From now on, calls (keel_invoke's too) stop after each `limit` instructions, and show `handler`,
 * which may be NULL, every stop but a trap that keel_invoke catches. It keeps `handler` and `user`.
 */
KEEL_API void keel_sim_watch(keel_sim *sim, uint64_t limit, keel_stop_handler *handler, void *user);

/* Guest code cannot reach the host's anchor, so this gives it a twin to name in keel_call_out. The
 * simulator keeps the two alike, and `anchor` must outlive its runs. Fails as the space's `map`. */
KEEL_API keel_status keel_sim_share_anchor(keel_sim *sim, keel_anchor *anchor, keel_addr *twin,
                                           keel_error *error);

/* ---- Contexts ---- */

enum {
    KEEL_SWITCH_ROUTINES = 4
};

/* Puts the port's own context switch in the space, once. Fills in bindings for guest code to import
 * keel_ctx_make, keel_ctx_switch, keel_ctx_switch_lean and keel_ctx_abort (keel/ctx.h), in that
 * order, with a ptr for each parameter and result. Fails as the space's `map`, of which it takes 64
 * KiB, or with KEEL_UNSUPPORTED. */
KEEL_API keel_status keel_sim_switch(keel_sim *sim, keel_binding bindings[KEEL_SWITCH_ROUTINES],
                                     keel_error *error);

KEEL_END_DECLS

#endif
