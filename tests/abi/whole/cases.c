/* What the generated cases are written in. */
#include "cases.h"

#include <stdarg.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef float f32;
typedef double f64;
typedef void *ptr;

/* NOLINTBEGIN(bugprone-macro-parentheses): these take types. */
#define SENT(index, type) (*(type *)sent[index])
#define SEE_INTEGER(index, value) (*(i64 *)seen[index] = +(value))
#define SEE_BYTES(index, value) (*(__typeof__(value) *)seen[index] = (value))
#define CALLER(n) static void caller##n(keel_c_function *callee)
#define CALL(n) ((__typeof__(&callee##n))callee)
#define CASE(n, group, signature, bytes)                                 \
    {                                                                    \
        group, signature, bytes, (keel_c_function *)callee##n, caller##n \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#include CASES

const size_t case_count = KEEL_COUNT(cases);
