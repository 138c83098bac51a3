/* A function's IR: flat arrays linked by index, reused from one function to the next. */
#ifndef KEEL_IR_FUNCTION_H
#define KEEL_IR_FUNCTION_H

#include "emit/annotations.h"
#include "ir/signatures.h"

#include <keel/ir.h>

/* An index into keel_fn.names. 0 is no operand. */
typedef uint32_t keel_name;

typedef enum __attribute__((packed)) keel_name_kind {
    KEEL_NAME_NONE,
    KEEL_NAME_CONSTANT,
    KEEL_NAME_LOCAL,    /* a value that is used only in the block that makes it */
    KEEL_NAME_SHARED,   /* a value that is used in other blocks too */
    KEEL_NAME_VARIABLE, /* as an operand, what it holds when the instruction runs */
    KEEL_NAME_PIN,      /* the same; pin n is the name KEEL_FIRST_PIN + n */
    KEEL_NAME_MERGED,   /* unused: its instruction writes straight to the variable it was set to */
    KEEL_NAME_PAIR,     /* unused: two other names stand for it. See ir/halves.h */
} keel_name_kind;

/* The pins take the names after 0, and the parameters, which are values, the ones after those. */
enum {
    KEEL_FIRST_PIN = 1,
    KEEL_FIRST_PARAM = KEEL_FIRST_PIN + KEEL_MAX_PINS,
};

/* A set of the names that cross blocks: see ir/uses.h. */
typedef uint64_t keel_live;

enum {
    KEEL_TRACKED_BITS = 60
};

typedef struct keel_name_info {
    union {
        uint64_t bits; /* a constant's; sign-extended, if its type has 32 bits */
        struct {
            uint32_t insn;   /* while building: the instruction that makes a value */
            keel_name other; /* the builder's own */
        };
        struct {
            keel_name low; /* a pair's */
            keel_name high;
        };
    };
    uint32_t changed; /* the builder's own */
    union {
        uint32_t last; /* while building: the position of its last access */
        uint32_t next; /* while lowering: the word of its latest, which leads to the next */
    };
    keel_type type;
    keel_name_kind kind;
    uint8_t traits; /* the builder's own */
    uint8_t bit;    /* see ir/uses.h */

    /* The register allocator's. They are here so that one write prepares a name for both. */
    keel_reg reg;
    keel_reg hint;     /* where it would be best */
    keel_reg last_reg; /* where it last was */

    bool borrows_slot; /* which goes back when it dies */
    uint64_t slot;     /* its offset from sp, plus 1; 0 if it has none */
} keel_name_info;

/* Instructions are the operations of keel/op.h, and these. In all of them `type` is that of the
 * operands, a field that is not mentioned is 0, and `out` may be a variable or a pin.
 *
 *   unary, binary   out = in[0] op in[1]
 *   copy            has no words in the uses if `detail` is 1: both of its names live on
 *   load            out = [in[0] + (in[1] << detail) + offset], with keel_mem_flags in `flags`
 *   store           [the same] = in[2]
 *   branch          alone may have an overflow condition, and then in[0] is no constant
 *   entry           comes only straight after the first instruction or another entry */
