/* Arithmetic that branches on overflow, against the C compiler's, with and without the port's. */
#include "support.h"
#include "values.h"

static const keel_op ops[] = {KEEL_OP_ADD, KEEL_OP_SUB, KEEL_OP_MUL};
static const keel_type types[] = {KEEL_I32, KEEL_PTR};

enum {
    OPERAND_COUNT = 26
};

/* Either side of the limits, of their halves and of their square roots. */
static int64_t operand(keel_type type, uint32_t index)
{
    const uint32_t width = 8 * size_of(type);
    const int64_t root = width == 32 ? 46340 : 3037000499;
    const int64_t half = (int64_t)KEEL_BIT(width / 2 - 1);
    const int64_t greatest = (int64_t)(KEEL_BIT(width - 1) - 1);
    const int64_t values[OPERAND_COUNT / 2] = {0,
                                               1,
                                               2,
                                               half - 1,
                                               half,
                                               2 * half - 1,
                                               2 * half,
                                               root,
                                               root + 1,
                                               greatest / 2,
                                               greatest / 2 + 1,
                                               greatest - 1,
                                               greatest};
    return index % 2 ? ~values[index / 2] : values[index / 2];
}

static bool overflows(keel_op op, keel_type type, int64_t a, int64_t b, int64_t *result)
{
    const bool wraps = op == KEEL_OP_ADD   ? __builtin_add_overflow(a, b, result)
                       : op == KEEL_OP_SUB ? __builtin_sub_overflow(a, b, result)
                                           : __builtin_mul_overflow(a, b, result);
    return wraps || (size_of(type) == 4 && *result != (int32_t)*result);
}

/* f(a, b) stores a, b and the result in cells, and says whether it overflowed. */
static keel_symbol define(keel_op op, keel_type type, const int64_t *imm, uint64_t *cells)
{
    const keel_reg regs[] = {temp(0), temp(1), imm ? temp(0) : saved(0)};
    const keel_symbol f = begin("checked");
    const keel_label overflow = keel_asm_label(as);
    keel_asm_enter(as, KEEL_BIT(saved(0)) | KEEL_BIT(saved(1)), 0);
    keel_asm_receive(as, regs, 2);
    for (uint32_t i = 0; type == KEEL_I32 && i < 2; i++)
        keel_asm_unary(as, KEEL_OP_WRAP, KEEL_PTR, regs[i], regs[i]);
    keel_asm_const(as, KEEL_PTR, saved(1), (intptr_t)cells);
    if (imm)
        keel_asm_checked_imm(as, op, type, regs[2], regs[0], *imm, overflow);
    else
        keel_asm_checked(as, op, type, regs[2], regs[0], regs[1], overflow);
    keel_asm_store(as, KEEL_OP_STORE, type, regs[2], keel_at(saved(1), 16));
    return_constant(false);
    keel_asm_bind(as, overflow);
    keel_asm_store(as, KEEL_OP_STORE, type, regs[0], keel_at(saved(1), 0));
    keel_asm_store(as, KEEL_OP_STORE, type, regs[1], keel_at(saved(1), 8));
    return_constant(true);
    return f;
}

static bool holds(const uint64_t *cell, keel_type type, int64_t value)
{
    return keel_read(cell, size_of(type), KEEL_HOST_ORDER) == truncated(type, (uint64_t)value);
}

static void sweep(keel_op op, keel_type type, bool has_imm)
{
    uint64_t cells[3];
    int64_t seconds[OPERAND_COUNT];
    keel_symbol functions[OPERAND_COUNT];
    for (uint32_t j = 0; j < OPERAND_COUNT; j++) {
        seconds[j] = operand(type, j);
        functions[j] =
            j && !has_imm ? functions[0] : define(op, type, has_imm ? &seconds[j] : NULL, cells);
    }
    const keel_code *code = place();
    for (uint32_t i = 0; i < OPERAND_COUNT * OPERAND_COUNT; i++) {
        const int64_t a = operand(type, i / OPERAND_COUNT);
        const int64_t b = seconds[i % OPERAND_COUNT];
        int64_t result;
        const bool expected = overflows(op, type, a, b, &result);
        if (call(code, functions[i % OPERAND_COUNT], (uintptr_t)a, (uintptr_t)b) != expected ||
            !(expected ? holds(&cells[0], type, a) && holds(&cells[1], type, b)
                       : holds(&cells[2], type, result)))
            cr_assert_fail("%s %s of %lld and %lld", keel_ops[op].name, keel_type_name(type),
                           (long long)a, (long long)b);
    }
}

ASM_TEST(checked, it_branches_when_c_says_that_the_result_does_not_fit)
{
    for (uint32_t i = 0; i < 2 * KEEL_COUNT(ops) * KEEL_COUNT(types); i++)
        sweep(ops[i / 4], types[i / 2 % 2], i % 2);
}

ASM_TEST(checked, a_port_needs_no_test_of_its_own)
{
    keel_asm *const usual = as;
    keel_target plain = *keel_target_host();
    memset(plain.overflow_types, 0, sizeof plain.overflow_types);
    as = keel_asm_new(&plain, keel_asm_head_of(usual)->buffer.features, NULL, NULL);
    for (uint32_t i = 0; i < KEEL_COUNT(ops) * KEEL_COUNT(types); i++)
        if (ops[i / 2] != KEEL_OP_MUL || keel_asm_supports(as, KEEL_OP_RAW_SDIV, types[i % 2]))
            sweep(ops[i / 2], types[i % 2], false);
    keel_asm_free(as);
    as = usual;
}
