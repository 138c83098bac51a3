/* The primitives that have IR of their own for their usual cases. In any other case a cold block
 * calls the primitive itself, so C alone words the errors. */
#include "inline.h"

#include "primitives.h"

#include <string.h>

/* One call of a primitive. */
typedef struct use {
    emitter *e;
    keel_fn *fn;
    const node *node;
    const keel_value *args;
    int variant;
    keel_block failure; /* see failed */
    bool has_failure;
} use;

typedef enum result_rule {
    GIVES_FIXNUM = T_FIXNUM,
    GIVES_FLONUM = T_FLONUM,
    GIVES_ANY = T_ANY,
    GIVES_NUMBER,  /* a flonum if any operand is, and a fixnum if all are */
    GIVES_INEXACT, /* a flonum if any operand is */
} result_rule;

struct inliner {
    const char *name;
    uint32_t fewest, most;         /* arguments */
    keel_value (*compute)(use *u); /* it has one of these two */
    void (*test)(use *u, keel_block otherwise);
    int variant;
    result_rule result;
};

enum {
    MANY = 64
};

/* Where to go if the primitive is sure to refuse its arguments. */
static keel_block failed(use *u)
{
    if (!u->has_failure)
        u->failure = failure(u->e, u->node->datum, u->args, u->node->count);
    u->has_failure = true;
    return u->failure;
}

static keel_value call_in_c(use *u)
{
    return emit_primitive(u->e, u->node->datum, u->args, u->node->count);
}

/* A value that is made on several paths. */
typedef struct merge {
    keel_var result;
    keel_block done;
} merge;

static merge begin_merge(use *u, keel_type what)
{
    const keel_var result = keel_var_new(u->fn, what);
    return (merge){result, keel_block_new(u->fn)};
}

/* Ends one path, and starts the next. */
static void merge_and_start(use *u, merge m, keel_value result, keel_block next)
{
    keel_set(u->fn, m.result, result);
    keel_jump(u->fn, m.done);
    keel_block_start(u->fn, next);
}

static keel_value end_merge(use *u, merge m, keel_value result)
{
    merge_and_start(u, m, result, m.done);
    return keel_get(u->fn, m.result);
}

/* These two give an operand of that kind, or else jump. */
static keel_value fixnum_or(use *u, keel_value x, keel_block otherwise)
{
    check_kind(u->e, x, FIXNUM, otherwise);
    return type_in(x) == T_FLONUM ? word(u->e, 0) : bits_of(u->e, x);
}

static keel_value ref_or(use *u, keel_value x, scm_kind wanted, keel_block otherwise)
{
    check_kind(u->e, x, wanted, otherwise);
    return type_in(x) == T_ANY ? x : constant_ref(u->e, FALSE);
}

static keel_value untagged(use *u, keel_value x)
{
    return keel_sshr(u->fn, x, word(u->e, 1));
}

/* ---- Arithmetic: the variant is a keel_op ---- */

static keel_value fixnum_as_real(use *u, keel_value x)
{
    return keel_unary(u->fn, KEEL_OP_S_TO_F64, untagged(u, fixnum_or(u, x, failed(u))));
}

static keel_value as_real(use *u, keel_value x)
{
    if (type_in(x) != T_ANY)
        return type_in(x) == T_FLONUM ? x : fixnum_as_real(u, x);
    const merge m = begin_merge(u, KEEL_F64);
    const keel_block other = keel_cold_block_new(u->fn);
    check_kind(u->e, x, FLONUM, other);
    merge_and_start(u, m, convert(u->e, x, T_FLONUM), other);
    return end_merge(u, m, fixnum_as_real(u, x));
}

static keel_value combine_reals(use *u, keel_value a, keel_value b)
{
    a = as_real(u, a);
    return keel_binary(u->fn, (keel_op)u->variant, a, as_real(u, b));
}

static keel_value combine_fixnums(use *u, keel_value a, keel_value b, keel_block otherwise)
{
    a = fixnum_or(u, a, otherwise);
    b = fixnum_or(u, b, otherwise);
    if (u->variant == KEEL_OP_MUL)
        b = untagged(u, b);
    return keel_checked(u->fn, (keel_op)u->variant, a, b, failed(u));
}

static keel_value combine(use *u, keel_value a, keel_value b)
{
    if (type_in(a) == T_FLONUM || type_in(b) == T_FLONUM)
        return combine_reals(u, a, b);
    if (type_in(a) == T_FIXNUM && type_in(b) == T_FIXNUM)
        return combine_fixnums(u, a, b, failed(u));
    const merge m = begin_merge(u, KEEL_REF);
    const keel_block inexact = keel_cold_block_new(u->fn);
    merge_and_start(u, m, boxed(u->e, combine_fixnums(u, a, b, inexact)), inexact);
    return end_merge(u, m, boxed(u->e, combine_reals(u, a, b)));
}

