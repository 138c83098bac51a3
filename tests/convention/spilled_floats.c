/* The host's port, told that a float takes an integer register when the float ones run out. To C,
 * such a function has an integer parameter there, which holds the float's bits. */
#include <keel/asm_vm.h>
#include <keel/code.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <criterion/criterion.h>

#define EIGHT(x) x, x, x, x, x, x, x, x
#define SIGNATURE "(ptr, f64, f64, f64, f64, f64, f64, f64, f64, f32, i64, f64) -> i64"

enum {
    PARAMS = 12,
    SINGLE = 9, /* and the two after it are in integer registers too */
};

typedef uint64_t as_c_sees_it(void *self, EIGHT(double), uint32_t single, uint64_t integer,
                              uint64_t last);

static keel_target port;
static keel_heap *heap;

static void make_port(void)
{
    const keel_target *host = keel_target_host();
    const keel_convention *c = host ? &host->conventions[KEEL_CONV_C] : NULL;
    if (!c || sizeof(void *) != 8 || c->placing != KEEL_PLACE_BY_CLASS ||
        c->args[host->class_of[KEEL_F64]].count != 8)
        cr_skip_test("it needs a 64-bit host that passes eight floats by class");
    port = *host;
    port.conventions[KEEL_CONV_C].floats_spill_to_integers = true;
    heap = keel_heap_new(keel_host_space(), NULL, NULL);
}

static void free_heap(void)
{
    keel_heap_free(heap);
}

TestSuite(spilled_floats, .init = make_port, .fini = free_heap);

static uint64_t callee(void *self, double a, double b, double c, double d, double e, double f,
                       double g, double h, uint32_t single, uint64_t integer, uint64_t last)
{
    cr_expect(self && a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8);
    cr_expect_eq(single, 0x40400000, "3 as an f32, and not %#x", single);
    cr_expect_eq(last, UINT64_C(0x4014000000000000));
    return integer + 1;
}

/* The object's first function doubles the last two floats, and passes everything on. */
static void check_relay(const keel_object *object)
{
    keel_error error;
    const keel_code *code = keel_heap_place(heap, object, NULL, 0, &error);
    cr_assert(code, "%s", error.message);
    as_c_sees_it *relay = (as_c_sees_it *)keel_code_pointer(code, (keel_symbol){0});
    cr_expect_eq(relay((void *)(uintptr_t)callee, 1, 2, 3, 4, 5, 6, 7, 8, 0x3fc00000, 41,
                       UINT64_C(0x4004000000000000)),
                 42);
}

Test(spilled_floats, both_tiers_take_and_pass_them)
{
    static const char source[] =
        "func @relay(%to: ptr, %a: f64, %b: f64, %c: f64, %d: f64, %e: f64, %f: f64, %g: f64,"
        " %h: f64, %single: f32, %n: i64, %last: f64) -> i64 {\n"
        "    %x = add %single, %single\n"
        "    %y = add %last, %last\n"
        "    %r = call %to(%to, %a, %b, %c, %d, %e, %f, %g, %h, %x, %n, %y) as " SIGNATURE "\n"
        "    ret %r\n"
        "}";
    for (uint32_t is_opt = 0; is_opt < 2; is_opt++) {
        const keel_text_options options = {
            .compiler = {.target = &port,
                         .tier = is_opt ? KEEL_TIER_OPT : KEEL_TIER_FAST,
                         .checks_allocation = true}};
        keel_error error;
        keel_text *text = keel_text_read(source, strlen(source), &options, &error);
        cr_assert(text, "%s", error.message);
        check_relay(text->object);
        keel_text_free(text);
    }
}

Test(spilled_floats, the_assembler_takes_and_passes_them_whichever_register_has_the_callee)
{
    keel_asm *a = keel_asm_new(&port, 0, NULL, NULL);
    keel_reg regs[PARAMS + 1];
    for (uint32_t i = 1; i < PARAMS; i++)
        regs[i] = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_F64, PARAMS - i);
    regs[SINGLE + 1] = regs[PARAMS] = keel_asm_reg(a, KEEL_ROLE_SAVED, KEEL_I64, 0);
    for (uint32_t i = 0;
         (regs[0] = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, i)) != KEEL_NO_REG; i++) {
        keel_asm_reset(a);
        keel_asm_begin(a, keel_asm_declare_as(a, "relay", SIGNATURE));
        keel_asm_enter(a, keel_asm_all_saved(a), 0);
        keel_asm_receive(a, regs, PARAMS);
        keel_asm_binary(a, KEEL_OP_ADD, KEEL_F32, regs[SINGLE], regs[SINGLE], regs[SINGLE]);
        keel_asm_binary(a, KEEL_OP_ADD, KEEL_F64, regs[PARAMS - 1], regs[PARAMS - 1],
                        regs[PARAMS - 1]);
        keel_asm_call_reg_with(a, regs[0], SIGNATURE, regs, PARAMS + 1);
        keel_asm_return(a, &regs[PARAMS], 1);
        const keel_object *object = keel_asm_finish(a);
        cr_assert(object, "%s", keel_asm_error(a)->message);
        check_relay(object);
    }
    keel_asm_free(a);
}
