/* What a host's port tells debuggers and unwinders of its frames. They are read back from placed
 * code, so compiling records nothing for them, and a program that never asks links none of this.
 *
 * Registers have their DWARF numbers. Reading is thread-safe, keeps nothing and cannot fail. */
#ifndef KEEL_HOST_FRAMES_H
#define KEEL_HOST_FRAMES_H

#include <keel/alloc.h>
#include <keel/error.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MAX_STEP_SAVES = 16
};

/* What one of the port's instructions does to the frame. */
typedef struct keel_step {
    uint32_t size;  /* a transfer's includes its delay slot */
    int32_t lowers; /* sp, by this many bytes */
    bool moves_far; /* sp, by a distance that is not here: it makes a frame's locals, or frees them
                     */
    bool transfers; /* control, always: a call, a jump, a return or a trap */
    /* Not 0 for a whole loop, which lowers sp by this as often as the frame has room, to the
     * address in the scratch register. */
    uint32_t probes;
    bool takes_link; /* from the frame into a register, as its place may then be overwritten */
    uint32_t save_count;
    struct {
        uint16_t reg;
        uint32_t offset;          /* from the new sp */
    } saves[KEEL_MAX_STEP_SAVES]; /* of one instruction, the highest first */
} keel_step;

KEEL_INLINE void keel_step_saves(keel_step *step, uint32_t reg, uint32_t offset)
{
    step->saves[step->save_count].reg = (uint16_t)reg;
    step->saves[step->save_count++].offset = offset;
}

/* A frame's base is the sp that its caller has on return. */
typedef struct keel_save {
    uint16_t reg;
    uint32_t below_base;
} keel_save;

typedef enum keel_link_place {
    KEEL_LINK_USUAL, /* where the saves say, or else in its register */
    KEEL_LINK_HELD,  /* in the link register, or the scratch if there is none */
    KEEL_LINK_PUSHED,
} keel_link_place;

/* How to find the caller, from `offset` in an object to the next row. */
typedef struct keel_frame_row {
    uint32_t offset;
    uint32_t base;        /* from sp. Where there are windows, it only says whether one is open. */
    bool is_from_scratch; /* and not from sp */
    keel_link_place link_place;
    uint32_t first_save;
    uint64_t saved; /* a bit for each of the saves, from the first on, that holds here */
} keel_frame_row;

/* The frames of one placed object. */
typedef struct keel_frame_map {
    uintptr_t address;
    uint32_t size;
    KEEL_ARRAY(keel_frame_row) rows;
    KEEL_ARRAY(keel_save) saves;
} keel_frame_map;

typedef struct keel_frame_reader {
    /* `step` is zeroed, `left` bytes of the function start at `at`, and the frame is `depth` deep.
     * NULL on a host with no port. */
    void (*read_step)(const uint8_t *at, uint32_t left, uint32_t depth, keel_step *step);
    uint8_t sp;
    uint8_t link; /* the column of the return address */
    uint8_t scratch;
    uint8_t pushed_bytes; /* by a call */
    struct {
        uint8_t fp; /* these two are sp and the link in an open window; 0 if there are none */
        uint8_t link;
        uint16_t bias;
    } window;

    /* For an unwinder that reads DWARF: KEEL_LIBGCC_FRAMES. */
    void (*register_dwarf)(const void *eh_frame, void *registration);
    void *(*deregister_dwarf)(const void *eh_frame);

    /* For any other. `enrol` returns what `withdraw` takes, or NULL
     * on failure. They are thread-safe. */
    void *(*enrol)(const keel_frame_map *map, const keel_allocator *allocator, keel_error *error);
    void (*withdraw)(void *enrolled, const keel_allocator *allocator);
} keel_frame_reader;

/* No header declares libgcc's two. */
void __register_frame_info(const void *eh_frame, void *registration);
void *__deregister_frame_info(const void *eh_frame);
#define KEEL_LIBGCC_FRAMES \
    .register_dwarf = __register_frame_info, .deregister_dwarf = __deregister_frame_info

extern const keel_frame_reader keel_host_frames;

KEEL_END_DECLS

#endif
