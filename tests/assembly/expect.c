/* Collects the expected assembly, and compares what GNU as makes of it with the port's code. */
#include "expect.h"

#include "fuzz/random.h"
#include "tool.h"

#include <keel/alloc.h>
#include <keel/inspect.h>
#include <keel/targets.h>

#include <stdlib.h>

enum {
    TEXT_OFFSET = 64 /* GNU as puts .text after the ELF header, which is no longer than this */
};

typedef struct statement {
    uint32_t offset;
    bool traps;
    char text[64];
} statement;

keel_asm *as;
keel_buffer *buffer;
const keel_target *port;
operands o;

static KEEL_ARRAY(statement) expected;
static uint32_t expected_size;
static rng seed;

void start_with(keel_features features, keel_word_form word_form)
{
    expected_size = 0;
    port = keel_target_named(isa.target);
    as = keel_asm_new(port, features, NULL, NULL);
    cr_assert_not_null(as);
    buffer = &keel_asm_head_of(as)->buffer;
    buffer->word_form = word_form;
    keel_asm_begin(as, keel_asm_declare(as, "f"));
}

void start(void)
{
    start_with(0, KEEL_WORD_DEFAULT);
}

keel_label bound_label(void)
{
    const keel_label label = keel_asm_label(as);
    keel_asm_bind(as, label);
    return label;
}

const keel_rule *rule_of(keel_op op, keel_type type)
{
    return &keel_asm_head_of(as)->rules.of[op][type];
}

/* clang-format off */
/* For integers, and for floats. A NaN sets C and V, so lt, pl, hi and le hold for it. */
static const char *const codes[KEEL_COND_COUNT][2] = {
    [KEEL_EQ] = {"eq", "eq"},  [KEEL_NE] = {"ne", "ne"},
    [KEEL_LT] = {"lt", "mi"},  [KEEL_GE] = {"ge", "ge"},
    [KEEL_GT] = {"gt", "gt"},  [KEEL_LE] = {"le", "ls"},
    [KEEL_ULT] = {"lo", "lt"}, [KEEL_UGE] = {"hs", "pl"},
    [KEEL_UGT] = {"hi", "hi"}, [KEEL_ULE] = {"ls", "le"},
    [KEEL_NO_BITS] = {"eq"},   [KEEL_ANY_BITS] = {"ne"},
};

/* clang-format on */

const char *condition_code(keel_cond cond, keel_type type)
{
    const char *code = codes[cond][keel_type_is_float(type)];
    cr_assert_not_null(code, "nothing is expected of %s", keel_conds[cond].name);
    return code;
}

/* ---- Operands ---- */

static keel_reg draw_reg(keel_type type, keel_reg other)
{
    const keel_regs regs = port->classes[port->class_of[type]].allocatable;
    keel_reg reg = one_in(&seed, 3) ? other : KEEL_NO_REG;
    while (!(regs & KEEL_BIT(reg)))
        reg = (keel_reg)below(&seed, 64);
    return reg;
}

void draw(keel_type type, keel_type result)
{
    o = (operands){.type = type, .result = result, .a = draw_reg(type, KEEL_NO_REG)};
    o.b = draw_reg(type, o.a);
    o.c = draw_reg(result, o.a);
    o.e = draw_reg(result, o.b);
    const keel_reg sources[] = {o.a, o.b, o.c, o.e};
    o.d = draw_reg(result, ONE_OF(&seed, sources));
}

/* `field` is the text after a brace. */
static int name_reg(char *to, size_t size, const char *field)
{
    const keel_reg regs[] = {o.a, o.b, o.c, o.d, o.e};
    const keel_reg reg = field[0] == 't' ? isa.scratch : regs[field[0] - 'a'];
    const keel_type type = strchr("cde", field[0]) ? o.result : o.type;
    return isa.name_reg(to, size, reg, type, (char)(field[1] == ':' ? field[2] : 0));
}

/* ---- The expected text ---- */

