/* The facts about operations, conditions and trap causes, drawn from the tables of keel/op.h. */
#include <keel/op.h>

enum {
    TYPES_I32 = 1 << KEEL_I32,
    TYPES_I64 = 1 << KEEL_I64,
    TYPES_F32 = 1 << KEEL_F32,
    TYPES_F64 = 1 << KEEL_F64,
    TYPES_FLOAT = TYPES_F32 | TYPES_F64,
    TYPES_INTEGER = TYPES_I32 | TYPES_I64 | 1 << KEEL_PTR,
    TYPES_NUMBER = TYPES_INTEGER | TYPES_FLOAT,
    TYPES_WORD = TYPES_INTEGER | 1 << KEEL_REF,
    TYPES_ANY = TYPES_WORD | TYPES_FLOAT,
};

#define ALWAYS(type) KEEL_VOID, type, type, type, type, type, type
#define RESULTS_SAME KEEL_VOID, KEEL_I32, KEEL_I64, KEEL_F32, KEEL_F64, KEEL_PTR, KEEL_REF
#define RESULTS_TWIN KEEL_VOID, KEEL_F32, KEEL_F64, KEEL_I32, KEEL_I64, KEEL_REF, KEEL_PTR
#define RESULTS_VOID ALWAYS(KEEL_VOID)
#define RESULTS_I32 ALWAYS(KEEL_I32)
#define RESULTS_I64 ALWAYS(KEEL_I64)
#define RESULTS_F32 ALWAYS(KEEL_F32)
#define RESULTS_F64 ALWAYS(KEEL_F64)
#define RESULTS_PTR ALWAYS(KEEL_PTR)

#define OP(name, text, shape, operands, result) \
    {text, KEEL_SHAPE_##shape, TYPES_##operands, {RESULTS_##result}},
const keel_op_info keel_ops[KEEL_OP_COUNT] = {KEEL_OPS(OP)};

/* Each condition with its operands exchanged, its opposite, and its opposite on floats. */
#define KIN(swapped, opposite, on_floats) \
    KEEL_##swapped,                       \
    {                                     \
        KEEL_##opposite, KEEL_##on_floats \
    }
#define KIN_EQ KIN(EQ, NE, NE)
#define KIN_NE KIN(NE, EQ, EQ)
#define KIN_LT KIN(GT, GE, UGE)
#define KIN_GE KIN(LE, LT, ULT)
#define KIN_GT KIN(LT, LE, ULE)
#define KIN_LE KIN(GE, GT, UGT)
#define KIN_ULT KIN(UGT, UGE, GE)
#define KIN_UGE KIN(ULE, ULT, LT)
#define KIN_UGT KIN(ULT, ULE, LE)
#define KIN_ULE KIN(UGE, UGT, GT)
#define KIN_NO_BITS KIN(NO_BITS, ANY_BITS, ANY_BITS)
#define KIN_ANY_BITS KIN(ANY_BITS, NO_BITS, NO_BITS)
#define KIN_ADD_OVERFLOWS KIN(ADD_OVERFLOWS, ADD_FITS, ADD_FITS)
#define KIN_ADD_FITS KIN(ADD_FITS, ADD_OVERFLOWS, ADD_OVERFLOWS)
#define KIN_SUB_OVERFLOWS KIN(COND_END, SUB_FITS, SUB_FITS)
#define KIN_SUB_FITS KIN(COND_END, SUB_OVERFLOWS, SUB_OVERFLOWS)
#define KIN_MUL_OVERFLOWS KIN(MUL_OVERFLOWS, MUL_FITS, MUL_FITS)
#define KIN_MUL_FITS KIN(MUL_FITS, MUL_OVERFLOWS, MUL_OVERFLOWS)

#define COND(name, text, operands) {text, TYPES_##operands, KIN_##name},
const keel_cond_info keel_conds[KEEL_COND_END] = {KEEL_CONDS(COND) KEEL_OVERFLOW_CONDS(COND)};

#define RMW(name, text) text,
const char *const keel_rmw_names[KEEL_RMW_COUNT] = {KEEL_RMWS(RMW)};

const char *keel_cause_name(keel_cause cause)
{
    static const char *const names[] = {
        [KEEL_TRAP_UNREACHABLE] = "unreachable",
        [KEEL_TRAP_MEMORY] = "memory",
        [KEEL_TRAP_DIVIDE_BY_ZERO] = "divide_by_zero",
        [KEEL_TRAP_OVERFLOW] = "overflow",
        [KEEL_TRAP_INVALID_CONVERSION] = "invalid_conversion",
        [KEEL_TRAP_STACK_OVERFLOW] = "stack_overflow",
    };
    return cause < KEEL_COUNT(names) ? names[cause] : NULL;
}
