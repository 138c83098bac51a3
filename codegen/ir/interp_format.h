/* The form in which the interpreter runs a function, and in which an image saves it.
 *
 * It is little-endian 32-bit words: a header, then instructions. Only a patch site's word may hold
 * an address. A further entry is a copy of the header, and a jump into the body. A frame is an
 * array of 64-bit cells, each holding a value zero-extended, and then the function's slots. An
 * operand is a cell's index, and a target counts bytes from its own word. */
#ifndef KEEL_IR_INTERP_FORMAT_H
#define KEEL_IR_INTERP_FORMAT_H

#include "ir/function.h"

/* The cells of a frame. The first, the pins and the parameters have the numbers of their names.
 *
 *     zero, pins, parameters, variables, values..., the arguments and results of a call | slots */
enum {
    KEEL_ZERO_CELL = 0,
    /* A parallel value takes these in a row, and each counts as a parameter or a result. */
    KEEL_PAR_CELLS = KEEL_PAR_BYTES / 8,
};

typedef enum keel_header_word {
    KEEL_HEADER_CONV,
    KEEL_HEADER_PARAMS,
    KEEL_HEADER_RESULTS,
    KEEL_HEADER_VARIABLES,
    KEEL_HEADER_OUTGOING,   /* the first cell for a call's arguments and results */
    KEEL_HEADER_SLOTS,      /* the cell at which the slots start; it is even */
    KEEL_HEADER_FRAME_SIZE, /* in bytes */
    KEEL_HEADER_LIMIT_PIN,  /* of keel_check_stack, or KEEL_ABSENT */
    KEEL_HEADER_LIMIT_OFFSET,
    KEEL_HEADER_WORDS
} keel_header_word;

/* The ways of making a load or a store. */
typedef enum keel_access_mode {
    KEEL_MODE_NATIVE,
    KEEL_MODE_LITTLE,
    KEEL_MODE_BIG,
    KEEL_MODE_GUARDED, /* added to one of those: a fault is a trap */
    KEEL_MODE_COUNT = 2 * KEEL_MODE_GUARDED
} keel_access_mode;

enum {
    KEEL_ACCESS_OPS = KEEL_OP_STORE32 - KEEL_OP_LOAD + 1
};

/* What an instruction does, and the words after its first. A constant `k` takes two. In keel/op.h
 * the binary operations come first, then the unary ones from COPY, then the accesses from LOAD. */
typedef enum keel_verb {
    KEEL_VERB_CONSTANT,       /* out, k; these have no type, but for a constant of a word */
    KEEL_VERB_SELECT,         /* out, test, then, otherwise */
    KEEL_VERB_SLOT_ADDRESS,   /* out, offset */
    KEEL_VERB_SYMBOL_ADDRESS, /* out, symbol */
    KEEL_VERB_IMPORT_ADDRESS, /* out, import */
    KEEL_VERB_JUMP,           /* target */
    KEEL_VERB_SWITCH,         /* index, count, a target for each, the default target */
    KEEL_VERB_CALL,           /* keel_call_word */
    KEEL_VERB_CALL_INDIRECT,
    KEEL_VERB_RET,  /* each result */
    KEEL_VERB_TRAP, /* cause */

    KEEL_VERB_OP,                                      /* + op: out, a, and b if it is binary */
    KEEL_VERB_OP_K = KEEL_VERB_OP + KEEL_OP_LOAD,      /* + binary op: out, a, k */
    KEEL_VERB_COMPARE = KEEL_VERB_OP_K + KEEL_OP_COPY, /* + cond: out, a, b */
    KEEL_VERB_COMPARE_K = KEEL_VERB_COMPARE + KEEL_COND_COUNT, /* + cond: out, a, k */
    KEEL_VERB_BRANCH = KEEL_VERB_COMPARE_K + KEEL_COND_COUNT,  /* + cond: target, a, b */
    KEEL_VERB_BRANCH_K = KEEL_VERB_BRANCH + KEEL_COND_COUNT,   /* + cond: target, a, k */
    /* See KEEL_ACCESS_VERB: out or the value to store, base, index, offset. The detail is the
     * shift. */
    KEEL_VERB_ACCESS = KEEL_VERB_BRANCH_K + KEEL_COND_COUNT,

    /* Images hold these numbers, so a new verb goes last. */
    KEEL_VERB_CLEAR_SLOTS = KEEL_VERB_ACCESS + KEEL_MODE_COUNT * KEEL_ACCESS_OPS, /* offset, size */
    KEEL_VERB_STACK_POINTER,                                                      /* out */
    KEEL_VERB_SITE,     /* out, and three words that hold keel_interp_site_word */
    KEEL_VERB_OVERFLOW, /* target, a, b. The detail is the cond */
    KEEL_VERB_FENCE,
    KEEL_VERB_ATOMIC_LOAD, /* these two are as an access; all three take an i32 or a ptr */
    KEEL_VERB_ATOMIC_STORE,
    KEEL_VERB_COMPARE_SWAP, /* out, address, desired, expected */
    KEEL_VERB_LINK_CATCH,   /* catcher */
    KEEL_VERB_THROW,        /* catcher */
    KEEL_VERB_PARALLEL,     /* out, a, b, c. The detail is the keel_par_op */
    KEEL_VERB_PAR_LOAD,     /* these two are as an access */
    KEEL_VERB_PAR_STORE,
    KEEL_VERB_COUNT
} keel_verb;

#define KEEL_ACCESS_VERB(op, mode) (KEEL_VERB_ACCESS + (mode)*KEEL_ACCESS_OPS + (op)-KEEL_OP_LOAD)

/* An instruction's first word has this in its low half, and a detail in its high half. */
#define KEEL_INTERP_OPCODE(verb, type) ((verb)*KEEL_TYPE_COUNT + (type))

/* The detail of a call. A tail call is followed by a return of its results, which is reached only
 * if the callee is not interpreted. */
enum {
    KEEL_CALL_IS_TAIL = 1 << 0,
    KEEL_CALL_IS_KEEL = 1 << 1, /* the convention of its signature */
    /* The signature is more than plain, so a jump follows the call. It leads over the number of
     * entries in the parameters and in the result, and then the entries, a byte each. */
    KEEL_CALL_HAS_ENTRIES = 1 << 7,
};

typedef enum keel_call_word {
    KEEL_CALL_WORD_CALLEE = 1, /* a symbol, or the cell that holds an address */
    KEEL_CALL_WORD_PARAMS,
    KEEL_CALL_WORD_RESULTS,
    KEEL_CALL_WORD_VALUES, /* each argument, then each result: its cell's index * 8 + its type */
} keel_call_word;

KEEL_INLINE uint32_t keel_interp_word(const uint8_t *at, size_t index)
{
    return keel_read_le32(at + 4 * index);
}

KEEL_INLINE uint32_t keel_interp_detail(const uint8_t *at)
{
    return (uint32_t)keel_read(at + 2, 2, KEEL_LITTLE_ENDIAN);
}

/* Where the SITE at this address or offset has its word, which is the host's own, and aligned. */
KEEL_INLINE uintptr_t keel_interp_site_word(uintptr_t site)
{
    return (site + 12) & ~(uintptr_t)7;
}

#endif
