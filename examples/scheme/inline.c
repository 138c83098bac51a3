/* Inline code for the primitives on objects, and the choice of inline code for a call. */
#include "inliner.h"
#include "primitives.h"

#include <string.h>

/* ---- Equality and characters ---- */

static void compare_characters(use *u, keel_block otherwise)
{
    const keel_value a = bits_of(u->e, ref_or(u, u->args[0], CHARACTER, failed(u)));
    check_order(u, a, bits_of(u->e, ref_or(u, u->args[1], CHARACTER, failed(u))), otherwise);
}

static void test_eq(use *u, keel_block otherwise)
{
    const keel_value a = boxed(u->e, u->args[0]);
    keel_branch(u->fn, KEEL_NE, a, boxed(u->e, u->args[1]), otherwise);
}

/* Values that are not the same word go to C only if the first is a flonum, or for equal? an object.
 */
static void test_alike(use *u, keel_block otherwise)
{
    const keel_value a = boxed(u->e, u->args[0]);
    const keel_block alike = keel_block_new(u->fn);
    keel_branch(u->fn, KEEL_EQ, a, boxed(u->e, u->args[1]), alike);
    if (u->variant == FLONUM) {
        check_kind(u->e, a, FLONUM, otherwise);
    } else {
        const keel_value tag = keel_and(u->fn, bits_of(u->e, a), word(u->e, TAG_MASK));
        keel_branch(u->fn, KEEL_NO_BITS, tag, word(u->e, 1), otherwise);
        keel_branch(u->fn, KEEL_EQ, tag, word(u->e, TAG_IMMEDIATE), otherwise);
    }
    check_differs(u->e, call_in_c(u), FALSE, otherwise);
    keel_block_start(u->fn, alike);
}

/* The variant is a value. */
static void test_constant(use *u, keel_block otherwise)
{
    keel_branch(u->fn, KEEL_NE, boxed(u->e, u->args[0]), constant_ref(u->e, (scm)u->variant),
                otherwise);
}

/* ---- Objects: the variant is a kind ---- */

static void test_kind(use *u, keel_block otherwise)
{
    check_kind(u->e, u->args[0], (scm_kind)u->variant, otherwise);
}

static void test_number(use *u, keel_block otherwise)
{
    const keel_block no_fixnum = keel_block_new(u->fn);
    const keel_block then = keel_block_new(u->fn);
    check_kind(u->e, u->args[0], FIXNUM, no_fixnum);
    keel_jump(u->fn, then);
    keel_block_start(u->fn, no_fixnum);
    check_kind(u->e, u->args[0], FLONUM, otherwise);
    keel_block_start(u->fn, then);
}

static keel_value make_pair(use *u)
{
    const keel_value *refs = all_boxed(u->e, u->args, u->node->count);
    return new_pair(u->e, refs[0], refs[1]);
}

static keel_value make_list(use *u)
{
    keel_value list = constant_ref(u->e, NIL);
    for (uint32_t i = u->node->count; i-- > 0;)
        list = new_pair(u->e, boxed(u->e, u->args[i]), list);
    return list;
}

static keel_value follow_path(use *u)
{
    keel_value x = u->args[0];
    for (const char *step = strrchr(u->node->inliner->name, 'r') - 1; *step != 'c'; step--)
        x = load_ref(u->e, pair_field(u->e, ref_or(u, x, PAIR, failed(u)), *step == 'd'));
    return x;
}

/* The variant says whether it is the cdr. */
static keel_value set_field(use *u)
{
    const keel_value stored = boxed(u->e, u->args[1]);
    store(u->e, pair_field(u->e, ref_or(u, u->args[0], PAIR, failed(u)), u->variant), stored);
    return constant_ref(u->e, UNSPECIFIED);
}

static keel_value make_row(use *u)
{
    return new_object(u->e, (scm_kind)u->variant, all_boxed(u->e, u->args, u->node->count),
                      u->node->count);
}

static keel_value subject(use *u)
{
    return ref_or(u, u->args[0], (scm_kind)u->variant, failed(u));
}

/* The number above a header's or a character's kind, as a fixnum. */
static keel_value number_above_kind(use *u, keel_value bits)
{
    _Static_assert(IMMEDIATE(CHARACTER, 0) < 1 << (LENGTH_SHIFT - 1), "no kind reaches the tag");
    return keel_ushr(u->fn, bits, word(u->e, LENGTH_SHIFT - 1));
}

static keel_value element_count(use *u)
{
    return number_above_kind(u, load_header(u->e, subject(u)));
}

static keel_value char_to_integer(use *u)
{
    return number_above_kind(u, bits_of(u->e, subject(u)));
}

static keel_value checked_index(use *u, keel_value object)
{
    const keel_value index = fixnum_or(u, u->args[1], failed(u));
    keel_branch(u->fn, KEEL_UGE, index, number_above_kind(u, load_header(u->e, object)), failed(u));
    return untagged(u, index);
}

/* With a third argument, it sets the slot. */
static keel_value access_slot(use *u)
{
    const keel_value stored = u->node->count == 3 ? boxed(u->e, u->args[2]) : KEEL_NO_VALUE;
    const keel_value object = subject(u);
    const keel_value index = keel_add(u->fn, checked_index(u, object), word(u->e, 1));
    if (u->node->count == 2)
        return load_ref(u->e, word_at(u->e, object, TAG_OBJECT, index));
    store(u->e, word_at(u->e, object, TAG_OBJECT, index), stored);
    return constant_ref(u->e, UNSPECIFIED);
}

