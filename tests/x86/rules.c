/* The instructions that the port chooses for each operation. When a choice changes, change its row.
 *
 * Instructions are separated by "; ", and these stand for what the operands make of them:
 *     {d} {a} {b} {then} {else}    a register, as wide as the type; {d:8} is its low byte
 *     {rax} {rsp} {scratch} ...    the same, for a fixed register; {xmm} is the emitters' own
 *     {d:w}                        a register, as wide as the machine's word
 *     {i} {i:8} {-i}               the immediate, its low byte, its negation
 *     {high}                       its upper 32 bits
 *     {count} {-count}             the immediate modulo the type's width
 *     {m}                          the address
 *     {a+b} {a+i} {a*i} ...        the address that has this value
 *     {word} {s} {q}               DWORD or QWORD; s or d for a float; d or q, as in movd and movq
 *     {sign} {~sign} {top}         a float's sign bit, its other bits, and the sign's position
 *     {op} {cc} {!cc}              the row's mnemonic; that of the TEST row, and its opposite
 * And these stand for whole instructions:
 *     COPY x,y                     a mov or a movaps, unless x is y
 *     SAVE x, RESTORE x            a push and a pop, unless x is d or the clobbers are free
 *     CONST x,i                    the shortest of the three movs that can load a 64-bit register
 *     FLAGS                        the TEST row of the condition */
#include "rules.h"

#define SHIFTS "shl ushr=shr sshr=sar"
#define ROTATES "rotl=rol rotr=ror"
#define ALU "add sub and or xor mul=imul"
#define CARRYING "add_low=add add_high=adc sub_low=sub sub_high=sbb"
#define SSE "add sub mul fdiv=div"
#define ORDERS "eq=e ne lt=l ge gt=g le ult=b uge=ae ugt=a ule=be"
#define MASKS "no_bits=e any_bits=ne"

/* clang-format off */
#define KEEPING(text) "SAVE {rax:w}; SAVE {rdx:w}; " text "; RESTORE {rdx:w}; RESTORE {rax:w}"

#define DIVIDE(divisor, extend, op, result)                                     \
    KEEPING("COPY " divisor ",{b}; COPY {rax},{a}; " extend "; " op " " divisor \
            "; COPY {d},{" result "}")

#define WITH_MASK(name, when, load, op)                           \
    {REGS, name, (when) | X86_AVX, load "v" op " {d},{a},{xmm}"}, \
    {REGS, name, (when),           load "COPY {d},{a}; " op " {d},{xmm}"}
#define ONES(shift, count) "pcmpeqd {xmm},{xmm}; " shift "{q} {xmm}," count "; "
#define POOLED(mask) "movsd {xmm},QWORD PTR [=" mask "]; "

#define DIVISION(name, when, extend, op, result)                                     \
    {REGS, name, (when) | B_IS_RAX_OR_RDX, DIVIDE("{scratch}", extend, op, result)}, \
    {REGS, name, (when),                   DIVIDE("{b}", extend, op, result)}

#define ROUNDING(name, mode)                               \
    {REGS, name, X86_AVX, "vrounds{s} {d},{a},{a}," mode}, \
    {REGS, name, 0,       "COPY {d},{a}; rounds{s} {d},{a}," mode}

