/* C's structs and variadic calls among the other features: text, traps, walks and the assembler. */
#include "support.h"

#include <keel/asm.h>
#include <keel/ir.h>

#include <stdio.h>
#include <stdlib.h>

#define EACH_TIER(tier) \
    for (const keel_tier *tier = tiers; tier < tiers + tier_count; tier++) /* NOLINT */

static const char library_calls[] =
    "import @div(i32, i32) -> {i32, i32}\n"
    "import @snprintf(ptr, ptr, ptr, ..., i32, f64, i32, i64) -> i32\n"
    "\n"
    "func @show(%0: ptr, %1: ptr, %2: {i32[2]}, %3: u8) -> i32 {\n"
    "    slot &s0: 8 align 4\n"
    "    %4: i32 = load [%2]\n"
    "    %5: i32 = load [%2 + 4]\n"
    "    %6 = &s0\n"
    "    call @div(%4, %5, %6)\n"
    "    %7: i32 = load [%6]\n"
    "    %8: i32 = load [%6 + 4]\n"
    "    %9 = u_to_i64 %3\n"
    "    %10 = call @snprintf(%0, 64, %1, %7, 0.5, %8, %9)\n"
    "    ret %10\n"
    "}\n"
    "\n"
    "func @forward(%0: ptr, ..., %1: f64) -> %2: {i8, {f64[2]}} {\n"
    "    call %0(%0, %1, %2) as (ptr, ..., f64) -> {i8, {f64[2]}}\n"
    "    ret\n"
    "}\n";

static const keel_binding library[] = {
    {"div", "(i32,i32)->{ i32,i32 }", (keel_c_function *)div, 0},
    {"snprintf", "(ptr, ptr, ptr, ..., i32, f64, i32, i64) -> i32", (keel_c_function *)snprintf, 0},
};

Test(c_abi, text_calls_div_and_snprintf)
{
    EACH_TIER(tier)
    {
        char line[64] = "";
        const int32_t pair[] = {47, 5};
        const uint64_t args[] = {(uintptr_t)line, (uintptr_t) "%d %.2f %d %lld", (uintptr_t)pair,
                                 0x1ff};
        uint64_t length = 0;
        keel_code *code = place_text(library_calls, options_for(*tier), library, 2);
        cr_assert_eq(invoke(keel_code_find(code, "show"), args, &length), KEEL_TRAP_NONE);
        cr_expect_str_eq(line, "9 0.50 2 255");
        cr_expect_eq(length, strlen(line));
    }
}

/* Where a caller must count its floats in a register, any leftover but zero would pass for that.
 * The register is also the result's, so the call before leaves it zero. */
Test(c_abi, a_variadic_call_counts_its_floats_whatever_came_before)
{
    static const char source[] = "import @abs(i32) -> i32\n"
                                 "import @sprintf(ptr, ptr, ..., f64) -> i32\n"
                                 "export func @show(%line: ptr, %format: ptr, %x: f64) {\n"
                                 "    call @abs(0)\n"
                                 "    call @sprintf(%line, %format, %x)\n"
                                 "    ret\n"
                                 "}\n";
    const keel_binding bindings[] = {
        {"abs", "(i32) -> i32", (keel_c_function *)abs, 0},
        {"sprintf", "(ptr, ptr, ..., f64) -> i32", (keel_c_function *)sprintf, 0}};
    EACH_TIER(tier)
    {
        /* Each tier has its own number, as the last one's is still on the stack. */
        const double number = 1234.5 + (double)(tier - tiers);
        char line[400] = "";
        uint64_t args[] = {(uintptr_t)line, (uintptr_t) "%.1f", 0};
        memcpy(&args[2], &number, sizeof number);
        keel_code *code = place_text(source, options_for(*tier), bindings, KEEL_COUNT(bindings));
        cr_assert_eq(invoke(keel_code_find(code, "show"), args, NULL), KEEL_TRAP_NONE);
        cr_expect(strtod(line, NULL) == number, "%s: %s", tier_name(*tier), line);
    }
}

/* So IR that an image keeps has nothing of the layout on the host that made it. */
Test(c_abi, text_prints_as_it_was_written)
{
    keel_error error;
    keel_printer *printer = keel_printer_new(NULL, NULL);
    const keel_text_options options = {
        .file_name = "text",
        .compiler = {.tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer}};
    keel_text *text = keel_text_read(library_calls, strlen(library_calls), &options, &error);
    cr_assert_not_null(text, "%s", error.message);
    cr_expect_str_eq(keel_printer_text(printer, text->compiler, NULL, 0, NULL), library_calls);
    keel_text_free(text);
    keel_printer_free(printer);
}

Test(c_abi, a_binding_with_another_struct_is_refused)
{
    keel_error error;
    const keel_text_options options = {.file_name = "text", .compiler.tier = KEEL_TIER_INTERP};
    keel_text *text = keel_text_read(library_calls, strlen(library_calls), &options, NULL);
    keel_binding bindings[] = {library[0], library[1]};
    bindings[0].signature = "(i32, i32) -> {i32[2]}";
    cr_assert_null(keel_heap_place(test_heap(), text->object, bindings, 2, &error));
    cr_expect(strstr(error.message, "div") && strstr(error.message, "{i32[2]}"), "%s",
              error.message);
    keel_text_free(text);
}