static keel_value string_ref(use *u)
{
    keel_fn *fn = u->fn;
    const keel_value string = subject(u);
    const keel_value offset = keel_mul(fn, checked_index(u, string), word(u->e, sizeof(uint32_t)));
    const keel_mem place = {string, keel_add(fn, offset, u->e->word_size), .offset = -TAG_OBJECT};
    const keel_value point =
        keel_unary(fn, KEEL_OP_U_TO_PTR, keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I32, &place));
    const keel_value shifted = keel_shl(fn, point, word(u->e, LENGTH_SHIFT));
    return keel_unary(fn, KEEL_OP_BITCAST, keel_or(fn, shifted, keel_ptr(fn, character(0))));
}

static void test_record(use *u, keel_block otherwise)
{
    const keel_value record = ref_or(u, u->args[0], RECORD, otherwise);
    keel_branch(u->fn, KEEL_NE, load_ref(u->e, slot_at(u->e, record, 0)), u->args[1], otherwise);
}

/* ---- The table ---- */

#define PATH(name) VALUE(name, 1, 1, follow_path, 0, GIVES_ANY)

static const inliner object_inliners[] = {
    TEST("char=?", 2, compare_characters, KEEL_EQ),
    TEST("char<?", 2, compare_characters, KEEL_LT),
    TEST("eq?", 2, test_eq, 0),
    TEST("eqv?", 2, test_alike, FLONUM),
    TEST("equal?", 2, test_alike, PAIR),
    TEST("not", 1, test_constant, FALSE),
    TEST("null?", 1, test_constant, NIL),
    TEST("pair?", 1, test_kind, PAIR),
    TEST("%flonum?", 1, test_kind, FLONUM),
    TEST("number?", 1, test_number, 0),
    TEST("symbol?", 1, test_kind, SYMBOL),
    TEST("vector?", 1, test_kind, VECTOR),
    TEST("string?", 1, test_kind, STRING),
    TEST("char?", 1, test_kind, CHARACTER),
    TEST("procedure?", 1, test_kind, CLOSURE),
    TEST("%record?", 2, test_record, 0),
    PATH("car"),
    PATH("cdr"),
    PATH("caar"),
    PATH("cadr"),
    PATH("cdar"),
    PATH("cddr"),
    PATH("caddr"),
    PATH("cdddr"),
    PATH("cadddr"),
    VALUE("cons", 2, 2, make_pair, 0, GIVES_ANY),
    VALUE("list", 0, MANY, make_list, 0, GIVES_ANY),
    VALUE("set-car!", 2, 2, set_field, false, GIVES_ANY),
    VALUE("set-cdr!", 2, 2, set_field, true, GIVES_ANY),
    VALUE("vector", 0, MANY, make_row, VECTOR, GIVES_ANY),
    VALUE("vector-length", 1, 1, element_count, VECTOR, GIVES_FIXNUM),
    VALUE("vector-ref", 2, 2, access_slot, VECTOR, GIVES_ANY),
    VALUE("vector-set!", 3, 3, access_slot, VECTOR, GIVES_ANY),
    VALUE("%record", 1, MANY, make_row, RECORD, GIVES_ANY),
    VALUE("%record-ref", 2, 2, access_slot, RECORD, GIVES_ANY),
    VALUE("%record-set!", 3, 3, access_slot, RECORD, GIVES_ANY),
    VALUE("string-length", 1, 1, element_count, STRING, GIVES_FIXNUM),
    VALUE("string-ref", 2, 2, string_ref, STRING, GIVES_ANY),
    VALUE("char->integer", 1, 1, char_to_integer, CHARACTER, GIVES_FIXNUM),
    {0},
};

const inliner *inliner_for(scm number, uint32_t count)
{
    static const inliner *const tables[] = {number_inliners, object_inliners};
    const char *name = primitive_at(number)->name;
    for (size_t t = 0; t < KEEL_COUNT(tables); t++)
        for (const inliner *i = tables[t]; i->name; i++)
            if (count >= i->fewest && count <= i->most && strcmp(i->name, name) == 0)
                return i;
    return NULL;
}

type inline_type(const node *n)
{
    const result_rule rule = n->inliner->result;
    if (rule != GIVES_NUMBER && rule != GIVES_INEXACT)
        return (type)rule;
    bool has[T_ANY + 1] = {false};
    for (uint32_t i = 0; i < n->count; i++)
        has[n->parts[i]->type] = true;
    if (has[T_NONE] || has[T_FLONUM])
        return has[T_NONE] ? T_NONE : T_FLONUM;
    return has[T_ANY] || rule == GIVES_INEXACT ? T_ANY : T_FIXNUM;
}

bool is_predicate(const node *n)
{
    return n->inliner->test;
}

void inline_test(emitter *e, const node *n, const keel_value *args, keel_block otherwise)
{
    n->inliner->test(&(use){e, e->fn, n, args, .variant = n->inliner->variant}, otherwise);
}

keel_value inline_value(emitter *e, const node *n, const keel_value *args)
{
    return n->inliner->compute(&(use){e, e->fn, n, args, .variant = n->inliner->variant});
}
