/* What the parts of the interpreter's encoder share. After memory has run out, all are harmless. */
#ifndef KEEL_IR_INTERP_ENCODER_H
#define KEEL_IR_INTERP_ENCODER_H

#include "ir/interp_format.h"
#include "ir/interp_roots.h"

#include <keel/par_op.h>

typedef struct keel_cell_state {
    uint32_t cell;     /* 0 for a local value that holds none at present */
    uint32_t last_use; /* the last instruction that reads it */
} keel_cell_state;

/* A word that will hold the way to a block. */
typedef struct keel_target_word {
    uint32_t at;
    uint32_t block;
} keel_target_word;

/* A call, which is waiting for its stack map until the frame is laid out. */
typedef struct keel_interp_safepoint {
    uint32_t at;
    uint32_t roots; /* a list of keel_interp_roots */
} keel_interp_safepoint;

typedef KEEL_ARRAY(uint32_t) keel_cell_list;

typedef struct keel_encoder {
    keel_fn *fn;
    keel_unit *unit;
    keel_bytes *bytes;
    keel_cell_state *names;
    uint32_t *block_starts;
    KEEL_ARRAY(keel_target_word) targets;
    keel_cell_list free_cells;
    keel_cell_list free_rows; /* the first cells of those that have held a parallel value */
    keel_cell_list dying_rows;
    keel_cell_list dying;    /* cells that are free once the present instruction has read them */
    keel_cell_list operands; /* of a call or a return, ready before its first word is put */
    uint32_t insn;           /* the index of the present one */
    uint32_t cell_count;
    uint32_t variable_count;
    uint32_t outgoing_count;
    keel_interp_roots roots;
    KEEL_ARRAY(keel_interp_safepoint) safepoints;
    uint32_t slot_bytes; /* the function's own, and then the copies of its struct parameters */
    uint32_t copy_cells; /* the first of two for making those */
    bool out_of_memory;
} keel_encoder;

/* ---- Words ---- */

static inline void keel_put(keel_encoder *e, uint32_t word)
{
    if (!KEEL_RESERVE(e->fn->allocator, *e->bytes, sizeof word)) {
        e->out_of_memory = true;
        return;
    }
    keel_write_le32(e->bytes->items + e->bytes->count, word);
    e->bytes->count += sizeof word;
}

static inline void keel_put_verb(keel_encoder *e, uint32_t verb, keel_type type, uint32_t detail)
{
    keel_put(e, KEEL_INTERP_OPCODE(verb, type) | detail << 16);
}

static inline void keel_put_bits(keel_encoder *e, keel_name constant)
{
    const keel_name_info *info = &e->fn->names.items[constant];
    keel_put(e, (uint32_t)info->bits);
    keel_put(e,
             info->type == KEEL_I32 || info->type == KEEL_F32 ? 0 : (uint32_t)(info->bits >> 32));
}

static inline void keel_put_target(keel_encoder *e, uint32_t block)
{
    if (!KEEL_PUSH(e->fn->allocator, e->targets, (keel_target_word){e->bytes->count, block}))
        e->out_of_memory = true;
    keel_put(e, 0);
}

static inline void keel_put_parallel(keel_encoder *e, keel_par_op op, uint32_t out,
                                     const uint32_t in[3])
{
    keel_put_verb(e, KEEL_VERB_PARALLEL, KEEL_VOID, op);
    keel_put(e, out);
    for (size_t i = 0; i < 3; i++)
        keel_put(e, in[i]);
}

/* ---- Cells ---- */

static inline void keel_push_cell(keel_encoder *e, keel_cell_list *list, uint32_t cell)
{
    if (!KEEL_PUSH(e->fn->allocator, *list, cell))
        e->out_of_memory = true;
}

static inline uint32_t keel_cells_of(keel_type type)
{
    return type == KEEL_PAR ? KEEL_PAR_CELLS : 1;
}

static inline uint32_t keel_cells_for(const keel_type *types, uint32_t count)
{
    uint32_t cells = 0;
    for (uint32_t i = 0; i < count; i++)
        cells += keel_cells_of(types[i]);
    return cells;
}

/* ---- interp_cells.c ---- */

/* Comes first. All but the local values keep one cell throughout. The lasting roots and the
 * variables are together, to be zeroed. */
void keel_plan_cells(keel_encoder *e, const keel_signature *own);

/* Whether it is in every stack map, and so has a cell to itself that is never garbage. */
bool keel_is_lasting_root(const keel_encoder *e, keel_name name);

/* The cells for a parallel value. Unless it `lasts`, they are as a scratch cell. */
uint32_t keel_take_row(keel_encoder *e, bool lasts);

/* A cell that lasts until the next call of keel_end_reads. */
uint32_t keel_scratch_cell(keel_encoder *e);

/* The cell from which to read an operand. A constant is put in one first. */
uint32_t keel_read_cell(keel_encoder *e, keel_name name);

/* Every instruction reads all of its operands before it writes, so its result may take their cells.
 */
void keel_end_reads(keel_encoder *e);

uint32_t keel_write_cell(keel_encoder *e, keel_name name);
void keel_put_constant(keel_encoder *e, uint32_t cell, keel_name constant);

/* ---- interp_encode_insn.c ---- */

void keel_encode_insn(keel_encoder *e, const keel_insn *insn);
void keel_put_jump(keel_encoder *e, uint32_t block);
void keel_put_address(keel_encoder *e, keel_verb verb, uint32_t cell, uint32_t which);
void keel_put_symbol_address(keel_encoder *e, uint32_t cell, uint32_t symbol);

/* ---- interp_encode_call.c ---- */

void keel_encode_params(keel_encoder *e);
void keel_encode_call(keel_encoder *e, const keel_insn *insn, bool is_tail);
void keel_encode_ret(keel_encoder *e, const keel_insn *insn);

#endif
