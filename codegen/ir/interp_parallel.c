/* Evaluates the operations on parallel values, a lane at a time. */
#include "ir/interp_parallel.h"

#include "ir/eval.h"

enum {
    LANE_BITS = 16
};

typedef int16_t lanes[KEEL_PAR_LANES];

/* clang-format off */
/* Sign-extending two lanes keeps their unsigned order too. */
static int32_t in_lane(keel_par_op op, int32_t a, int32_t b)
{
    const uint32_t count = (uint32_t)b % LANE_BITS;
    switch (op) {
    case KEEL_PAR_ADD: case KEEL_PAR_SUM:   return a + b;
    case KEEL_PAR_AND: case KEEL_PAR_ALL:   return a & b;
    case KEEL_PAR_OR:  case KEEL_PAR_ANY:   return a | b;
    case KEEL_PAR_MIN: case KEEL_PAR_LEAST: return a < b ? a : b;
    case KEEL_PAR_MAX: case KEEL_PAR_MOST:  return a > b ? a : b;
    case KEEL_PAR_SUB:  return a - b;
    case KEEL_PAR_MUL:  return a * b;
    case KEEL_PAR_XOR:  return a ^ b;
    case KEEL_PAR_SHL:  return (uint16_t)a << count;
    case KEEL_PAR_USHR: return (uint16_t)a >> count;
    case KEEL_PAR_SSHR: return a >> count;
    case KEEL_PAR_NEG:  return -a;
    case KEEL_PAR_NOT:  return ~a;
    case KEEL_PAR_ABS:  return a < 0 ? -a : a;
    default:
        return keel_eval_cond((keel_cond)(op - KEEL_PAR_EQ), KEEL_I32, (uint32_t)a, (uint32_t)b) ? -1 : 0;
    }
}

static int32_t lane_of(keel_par_op op, uint32_t n, const lanes a, const lanes b, const lanes c)
{
    const uint32_t row = n / KEEL_PAR_SIDE;
    const uint32_t column = n % KEEL_PAR_SIDE;
    switch (op) {
    case KEEL_PAR_SELECT: return a[n] ? b[n] : c[n];
    case KEEL_PAR_NORTH:  return row > 0 ? a[n - KEEL_PAR_SIDE] : 0;
    case KEEL_PAR_SOUTH:  return row < KEEL_PAR_SIDE - 1 ? a[n + KEEL_PAR_SIDE] : 0;
    case KEEL_PAR_WEST:   return column > 0 ? a[n - 1] : 0;
    case KEEL_PAR_EAST:   return column < KEEL_PAR_SIDE - 1 ? a[n + 1] : 0;
    default:              return in_lane(op, a[n], b[n]);
    }
}
/* clang-format on */

void keel_interp_parallel(keel_par_op op, uint64_t *out, const uint64_t *a, const uint64_t *b,
                          const uint64_t *c)
{
    const uint64_t *cells[] = {a, b, c};
    lanes in[KEEL_COUNT(cells)];
    memset(in, 0, sizeof in);
    for (uint32_t i = 0;
         op != KEEL_PAR_SPLAT && i < KEEL_COUNT(cells) && i < keel_par_ops[op].operand_count; i++)
        memcpy(in[i], cells[i], sizeof in[i]);
    if (keel_par_reduces(op)) {
        int32_t total = in[0][0];
        for (uint32_t n = 1; n < KEEL_PAR_LANES; n++)
            total = in_lane(op, total, in[0][n]);
        *out = (uint32_t)total;
        return;
    }
    lanes result;
    for (uint32_t n = 0; n < KEEL_PAR_LANES; n++)
        result[n] =
            (int16_t)(op == KEEL_PAR_SPLAT ? (int32_t)*a : lane_of(op, n, in[0], in[1], in[2]));
    memcpy(out, result, sizeof result);
}
