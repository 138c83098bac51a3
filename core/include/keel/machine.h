/* The first part of a port: what every module knows of a machine. A machine is constant data, so
 * the calls here are thread-safe, and none can fail. */
#ifndef KEEL_MACHINE_H
#define KEEL_MACHINE_H

#include <keel/bits.h>

KEEL_BEGIN_DECLS

/* A set of optional CPU features. Bit n is the machine's feature_names[n]. */
typedef uint64_t keel_features;

/* One way in which an address stands in code. */
typedef struct keel_reloc_kind {
    const char *name;
    uint8_t size;     /* the bytes that `apply` touches */
    bool pc_relative; /* so it still holds when the site and its target move together */
    /* How far a direct call is sure to reach from its first byte, either way; 0 for any distance.
     */
    uint32_t reach;
    /* Makes the bytes at `site`, which run at `address`, refer to `target`. False: out of reach. */
    bool (*apply)(uint8_t *site, keel_addr address, keel_addr target);
    /* The inverse of `apply`, for a kind that a patch site has. */
    keel_addr (*read)(const uint8_t *site, keel_addr address);
    /* Only a call or a jump to a subprimitive has this. Its `apply` writes a whole direct branch.
     * This writes the form that names a slot wherever the site is, or nothing if it has none. */
    void (*use_slot)(uint8_t *site, keel_addr slot);
} keel_reloc_kind;

typedef struct keel_range {
    keel_addr start;
    uint64_t size;
} keel_range;

/* Register windows, on a machine that has them. A function's window is written at its sp, but only
 * when the processor runs out of windows, or by keel_host_flush_windows. */
typedef struct keel_windows {
    uint16_t saved_bytes;    /* 0 on any other machine */
    uint16_t reserved_bytes; /* at sp, those among them. A back end's sp stands just above. */
    uint16_t link_offset;    /* of the saved register that leads back to the caller */
    uint16_t link_skip;      /* from that to the return address */
} keel_windows;

/* How code calls a subprimitive that is in a slot. A machine with no slots has one form for all. */
typedef enum __attribute__((packed)) keel_subprim_form {
    KEEL_SUBPRIM_NONE,        /* it is an ordinary import */
    KEEL_SUBPRIM_BY_REGISTER, /* put the slot's address in the link register, and call that */
    KEEL_SUBPRIM_BY_LINK,     /* put the return address there, and jump to the slot */
    KEEL_SUBPRIM_BY_STUB,     /* call a jump to the slot, which the object's calls share */
} keel_subprim_form;

/* Addresses for subprimitives (keel/subprims.h) that an instruction holds as one immediate. All
 * zeros on a machine that has none. */
typedef struct keel_subprim_slots {
    keel_range area;
    uint32_t slot_size;
    /* An image whose calls are purified asks for the end of this, from all of which a direct branch
     * reaches every slot. */
    keel_range image_area;
    /* Writes a jump to any address, which changes no register. */
    void (*write_jump)(uint8_t *slot, keel_addr target);
} keel_subprim_slots;

typedef struct keel_machine {
    const char *name;
    uint32_t word_size; /* in bytes */
    keel_byte_order byte_order;
    uint32_t largest_page;
    uint32_t stack_alignment;
    keel_windows windows;
    const char *const *feature_names;
    uint32_t feature_count;
    /* The default address map: ranges that are likely to be free (`keel probe` finds some). */
    keel_range image_area;         /* where an image asks to be mapped */
    keel_range io_area;            /* for a table of the runtime's own, at a constant address */
    keel_range local_mutable_area; /* for the heap that a VM builds as it runs */
    keel_range local_immutable_area;
    keel_range constant_area; /* for a constant such as NIL: one instruction makes its start */
    keel_subprim_slots subprims;
    const keel_reloc_kind *reloc_kinds;
    uint32_t reloc_kind_count;
} keel_machine;

/* As many of the low bits as a word of the machine holds. */
KEEL_INLINE uint64_t keel_low_word(const keel_machine *machine, uint64_t bits)
{
    return bits & UINT64_MAX >> (64 - 8 * machine->word_size);
}

KEEL_INLINE bool keel_is_subprim_slot(const keel_machine *machine, keel_addr address)
{
    const keel_subprim_slots *slots = &machine->subprims;
    return address - slots->area.start < slots->area.size &&
           (address - slots->area.start) % slots->slot_size == 0;
}

/* The machine that this process runs on, and the features that it has. Bound at link time. The
 * machine is never freed. */
KEEL_API const keel_machine *keel_host_machine(void);
KEEL_API keel_features keel_host_features(void);

/* Writes the register windows of all of this call's callers to the stack, if the machine has any.
 */
KEEL_API void keel_host_flush_windows(void);

KEEL_END_DECLS

#endif
