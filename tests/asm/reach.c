/* Branches at every distance across the reach of their short form: the path is right, and the short
 * form is chosen. The port says what the reach is, and its no-ops make up the exact distances. */
#include "support.h"

/* What lies between a branch and its label, besides no-ops. */
typedef enum clutter {
    NOTHING,
    NEAR_BRANCHES, /* which shrink */
    FAR_BRANCHES,  /* which do not */
    ALIGNMENT,
    CLUTTER_COUNT
} clutter;

/* Machines have a branch of its own, with its own reach, for some of these. */
typedef enum condition {
    ALWAYS,
    IF_NOT_ZERO,
    IF_BIT_SET,
    IF_EQUAL_TO_ONE,
    CONDITION_COUNT
} condition;

typedef struct shape {
    bool backwards;
    condition taken;
    clutter between;
    uint32_t padding;
} shape;

/* The places that a test follows through layout, as the causes of rows in the trap table. */
typedef enum place_name {
    BEFORE_BRANCH = KEEL_TRAP_USER,
    AFTER_BRANCH,
    AT_LABEL,
} place_name;

typedef struct places {
    int32_t before, after, label;
} places;

/* Each stretch of the function adds its own weight to the result. */
enum {
    BEFORE_LABEL = 1,
    FROM_LABEL = 10,
    PAST_BRANCH = 100,
    BETWEEN = 1000,
};

enum {
    LONGEST_RUN = 1024
};

static keel_buffer *buffer(void)
{
    return &keel_asm_head_of(as)->buffer;
}

static int32_t here(void)
{
    return (int32_t)keel_buffer_mark(buffer(), buffer()->cursor).offset;
}

static int32_t follow(place_name name)
{
    keel_buffer_note(buffer(), KEEL_NOTE_TRAP, buffer()->cursor, name);
    keel_buffer_advance(buffer(), buffer()->cursor);
    return here();
}

static void pad(uint32_t bytes)
{
    while (bytes) {
        const uint32_t size = bytes < KEEL_OP_BYTES / 2 ? bytes : KEEL_OP_BYTES / 2;
        buffer()->target->fill_with_nops(buffer()->cursor, size);
        keel_buffer_advance(buffer(), buffer()->cursor + size);
        bytes -= size;
    }
}

static void count(int64_t weight)
{
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, spare(0), spare(0), weight);
}

/* A function in the making. `raw` is where its places are before anything has shrunk. */
typedef struct subject {
    shape shape;
    keel_symbol function;
    keel_label target;
    keel_label far;
    keel_fixup fixup;
    places raw;
} subject;

static void emit_label(subject *s)
{
    count(BEFORE_LABEL);
    keel_asm_bind(as, s->target);
    s->raw.label = follow(AT_LABEL);
    count(FROM_LABEL);
}

/* A conditional branch is taken if the first argument is 1, and not if it is 0. */
static void emit_branch(subject *s)
{
    s->raw.before = follow(BEFORE_BRANCH);
    static const keel_cond conds[CONDITION_COUNT] = {
        [IF_NOT_ZERO] = KEEL_NE, [IF_BIT_SET] = KEEL_ANY_BITS, [IF_EQUAL_TO_ONE] = KEEL_EQ};
    const condition taken = s->shape.taken;
    if (taken == ALWAYS)
        keel_asm_jump(as, s->target);
    else
        keel_asm_branch_imm(as, conds[taken], KEEL_PTR, argument(0), taken != IF_NOT_ZERO,
                            s->target);
    s->fixup = buffer()->fixups.items[buffer()->fixups.count - 1];
    s->raw.after = follow(AFTER_BRANCH);
    count(PAST_BRANCH);
}

static void emit_between(const subject *s)
{
    for (int i = 0; i < 3; i++) {
        if (s->shape.between == NEAR_BRANCHES) {
            const keel_label next = keel_asm_label(as);
            keel_asm_jump(as, next);
            keel_asm_bind(as, next);
        } else if (s->shape.between == FAR_BRANCHES) {
            keel_asm_branch(as, KEEL_NE, KEEL_PTR, spare(0), spare(0), s->far);
        }
    }
    if (s->shape.between == ALIGNMENT)
        keel_buffer_align(buffer(), 16);
    /* An emulator takes long over a long run of no-ops. */
    const keel_label padded = keel_asm_label(as);
    if (s->shape.padding > LONGEST_RUN)
        keel_asm_jump(as, padded);
    pad(s->shape.padding);
    keel_asm_bind(as, padded);
    count(BETWEEN);
}

static void emit_return(void)
{
    keel_asm_move(as, KEEL_PTR, result(), spare(0));
    keel_asm_ret(as);
}

