/* The back end of a port: its registers and conventions as data, a rule for each operation that it
 * has, and a few hooks. Every emitter is plain C that runs on any host.
 *
 * A keel_target is constant data, which any number of threads use at once, so an emitter keeps no
 * state outside its buffer (keel/buffer.h). It returns no error: a buffer that has failed goes on
 * taking bytes, and shared code reports the failure.
 *
 * What every emitter promises:
 *   - It changes its destination, the flags, the scratch registers and its rule's clobbers, and
 *     nothing else. Flags never live from one operation to the next.
 *     A port may keep further scratch registers of its own, by leaving them out of every class.
 *   - Its registers may coincide in any way, and any immediate or offset is allowed.
 *   - On a 64-bit machine it leaves an i32 in the one form that the port chooses, and may rely on
 *     that form in its operands. KEEL_OP_WRAP makes that form of any bits.
 *
 * Shared code keeps a value in a class's `scratch` only across moves of registers, and in one
 * class's at a time. It may store that scratch, at any address, and pass it as `rb` to a rule with
 * no `imm` form or to a comparison of two registers. The integer one may also be a callee, or `rd`
 * of a patchable word.
 *
 * A port may be unfinished. A hook that is NULL or calls keel_buffer_lacks_hook, or a required rule
 * that is all zeros, fails only the code that needs it, with an error that names it.
 *
 * A 32-bit port never sees an i64. It has the rules of KEEL_HALF_OPS instead. Those that carry are
 * the one exception about flags: moves, loads, stores and constants of i32 may come between the low
 * one and the high one, and must keep the carry. */
#ifndef KEEL_PORT_H
#define KEEL_PORT_H

#include <keel/par_op.h>
#include <keel/slots.h>

KEEL_BEGIN_DECLS

/* ---- Registers and conventions ---- */

enum {
    KEEL_MAX_CLASSES = 4,
    KEEL_MAX_CONV_REGS = 16,
};

/* The port numbers all of its registers, of every class, from 0 to below KEEL_NO_REG. Shared code
 * knows only those that its keel_target names. */
typedef struct keel_reg_class {
    keel_regs allocatable; /* the pins' registers too; the lowest is taken first */
    keel_reg scratch;      /* not allocatable */
    keel_type widest;      /* moving this type moves any value of the class */
} keel_reg_class;

typedef struct keel_reg_list {
    uint8_t count;
    keel_reg regs[KEEL_MAX_CONV_REGS];
} keel_reg_list;

#define KEEL_REG_LIST(...)                             \
    {                                                  \
        KEEL_COUNT(((const keel_reg[]){__VA_ARGS__})), \
        {                                              \
            __VA_ARGS__                                \
        }                                              \
    }

/* How arguments find their registers. Results always go by class. */
typedef enum __attribute__((packed)) keel_placing {
    KEEL_PLACE_BY_CLASS, /* each takes the next register of its class */
    /* Argument n has register n of its class. Past the integer registers, it uses up a word of the
     * stack even if it is not there. */
    KEEL_PLACE_BY_SLOT,
    /* They are laid out as in memory, and the first words travel in the integer registers, which
     * are consecutive. Those words have their homes just below the first on the stack. A float that
     * only floats come before takes the next float register instead, and leaves its words empty. */
    KEEL_PLACE_BY_WORD,
} keel_placing;

/* A value that finds no register takes the next words of the stack, upwards from the caller's sp,
 * and lies at the low-order end of a wider word. Results that go on the stack lie above the
 * arguments. On a 32-bit machine
 * an i64 is two i32s, in the order that they have in memory.
 *
 * C's convention may name a foreign register: one that is not allocatable, such as a scratch
 * register or a part of another. Shared code uses nothing on it but the rules that load and store
 * the value's type. It loads one last before a call or `leave`, and stores one exactly once, first
 * after a call or `enter`. */
