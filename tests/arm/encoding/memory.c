/* Loads, stores and addresses. */
#include "dialect.h"

TestSuite(memory, .init = start_with_all);

/* The three formats of an access. */
enum {
    WORD = 1,
    HALF = 2,
    FLOAT = 4,
    INTEGER = WORD | HALF,
    ANY = INTEGER | FLOAT,
};

/* clang-format off */
static const struct {
    const char *mnemonic;
    uint8_t format;
} accesses[KEEL_OP_COUNT] = {
    [KEEL_OP_LOAD] =     {"ldr", WORD},  [KEEL_OP_STORE] =    {"str", WORD},
    [KEEL_OP_LOAD_U8] =  {"ldrb", WORD}, [KEEL_OP_STORE8] =   {"strb", WORD},
    [KEEL_OP_LOAD_U16] = {"ldrh", HALF}, [KEEL_OP_STORE16] =  {"strh", HALF},
    [KEEL_OP_LOAD_S8] =  {"ldrsb", HALF}, [KEEL_OP_LOAD_S16] = {"ldrsh", HALF},
};

/* The base is a, and the index is b. */
static const struct address_form {
    uint32_t formats;
    int32_t offset;
    bool has_index;
    uint8_t shift;
    const char *before;
    const char *operand;
} forms[] = {
    {ANY,          0,         false, 0, "",                       "{a}"},
    {ANY,          -4,        false, 0, "",                       "{a},#-4"},
    {INTEGER,      255,       false, 0, "",                       "{a},#255"},
    {INTEGER,      -255,      false, 0, "",                       "{a},#-255"},
    {FLOAT,        255,       false, 0, "add ip,{a},#3",          "ip,#252"},
    {WORD | FLOAT, 256,       false, 0, "",                       "{a},#256"},
    {HALF,         256,       false, 0, "add ip,{a},#256",        "ip"},
    {HALF,         -257,      false, 0, "sub ip,{a},#256",        "ip,#-1"},
    {WORD | FLOAT, 1020,      false, 0, "",                       "{a},#1020"},
    {WORD | FLOAT, -1020,     false, 0, "",                       "{a},#-1020"},
    {HALF | FLOAT, 1024,      false, 0, "add ip,{a},#1024",       "ip"},
    {HALF | FLOAT, -1028,     false, 0, "sub ip,{a},#1024",       "ip,#-4"},
    {WORD,         4095,      false, 0, "",                       "{a},#4095"},
    {WORD,         -4095,     false, 0, "",                       "{a},#-4095"},
    {ANY,          4096,      false, 0, "add ip,{a},#4096",       "ip"},
    {ANY,          -4100,     false, 0, "sub ip,{a},#4096",       "ip,#-4"},
    {ANY,          0x1002008, false, 0, "add ip,{a},#0x2000; add ip,ip,#0x1000000", "ip,#8"},
    {ANY,          INT32_MIN, false, 0, "sub ip,{a},#0x80000000", "ip"},
    {WORD,         INT32_MAX, false, 0, "add ip,{a},#0xff000; add ip,ip,#0xff00000; "
                                        "add ip,ip,#0x70000000",  "ip,#4095"},
    {INTEGER,      0,         true,  0, "",                       "{a},{b}"},
    {FLOAT,        0,         true,  0, "add ip,{a},{b}",         "ip"},
    {WORD,         0,         true,  3, "",                       "{a},{b},lsl #3"},
    {HALF | FLOAT, 0,         true,  1, "add ip,{a},{b},lsl #1",  "ip"},
    {ANY,          -8,        true,  2, "add ip,{a},{b},lsl #2",  "ip,#-8"},
    {ANY,          0x10008,   true,  0, "add ip,{a},{b}; add ip,ip,#0x10000", "ip,#8"},
};
/* clang-format on */

/* A turn also tries the registers that are not allocatable. */
static void draw_access(keel_type type, uint32_t turn)
{
    draw(KEEL_PTR, type);
    if (turn % 3 == 0)
        o.a = SP;
    if (turn < 2)
        o.d = port->classes[port->class_of[type]].scratch;
    else if (type == KEEL_F32 && turn < 10)
        o.d = (keel_reg)(S1 + turn - 2);
}

static void check_access(keel_op op, keel_type type, const struct address_form *form, uint32_t turn)
{
    const keel_rule *rule = rule_of(op, type);
    const bool traps = turn % 2;
    draw_access(type, turn);
    rule->access(
        buffer, rule->encoding | (traps ? KEEL_MAY_TRAP : 0), o.d,
        keel_at_index(o.a, form->has_index ? o.b : KEEL_NO_REG, form->shift, false, form->offset));

    const bool parks = o.d == IP && keel_family_of(op) == KEEL_FAMILY_STORE && *form->before;
    if (parks)
        expect("vmov d7,ip,r0; %s; vmov r0,s14", form->before);
    else
        expect("%s", form->before);
    expect("%s%s%s %s,[%s]", traps ? "!" : "", keel_type_is_float(type) ? "v" : "",
           accesses[op].mnemonic, parks ? "r0" : "{d}", form->operand);
    if (parks)
        expect("vmov ip,r0,d7");
}

static void check_rule(keel_op op, keel_type type)
{
    for (size_t i = 0; i < KEEL_COUNT(forms); i++)
        if (forms[i].formats & (keel_type_is_float(type) ? FLOAT : accesses[op].format))
            for (uint32_t turn = 0; turn < 24; turn++)
                check_access(op, type, &forms[i], turn);
}

Test(memory, every_access_takes_every_address_and_notes_its_trap)
{
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++) {
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
            if (keel_family_of(op) < KEEL_FAMILY_LOAD || !rule_of(op, type)->access)
                continue;
            cr_assert(accesses[op].format && !rule_of(op, type)->store_imm,
                      "nothing is expected of %s", keel_ops[op].name);
            check_rule(op, type);
        }
    }
    verify();
}

Test(memory, an_address_adds_its_index_and_then_its_offset_with_no_other_register)
{
    for (uint32_t i = 0; i < DRAWS; i++) {
        draw(KEEL_I32, KEEL_I32);
        port->address(buffer, KEEL_I32, o.d, keel_at(o.a, 0));
        expect("?mov {d},{a}");
        port->address(buffer, KEEL_I32, o.d, keel_at_index(o.a, o.b, 3, false, -8));
        expect("add {d},{a},{b},lsl #3; sub {d},{d},#8");
        port->address(buffer, KEEL_I32, o.d, keel_at_index(o.a, o.b, 1, true, 0));
        expect("add {d},{a},{b},lsl #1");
        port->address(buffer, KEEL_I32, o.d, keel_at(SP, 0x41414141));
        expect("add {d},sp,#0x41; add {d},{d},#0x4100; add {d},{d},#0x410000");
        expect("add {d},{d},#0x41000000");
    }
    port->address(buffer, KEEL_I32, SP, keel_at(SP, -16));
    expect("sub sp,sp,#16");
    verify();
}