static void add_statement(const char *text, uint32_t size)
{
    if (*text == '?' && o.d == o.a)
        return;
    statement next = {.offset = expected_size, .traps = *text == '!'};
    size_t length = 0;
    for (text += strspn(text, "?!"); *text && *text != ';'; text++) {
        if (length + sizeof "x30" >= sizeof next.text)
            cr_assert_fail("too long: %s", next.text);
        if (text[0] == '{' && (text[2] == '}' || text[2] == ':')) {
            length += (size_t)name_reg(next.text + length, sizeof next.text - length, text + 1);
            text += strcspn(text, "}");
        } else {
            next.text[length++] = *text;
        }
    }
    if (!KEEL_PUSH(NULL, expected, next))
        cr_assert_fail("out of memory");
    expected_size += size;
}

void expect(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const char *rest = text; *(rest += strspn(rest, "; ")); rest += strcspn(rest, ";"))
        add_statement(rest, 4);
}

void emit_jump_table(void)
{
    const keel_label before = bound_label();
    const keel_label after = keel_asm_label(as);
    draw(KEEL_I32, KEEL_I32);
    port->jump_table(buffer, o.a, (const keel_label[]){after, before, after}, 3);
    keel_asm_bind(as, after);
}

void pad(uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++) {
        *buffer->cursor = 0;
        keel_buffer_advance(buffer, buffer->cursor + 1);
    }
    char text[32];
    snprintf(text, sizeof text, ".skip %u", bytes);
    if (bytes)
        add_statement(text, bytes);
}

int32_t here(void)
{
    return (int32_t)expected_size;
}

/* ---- The comparison ---- */

/* Returns the assembler's object file, positioned at its code. */
static FILE *assemble(void)
{
    FILE *source = tmpfile();
    cr_assert_not_null(source);
    fprintf(source, "%s\n.balign %d\n", isa.preamble, TEXT_OFFSET);
    for (uint32_t i = 0; i < expected.count; i++)
        fprintf(source, "%s\n", expected.items[i].text);

    char strict[] = "--fatal-warnings", to[] = "-o";
    char path[] = P_tmpdir "/keel-assembly-XXXXXX";
    cr_assert_eq(close(mkstemp(path)), 0);
    fclose(run_tool((char *[]){ASSEMBLER, strict, to, path, NULL}, source));
    FILE *file = fopen(path, "rb");
    unlink(path);
    cr_assert(file && fseek(file, TEXT_OFFSET, SEEK_SET) == 0);
    return file;
}

static void compare_code(const uint8_t *code, uint32_t size)
{
    FILE *file = assemble();
    const statement *s = expected.items;
    for (uint32_t at = 0; at < size && at < expected_size; at += 4) {
        while (s + 1 < expected.items + expected.count && s[1].offset <= at)
            s++;
        uint8_t word[4] = {0};
        if (fread(word, sizeof word, 1, file) != 1 || memcmp(word, code + at, sizeof word) != 0)
            cr_assert_fail("at %#x: \"%s\" is %08x, but the port has %08x", at, s->text,
                           keel_read_le32(word), keel_read_le32(code + at));
    }
    fclose(file);
    cr_assert_eq(size, expected_size, "%u bytes, and %u were expected", size, expected_size);
}

/* Moves `*next` to the next statement that traps, if there is one. */
static bool find_trap(uint32_t *next)
{
    while (*next < expected.count && !expected.items[*next].traps)
        ++*next;
    return *next < expected.count;
}

static void compare_trap(const keel_item *item, void *user)
{
    uint32_t *next = user;
    if (item->kind != KEEL_ITEM_TRAP)
        return;
    if (!find_trap(next))
        cr_assert_fail("an extra trap at %#x", item->offset);
    const statement *s = &expected.items[(*next)++];
    const keel_cause cause = strpbrk(s->text, "[(") ? KEEL_TRAP_MEMORY : KEEL_TRAP_USER;
    if (item->offset != s->offset || item->value != cause)
        cr_assert_fail("\"%s\" at %#x has cause %u at %#x", s->text, s->offset, item->value,
                       item->offset);
}