typedef enum __attribute__((packed)) keel_opcode {
    KEEL_INSN_COMPARE = KEEL_OP_COUNT, /* out = in[0] cond in[1], with the cond in `detail` */
    KEEL_INSN_SLOT_ADDRESS,            /* out = the address of slot `index` */
    KEEL_INSN_SYMBOL_ADDRESS,          /* out = the address of symbol `index` */
    KEEL_INSN_ADD_SHIFTED,             /* compiled tiers: out = in[0] + (in[1] << detail) */
    KEEL_INSN_FIX_NAN,                 /* the same: out = in[0], or the default NaN for any */
    KEEL_INSN_TRAP_IF,                 /* if in[0] cond in[1], trap with cause `index` */
    KEEL_INSN_LINK_EXIT,               /* the next call links its frame to the anchor in[0] */
    KEEL_INSN_LINK_CATCH,              /* the same to a keel_catcher; no register outlasts it */
    KEEL_INSN_STACK_POINTER,           /* out = an address near the frame's lowest */
    KEEL_INSN_SITE,                    /* out = the word of sites[index]; it is never dropped */
    KEEL_INSN_POSITION,                /* what follows, in this order, has position `index` */
    KEEL_INSN_FENCE,                   /* the keel_barrier `detail` */
    KEEL_INSN_ATOMIC,                  /* out = keel_rmw `detail` [in[0]], in[1], expecting in[2] */
    KEEL_INSN_PARALLEL,                /* out = keel_par_op `detail` on in[0], in[1], in[2] */
    KEEL_INSN_SELECT,                  /* out = in[0] cond in[1] ? in[2] : the name `index` */
    KEEL_INSN_CALL,                    /* lists[index] is a keel_call_list; in[0] a ptr callee */
    KEEL_INSN_BLOCK,                   /* block `index` starts */
    KEEL_INSN_BRANCH,                  /* if in[0] cond in[1], go to block `index` */
    KEEL_INSN_ENTRY,                   /* entered as the next of `entries`, go to block `index` */
    /* Nothing runs on from the rest, and a BLOCK or the end follows each. */
    KEEL_INSN_JUMP,      /* to block `index` */
    KEEL_INSN_SWITCH,    /* on in[0]; lists[index] is the count, the default, then the blocks */
    KEEL_INSN_RET,       /* lists[index] starts the results */
    KEEL_INSN_TAIL_CALL, /* as CALL */
    KEEL_INSN_TRAP,      /* with cause `index` */
    KEEL_INSN_THROW,     /* the call that is linked to the keel_catcher in[0] returns */
    KEEL_INSN_COUNT,
    KEEL_INSN_FIRST_TERMINATOR = KEEL_INSN_JUMP,
} keel_opcode;

/* In `flags`: the instruction was made to write a variable only after the next was appended. */
enum {
    KEEL_MERGED_LATE = 1 << 7
};

/* A call's words in keel_fn.lists. Its results are `out` and the names that follow it. */
typedef enum keel_call_list {
    KEEL_CALL_SIG,
    KEEL_CALL_SYMBOL, /* when there is no in[0] */
    KEEL_CALL_ARGS,
} keel_call_list;

typedef struct keel_insn {
    uint8_t op; /* a keel_op or a keel_opcode */
    keel_type type;
    uint8_t detail;
    uint8_t flags;
    union {
        uint32_t index;
        int32_t offset;
    };
    keel_name out;
    keel_name in[3];
} keel_insn;

typedef struct keel_block_info {
    uint32_t segment;  /* its first */
    uint32_t loop_end; /* the segment after the last that jumps back to it, or 0 */
    bool started;
    bool targeted;
    bool is_cold;
} keel_block_info;

#define KEEL_NO_CASES UINT32_MAX

/* A run of instructions that is entered only at its start, and left only at its end. */
typedef struct keel_segment {
    keel_live reads; /* before it writes them */
    keel_live writes;
    keel_live early_reads; /* those of the reads that come before any call */
    keel_live live_in;     /* these two are for a tier to fill in */
    keel_live live_out;
    uint32_t end; /* the position after it */
    uint32_t last_insn;
    uint32_t block;  /* that it starts, or 0 */
    uint32_t target; /* of its branch or jump, or 0 */
    uint32_t cases;  /* where its switch's list is, or KEEL_NO_CASES */
    bool falls_through;
    bool calls;
} keel_segment;

typedef struct keel_slot_info {
    uint32_t offset; /* in the function's slot area, which is aligned to 16 */
    uint32_t size;
    uint32_t alignment;
    bool holds_refs;
} keel_slot_info;

/* See keel_derive. */
typedef struct keel_derivation {
    keel_var derived;
    keel_var base;
} keel_derivation;