typedef struct keel_convention {
    keel_reg_list args[KEEL_MAX_CLASSES]; /* these two by class, in the order that they are taken */
    keel_reg_list results[KEEL_MAX_CLASSES];
    /* Where an f32 fills half of a register: the other halves of the floats in `args`. The next f32
     * takes one that is left over, unless a float has gone to the stack since. */
    keel_reg_list upper_halves;
    bool skips_halves;         /* an f64 drops the half that is left over */
    keel_reg_list f32_results; /* if not those of the class */
    keel_regs preserved;       /* the allocatable registers that a call keeps */
    keel_placing placing;
    uint8_t home_bytes; /* below the first stack argument: each call lends them to the callee */
    bool aligns_doublewords; /* to 8 bytes of the stack, and an i64 to an even place in its list */
    bool callee_pops;        /* the arguments, so that a tail call may have more than its caller */
    /* A float argument that finds no float register takes the next integer one, as its bits, if it
     * fits a word. It is for C's convention, placed by class. keel/c_abi.h has the variadic ones.
     */
    bool floats_spill_to_integers;
    bool has_loose_i32s; /* an i32 may arrive with anything in the rest of its register */
    bool widens_i32s;    /* an i32 must leave sign-extended, in a register or a stack word */
} keel_convention;

/* A register window, on a machine that has them. A function that opens one has the `own` registers
 * to itself, at no cost, and conventions list them as preserved. Conventions speak as a caller
 * does: what that has in one of `outs`, such a function has `shift` registers further on.
 *
 * To shared code, sp stands above the machine's reserved bytes, and has no bias. The port's
 * emitters make up the difference in each address. */
typedef struct keel_window {
    keel_regs own;
    keel_regs outs;
    uint8_t shift;
    keel_reg link; /* in an open window, the one that leads back to the caller */
} keel_window;

/* ---- Operations ---- */

/* rd = ra op rb, ra op imm, and ra op what is `at`; and a load into `reg`, or a store of it or of
 * `imm`. The base of an address may be sp. */
typedef void keel_emit_regs(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                            keel_reg rb);
typedef void keel_emit_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                           int64_t imm);
typedef void keel_emit_access(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at);
typedef void keel_emit_store_imm(keel_buffer *b, uint32_t encoding, int64_t imm, keel_address at);
typedef void keel_emit_mem(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                           keel_address at);

/* Added to the encoding of an emitter that touches memory: note KEEL_TRAP_MEMORY at the access. */
#define KEEL_MAY_TRAP (UINT32_C(1) << 31)

/* These are added only for a rule that `takes` them; shared code expands the access for any other.
 * An unaligned store that may trap must write nothing if it does. */
#define KEEL_UNALIGNED (UINT32_C(1) << 30) /* the address may be any */
#define KEEL_SWAPPED (UINT32_C(1) << 29)   /* the bytes are in the other order than the machine's */