static keel_value arithmetic(use *u)
{
    keel_value result = u->args[0];
    for (uint32_t i = 1; i < u->node->count; i++)
        result = combine(u, result, u->args[i]);
    return result;
}

/* Subtracting from zero would not make -0.0. */
static keel_value negate(use *u)
{
    return combine(u, u->args[0], word(u->e, (intptr_t)fixnum(-1)));
}

static void check_divisor(use *u)
{
    if (type_in(u->args[1]) != T_FLONUM)
        keel_jump_unless(u->fn, u->args[1], failed(u));
}

static keel_value divide(use *u)
{
    check_divisor(u);
    if (u->node->type == T_FLONUM)
        return combine_reals(u, u->args[0], u->args[1]);
    const merge m = begin_merge(u, KEEL_REF);
    const keel_block inexact = keel_block_new(u->fn);
    check_kind(u->e, u->args[0], FIXNUM, inexact);
    check_kind(u->e, u->args[1], FIXNUM, inexact);
    merge_and_start(u, m, call_in_c(u), inexact);
    return end_merge(u, m, boxed(u->e, combine_reals(u, u->args[0], u->args[1])));
}

/* Both operands keep their tags, which cancel in a quotient and stay in a remainder. */
static keel_value on_fixnums(use *u)
{
    const keel_value a = fixnum_or(u, u->args[0], failed(u));
    const keel_value b = fixnum_or(u, u->args[1], failed(u));
    if (u->variant == KEEL_OP_SDIV || u->variant == KEEL_OP_SREM)
        check_divisor(u);
    const keel_value result = keel_binary(u->fn, (keel_op)u->variant, a, b);
    return u->variant == KEEL_OP_SDIV ? keel_checked(u->fn, KEEL_OP_ADD, result, result, failed(u))
                                      : result;
}

static keel_value modulo(use *u)
{
    keel_fn *fn = u->fn;
    const keel_value remainder = on_fixnums(u), zero = word(u->e, 0);
    const keel_value divisor = fixnum_or(u, u->args[1], failed(u));
    const keel_value signs_differ =
        keel_compare(fn, KEEL_LT, keel_xor(fn, remainder, divisor), zero);
    const keel_value correction = keel_select(fn, remainder, divisor, zero);
    return keel_add(fn, remainder, keel_select(fn, signs_differ, correction, zero));
}

static keel_value to_inexact(use *u)
{
    return as_real(u, u->args[0]);
}

static keel_value square_root(use *u)
{
    if (type_in(u->args[0]) != T_FLONUM)
        return call_in_c(u);
    keel_branch(u->fn, KEEL_LT, u->args[0], keel_f64(u->fn, 0), failed(u));
    return keel_unary(u->fn, KEEL_OP_SQRT, u->args[0]);
}

/* ---- Comparison: the variant is a keel_cond ---- */

/* The second of `(zero? x)` is 0. */
static keel_value compared(use *u, uint32_t index)
{
    return index < u->node->count ? u->args[index] : word(u->e, 0);
}

/* Any other fixnum might change if it were converted, so C compares it. */
static keel_value exact_real_or(use *u, uint32_t index, keel_block otherwise)
{
    const keel_value x = compared(u, index);
    const node *n = index < u->node->count ? u->node->parts[index] : NULL;
    if (!n ||
        (n->kind == CONSTANT && n->type == T_FIXNUM && (intptr_t)n->datum == (int32_t)n->datum))
        return keel_f64(u->fn, n ? real_of(n->datum) : 0);
    check_kind(u->e, x, FLONUM, otherwise);
    return type_in(x) == T_FIXNUM ? keel_f64(u->fn, 0) : convert(u->e, x, T_FLONUM);
}

static void check_order(use *u, keel_value a, keel_value b, keel_block otherwise)
{
    keel_jump_unless(u->fn, keel_compare(u->fn, (keel_cond)u->variant, a, b), otherwise);
}

static void decide(use *u, keel_value a, keel_value b, keel_block then, keel_block otherwise)
{
    check_order(u, a, b, otherwise);
    keel_jump(u->fn, then);
}

static void compare_reals(use *u, keel_block then, keel_block otherwise)
{
    const keel_block mixed = keel_cold_block_new(u->fn);
    const keel_value a = exact_real_or(u, 0, mixed);
    decide(u, a, exact_real_or(u, 1, mixed), then, otherwise);
    keel_block_start(u->fn, mixed);
    check_differs(u->e, call_in_c(u), FALSE, otherwise);
    keel_jump(u->fn, then);
}