/* A copy of a variable that has to be made where it was read: see ir/operand.c. */
typedef struct keel_capture {
    uint32_t before; /* the instruction that it goes in front of */
    uint32_t stamp;
    keel_name variable;
    keel_name copy;
} keel_capture;

/* What a function looks like from keel_fn_end on: the first instruction starts block 0, which
 * nothing jumps to; the last is a terminator; every block that is targeted is started. */
struct keel_fn {
    uint32_t first_clock; /* as keel_fn_clocks: see ir/builder.h */
    uint32_t clock;

    KEEL_ARRAY(keel_insn) insns;
    KEEL_ARRAY(keel_name_info) names;
    KEEL_ARRAY(uint32_t) lists;
    KEEL_ARRAY(keel_block_info) blocks;
    KEEL_ARRAY(keel_slot_info) slots;
    KEEL_ARRAY(keel_site_spec) sites;
    KEEL_ARRAY(keel_symbol) entries;
    keel_bytes header;

    keel_compiler *compiler;
    const keel_signatures *signatures;
    const keel_allocator *allocator;
    keel_symbol symbol;
    keel_sig sig; /* as instructions see it: see keel_sig_record.split */
    uint32_t word_size;
    uint32_t pin_count;
    uint32_t slot_bytes;
    uint32_t slot_refs;      /* the last words of those bytes: zero on entry, and in every map */
    uint32_t outgoing_bytes; /* the most stack that any call's arguments and results take */
    uint8_t callee_convs;    /* a bit for each convention that is called */
    bool makes_calls;        /* other than tail calls */
    bool calls_pointers;
    bool sets_pins;
    bool has_loops;
    bool has_cold_blocks;
    bool catches;
    bool shares_refs;     /* a ref crosses blocks */
    bool holds_four_regs; /* at once: it has a select or an atomic */
    bool needs_verifying; /* some value may be used where it has not been made */
    bool checks_stack;
    uint32_t limit_pin;
    int32_t limit_offset;
    bool is_stub; /* see KEEL_FUNCTION_IS_STUB */

    /* See ir/uses.h. */
    KEEL_ARRAY(uint32_t) uses;
    KEEL_ARRAY(keel_segment) segments;
    keel_live reads; /* these six are the open segment's */
    keel_live writes;
    keel_live early_reads;
    uint32_t segment_start;
    uint32_t segment_block;
    bool calls;
    bool must_record_again;
    uint32_t tracked_count;
    uint32_t untracked_count;
    keel_name tracked[64]; /* the name that has each bit; 0 for the bits that no name has */

    /* The rest is the builder's own: see ir/builder.h. */
    KEEL_ARRAY(keel_capture) captures;
    KEEL_ARRAY(keel_value) split_params; /* by index, if the signature is split */
    KEEL_ARRAY(keel_value) parts;        /* the halves of a call's values, on their way */
    KEEL_ARRAY(keel_derivation) derivations;
    keel_slot exit_slot; /* for the values of guards */
    uint32_t exit_cells; /* how many it has room for */
    keel_slot copy_slot; /* for the structs that calls pass by address */
    uint32_t copy_bytes;
    const keel_error *error;
    keel_sig declared_sig;
    keel_name zero; /* if i64s are split: the high half of most constants */
    uint32_t block_clock;
    uint32_t insn_limit; /* below these counts, there is room for any one operation */
    uint32_t name_limit;
    uint32_t param_count;
    uint32_t spare_block;
    uint32_t serial; /* in the high bits of the handles of its blocks and slots */
    bool is_open;

    uint8_t routines; /* a bit for each that the object calls: see lower/routines.h */

