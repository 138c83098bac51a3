/* A test emits code and writes the assembly that it expects. GNU as must make the same bytes of it.
 *
 * Instructions are separated by "; ", and these stand for the operands:
 *     {a} to {e}         a register, named for its type; {d:w} gives its letter instead
 *     {t}                the emitters' scratch register, of a's type
 * An instruction may start with a sign:
 *     ?                  it is left out when d is a
 *     !                  the trap table has a row for it, and for no instruction without this */
#ifndef KEEL_TESTS_ASSEMBLY_EXPECT_H
#define KEEL_TESTS_ASSEMBLY_EXPECT_H

#include <keel/asm.h>

#include <criterion/criterion.h>

enum {
    CELLS = 0x12345678, /* how far the imports' cells are from the code */
    DRAWS = 48,         /* how many sets of registers each form is tried with */
};

/* What differs between instruction sets. Each test program defines `isa`. */
typedef struct dialect {
    const char *target;
    const char *preamble; /* the directives that choose the architecture */
    keel_reg scratch;
    /* As snprintf does. `letter` is 0 unless the text gives one. */
    int (*name_reg)(char *to, size_t size, keel_reg reg, keel_type type, char letter);
} dialect;

extern const dialect isa;

typedef struct operands {
    keel_type type;   /* of a and b */
    keel_type result; /* of c, d and e */
    keel_reg a, b, c, d, e;
} operands;

/* During a test `as` has an open function, and the port's emitters write straight to its buffer. */
extern keel_asm *as;
extern keel_buffer *buffer;
extern const keel_target *port;

/* Those that the expected text refers to. */
extern operands o;

void start(void);
void start_with(keel_features features, keel_word_form word_form);

/* Ends what `start` began, which may then begin again. */
void verify(void);

/* A new label, at the cursor. */
keel_label bound_label(void);

const keel_rule *rule_of(keel_op op, keel_type type);

/* As ARM and AArch64 both spell it. */
const char *condition_code(keel_cond cond, keel_type type);

/* Draws new operands, which often coincide. */
void draw(keel_type type, keel_type result);

void expect(const char *format, ...) KEEL_PRINTF(1, 2);

/* Emits zeros, and expects them. */
void pad(uint32_t bytes);

/* Draws {a}, and emits a table whose entries lead to its end, its start and its end. */
void emit_jump_table(void);

/* The offset of the next instruction to be expected. */
int32_t here(void);

/* ---- Overflow, atomics and fences ---- */

/* In these, "1b" is the label that a branch is given. */
typedef struct overflow_case {
    keel_type type;
    keel_cond cond;
    int64_t imm; /* or WITH_B */
    const char *text;
} overflow_case;

#define WITH_B INT64_C(0x0b0b0b0b0b0b0b0b)

/* The label is at a full fence, whose text is `fence`, so no delay slot has work. */
void verify_overflows(const overflow_case *cases, size_t count, const char *fence);

/* {d} = the word at {a}, which gets {c}, if it was {e}. */
typedef struct atomic_case {
    keel_rmw rmw;
    keel_type type;
    const char *text;
} atomic_case;

/* The cases are all that the port has. `jump` is the text of a jump to "1b" with nothing in its
 * slot, and follows each. `fences` are by keel_barrier. */
void verify_atomics(const atomic_case *cases, size_t count, const char *const *fences,
                    const char *jump);

/* ---- Frames, which keep the link register at their top ---- */

/* The overflow label is the frame's first instruction. `frame` has the overflow_depth to expect. */
typedef struct frame_case {
    keel_frame frame;
    uint32_t depth;
    const char *enter, *leave;
} frame_case;

typedef struct tail_call_case {
    keel_frame frame;
    uint32_t arg_bytes;
    const char *text;
} tail_call_case;

/* Each case's text is followed by `ending`. A tail call goes to the port's call_target. */
void verify_frames(const frame_case *cases, size_t count, const char *ending);
void verify_tail_calls(const tail_call_case *cases, size_t count, const char *ending);

#endif