void verify(void)
{
    const keel_object *object = keel_asm_finish(as);
    cr_assert_not_null(object, "%s", keel_asm_error(as)->message);
    cr_assert_gt(expected.count, 0);
    uint8_t *code = malloc(object->size);
    cr_assert(code && keel_object_place(object, code, 0, CELLS, NULL) == KEEL_OK);
    compare_code(code, object->size);
    uint32_t next = 0;
    keel_object_walk(object, compare_trap, &next);
    cr_assert_not(find_trap(&next), "the trap table ends early");
    free(code);
    keel_release(NULL, expected.items);
    memset(&expected, 0, sizeof expected);
    keel_asm_free(as);
}

/* ---- Overflow, atomics and fences ---- */

static keel_label label_at_fence(const char *text)
{
    const keel_label label = bound_label();
    port->fence(buffer, KEEL_BARRIER_FULL);
    expect("1: %s", text);
    return label;
}

void verify_overflows(const overflow_case *cases, size_t count, const char *fence)
{
    for (size_t i = 0; i < count * DRAWS; i++) {
        const overflow_case *c = &cases[i % count];
        cr_assert(keel_has_bit(port->overflow_types[keel_cond_op(c->cond)], c->type));
        draw(c->type, c->type);
        const keel_test test = {c->cond, c->type, o.a, c->imm == WITH_B ? o.b : KEEL_NO_REG,
                                c->imm};
        port->branch(buffer, test, label_at_fence(fence));
        expect("%s", c->text);
    }
    label_at_fence(fence);
    verify();
}

void verify_atomics(const atomic_case *cases, size_t count, const char *const *fences,
                    const char *jump)
{
    uint32_t covered = 0;
    for (size_t i = 0; i < count * DRAWS; i++) {
        const atomic_case *c = &cases[i % count];
        do
            draw(KEEL_PTR, c->type);
        while (o.d == o.a || o.d == o.c || o.d == o.e);
        const keel_label start = label_at_fence(fences[KEEL_BARRIER_FULL]);
        port->atomic(buffer, c->rmw, c->type, (keel_atomic_regs){o.d, o.a, o.c, o.e});
        port->jump(buffer, start);
        expect("%s; %s", c->text, jump);
        covered |= 1U << c->rmw;
    }
    cr_expect_eq(covered, port->atomics(buffer->features));
    for (keel_barrier barrier = 0; barrier < KEEL_BARRIER_COUNT; barrier++) {
        port->fence(buffer, barrier);
        expect("%s", fences[barrier]);
    }
    verify();
}

/* ---- Frames ---- */

void verify_frames(const frame_case *cases, size_t count, const char *ending)
{
    for (size_t i = 0; i < count; i++) {
        keel_frame frame = cases[i].frame;
        frame.overflow = bound_label();
        port->lay_out_frame(&frame);
        cr_expect_eq(frame.depth, cases[i].depth, "frame %zu", i);
        cr_expect_eq(frame.return_depth, frame.calls ? port->machine->word_size : 0, "frame %zu",
                     i);
        cr_expect(frame.locals == 0 && frame.overflow_depth == cases[i].frame.overflow_depth,
                  "frame %zu", i);
        port->enter(buffer, &frame);
        port->leave(buffer, &frame);
        expect("%s; %s; %s", cases[i].enter, cases[i].leave, ending);
    }
    verify();
}

void verify_tail_calls(const tail_call_case *cases, size_t count, const char *ending)
{
    for (size_t i = 0; i < count; i++) {
        keel_frame frame = cases[i].frame;
        port->lay_out_frame(&frame);
        port->tail_call(buffer, &frame, cases[i].arg_bytes,
                        (keel_callee){.reg = port->call_target});
        expect("%s; %s", cases[i].text, ending);
    }
    verify();
}