static void compare(use *u, keel_block otherwise)
{
    const type left = type_in(compared(u, 0)), right = type_in(compared(u, 1));
    const keel_block then = keel_block_new(u->fn);
    if (left != T_FLONUM && right != T_FLONUM) {
        const keel_block other = keel_cold_block_new(u->fn);
        const keel_value a = fixnum_or(u, compared(u, 0), other);
        decide(u, a, fixnum_or(u, compared(u, 1), other), then, otherwise);
        keel_block_start(u->fn, other);
    }
    if (left == T_FIXNUM && right == T_FIXNUM)
        keel_trap(u->fn, KEEL_TRAP_UNREACHABLE);
    else
        compare_reals(u, then, otherwise);
    keel_block_start(u->fn, then);
}

/* min and max. */
static keel_value extreme(use *u)
{
    const merge m = begin_merge(u, KEEL_REF);
    const keel_block inexact = keel_cold_block_new(u->fn);
    const keel_value a = fixnum_or(u, u->args[0], inexact);
    const keel_value b = fixnum_or(u, u->args[1], inexact);
    const keel_value best =
        keel_select(u->fn, keel_compare(u->fn, (keel_cond)u->variant, a, b), a, b);
    merge_and_start(u, m, boxed(u->e, best), inexact);
    return end_merge(u, m, call_in_c(u));
}

static void test_parity(use *u, keel_block otherwise)
{
    check_order(u, fixnum_or(u, u->args[0], failed(u)), keel_ptr(u->fn, fixnum(1)), otherwise);
}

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

static keel_value *boxed_arguments(use *u)
{
    keel_value *refs = scratch(u->node->count, sizeof *refs);
    for (uint32_t i = 0; i < u->node->count; i++)
        refs[i] = boxed(u->e, u->args[i]);
    return refs;
}

static keel_value make_pair(use *u)
{
    const keel_value *refs = boxed_arguments(u);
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
    return new_object(u->e, (scm_kind)u->variant, boxed_arguments(u), u->node->count);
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

#define VALUE(name, fewest, most, emit, variant, result) \
    {                                                    \
        name, fewest, most, emit, NULL, variant, result  \
    }
#define TEST(name, count, emit, variant)                   \
    {                                                      \
        name, count, count, NULL, emit, variant, GIVES_ANY \
    }
#define PATH(name) VALUE(name, 1, 1, follow_path, 0, GIVES_ANY)

static const inliner inliners[] = {
    VALUE("+", 2, MANY, arithmetic, KEEL_OP_ADD, GIVES_NUMBER),
    VALUE("-", 2, MANY, arithmetic, KEEL_OP_SUB, GIVES_NUMBER),
    VALUE("*", 2, MANY, arithmetic, KEEL_OP_MUL, GIVES_NUMBER),
    VALUE("-", 1, 1, negate, KEEL_OP_MUL, GIVES_NUMBER),
    VALUE("/", 2, 2, divide, KEEL_OP_FDIV, GIVES_INEXACT),
    VALUE("quotient", 2, 2, on_fixnums, KEEL_OP_SDIV, GIVES_FIXNUM),
    VALUE("remainder", 2, 2, on_fixnums, KEEL_OP_SREM, GIVES_FIXNUM),
    VALUE("modulo", 2, 2, modulo, KEEL_OP_SREM, GIVES_FIXNUM),
    VALUE("logand", 2, 2, on_fixnums, KEEL_OP_AND, GIVES_FIXNUM),
    VALUE("logior", 2, 2, on_fixnums, KEEL_OP_OR, GIVES_FIXNUM),
    VALUE("logxor", 2, 2, on_fixnums, KEEL_OP_XOR, GIVES_FIXNUM),
    VALUE("inexact", 1, 1, to_inexact, 0, GIVES_FLONUM),
    VALUE("exact->inexact", 1, 1, to_inexact, 0, GIVES_FLONUM),
    VALUE("sqrt", 1, 1, square_root, 0, GIVES_INEXACT),
    VALUE("min", 2, 2, extreme, KEEL_LT, GIVES_NUMBER),
    VALUE("max", 2, 2, extreme, KEEL_GT, GIVES_NUMBER),
    TEST("=", 2, compare, KEEL_EQ),
    TEST("<", 2, compare, KEEL_LT),
    TEST(">", 2, compare, KEEL_GT),
    TEST("<=", 2, compare, KEEL_LE),
    TEST(">=", 2, compare, KEEL_GE),
    TEST("zero?", 1, compare, KEEL_EQ),
    TEST("negative?", 1, compare, KEEL_LT),
    TEST("positive?", 1, compare, KEEL_GT),
    TEST("even?", 1, test_parity, KEEL_NO_BITS),
    TEST("odd?", 1, test_parity, KEEL_ANY_BITS),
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
};

const inliner *inliner_for(scm number, uint32_t count)
{
    for (const inliner *i = inliners; i < inliners + KEEL_COUNT(inliners); i++)
        if (count >= i->fewest && count <= i->most && !strcmp(i->name, primitive_at(number)->name))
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