/* clang-format off */
/* How a port does one operation on one type, or all zeros if it does not. The type is that of the
 * operands, or of the value loaded or stored. An immediate of 32 bits arrives sign-extended.
 *
 * REQUIRED. If the port lacks one, code that needs it, itself or in an expansion, fails with
 * KEEL_UNSUPPORTED and "MACHINE: the rule for `add` on i64 is not implemented".
 *   On i32, and on i64 if words have 64 bits:
 *       add sub mul and or xor shl ushr sshr neg not copy wrap
 *       load load_u8 load_s8 load_u16 load_s16 store store8 store16
 *   If words have 64 bits:
 *       s_to_i64 u_to_i64 on i32; load_u32 load_s32 store32 on i64
 *   If the port has floating point:
 *       add sub mul copy load store raw_to_s32 on f32 and f64; promote; demote
 *       s_to_f32 s_to_f64 on its integers; bitcast each way between i32 and f32
 *       with 64 bits: raw_to_s64; bitcast each way between i64 and f64
 *       with 32 bits: join_f64 low_of_f64 high_of_f64
 *
 * OPTIONAL. If the port lacks one, the compiled tiers expand it as on the right. The assembler
 * expands nothing: see keel_asm_supports.
 *   rotl rotr                  shifts; rotl from rotr
 *   popcnt clz ctz             shifts, masks and mul; clz and ctz from popcnt, ctz from clz
 *   bswap                      shifts, masks and rotr
 *   sext8 sext16 sext32        shl and sshr
 *   raw_srem raw_urem          the division, mul and sub
 *   raw_sdiv raw_udiv on i32   fdiv of f64s, or without floats the division of i64s
 *   raw_sdiv raw_udiv on i64   a routine, which uses fdiv, or without floats shifts and sub
 *   mul_high                   mul of 16-bit digits
 *   add_low to sub_high        add, sub and `compare`, unless the port has all four
 *   neg abs copysign on floats bitcast and masks
 *   fmin fmax                  add, bitcast, `compare` and `select`
 *   ceil floor trunc nearest   add, sub, abs, bitcast, `compare` and `select`
 *   fdiv sqrt                  routines, which use the arithmetic of f64s and of integers
 *   u_to_f32 u_to_f64          the signed conversions
 *   to_s32_sat to to_u64_sat   raw_to_s32 or raw_to_s64, `compare` and `select`
 * A port is without floats until it has all of their required rules, so integer code needs none.
 *
 * NEVER ASKED FOR: sdiv to urem, and to_s32 to to_u64, which are tests and a raw operation;
 * s_to_ptr, u_to_ptr and anything on ptr or ref, which are those of the word. */
/* clang-format on */
typedef struct keel_rule {
    union {
        keel_emit_regs *regs;     /* unary, when rb means nothing, and binary */
        keel_emit_access *access; /* loads and stores */
    };
    union {
        keel_emit_imm *imm; /* optional */
        keel_emit_store_imm *store_imm;
    };
    keel_emit_mem *mem; /* optional: a binary operation whose second operand is in memory */
    union {
        uint32_t clobbers; /* the allocatable registers that it uses, which are below 32 */
        uint32_t takes;    /* loads and stores: KEEL_UNALIGNED, KEEL_SWAPPED, or both at once */
    };
    uint32_t encoding; /* the port's own, below the bits that are added; passed to each emitter */
} keel_rule;

/* Whether the list above requires a rule of this port. It is thread-safe, and cannot fail. */
KEEL_API bool keel_rule_is_required(const keel_target *target, keel_op op, keel_type type);

/* Not for a port to use: what shared code keeps of its answers, for every operation and type. */
typedef struct keel_rules {
    keel_type machine_types[8]; /* ptr and ref as the word's integer type; the others unchanged */
    uint8_t class_of_reg[64];
    keel_type widest_of_reg[64];
    keel_rule of[KEEL_OP_COUNT][8];
    bool lacks_float_rules; /* any of the required ones */
} keel_rules;

/* An immediate as the emitters take it. */
KEEL_INLINE int64_t keel_immediate(keel_type machine_type, int64_t bits)
{
    return machine_type == KEEL_I32 || machine_type == KEEL_F32 ? (int32_t)bits : bits;
}

/* ra cond rb, or ra cond imm when rb is KEEL_NO_REG, which only integers use. */
typedef struct keel_test {
    keel_cond cond;
    keel_type type; /* never ptr or ref: those arrive as the integer type of the word */
    keel_reg ra;
    keel_reg rb;
    int64_t imm;
} keel_test;

/* rd = what the word at `address` held, before it was changed with `value`. rd is none of the
 * others. */
typedef struct keel_atomic_regs {
    keel_reg rd;
    keel_reg address;
    keel_reg value;
    keel_reg expected; /* for KEEL_RMW_COMPARE_SWAP */
} keel_atomic_regs;

/* ---- Frames and calls ---- */

/* From its top down, a frame holds what the port keeps (the return address, saved registers), then
 * the locals. They start with the arguments of calls, and are aligned as the stack is. */
