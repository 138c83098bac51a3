/* What the tests of RISC-V's encodings share. In their text, {a:w} is no register but the suffix of
 * an instruction on a's type: w for an i32, and none for an i64. Likewise {a:f} is s or d. */
#ifndef KEEL_TESTS_RISCV_DIALECT_H
#define KEEL_TESTS_RISCV_DIALECT_H

#include "assembly/expect.h"

enum {
    SP = 2,
    T5 = 30,
    T6 = 31,
    F0 = 32,
};

enum {
    ZBA = 1,
    ZBB = 2,
};

#endif
