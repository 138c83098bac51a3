/* Generated code as the caller and the callee of code from the C compiler and from libffi. */
#include <keel/code.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <criterion/criterion.h>
#include <ffi.h>
#include <stdio.h>

static keel_heap *heap;

static void open_heap(void)
{
    heap = keel_heap_new(keel_host_space(), NULL, NULL);
    cr_assert_not_null(heap);
}

static void close_heap(void)
{
    keel_heap_free(heap);
}

TestSuite(abi, .init = open_heap, .fini = close_heap);

/* The function @f of a source whose one import, if any, is @g. */
static keel_c_function *compiled(keel_c_function *g, const char *format, ...) KEEL_PRINTF(2, 3);
static keel_c_function *compiled(keel_c_function *g, const char *format, ...)
{
    char source[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(source, sizeof source, format, arguments);
    va_end(arguments);

    const keel_text_options options = {.compiler.target = keel_target_host()};
    keel_error error = {0};
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert_not_null(text, "%s", error.message);
    const keel_object *object = text->object;
    const keel_binding binding = {"g", g ? object->imports[0].signature : NULL, g, 0};
    const keel_code *code = keel_heap_place(heap, object, &binding, g != NULL, &error);
    cr_assert_not_null(code, "%s", error.message);
    keel_c_function *f = keel_code_pointer(code, (keel_symbol){text->symbol_count - 1});
    keel_text_free(text);
    return f;
}

/* Bit n is set if the x87's register n is in use. */
static uint8_t x87_in_use(void)
{
    _Alignas(16) uint8_t state[512];
    __asm__ volatile("fxsave %0" : "=m"(state) : : "memory");
    return state[4];
}

/* ---- Each type, as an argument and as the result ---- */

/* The doublewords lie 4 bytes off a multiple of 8, where other ABIs would pad. */
typedef struct mixed {
    int32_t i32;
    int64_t i64;
    double f64;
    float f32;
} mixed;

#define PARAMS "(%%i32: i32, %%i64: i64, %%f64: f64, %%f32: f32)"
#define TYPES "(i32, i64, f64, f32)"

static mixed sample = {-7, 0x0123456789abcdef, 1.0 / 3, 0.1F};
static void *sample_fields[] = {&sample.i32, &sample.i64, &sample.f64, &sample.f32};
static ffi_type *ffi_types[] = {&ffi_type_sint32, &ffi_type_sint64, &ffi_type_double,
                                &ffi_type_float};
static const char *const names[] = {"i32", "i64", "f64", "f32"};

static keel_c_function *picker(size_t which)
{
    return compiled(NULL, "func @f" PARAMS " -> %s {\n ret %%%s\n}", names[which], names[which]);
}

/* Stores what `callee` returns for the sample. */
static void call_from_keel(keel_c_function *callee, size_t which, void *result)
{
    keel_c_function *f = compiled(callee,
                                  "import @g" TYPES " -> %s\nfunc @f(%%p: ptr) {\n"
                                  " %%r = call @g(-7, 0x0123456789abcdef, %a, %a)\n"
                                  " store [%%p], %%r\n ret\n}",
                                  names[which], sample.f64, (double)sample.f32);
    ((void (*)(void *))f)(result);
}

static void check_result(size_t which, const void *result)
{
    cr_assert_eq(memcmp(result, sample_fields[which], ffi_types[which]->size), 0, "%s",
                 names[which]);
    cr_assert_eq(x87_in_use(), 0, "%s", names[which]);
}

#define CALL_FROM_C(type, function)                                                            \
    ((type(*)(int32_t, int64_t, double, float))(function))(sample.i32, sample.i64, sample.f64, \
                                                           sample.f32)

Test(abi, c_calls_keel_with_each_type)
{
    check_result(0, &(int32_t){CALL_FROM_C(int32_t, picker(0))});
    check_result(1, &(int64_t){CALL_FROM_C(int64_t, picker(1))});
    check_result(2, &(double){CALL_FROM_C(double, picker(2))});
    check_result(3, &(float){CALL_FROM_C(float, picker(3))});
}

#define PICK_IN_C(type, field)                                                \
    static type pick_##field(int32_t i32, int64_t i64, double f64, float f32) \
    {                                                                         \
        return (mixed){i32, i64, f64, f32}.field;                             \
    }
PICK_IN_C(int32_t, i32)
PICK_IN_C(int64_t, i64)
PICK_IN_C(double, f64)
PICK_IN_C(float, f32)

Test(abi, keel_calls_c_with_each_type)
{
    keel_c_function *const pickers[] = {FFI_FN(pick_i32), FFI_FN(pick_i64), FFI_FN(pick_f64),
                                        FFI_FN(pick_f32)};
    for (size_t which = 0; which < KEEL_COUNT(names); which++) {
        uint64_t result = 0;
        call_from_keel(pickers[which], which, &result);
        check_result(which, &result);
    }
}

static ffi_cif interface_of(size_t which)
{
    ffi_cif cif;
    cr_assert_eq(
        ffi_prep_cif(&cif, FFI_DEFAULT_ABI, KEEL_COUNT(ffi_types), ffi_types[which], ffi_types),
        FFI_OK);
    return cif;
}

Test(abi, libffi_calls_keel_with_each_type)
{
    for (size_t which = 0; which < KEEL_COUNT(names); which++) {
        ffi_cif cif = interface_of(which);
        uint64_t result = 0;
        ffi_call(&cif, picker(which), &result, sample_fields);
        check_result(which, &result);
    }
}

static void pick_in_closure(ffi_cif *cif, void *result, void **args, void *which)
{
    memcpy(result, args[*(const size_t *)which], cif->rtype->size);
}

Test(abi, keel_calls_a_closure_of_libffi_with_each_type)
{
    for (size_t which = 0; which < KEEL_COUNT(names); which++) {
        ffi_cif cif = interface_of(which);
        void *entry = NULL;
        ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &entry);
        cr_assert_not_null(closure);
        cr_assert_eq(ffi_prep_closure_loc(closure, &cif, pick_in_closure, &which, entry), FFI_OK);
        uint64_t result = 0;
        call_from_keel(FFI_FN(entry), which, &result);
        check_result(which, &result);
        ffi_closure_free(closure);
    }
}