typedef struct keel_frame {
    keel_regs saved;         /* the registers that `enter` saves and `leave` restores */
    uint32_t local_bytes;    /* the least that the locals need */
    uint32_t pops;           /* the bytes of arguments that returning removes */
    uint32_t incoming_bytes; /* of the arguments on the stack, in a compiled function; else 0 */
    bool calls;              /* if so, the return address must outlast a call */
    bool returns_past_mark;  /* see keel_c_abi.mark_call */
    /* If so, `enter` first goes to `overflow` when the frame would reach more than a quarter of
     * KEEL_STACK_MARGIN below the word at `limit`. If not, it touches each page of a large frame.
     */
    bool checks_stack;
    keel_address limit;
    keel_label overflow;
    /* `enter` raises the upward stack's pointer by this many slots, and `leave` and `tail_call`
     * lower it again: see keel_target.parallel. */
    uint32_t upward_size;
    bool recovers_upward; /* `enter` keeps that pointer, for `recover_upward` */

    /* lay_out_frame fills in the rest. */
    int32_t locals;          /* their offset from sp */
    uint32_t depth;          /* from sp to the top, where the incoming stack arguments start */
    uint32_t overflow_depth; /* the same at `overflow` */
    /* How far below the top the return address is. It is in the link register if this is 0, and
     * wherever the frame is not yet as deep as this. */
    uint32_t return_depth;
    bool has_window; /* then the return address is in that, for any return_depth but 0 */
} keel_frame;

/* A register, or else a symbol if `reg` is KEEL_NO_REG. An emitter refers to a symbol with
 * keel_buffer_reloc. */
typedef struct keel_callee {
    keel_symbol symbol;
    keel_reg reg;
    bool imported; /* the symbol's relocation leads to a cell that holds the address */
    /* Of an import. A port whose machine has slots for subprimitives calls it, or jumps to it, with
     * a relocation whose kind has `use_slot`. Any other port ignores this. */
    keel_subprim_form subprim;
} keel_callee;

/* ---- Labels ---- */

/* One way for an instruction to refer to a label. A distance counts in bytes, from the fixup's
 * first byte to its label, once the function has shrunk. */
typedef struct keel_fixup_kind {
    uint8_t size;       /* of the long form, which the emitter writes or leaves room for */
    uint8_t short_size; /* the same as `size` if there is no shorter form */
    int32_t short_back; /* the distances that the short form reaches */
    int32_t short_forward;
    /* How far the long form is sure to reach, either way; 0 for any distance. Only a branch or a
     * load from the pool may have a limit. */
    uint32_t reach;
} keel_fixup_kind;

/* ---- Hooks ---- */

/* rd = `bits`, which for a float are those of its encoding. 32 bits arrive sign-extended. */
typedef void keel_hook_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits);
/* rd = the address, computed in `type`: i32, or the integer type of the word. rd may be sp, which
 * must then take no value but its last, since a signal may use what lies below it. */
typedef void keel_hook_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at);
/* rd = the address of a function of the object, or what the cell of an import holds. For these two,
 * rd may be the integer scratch. */
typedef void keel_hook_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol);
typedef void keel_hook_label_address(keel_buffer *b, keel_reg rd, keel_label label);
/* rd = a word that can be changed later, so its instructions are the same for every value. It
 * records one site: with keel_buffer_pooled_site, as it must for KEEL_WORD_POOL, or with
 * keel_buffer_site. For a form that the port does not have, it chooses another. */
typedef void keel_hook_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form,
                                      uint64_t bits);

/* rd, an i32, = 1 if the test holds, and else 0. */
typedef void keel_hook_compare(keel_buffer *b, keel_test test, keel_reg rd);
/* regs[0] = test ? regs[1] : regs[2]. */
typedef void keel_hook_select(keel_buffer *b, keel_test test, keel_type type,
                              const keel_reg regs[3]);