static subject emit_subject(shape how, uint32_t reach)
{
    subject s = {.shape = how, .function = begin("subject")};
    s.target = keel_asm_label(as);
    s.far = keel_asm_label(as);
    keel_asm_const(as, KEEL_PTR, spare(0), 0);
    if (how.backwards) {
        const keel_label start = keel_asm_label(as);
        keel_asm_jump(as, start);
        emit_label(&s);
        emit_return();
        keel_asm_bind(as, start);
        emit_between(&s);
        emit_branch(&s);
    } else {
        emit_branch(&s);
        emit_between(&s);
        emit_label(&s);
    }
    emit_return();
    pad(2 * reach);
    keel_asm_bind(as, s.far);
    return_constant(-1);
    return s;
}

static void find_place(const keel_item *item, void *user)
{
    places *found = user;
    int32_t *const slots[] = {&found->before, &found->after, &found->label};
    if (item->kind == KEEL_ITEM_TRAP)
        *slots[item->value - BEFORE_BRANCH] = (int32_t)item->offset;
}

static const keel_fixup_kind *kind_of(const subject *s)
{
    return &keel_target_host()->fixup_kinds[s->fixup.kind];
}

/* Backwards, the choice is exact. Forwards, what lies between counts at its longest. */
static bool should_be_short(const subject *s, places laid_out)
{
    const keel_fixup_kind *kind = kind_of(s);
    const int32_t comparison = (int32_t)s->fixup.offset - s->raw.before;
    if (s->shape.backwards)
        return laid_out.label - (laid_out.before + comparison) >= kind->short_back;
    return s->raw.label - (int32_t)s->fixup.offset - (kind->size - kind->short_size) <=
           kind->short_forward;
}

#define SHAPE "backwards %d, condition %d, clutter %d, padding %u"
#define OF(how) (how).backwards, (how).taken, (how).between, (how).padding

/* Returns whether the branch had to be short. */
static bool check_shape(shape how, uint32_t reach)
{
    const subject s = emit_subject(how, reach);
    places laid_out = {0};
    keel_object_walk(finish(), find_place, &laid_out);
    const bool is_near = should_be_short(&s, laid_out);
    if (is_near)
        cr_assert_eq((s.raw.after - s.raw.before) - (laid_out.after - laid_out.before),
                     kind_of(&s)->size - kind_of(&s)->short_size, "not short: " SHAPE, OF(how));

    keel_code *code = place();
    const uintptr_t taken = how.backwards ? BETWEEN + FROM_LABEL : FROM_LABEL;
    const uintptr_t passed =
        BETWEEN + PAST_BRANCH + (how.backwards ? 0 : BEFORE_LABEL + FROM_LABEL);
    cr_assert_eq(call(code, s.function, 1, 0), taken, SHAPE, OF(how));
    cr_assert_eq(call(code, s.function, 0, 0), how.taken == ALWAYS ? taken : passed, SHAPE,
                 OF(how));
    keel_code_free(code);
    return is_near;
}

/* The size that every instruction is a multiple of, going by a few of them. */
static uint32_t instruction_unit(void)
{
    begin("sizes");
    keel_asm_ret(as);
    int32_t ends = here();
    count(1);
    ends |= here();
    keel_asm_reset(as);
    return 1U << keel_lowest_bit((uint32_t)ends);
}

static void sweep(bool backwards, condition taken)
{
    enum {
        MARGIN = 128 /* more than the instructions that a subject has besides its padding */
    };
    shape how = {backwards, taken, NOTHING, 0};
    const subject sample = emit_subject(how, 0);
    const keel_fixup_kind *kind = kind_of(&sample);
    const uint32_t reach = (uint32_t)(backwards ? -kind->short_back : kind->short_forward);
    keel_asm_reset(as);
    if (kind->size == kind->short_size)
        cr_skip_test("this target's branch has one form");

    const uint32_t step = instruction_unit();
    const uint32_t first = reach > MARGIN ? (reach - MARGIN) / step * step : 0;
    for (how.between = NOTHING; how.between < CLUTTER_COUNT; how.between++) {
        uint32_t seen[2] = {0};
        for (how.padding = first; how.padding <= reach + 16; how.padding += step)
            seen[check_shape(how, reach)]++;
        cr_assert(seen[false] && seen[true], "the sweep did not cross the reach: " SHAPE, OF(how));
    }
}

ASM_TEST(reach, a_forward_branch_is_short_as_far_as_it_is_sure_to_reach)
{
    for (condition taken = IF_NOT_ZERO; taken < CONDITION_COUNT; taken++)
        sweep(false, taken);
}

ASM_TEST(reach, a_forward_jump_is_short_as_far_as_it_is_sure_to_reach)
{
    sweep(false, ALWAYS);
}

ASM_TEST(reach, a_backward_branch_is_short_as_far_as_it_reaches)
{
    for (condition taken = IF_NOT_ZERO; taken < CONDITION_COUNT; taken++)
        sweep(true, taken);
}

ASM_TEST(reach, a_backward_jump_is_short_as_far_as_it_reaches)
{
    sweep(true, ALWAYS);
}