/* ---- The x87's stack ---- */

static uint32_t calls;
static uint8_t used_on_entry;

static double half(void)
{
    used_on_entry |= x87_in_use();
    calls++;
    return 0.5;
}

Test(abi, a_float_result_is_popped_even_when_it_is_not_used)
{
    static const char *const conventions[] = {"", "keel"};
    for (size_t i = 0; i < KEEL_COUNT(conventions); i++) {
        keel_c_function *f = compiled(FFI_FN(half),
                                      "import @g() -> f64\nfunc @twice %s () {\n"
                                      " %%a = call @g()\n %%b = call @g()\n ret\n}\n"
                                      "func @f() {\n call @twice()\n ret\n}",
                                      conventions[i]);
        f();
        cr_assert_eq(x87_in_use(), 0);
    }
    cr_assert_eq(calls, 4);
    cr_assert_eq(used_on_entry, 0);
}

/* ---- The stack and the preserved registers ---- */

/* The frame address is below the return address and the saved ebp. */
static uint32_t misalignment(void)
{
    return ((uintptr_t)__builtin_frame_address(0) + 8) % 16;
}

Test(abi, the_stack_is_aligned_under_any_number_of_arguments)
{
    static const char types[] = ", i32, i32, i32, i32, i32, i32, i32, i32";
    static const char values[] = ", 1, 2, 3, 4, 5, 6, 7, 8";
    for (int more = 0; more <= 8; more++) {
        keel_c_function *f = compiled(FFI_FN(misalignment),
                                      "import @g(i32%.*s) -> i32\nfunc @f() -> i32 {\n"
                                      " %%r = call @g(0%.*s)\n ret %%r\n}",
                                      5 * more, types, 3 * more, values);
        cr_assert_eq(((uint32_t(*)(void))f)(), 0, "%d arguments", 1 + more);
    }
}

/* Calls `f` with marks in ebx, esi, edi and ebp, and returns the bits of them that changed. */
__attribute__((naked)) static uint32_t changed_by(__attribute__((unused)) keel_c_function *f)
{
    __asm__("push %ebx; push %esi; push %edi; push %ebp; sub $12, %esp\n"
            "mov $11, %ebx; mov $12, %esi; mov $13, %edi; mov $14, %ebp\n"
            "call *32(%esp)\n"
            "xor $11, %ebx; xor $12, %esi; xor $13, %edi; xor $14, %ebp\n"
            "mov %ebx, %eax; or %esi, %eax; or %edi, %eax; or %ebp, %eax\n"
            "add $12, %esp; pop %ebp; pop %edi; pop %esi; pop %ebx; ret");
}

Test(abi, the_registers_that_c_preserves_survive_a_callee_that_keeps_none)
{
    keel_c_function *f = compiled(NULL, "pins 2\nfunc @callee keel (i32, i32, i32) {\n ret\n}\n"
                                        "func @f() {\n $pin0 = 1\n $pin1 = 2\n"
                                        " call @callee(3, 4, 5)\n ret\n}");
    cr_assert_eq(changed_by(f), 0);
}