/* ---- Frames whose callees pop an address, or return past a mark ---- */

static keel_anchor anchor;

typedef struct trail {
    char initials[40];
} trail;

static bool add_initial(const keel_function_info *function, keel_addr pc, void *user)
{
    (void)pc;
    strncat(((trail *)user)->initials, function->name, 1);
    return true;
}

static trail walk(void)
{
    trail t = {""};
    keel_walk(&anchor, add_initial, &t);
    return t;
}

static const char nested[] = "import @walk() -> {u8[40]}\n"
                             "func @inner(%anchor: ptr, %traps: bool) -> %out: {u8[40]} {\n"
                             "    trap_if %traps, 77\n"
                             "    call_out %anchor, @walk(%out)\n"
                             "    ret\n"
                             "}\n"
                             "func @outer(%anchor: ptr, %traps: bool) -> %out: {u8[40]} {\n"
                             "    call @inner(%anchor, %traps, %out)\n"
                             "    ret\n"
                             "}\n";

Test(c_abi, walks_and_traps_pass_through_calls_that_return_structs)
{
    const keel_binding binding = {"walk", "() -> {u8[40]}", (keel_c_function *)walk, 0};
    EACH_TIER(tier)
    {
        const keel_code *code = place_text(nested, options_for(*tier), &binding, 1);
        for (uint64_t traps = 0; traps < 2; traps++) {
            trail t = {"none"};
            const uint64_t args[] = {(uintptr_t)&anchor, traps, (uintptr_t)&t};
            keel_invocation call = {
                .function = keel_code_find(code, "outer"), .args = args, .anchor = &anchor};
            cr_expect_eq(keel_invoke(test_heap(), &call, NULL), traps ? KEEL_TRAPPED : KEEL_OK);
            cr_expect_eq(call.cause, 77 * traps);
            cr_expect_str_eq(t.initials, traps ? "none" : "io");
        }
    }
}

/* ---- The largest struct ---- */

typedef struct largest {
    uint8_t bytes[KEEL_MAX_STRUCT_BYTES];
} largest;

static int32_t ends_of(largest whole)
{
    return whole.bytes[0] << 8 | whole.bytes[KEEL_MAX_STRUCT_BYTES - 1];
}

Test(c_abi, the_largest_struct_is_passed_on)
{
    static const char text[] = "import @ends_of({u8[65535]}) -> i32\n"
                               "func @f(%whole: {u8[65535]}) -> i32 {\n"
                               "    %ends = call @ends_of(%whole)\n"
                               "    ret %ends\n"
                               "}\n";
    static _Alignas(8) largest whole = {{1, [KEEL_MAX_STRUCT_BYTES - 1] = 2}};
    const keel_binding binding = {"ends_of", "({u8[65535]}) -> i32", (keel_c_function *)ends_of, 0};
    EACH_TIER(tier)
    {
        uint64_t bits = (uintptr_t)&whole;
        invoke(keel_code_find(place_text(text, options_for(*tier), &binding, 1), "f"), &bits,
               &bits);
        cr_expect_eq(bits, 0x102);
    }
}

/* ---- The assembler ---- */

static uint64_t sum(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f,
                    uint32_t g, uint32_t h, uint32_t i)
{
    return (uint64_t)a + b + c + d + e + f + g + h + i;
}

static uint32_t high_half_of_sum(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e,
                                 uint32_t f, uint32_t g, uint32_t h, uint32_t i)
{
    return (uint32_t)(sum(a, b, c, d, e, f, g, h, i) >> 32) | UINT32_C(1) << 31;
}

Test(c_abi, the_assembler_passes_a_u32)
{
    require_port();
    const keel_binding binding = {"high", "(u32, u32, u32, u32, u32, u32, u32, u32, u32) -> u32",
                                  (keel_c_function *)high_half_of_sum, 0};
    keel_asm *a = keel_asm_new(keel_target_host(), keel_host_features(), NULL, NULL);
    const keel_symbol import = keel_asm_import(a, binding.name, binding.signature);
    const keel_symbol f = keel_asm_declare_as(a, "f", "(u32) -> u32");
    keel_reg regs[10];
    memset(regs, keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_I32, 0), sizeof regs);
    keel_asm_begin(a, f);
    keel_asm_enter(a, 0, 0);
    keel_asm_receive(a, regs, 1);
    keel_asm_call_with(a, import, regs, 10);
    keel_asm_return(a, regs, 1);
    const keel_object *object = keel_asm_finish(a);
    cr_assert_not_null(object, "%s", keel_asm_error(a)->message);
    uint32_t (*function)(uint32_t) =
        (uint32_t(*)(uint32_t))keel_code_pointer(place(object, &binding, 1), f);
    const volatile uint64_t result = function(0x80000000);
    cr_expect_eq(result, 0x80000004);
    keel_asm_free(a);
}
