/* The routines of keel/ctx.h in Abacus code. A keel_ctx is its thread's sp:
 *
 *      0   the PMAR
 *      4   r1, which is where to resume, with the result in r16
 *      8   r4 to r15
 *     56   f8 to f11
 *     88   the end of the PMAR stack
 *
 * A new thread's two stacks start in the middle of its block, and grow away from each other. */
#include "cpu.h"
#include "emit.h"

enum {
    LINK_AT = 4,
    SCALARS_AT = 8,
    FLOATS_AT = 56,
    END_AT = 88,
    CTX_BYTES = 96,
    SMALLEST_STACK = 256,
    FROM = R16 + 4,
};

static uint8_t *put_all(uint8_t *p, const abacus_insn *insns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        p = encode(p, insns[i]);
    return p;
}

#define PUT(p, ...) \
    put_all(p, (const abacus_insn[]){__VA_ARGS__}, KEEL_COUNT(((const abacus_insn[]){__VA_ARGS__})))
#define RTS on_regs(AB_RTS, ZERO, ZERO, ZERO)

static uint8_t *transfer_context(uint8_t *p, bool stores)
{
    for (keel_reg reg = R4; reg < R16; reg++)
        p = encode(p, transfer_of(stores, reg, SCALARS_AT + 4 * (reg - R4)));
    for (keel_reg reg = F8; reg < F8 + 4; reg++)
        p = encode(p, transfer_of(stores, reg, FLOATS_AT + 8 * (reg - F8)));
    return encode(p, transfer_of(stores, LINK, LINK_AT));
}

static uint8_t *suspend(uint8_t *p)
{
    p = transfer_context(encode(p, on_imm(AB_SUB, SP, SP, CTX_BYTES)), true);
    return PUT(p, on_regs(AB_GET_COPY, R3, ZERO, ZERO), transfer_of(true, R3, 0),
               on_regs(AB_GET_END, R3, ZERO, ZERO), transfer_of(true, R3, END_AT),
               move_of(FROM, SP));
}

/* Takes (to, helper, a0, a1), and runs helper(FROM, a0, a1) on both of the stacks of `to`. */
static uint8_t *resume(uint8_t *p)
{
    p = PUT(p, move_of(SP, R16), transfer_of(false, R3, END_AT),
            on_regs(AB_PUT_END, ZERO, R3, ZERO), transfer_of(false, R3, 0),
            on_regs(AB_PUT_COPY, ZERO, R3, ZERO), on_regs(AB_LOAD_PMAR, ZERO, R3, ZERO),
            move_of(SCRATCH, R16 + 1), move_of(R16, FROM), move_of(R16 + 1, R16 + 2),
            move_of(R16 + 2, R16 + 3), on_regs(AB_JSRI, ZERO, SCRATCH, ZERO));
    return PUT(transfer_context(p, false), on_imm(AB_ADD, SP, SP, CTX_BYTES), RTS);
}

/* Takes (stack, size, entry, arg). The last two wait where r4 and r5 do. */
static uint8_t *make(uint8_t *p, const uint8_t *refusal, keel_addr start)
{
    p = encode(p, on_imm(AB_BZ, ZERO, R16, refusal - p));
    p = encode(p, with_x(on_imm(AB_SET, R3, R16 + 1, SMALLEST_STACK), KEEL_ULT));
    p = encode(p, on_imm(AB_BNZ, ZERO, R3, refusal - p));
    return PUT(p, on_imm(AB_SHR, R3, R16 + 1, 1), on_regs(AB_ADD, R16 + 1, R16, R16 + 1),
               on_imm(AB_DIVU, R16 + 1, R16 + 1, PLANE_BYTES), on_regs(AB_ADD, R16, R16, R3),
               on_imm(AB_ADD, R16, R16, PLANE_BYTES - 1), on_imm(AB_DIVU, R3, R16, PLANE_BYTES),
               on_imm(AB_AND, R16, R16, -PLANE_BYTES), on_imm(AB_SUB, R16, R16, CTX_BYTES),
               on_imm(AB_STW, R3, R16, 0), on_imm(AB_STW, R16 + 1, R16, END_AT),
               on_imm(AB_OR, R3, ZERO, (int64_t)start), on_imm(AB_STW, R3, R16, LINK_AT),
               on_imm(AB_STW, R16 + 2, R16, SCALARS_AT),
               on_imm(AB_STW, R16 + 3, R16, SCALARS_AT + 4), RTS);
}

/* There is no control register to keep, so the lean switch is the full one. */
void keel_abacus_write_switch(const keel_engine *engine, keel_addr address, keel_switch_code *code)
{
    (void)engine;
    uint8_t *first = code->bytes;
    uint8_t *resuming = suspend(first);
    uint8_t *aborting = resume(resuming);
    uint8_t *p = encode(aborting, move_of(FROM, ZERO));
    uint8_t *starting = encode(p, on_imm(AB_BZ, ZERO, ZERO, resuming - p));
    uint8_t *refusal = PUT(starting, move_of(R16 + 1, R16), move_of(R16, R4 + 1),
                           on_regs(AB_JSRI, ZERO, R4, ZERO), on_regs(AB_TRAP, ZERO, ZERO, ZERO));
    uint8_t *making = PUT(refusal, move_of(R16, ZERO), RTS);
    make(making, refusal, address + (keel_addr)(starting - first));
    const uint32_t entries[] = {(uint32_t)(making - first), 0, 0, (uint32_t)(aborting - first)};
    memcpy(code->entries, entries, sizeof entries);
}
