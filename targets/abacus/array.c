/* The array's operations, and its memory behind the PMAR.
 *
 * The scalar unit keeps a copy of the stack's top, PMAR_MEM. An Abacus-1 gives up the PMAR itself
 * for each absolute access, and gets it back from the copy when the stack is next used. The
 * buffer's `port_state` is the offset at which the two last agreed, or 0. */
#include "emit.h"

static bool has_arithmetic(const keel_buffer *b)
{
    return b->features & ABACUS_PMAR_ARITHMETIC;
}

static void load_pmar(keel_buffer *b, keel_reg from)
{
    emit(b, on_regs(AB_LOAD_PMAR, ZERO, from, ZERO));
    b->port_state = keel_buffer_size(b);
}

void keel_abacus_set_pmar(keel_buffer *b, keel_reg from)
{
    emit(b, on_regs(AB_PUT_COPY, ZERO, from, ZERO));
    load_pmar(b, from);
}

void keel_abacus_adjust_pmar(keel_buffer *b, int32_t planes)
{
    if (has_arithmetic(b)) {
        emit(b, on_imm(AB_ADD_PMAR, ZERO, ZERO, planes));
        return;
    }
    emit(b, on_regs(AB_GET_COPY, OWN_SCRATCH, ZERO, ZERO));
    emit(b, on_imm(AB_ADD, OWN_SCRATCH, OWN_SCRATCH, planes));
    keel_abacus_set_pmar(b, OWN_SCRATCH);
}

/* Any label since then may be reached with the PMAR elsewhere. */
static void return_to_stack(keel_buffer *b)
{
    if (has_arithmetic(b) || b->port_state > b->fence)
        return;
    emit(b, on_regs(AB_GET_COPY, OWN_SCRATCH, ZERO, ZERO));
    load_pmar(b, OWN_SCRATCH);
}

void keel_abacus_access_plane(keel_buffer *b, uint32_t stores, keel_reg reg, keel_address at)
{
    if (at.base == SP) {
        return_to_stack(b);
        emit(b, on_imm(stores ? AB_STORE : AB_LOAD, reg, ZERO, at.offset));
        return;
    }
    const keel_reg base = base_of(b, at);
    if (has_arithmetic(b)) {
        emit(b, on_imm(stores ? AB_STORE_AT : AB_LOAD_AT, reg, base, at.offset));
        return;
    }
    emit(b, on_imm(AB_POINT_PMAR, ZERO, base, at.offset));
    emit(b, on_imm(stores ? AB_STORE : AB_LOAD, reg, ZERO, 0));
    b->port_state = 0;
}

void keel_abacus_parallel(keel_buffer *b, keel_par_op op, keel_reg rd, const keel_reg in[3])
{
    /* clang-format off */
    static const uint8_t opcodes[KEEL_PAR_OP_COUNT] = {
        [KEEL_PAR_ADD] = AB_PADD,    [KEEL_PAR_SUB] = AB_PSUB,     [KEEL_PAR_MUL] = AB_PMUL,
        [KEEL_PAR_AND] = AB_PAND,    [KEEL_PAR_OR] = AB_POR,       [KEEL_PAR_XOR] = AB_PXOR,
        [KEEL_PAR_SHL] = AB_PSHL,    [KEEL_PAR_USHR] = AB_PSHR,    [KEEL_PAR_SSHR] = AB_PSAR,
        [KEEL_PAR_MIN] = AB_PMIN,    [KEEL_PAR_MAX] = AB_PMAX,     [KEEL_PAR_NEG] = AB_PNEG,
        [KEEL_PAR_NOT] = AB_PNOT,    [KEEL_PAR_ABS] = AB_PABS,     [KEEL_PAR_SELECT] = AB_PSEL,
        [KEEL_PAR_NORTH] = AB_NORTH, [KEEL_PAR_SOUTH] = AB_SOUTH,  [KEEL_PAR_WEST] = AB_WEST,
        [KEEL_PAR_EAST] = AB_EAST,   [KEEL_PAR_SUM] = AB_RSUM,     [KEEL_PAR_LEAST] = AB_RMIN,
        [KEEL_PAR_MOST] = AB_RMAX,   [KEEL_PAR_ALL] = AB_RAND,     [KEEL_PAR_ANY] = AB_ROR,
    };
    /* clang-format on */
    const keel_reg second = in[1] == KEEL_NO_REG ? ZERO : in[1];
    if (op == KEEL_PAR_SPLAT)
        emit(b, on_regs(AB_SPLAT, rd, ZERO, in[0]));
    else if (keel_par_compares(op))
        emit(b, with_x(on_regs(AB_PSET, rd, in[0], second), op - KEEL_PAR_EQ));
    else
        emit(b, with_x(on_regs((abacus_opcode)opcodes[op], rd, in[0], second),
                       op == KEEL_PAR_SELECT ? number_of(in[2]) : 0));
}
