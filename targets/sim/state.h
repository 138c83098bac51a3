/* A simulator's record, and what its files ask of one another. */
#ifndef KEEL_SIM_STATE_H
#define KEEL_SIM_STATE_H

#include <keel/compiler.h>
#include <keel/sim_engine.h>

/* Guest code that passes the values of one signature between its convention and 8-byte cells. */
typedef struct sim_thunk {
    void (*function)(void); /* the host's, to which it leads; NULL if it leads into the guest */
    struct sim_thunk *next; /* in its bucket */
    keel_addr address;
    keel_signature declared;
    keel_signature signature; /* of its cells: see keel_held_signature */
    char text[];              /* then the signature's types */
} sim_thunk;

typedef struct sim_anchor {
    keel_anchor *host;
    keel_addr twin;
} sim_anchor;

/* The words through which a thunk and the host find each other. */
typedef enum sim_mailbox_field {
    MAILBOX_CELLS,
    MAILBOX_CALLEE, /* a guest function's address, or the index of a host function's thunk */
    MAILBOX_FIELDS
} sim_mailbox_field;

enum {
    SIM_CELL = 8
};

struct keel_sim {
    keel_sim_core core; /* first, so that either leads to the other */
    keel_space space;
    const keel_target *target;
    const keel_engine *engine;

    bool owns_memory;
    uint8_t *pages; /* for each: what its mapping allows, and whether it has one */
    uint8_t *open_pages;
    uint32_t first_page; /* of the space */
    uint32_t next_page;  /* where the search for free ones starts */
    keel_range bounds[KEEL_USE_COUNT];
    keel_range stack;
    KEEL_ARRAY(keel_stop) emulated; /* accesses of the next instruction that the host has done */

    keel_compiler *compiler;
    KEEL_ARRAY(sim_thunk *) thunks;
    sim_thunk **buckets; /* as many as `thunks` has room for */
    uint32_t bucket_count;
    keel_range thunk_room;
    keel_addr mailbox;
    KEEL_ARRAY(sim_anchor) anchors;
    KEEL_ARRAY(void *) saved; /* the registers before each call that is under way, then spares */
    uint32_t depth;
    uint64_t call_limit;
    keel_stop_handler *handler;
    void *handler_user;

    keel_addr switch_routines[KEEL_SWITCH_ROUTINES];
    void *tracing;
    void (*end_trace)(keel_sim *sim);
};

KEEL_INLINE keel_sim *sim_of_space(keel_space *space)
{
    return (keel_sim *)(void *)((char *)space - offsetof(keel_sim, space));
}

KEEL_INLINE keel_status sim_out_of_memory(keel_error *error)
{
    return keel_fail(error, KEEL_NO_MEMORY, "out of memory for a simulator");
}

/* ---- memory.c ---- */

/* Also fills in the space's hooks for memory. */
keel_status keel_sim_open_memory(keel_sim *sim, const keel_sim_options *options, keel_error *error);
void keel_sim_close_memory(keel_sim *sim);

keel_status keel_sim_map_at(keel_space *space, keel_addr address, uint64_t size, keel_error *error);
keel_status keel_sim_seal_code(keel_space *space, keel_addr address, uint64_t size,
                               keel_error *error);
void keel_sim_forget_code(keel_sim *sim, keel_range range);

/* The same for the part of the block that the caller lays out, and may have changed unannounced. */
KEEL_INLINE void keel_sim_forget_own_code(keel_sim *sim)
{
    keel_sim_forget_code(sim, (keel_range){0, (uint64_t)sim->first_page << KEEL_SIM_PAGE_BITS});
}

/* A value in the guest's byte order, whatever the bounds. Outside the block it is 0, or is lost. */
uint64_t keel_sim_peek(keel_sim *sim, keel_addr address, keel_type type);
void keel_sim_poke(keel_sim *sim, keel_addr address, keel_type type, uint64_t bits);

/* ---- registers.c: those that are a word wide, by id ---- */

keel_addr keel_sim_word(keel_sim *sim, uint32_t id);
void keel_sim_set_word(keel_sim *sim, uint32_t id, keel_addr value);

/* ---- sim.c ---- */

/* As keel_sim_run, for code that the host has not changed behind the space's back. */
void keel_sim_resume(keel_sim *sim, uint64_t limit, keel_stop *stop);

/* ---- thunks.c ---- */

/* Finds or makes the thunk for a host function, or for calls into the guest if that is NULL. */
keel_status keel_sim_thunk(keel_sim *sim, void (*function)(void), const char *signature,
                           const sim_thunk **found, keel_error *error);

/* ---- calls.c ---- */

/* Fills in the space's hooks for calls. */
void keel_sim_open_calls(keel_sim *sim);
void keel_sim_close_calls(keel_sim *sim);

/* Calls the host function that guest code at the gate asks for. False if it asks for none. */
bool keel_sim_pass_gate(keel_sim *sim);

#endif
