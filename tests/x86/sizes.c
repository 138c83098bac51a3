/* What the text of an instruction does not show: that it has the shortest of its encodings. */
#include "expect.h"

/* The instructions so far must have these sizes. */
#define SIZES_ARE(...) \
    check_sizes((const uint32_t[]){__VA_ARGS__}, KEEL_COUNT(((const uint32_t[]){__VA_ARGS__})))

static void check_sizes(const uint32_t *sizes, size_t count)
{
    listing lines = finish();
    cr_assert_eq(lines.count, count);
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(lines.items[i].size, sizes[i], "%s has %u bytes, not %u", lines.items[i].text,
                     lines.items[i].size, sizes[i]);
    free_listing(&lines);
}

static const int32_t byte_edges[] = {127, 128, -128, -129};

Test(sizes, an_offset_takes_no_byte_one_or_four)
{
    static const struct {
        keel_reg base;
        uint32_t without_offset, with_byte;
    } bases[] = {{RAX, 2, 3}, {RSP, 3, 4}, {RBP, 3, 3}, {R8, 3, 4}, {R12, 4, 5}, {R13, 4, 4}};
    for (size_t b = 0; b < KEEL_COUNT(bases) && (!IS_I386 || bases[b].base < R8); b++) {
        start(0);
        keel_asm_load(as, KEEL_OP_LOAD, KEEL_I32, RDX, keel_at(bases[b].base, 0));
        for (size_t i = 0; i < KEEL_COUNT(byte_edges); i++)
            keel_asm_load(as, KEEL_OP_LOAD, KEEL_I32, RDX, keel_at(bases[b].base, byte_edges[i]));
        const uint32_t size = bases[b].with_byte;
        SIZES_ARE(bases[b].without_offset, size, size + 3, size, size + 3);
    }
}

Test(sizes, an_immediate_takes_one_byte_when_it_fits)
{
    static const keel_op ops[] = {KEEL_OP_ADD, KEEL_OP_AND, KEEL_OP_OR, KEEL_OP_XOR, KEEL_OP_MUL};
    for (size_t op = 0; op < KEEL_COUNT(ops); op++) {
        for (keel_type type = KEEL_I32; type <= WORD_TYPE; type++) {
            start(0);
            for (size_t i = 0; i < KEEL_COUNT(byte_edges); i++)
                keel_asm_binary_imm(as, ops[op], type, RDX, RDX, byte_edges[i]);
            const uint32_t rex = type == KEEL_I64;
            SIZES_ARE(3 + rex, 6 + rex, 3 + rex, 6 + rex);
        }
    }
}

Test(sizes, vex_takes_two_bytes_unless_it_needs_b_or_w_or_another_map)
{
    const keel_reg last = FLOAT_SCRATCH - 1;
    start(ALL_FEATURES);
    keel_asm_binary(as, KEEL_OP_SUB, KEEL_F64, last, last - 1, XMM5);
    keel_asm_binary(as, KEEL_OP_SUB, KEEL_F64, XMM0, XMM1, last);
    keel_asm_binary(as, KEEL_OP_SHL, KEEL_I32, RAX, RBX, RDX);
    SIZES_ARE(4, IS_I386 ? 4 : 5, 5);
}

static void pad(uint32_t bytes)
{
    for (; bytes > 64; bytes -= 64)
        pad(64);
    port->fill_with_nops(buffer->cursor, bytes);
    keel_buffer_advance(buffer, buffer->cursor + bytes);
}

Test(sizes, padding_of_any_length_is_whole_no_ops)
{
    start(0);
    for (uint32_t bytes = 0; bytes <= 64; bytes++) {
        pad(bytes);
        keel_asm_ret(as);
    }
    listing lines = finish();
    cr_assert_eq(lines.count, 65);
    for (uint32_t i = 0; i < lines.count; i++) {
        cr_assert_str_eq(lines.items[i].text, "ret");
        cr_assert_eq(lines.items[i].offset, i * (i + 1) / 2 + i);
    }
    free_listing(&lines);
}

/* `displacement` is the one that the short form would need. Returns the size of the branch. */
static uint32_t size_of_branch(bool conditional, int32_t displacement)
{
    const uint32_t comparison = conditional ? 2 : 0;
    start(0);
    const keel_label label = keel_asm_label(as);
    if (displacement < 0) {
        keel_asm_bind(as, label);
        keel_asm_ret(as);
        pad((uint32_t)-displacement - 1 - comparison - 2);
    }
    if (conditional)
        keel_asm_branch(as, KEEL_LT, KEEL_I32, RAX, RDX, label);
    else
        keel_asm_jump(as, label);
    if (displacement >= 0) {
        pad((uint32_t)displacement);
        keel_asm_bind(as, label);
        keel_asm_ret(as);
    }

    static const char *const texts[2][2] = {{"jmp @+1", "jmp @-1"}, {"jl @+1", "jl @-2"}};
    listing lines = finish();
    const line branch = lines.items[conditional + (displacement < 0)];
    free_listing(&lines);
    cr_assert_str_eq(branch.text, texts[conditional][displacement < 0]);
    return branch.size;
}

Test(sizes, a_branch_has_two_bytes_when_its_displacement_fits_one)
{
    for (size_t i = 0; i < KEEL_COUNT(byte_edges); i++) {
        const bool fits = keel_fits_signed(byte_edges[i], 8);
        cr_assert_eq(size_of_branch(false, byte_edges[i]), fits ? 2 : 5, "%d", byte_edges[i]);
        cr_assert_eq(size_of_branch(true, byte_edges[i]), fits ? 2 : 6, "%d", byte_edges[i]);
    }
}