/* Goes to `target` if the test holds. It alone sees an overflow condition: see `overflow_types`. */
typedef void keel_hook_branch(keel_buffer *b, keel_test test, keel_label target);
/* It also leads over islands, so it changes no flag and no scratch register. Like every emitter
 * that control never falls out of, it may end with keel_buffer_dead_end. */
typedef void keel_hook_jump(keel_buffer *b, keel_label target);
/* Goes to targets[index], with keel_buffer_jump_table. `index` is an i32 below `count`, and its
 * register is the emitter's to change. */
typedef void keel_hook_jump_table(keel_buffer *b, keel_reg index, const keel_label *targets,
                                  uint32_t count);
/* An instruction that faults, with a KEEL_NOTE_TRAP of `cause` at it. */
typedef void keel_hook_trap(keel_buffer *b, keel_cause cause);

/* Sequentially consistent, on an i32 or the integer type of the word. A loop is one operation, so
 * no island falls within it, and nothing moves into or out of it. */
typedef void keel_hook_atomic(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs);
typedef void keel_hook_fence(keel_buffer *b, keel_barrier barrier);

/* Operands that `op` does not have are KEEL_NO_REG. */
typedef void keel_hook_parallel(keel_buffer *b, keel_par_op op, keel_reg rd, const keel_reg in[3]);

/* Fills in the frame's last fields. It may be asked more than once, and before `checks_stack` is
 * set. A frame with nothing in it must need no `enter`, as the assembler may leave that out. */
typedef void keel_hook_lay_out_frame(keel_frame *frame);
/* The prologue, which keeps the arguments' registers, and the epilogue with its return, which keeps
 * the results'. A function may have several of each. */
typedef void keel_hook_enter(keel_buffer *b, const keel_frame *frame);
typedef void keel_hook_leave(keel_buffer *b, const keel_frame *frame);
/* The arguments are in place. It leaves the cursor at the return address, so a port with islands
 * keeps the call together. */
typedef void keel_hook_call(keel_buffer *b, keel_callee callee);
/* Undoes the frame, saved registers included, and jumps, with the first `arg_bytes` of the locals
 * moved to end where the function's own stack arguments did. If `frame` is NULL, it is a plain
 * jump. */
typedef void keel_hook_tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                                 keel_callee callee);
/* Returns to the call that filled in the keel_catcher (keel/ir_exits.h) whose address is in
 * `catcher`, in a window with nothing else in it. */
typedef void keel_hook_throw_to(keel_buffer *b, keel_reg catcher);

/* Completes a fixup, whose long form has been copied to `at`. If `is_short`, it writes the short
 * form there instead. These two may scribble on the 8 bytes after their own. */
typedef void keel_hook_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance,
                               bool is_short);
typedef void keel_hook_fill_with_nops(uint8_t *at, uint32_t size);

/* The emitters that every port has. `named` is a macro that makes the port's name for one. */
/* clang-format off */
#define KEEL_EACH_HOOK(X, named)                                                            \
    X(constant, named) X(address, named) X(symbol_address, named) X(label_address, named)   \
    X(patchable_word, named) X(compare, named) X(select, named) X(branch, named)            \
    X(jump, named) X(jump_table, named) X(trap, named) X(lay_out_frame, named)              \
    X(enter, named) X(leave, named) X(call, named) X(tail_call, named)
/* clang-format on */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `hook` is a name being declared. */
#define KEEL_HOOK_MEMBER(hook, named) keel_hook_##hook *hook;
#define KEEL_HOOK_DECLARATION(hook, named) keel_hook_##hook named(hook);
#define KEEL_HOOK_INITIALISER(hook, named) .hook = named(hook),

/* A port declares them with the first, and ends its keel_target with the second. */
#define KEEL_DECLARE_HOOKS(named) KEEL_EACH_HOOK(KEEL_HOOK_DECLARATION, named)
#define KEEL_HOOKS(named) KEEL_EACH_HOOK(KEEL_HOOK_INITIALISER, named)