    keel_type split_type; /* i64 if the target takes it in halves, and else no type */
    uint32_t stack_alignment;
    bool has_odd_nans;
    bool lacks_parallel;
    uint8_t overflow_types[KEEL_OP_MUL + 1]; /* as the port's, with ptr too */
    uint8_t atomics;                         /* a bit for each keel_rmw that is an instruction */
    uint8_t foreign_order; /* the keel_mem_flags whose byte order is not the target's */
    /* For each family and operation, the types that are appended with no more ado. */
    uint8_t direct[KEEL_FAMILY_COUNT][256];
    uint8_t odd_flags[256][8];     /* by access and type, the keel_mem_flags that need expanding */
    uint8_t native[KEEL_OP_COUNT]; /* as `direct` for the expansions, with raw operations too */
    uint8_t traits[KEEL_INSN_COUNT]; /* of the value that each instruction makes: lower/match.h */
    uint8_t folds[KEEL_OP_COUNT];    /* the traits of an operand that each operation takes in */
    uint8_t spare_bits[256];         /* 64 less the width of each type; 0xff if none, or split */
};

KEEL_INLINE uint8_t keel_foreign_order(const keel_machine *machine)
{
    return machine->byte_order == KEEL_BIG_ENDIAN ? KEEL_MEM_LITTLE : KEEL_MEM_BIG;
}

/* Where the slots of refs start in the slot area, once the function is complete. */
KEEL_INLINE uint32_t keel_ref_slots_offset(const keel_fn *fn)
{
    return fn->slot_bytes - fn->slot_refs * fn->word_size;
}

/* The names that a call or a return takes, and where they go. */
typedef struct keel_operand_list {
    const keel_sig_record *sig;
    const keel_location *locations;
    const keel_name *names;
    uint32_t count;
} keel_operand_list;

KEEL_INLINE bool keel_has_list(const keel_insn *insn)
{
    return insn->op == KEEL_INSN_CALL || insn->op == KEEL_INSN_TAIL_CALL ||
           insn->op == KEEL_INSN_RET;
}

KEEL_INLINE keel_operand_list keel_list_of(const keel_fn *fn, const keel_insn *insn)
{
    const bool returns = insn->op == KEEL_INSN_RET;
    const uint32_t *list = fn->lists.items + insn->index;
    const keel_sig_record *sig =
        &fn->signatures->records.items[returns ? fn->sig.index : list[KEEL_CALL_SIG]];
    const keel_location *locations = fn->signatures->locations.items + sig->first;
    if (returns)
        return (keel_operand_list){sig, locations + sig->param_count, list, sig->result_count};
    return (keel_operand_list){sig, locations, list + KEEL_CALL_ARGS, sig->param_count};
}

/* The compiler's records, as far as IR needs them. The pointers last until the next declaration. */
keel_signature keel_signature_at(const keel_compiler *compiler, keel_sig sig);
keel_signature keel_declared_signature_at(const keel_compiler *compiler, keel_sig sig);
uint32_t keel_sig_count(const keel_compiler *compiler);

typedef struct keel_symbol_info {
    const char *name;
    keel_sig sig;
    bool is_function;
    bool is_import;
    bool is_exported;
    uint32_t import_index; /* which cell is its own */
    keel_subprim_form subprim;
} keel_symbol_info;

keel_symbol_info keel_symbol_at(const keel_compiler *compiler, keel_symbol symbol);
uint32_t keel_symbol_count(const keel_compiler *compiler);

/* The signature of a declared function; its index is KEEL_ABSENT for any other symbol. */
keel_sig keel_symbol_sig(const keel_compiler *compiler, keel_symbol symbol);

/* Whether a declared function takes or gives a parallel value. */
bool keel_function_is_parallel(const keel_compiler *compiler, keel_symbol function);

/* The object that the function goes into. */
keel_unit *keel_unit_of(const keel_fn *fn);

/* The interpreter's IR is what keel/keep.h keeps, so it must suit a word of any size. */
KEEL_INLINE bool keel_must_suit_any_word(const keel_fn *fn)
{
    return keel_unit_of(fn)->object.interpreted;
}

/* Records "function: message" as the compiler's error, unless it has one. */
KEEL_COLD void keel_fn_fail(keel_fn *fn, keel_status status, const char *format, ...)
    KEEL_PRINTF(3, 4);

#endif