const rule_text rule_texts[] = {
    /* Floating point */
    {REGS, SSE,       FLOAT | X86_AVX,         "v{op}s{s} {d},{a},{b}"},
    {REGS, "add mul", FLOAT | D_IS_B,          "{op}s{s} {d},{a}"},
    {REGS, SSE,       FLOAT | D_IS_B | D_IS_A, "{op}s{s} {d},{b}"},
    {REGS, SSE,       FLOAT | D_IS_B,          "COPY {xmm},{b}; COPY {d},{a}; {op}s{s} {d},{xmm}"},
    {REGS, SSE,       FLOAT,                   "COPY {d},{a}; {op}s{s} {d},{b}"},
    {MEM,  SSE,       FLOAT | X86_AVX,         "v{op}s{s} {d},{a},{word} PTR {m}"},
    {MEM,  SSE,       FLOAT,                   "COPY {d},{a}; {op}s{s} {d},{word} PTR {m}"},

    WITH_MASK("neg", FLOAT | I386, ONES("psll", "{top}"), "xorps"),
    WITH_MASK("abs", FLOAT | I386, ONES("psrl", "0x1"),   "andps"),
    WITH_MASK("neg", FLOAT,        POOLED("{sign}"),      "xorps"),
    WITH_MASK("abs", FLOAT,        POOLED("{~sign}"),     "andps"),
    {REGS, "sqrt", X86_AVX,         "vsqrts{s} {d},{a},{a}"},
    {REGS, "sqrt", 0,               "COPY {d},{a}; sqrts{s} {d},{a}"},
    ROUNDING("nearest", "0x8"),
    ROUNDING("floor",   "0x9"),
    ROUNDING("ceil",    "0xa"),
    ROUNDING("trunc",   "0xb"),

    /* Conversions */
    {REGS, "promote=cvtss2sd demote=cvtsd2ss",   X86_AVX, "v{op} {d},{a},{a}"},
    {REGS, "promote=cvtss2sd demote=cvtsd2ss",   0,       "COPY {d},{a}; {op} {d},{a}"},
    {REGS, "s_to_f32=cvtsi2ss s_to_f64=cvtsi2sd", 0,      "xorps {d},{d}; {op} {d},{a}"},
    {REGS, "raw_to_s32",                         0,       "cvtts{s}2si {d:32},{a}"},
    {REGS, "raw_to_s64",                         0,       "cvtts{s}2si {d:64},{a}"},
    {REGS, "bitcast",                            0,       "mov{q} {d},{a}"},
    {REGS, "s_to_ptr u_to_ptr",                  I386,    "mov {d},{a}"},
    {REGS, "s_to_i64 u_to_i64 s_to_ptr u_to_ptr", I64,    "COPY {d},{a}"},
    {REGS, "s_to_i64 s_to_ptr sext32",           0,       "movsxd {d:64},{a:32}"},
    {REGS, "u_to_i64 u_to_ptr wrap",             0,       "mov {d:32},{a:32}"},
    {REGS, "sext8",                        A_HAS_NO_BYTE, "mov ecx,{a}; movsx {d},cl"},
    {REGS, "sext8",                              0,       "movsx {d},{a:8}"},
    {REGS, "sext16",                             0,       "movsx {d},{a:16}"},

    /* Integer arithmetic and logic */
    {REGS, "copy",                       0,               "COPY {d},{a}"},
    {REGS, "neg not bswap",              0,               "COPY {d},{a}; {op} {d}"},
    {REGS, "clz=lzcnt ctz=tzcnt popcnt", 0,               "{op} {d},{a}"},
    {REGS, "add",                        A_IS_PLAIN_BASE, "lea {d},{a+b}"},
    {REGS, "add",                        B_IS_PLAIN_BASE, "lea {d},{b+a}"},
    {REGS, "sub",                        D_IS_B | D_IS_A, "sub {d},{b}"},
    {REGS, "sub",                        D_IS_B,          "neg {d}; add {d},{a}"},
    {REGS, ALU,                          D_IS_B,          "{op} {d},{a}"},
    {REGS, ALU,                          0,               "COPY {d},{a}; {op} {d},{b}"},

    {IMM, "add sub", IMM_ZERO,       "lea {d},[{a:w}+0x0]"},
    {IMM, "sub", NEGATED_IMM_WIDE,   "CONST r11,{-i}; COPY {d},{a}; add {d},r11"},
    {IMM, "sub", 0,                  "lea {d},{a-i}"},
    {IMM, "and", IMM_FF | A_HAS_NO_BYTE, "COPY {d},{a}; and {d},{i}"},
    {IMM, "and", IMM_FF,             "movzx {d:32},{a:8}"},
    {IMM, "and", IMM_FFFF,           "movzx {d:32},{a:16}"},
    {IMM, "and", IMM_FFFFFFFF,       "mov {d:32},{a:32}"},
    {IMM, ALU,   IMM_WIDE,           "CONST r11,{i}; COPY {d},{a}; {op} {d},r11"},
    {IMM, "add", 0,                  "lea {d},{a+i}"},
    {IMM, "mul", IMM_3_5_OR_9,       "lea {d},{a*i}"},
    {IMM, "mul", 0,                  "imul {d},{a},{i}"},
    {IMM, ALU,   0,                  "COPY {d},{a}; {op} {d},{i}"},

    {MEM, ALU, D_IN_ADDRESS, "COPY {scratch},{a}; {op} {scratch},{word} PTR {m}; "
                             "COPY {d},{scratch}"},
    {MEM, ALU, 0,            "COPY {d},{a}; {op} {d},{word} PTR {m}"},

    /* The halves of 64-bit values. None of these moves may touch the carry. */
    {REGS, CARRYING,                   D_IS_A,       "{op} {d},{b}"},
    {REGS, "add_low=add add_high=adc", D_IS_B,       "{op} {d},{a}"},
    {REGS, CARRYING,                   D_IS_B,       "mov ecx,{b}; mov {d},{a}; {op} {d},ecx"},
    {REGS, CARRYING,                   0,            "mov {d},{a}; {op} {d},{b}"},
    {IMM,  CARRYING,                   0,            "COPY {d},{a}; {op} {d},{i}"},
    {MEM,  CARRYING,                   D_IN_ADDRESS, "mov ecx,{a}; {op} ecx,DWORD PTR {m}; "
                                                     "mov {d},ecx"},
    {MEM,  CARRYING,                   0,            "COPY {d},{a}; {op} {d},DWORD PTR {m}"},
    {REGS, "mul_high",    B_IS_RAX, KEEPING("mul {a}; COPY {d},edx")},
    {REGS, "mul_high",    0,        KEEPING("COPY eax,{a}; mul {b}; COPY {d},edx")},
    {REGS, "join_f64",    0,        "movd {d},{a}; movd xmm7,{b}; unpcklps {d},xmm7"},
    {REGS, "low_of_f64",  0,        "movd {d:32},{a}"},
    {REGS, "high_of_f64", 0,        "pshufd xmm7,{a},0x1; movd {d:32},xmm7"},

    /* Shifts */
    {REGS, SHIFTS,             X86_BMI2,          "{op}x {d},{a},{b}"},
    {REGS, SHIFTS " " ROTATES, I386,              "mov ecx,{b}; COPY {d},{a}; {op} {d},cl"},
    {REGS, SHIFTS " " ROTATES, D_IS_RCX,          "COPY {scratch},{a}; COPY ecx,{b:32}; "
                                                  "{op} {scratch},cl; COPY {d},{scratch}"},
    {REGS, SHIFTS " " ROTATES, B_IS_RCX,          "COPY {d},{a}; {op} {d},cl"},
    {REGS, SHIFTS " " ROTATES, D_IS_B,            "SAVE rcx; COPY {scratch},{a}; mov ecx,{b:32}; "
                                                  "{op} {scratch},cl; COPY {d},{scratch}; "
                                                  "RESTORE rcx"},
    {REGS, SHIFTS " " ROTATES, 0,                 "SAVE rcx; COPY {d},{a}; mov ecx,{b:32}; "
                                                  "{op} {d},cl; RESTORE rcx"},
    {IMM,  "rotr",             X86_BMI2,          "rorx {d},{a},{count}"},
    {IMM,  "rotl",             X86_BMI2,          "rorx {d},{a},{-count}"},
    {IMM,  SHIFTS " " ROTATES, 0,                 "COPY {d},{a}; {op} {d},{count}"},

    /* Division */
    DIVISION("raw_sdiv", I32, "cdq",         "idiv", "rax"),
    DIVISION("raw_sdiv", I64, "cqo",         "idiv", "rax"),
    DIVISION("raw_srem", I32, "cdq",         "idiv", "rdx"),
    DIVISION("raw_srem", I64, "cqo",         "idiv", "rdx"),
    DIVISION("raw_udiv", 0,   "xor edx,edx", "div",  "rax"),
    DIVISION("raw_urem", 0,   "xor edx,edx", "div",  "rdx"),

    /* Loads and stores */
    {ACCESS, "load=fld store=fstp", D_IS_ST0,      "{op} {word} PTR {m}"},
    {ACCESS, "store8",              D_HAS_NO_BYTE, "mov ecx,{d}; mov BYTE PTR {m},cl"},

    {ACCESS, "load",     FLOAT, "movs{s} {d},{word} PTR {m}"},
    {ACCESS, "load",     0,     "mov {d},{word} PTR {m}"},
    {ACCESS, "load_u8",  0,     "movzx {d:32},BYTE PTR {m}"},
    {ACCESS, "load_s8",  0,     "movsx {d},BYTE PTR {m}"},
    {ACCESS, "load_u16", 0,     "movzx {d:32},WORD PTR {m}"},
    {ACCESS, "load_s16", 0,     "movsx {d},WORD PTR {m}"},
    {ACCESS, "load_u32", 0,     "mov {d:32},DWORD PTR {m}"},
    {ACCESS, "load_s32", 0,     "movsxd {d},DWORD PTR {m}"},
    {ACCESS, "store",    FLOAT, "movs{s} {word} PTR {m},{d}"},
    {ACCESS, "store",    0,     "mov {word} PTR {m},{d}"},
    {ACCESS, "store8",   0,     "mov BYTE PTR {m},{d:8}"},
    {ACCESS, "store16",  0,     "mov WORD PTR {m},{d:16}"},
    {ACCESS, "store32",  0,     "mov DWORD PTR {m},{d:32}"},

    {STORE_IMM, "store",   IMM_WIDE, "CONST r11,{i}; mov QWORD PTR {m},r11"},
    {STORE_IMM, "store",   0,        "mov {word} PTR {m},{i}"},
    {STORE_IMM, "store8",  0,        "mov BYTE PTR {m},{i:8}"},
    {STORE_IMM, "store16", 0,        "mov WORD PTR {m},{i:16}"},
    {STORE_IMM, "store32", 0,        "mov DWORD PTR {m},{i:32}"},

    /* Conditions, each with its condition code */
    {TEST, "eq=ne ne=e",              FLOAT,           "COPY {xmm},{a}; cmpeqs{s} {xmm},{b}; "
                                                       "movd {scratch:32},{xmm}; "
                                                       "test {scratch:32},{scratch:32}"},
    {TEST, "gt=a ge=ae ult=b ule=be", FLOAT,           "ucomis{s} {a},{b}"},
    {TEST, "lt=a le=ae ugt=b uge=be", FLOAT,           "ucomis{s} {b},{a}"},
    {TEST, MASKS,                     NO_B | IMM_WIDE, "CONST r11,{i}; test r11,{a}"},
    {TEST, MASKS,                NO_B | A_HAS_NO_BYTE, "test {a},{i}"},
    {TEST, MASKS,                     NO_B | IMM_BYTE, "test {a:8},{i}"},
    {TEST, MASKS,                     NO_B,            "test {a},{i}"},
    {TEST, MASKS,                     0,               "test {b},{a}"},
    {TEST, ORDERS,                    NO_B | IMM_WIDE, "CONST r11,{i}; cmp {a},r11"},
    {TEST, ORDERS,                    NO_B | IMM_ZERO, "test {a},{a}"},
    {TEST, ORDERS,                    NO_B,            "cmp {a},{i}"},
    {TEST, ORDERS,                    0,               "cmp {a},{b}"},

    /* The hooks. A branch here is to the next line, and a selected integer is a word. */
    {HOOK, "branch",   0,                       "FLAGS; j{cc} @+1"},
    {HOOK, "compare",  D_HAS_NO_BYTE,           "FLAGS; set{cc} cl; movzx {d:32},cl"},
    {HOOK, "compare",  D_IS_A,                  "FLAGS; set{cc} {d:8}; movzx {d:32},{d:8}"},
    {HOOK, "compare",  D_IS_B,                  "FLAGS; set{cc} {d:8}; movzx {d:32},{d:8}"},
    {HOOK, "compare",  0,                       "xor {d:32},{d:32}; FLAGS; set{cc} {d:8}"},
    {HOOK, "select",   FLOAT_VALUE | D_IS_THEN, "FLAGS; j{cc} @+2; movaps {d},{else}"},
    {HOOK, "select",   FLOAT_VALUE,             "FLAGS; COPY {d},{else}; j{!cc} @+2; "
                                                "movaps {d},{then}"},
    {HOOK, "select",   D_IS_THEN,               "FLAGS; cmov{!cc} {d:w},{else:w}"},
    {HOOK, "select",   0,                       "FLAGS; COPY {d:w},{else:w}; "
                                                "cmov{cc} {d:w},{then:w}"},
    {HOOK, "address",  0,                       "lea {d},{m}"},
    {HOOK, "constant", FLOAT | IMM_ZERO,        "xorps {d},{d}"},
    {HOOK, "constant", FLOAT | I386 | IMM_HIGH_ZERO, "mov ecx,{i:32}; movd {d},ecx"},
    {HOOK, "constant", FLOAT | I386 | IMM_LOW_ZERO,  "mov ecx,{high}; movd {d},ecx; "
                                                     "psllq {d},0x20"},
    {HOOK, "constant", FLOAT | I386,            "mov ecx,{i:32}; movd {d},ecx; mov ecx,{high}; "
                                                "movd xmm7,ecx; unpcklps {d},xmm7"},
    {HOOK, "constant", I32 | I386,              "mov {d},{i}"},
    {HOOK, "constant", FLOAT,                   "movsd {d},QWORD PTR [={i}]"},
    {HOOK, "constant", IMM_ZERO,                "xor {d:32},{d:32}"},
    {HOOK, "constant", I32,                     "mov {d},{i}"},
    {HOOK, "constant", 0,                       "CONST {d},{i}"},
    {0},
};
/* clang-format on */