struct keel_target {
    const keel_machine *machine;
    const char *summary;       /* a line, for `keel targets` */
    const char *tested;        /* how, in a few words */
    const char *capstone_arch; /* the ends of Capstone's names for it, in lower case, or NULL */
    const char *capstone_mode;

    keel_reg_class classes[KEEL_MAX_CLASSES];
    uint8_t class_count;
    /* By type, an index into `classes`. A port that leaves the floats in the class of ptr has no
     * floating point: none of its rules or hooks sees a float, and code that has one is refused. */
    uint8_t class_of[KEEL_TYPE_END];
    keel_reg sp;          /* in no class */
    keel_reg call_target; /* for a callee's address: allocatable, and no convention's argument */
    /* The registers of keel_pin (keel/ir.h), of which none is a convention's argument or result.
     * One that C does not preserve waits in the frame during each call to C. Four allocatable
     * registers of their class must remain. */
    keel_reg_list pins;
    keel_window window;                           /* all zeros if the machine has none */
    keel_convention conventions[KEEL_CONV_COUNT]; /* C's, and Keel's own */
    /* keel/c_abi.h; NULL if C's structs and variadics are refused. */
    const struct keel_c_abi *c_abi;

    uint8_t aligned_types; /* a bit for each of i32 to f64 whose accesses need aligned addresses */
    /* The machine's arithmetic makes NaNs that keel/op.h does not allow, so shared code replaces
     * them. The rules for moves, neg, abs and copysign must still keep every other bit. */
    bool has_odd_nans;
    uint32_t function_alignment; /* these two in bytes: a power of two, from 1 to 64 */
    uint32_t loop_alignment;
    /* The least `reach` of a branch or a call, among the fixups and the relocations: 2 KiB or more,
     * or 0 if they all reach any distance. What is farther goes through a veneer: `label_address`
     * or `symbol_address` into the integer scratch, and a `tail_call` to that with no frame. So
     * those reach any distance, and do not use the pool. */
    uint32_t branch_reach;
    const keel_fixup_kind *fixup_kinds;
    uint32_t fixup_kind_count;
    const keel_delay_slots *delay_slots; /* NULL if the machine has none */

    /* `type` is i32, i64, f32 or f64, and suits the operation. KEEL_OP_COPY is the move. See
     * keel_rule for the list. `features` are those that the code may use. */
    keel_rule (*rule)(keel_op op, keel_type type, keel_features features);

    KEEL_EACH_HOOK(KEEL_HOOK_MEMBER, )
    keel_hook_resolve *resolve;
    keel_hook_fill_with_nops *fill_with_nops;
    keel_hook_throw_to *throw_to; /* only for a machine with windows */

    /* By keel_cond_op, a bit for each type on which `branch` takes the overflow conditions. Shared
     * code expands the others. */
    uint8_t overflow_types[KEEL_OP_MUL + 1];
    /* A bit for each keel_rmw that `atomic` takes. Shared code makes the others of
     * compare-and-swap. With no `atomics` and no `fence`, the machine has one processor. */
    uint32_t (*atomics)(keel_features features);
    keel_hook_atomic *atomic;
    keel_hook_fence *fence;

    /* A port with no `parallel` lacks KEEL_PAR. One with it has a class for the type, which no call
     * preserves, and is asked for the rules that copy, load and store it.
     *
     * The class has a stack of its own, which grows upward by a slot for each value. An access
     * whose base is sp is to that stack, and its offset counts slots from that stack's pointer. A
     * caller leaves parallel argument k at offset k, and finds parallel result k there. */
    keel_hook_parallel *parallel;
    /* After a call that a throw may have ended: gives the pointer the value that `enter` left. */
    void (*recover_upward)(keel_buffer *b, const keel_frame *frame);
};

KEEL_END_DECLS

#endif
