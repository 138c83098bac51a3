/* The routines of keel/ctx.h in i860 code. switch.h gives the layout of a keel_ctx. */
#include "switch.h"

#include "emit.h"

enum {
    FLOATS_AT = 56,
    CTX_BYTES = 80,
    CONTROLS_BYTES = 16,
    SMALLEST_STACK = 256,

    /* A new thread has these two where a suspended one has r4 and r5. */
    ENTRY = R4,
    ENTRY_ARG = R4 + 1,
    FROM = R16 + 4,
};

static int32_t offset_of(keel_reg reg)
{
    return reg == LINK ? 0 : 4 * (reg - SP);
}

static uint8_t *put_branch(uint8_t *p, i860_major major, const uint8_t *target)
{
    return put(p, branch_form(OP(major), (int32_t)(target - p) / 4 - 1));
}

/* `integer` and `floating` both load, or both store. */
static uint8_t *transfer_context(uint8_t *p, i860_word integer, i860_word floating)
{
    for (keel_reg reg = LINK; reg < R16; reg++)
        if (reg != SP)
            p = put(p, access_word(integer, reg, SP, offset_of(reg)));
    for (keel_reg reg = F2; reg < F8; reg++)
        p = put(p, access_word(floating, reg, SP, FLOATS_AT + 8 * (reg - F2)));
    return p;
}

static uint8_t *put_return(uint8_t *p, int32_t frame_bytes)
{
    return put_imm(put_regs(p, BRI, LINK, ZERO, ZERO), ADDU, frame_bytes, SP, SP);
}

static uint8_t *suspend(uint8_t *p)
{
    p = transfer_context(put_imm(p, ADDU, -CTX_BYTES, SP, SP), OP_ST_L, OP(FST));
    return put_move(p, SP, FROM);
}

/* Takes (to, helper, a0, a1), and runs helper(FROM, a0, a1) below `to`. */
static uint8_t *resume(uint8_t *p)
{
    p = put_move(put_move(p, R16, SP), R16 + 1, SCRATCH);
    p = put_move(put_move(p, FROM, R16), R16 + 2, R16 + 1);
    p = put_move(put(p, calli_word(SCRATCH)), R16 + 3, R16 + 2);
    return put_return(transfer_context(p, OP_LD_L, OP(FLD)), CTX_BYTES);
}

static uint8_t *switch_with_controls(uint8_t *p, const uint8_t *lean)
{
    p = put(put_imm(p, ADDU, -CONTROLS_BYTES, SP, SP), access_word(OP_ST_L, LINK, SP, 0));
    p = put_branch(put_regs(p, LD_C, 0, FSR, SCRATCH), CALL, lean);
    p = put(put(p, access_word(OP_ST_L, SCRATCH, SP, 4)), access_word(OP_LD_L, SCRATCH, SP, 4));
    p = put(put_regs(p, ST_C, SCRATCH, FSR, 0), access_word(OP_LD_L, LINK, SP, 0));
    return put_return(p, CONTROLS_BYTES);
}

static uint8_t *start_thread(uint8_t *p)
{
    p = put(put_move(p, R16, R16 + 1), calli_word(ENTRY));
    return put(put_move(p, ENTRY_ARG, R16), OP(TRAP));
}

/* Takes (stack, size, entry, arg). A frame pointer of 0 ends the chain of C's frames. */
static uint8_t *make(uint8_t *p, const uint8_t *refusal, uint32_t start)
{
    p = put_branch(put_regs(p, OR, R16, ZERO, ZERO), BC, refusal);
    p = put_branch(put_imm(p, SUBU, SMALLEST_STACK - 1, R16 + 1, ZERO), BC, refusal);
    p = put_imm(put_regs(p, ADDU, R16, R16 + 1, R16), ANDNOT, 15, R16, R16);
    p = load_imm(put_imm(p, ADDU, -CTX_BYTES, R16, R16), SCRATCH, start);
    p = put(p, access_word(OP_ST_L, SCRATCH, R16, offset_of(LINK)));
    p = put(p, access_word(OP_ST_L, ZERO, R16, offset_of(FP)));
    p = put(p, access_word(OP_ST_L, R16 + 2, R16, offset_of(ENTRY)));
    p = put(p, access_word(OP_ST_L, R16 + 3, R16, offset_of(ENTRY_ARG)));
    return put_return(p, 0);
}

void keel_i860_write_switch(const keel_engine *engine, keel_addr address, keel_switch_code *code)
{
    (void)engine;
    uint8_t *lean = code->bytes;
    uint8_t *resuming = suspend(lean);
    uint8_t *aborting = resume(resuming);
    uint8_t *full = put_move(put_branch(aborting, BR, resuming), ZERO, FROM);
    uint8_t *starting = switch_with_controls(full, lean);
    uint8_t *refusal = start_thread(starting);
    uint8_t *making = put_move(put_regs(refusal, BRI, LINK, ZERO, ZERO), ZERO, R16);
    make(making, refusal, (uint32_t)address + (uint32_t)(starting - lean));

    const uint8_t *entries[KEEL_SWITCH_ROUTINES] = {making, full, lean, aborting};
    for (size_t i = 0; i < KEEL_SWITCH_ROUTINES; i++)
        code->entries[i] = (uint32_t)(entries[i] - lean);
}
