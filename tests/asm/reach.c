/* Branches at every distance across the reach of their short form: the path is right, and the short
 * form is chosen. The port says what the reach is, and its no-ops make up the exact distances. */
#include "branch.h"
#include "padding.h"

/* What lies between a branch and its label, besides no-ops. */
typedef enum clutter {
    NOTHING,
    NEAR_BRANCHES, /* which shrink */
    FAR_BRANCHES,  /* which do not */
    ALIGNMENT,
    CLUTTER_COUNT
} clutter;

typedef struct shape {
    bool backwards;
    branch_form form;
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

static int32_t follow(place_name name)
{
    keel_buffer_note(buffer(), KEEL_NOTE_TRAP, buffer()->cursor, name);
    keel_buffer_advance(buffer(), buffer()->cursor);
    return here();
}

static void count(int64_t weight)
{
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, temp(1), temp(1), weight);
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

static void emit_branch(subject *s)
{
    s->raw.before = follow(BEFORE_BRANCH);
    emit_branch_in_form(s->shape.form, s->target);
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
            keel_asm_branch(as, KEEL_NE, KEEL_PTR, temp(1), temp(1), s->far);
        }
    }
    if (s->shape.between == ALIGNMENT)
        keel_buffer_align(buffer(), 16);
    pad_the_path(s->shape.padding);
    count(BETWEEN);
}

static void emit_return(void)
{
    return_register(temp(1));
}

static subject emit_subject(shape how, uint32_t reach)
{
    subject s = {.shape = how, .function = begin("subject")};
    receive(temp(0));
    s.target = keel_asm_label(as);
    s.far = keel_asm_label(as);
    keel_asm_const(as, KEEL_PTR, temp(1), 0);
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
    pad(how.between == FAR_BRANCHES ? 2 * reach : 0);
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

#define SHAPE "backwards %d, form %d, clutter %d, padding %u"
#define OF(how) (how).backwards, (how).form, (how).between, (how).padding

/* Returns whether the branch had to be short. */
static bool check_shape(shape how, uint32_t reach)
{
    const subject s = emit_subject(how, reach);
    places laid_out = {0};
    keel_object_walk(finish(), find_place, &laid_out);
    const bool is_near = should_be_short(&s, laid_out);
    const int32_t shrunk = (s.raw.after - s.raw.before) - (laid_out.after - laid_out.before);
    const int32_t gain = kind_of(&s)->size - kind_of(&s)->short_size;
    if (is_near)
        cr_assert(how.form < IF_FLOATS_EQUAL ? shrunk == gain : shrunk >= gain, "not short: " SHAPE,
                  OF(how));

    keel_code *code = place();
    const uintptr_t taken = how.backwards ? BETWEEN + FROM_LABEL : FROM_LABEL;
    const uintptr_t passed =
        BETWEEN + PAST_BRANCH + (how.backwards ? 0 : BEFORE_LABEL + FROM_LABEL);
    cr_assert_eq(call(code, s.function, 1, 0), taken, SHAPE, OF(how));
    cr_assert_eq(call(code, s.function, 0, 0), how.form < IF_NOT_ZERO ? taken : passed, SHAPE,
                 OF(how));
    keel_code_free(code);
    return is_near;
}

/* Where each function is many megabytes, this closes in on the two paddings either side of the
 * reach, and counts what it sees on the way. */
static void bisect(shape how, uint32_t reach, uint32_t low, uint32_t seen[2])
{
    const uint32_t step = instruction_unit();
    for (uint32_t high = reach + 16; low < high;) {
        how.padding = low + (high - low) / step / 2 * step;
        const bool is_near = check_shape(how, reach);
        seen[is_near]++;
        if (is_near)
            low = how.padding + step;
        else
            high = how.padding;
    }
}

/* False if there is only one size of this form. */
static bool sweep(bool backwards, branch_form form)
{
    enum {
        OTHER_BYTES = 104, /* more than a subject has besides its padding and its clutter */
        LONGEST_SWEPT = 1 << 20,
    };
    shape how = {backwards, form, NOTHING, 0};
    const subject sample = emit_subject(how, 0);
    const keel_fixup_kind *kind = kind_of(&sample);
    const uint32_t reach = (uint32_t)(backwards ? -kind->short_back : kind->short_forward);
    keel_asm_reset(as);
    if (kind->size == kind->short_size)
        return false;

    const uint32_t step = instruction_unit();
    const uint32_t margin = OTHER_BYTES + 4U * kind->size;
    const uint32_t first = reach > margin ? (reach - margin) / step * step : 0;
    for (how.between = NOTHING; how.between < CLUTTER_COUNT; how.between++) {
        uint32_t seen[2] = {0};
        if (reach > LONGEST_SWEPT)
            bisect(how, reach, first, seen);
        else
            for (how.padding = first; how.padding <= reach + 16; how.padding += step)
                seen[check_shape(how, reach)]++;
        cr_assert(seen[false] && seen[true], "the sweep did not cross the reach: " SHAPE, OF(how));
    }
    return true;
}

static void sweep_each_form(bool backwards)
{
    uint32_t swept = 0;
    for (branch_form form = JUMP; form < BRANCH_FORM_COUNT; form++)
        swept += sweep(backwards, form);
    if (!swept)
        cr_skip_test("none of this target's branches has a short form");
}

ASM_TEST(reach, a_forward_branch_is_short_as_far_as_it_is_sure_to_reach)
{
    sweep_each_form(false);
}

ASM_TEST(reach, a_backward_branch_is_short_as_far_as_it_reaches)
{
    sweep_each_form(true);
}
