/* KEEL_IN_FIELDS_OR_WORDS, in a copy of the host's port that classes every struct so. The other
 * side of each call has the plain signature that the struct should come to. */
#include "support.h"

#include <keel/c_abi.h>

#include <stdio.h>

typedef struct mixed {
    float x;
    uint8_t n;
} mixed;

static keel_struct_class classify(const keel_struct_facts *facts)
{
    (void)facts;
    return (keel_struct_class){.way = KEEL_IN_FIELDS_OR_WORDS};
}

static keel_c_abi abi;
static keel_target port;

static void copy_port(void)
{
    require_port();
    port = *keel_target_host();
    if (!port.c_abi || port.machine->word_size != 8 ||
        port.machine->byte_order != KEEL_LITTLE_ENDIAN ||
        port.conventions[KEEL_CONV_C].placing != KEEL_PLACE_BY_CLASS)
        cr_skip_test("the cases are for little-endian words of 8 bytes that are placed by class");
    abi = *port.c_abi;
    abi.classify = classify;
    port.c_abi = &abi;
}

/* @f takes the address of a `mixed`, and gives an i64. */
static void check(const char *source, uint64_t expected)
{
    for (size_t i = 1; i < tier_count; i++) {
        keel_compiler_options options = options_for(tiers[i]);
        options.target = &port;
        const mixed value = {1.0F, 0x87};
        const uint64_t address = (uintptr_t)&value;
        uint64_t result = 0;
        keel_code *code = place_text(source, options, NULL, 0);
        cr_assert_eq(invoke(keel_code_find(code, "f"), &address, &result), KEEL_TRAP_NONE);
        cr_expect_eq(result, expected, "%s: %#llx", tier_name(tiers[i]),
                     (unsigned long long)result);
    }
}

Test(fields, each_takes_the_low_end_of_a_register_of_its_class)
{
    copy_port();
    check("func @echo(%x: f32, %n: i32) -> i64 {\n"
          "    %bits = bitcast %x\n    %byte = and %n, 255\n    %sum = add %bits, %byte\n"
          "    %wide = u_to_i64 %sum\n    ret %wide\n}\n"
          "func @f(%p: ptr) -> i64 {\n"
          "    %r = call @echo(%p) as ({f32, u8}) -> i64\n    ret %r\n}\n",
          0x3f800087);
}

Test(fields, they_come_back_as_they_went)
{
    copy_port();
    check("func @echo(%s: {f32, u8}) -> %out: {f32, u8} {\n"
          "    %x: i32 = load [%s]\n    %n: i32 = load_u8 [%s + 4]\n"
          "    store [%out], %x\n    store8 [%out + 4], %n\n    ret\n}\n"
          "func @f(%p: ptr) -> i64 {\n"
          "    slot &r: 8 align 8\n    store [&r], 0:i64\n    call @echo(%p, &r)\n"
          "    %r: i64 = load [&r]\n    ret %r\n}\n",
          UINT64_C(0x873f800000));
}

Test(fields, they_travel_as_a_word_once_the_float_registers_are_taken)
{
    copy_port();
    static const char types[] = "f64,f64,f64,f64,f64,f64,f64,f64,f64,f64,f64,f64,f64,f64,f64,f64,";
    static const char zeros[] = "0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,";
    const int length = 4 * port.conventions[KEEL_CONV_C].args[port.class_of[KEEL_F64]].count;
    char source[512];
    snprintf(source, sizeof source,
             "func @echo(%%word: i64) -> i64 {\n"
             "    %%used = and %%word, 0xffffffffff\n    ret %%used\n}\n"
             "func @f(%%p: ptr) -> i64 {\n"
             "    %%r = call @echo(%.*s %%p) as (%.*s {f32, u8}) -> i64\n    ret %%r\n}\n",
             length, zeros, length, types);
    check(source, UINT64_C(0x873f800000));
}
