/* Structs between simulated code and the host's functions, whose layouts and byte orders differ. */
#include <keel/invoke.h>
#include <keel/port.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <criterion/criterion.h>

#include <stdarg.h>

#define RECORD "{i8, ptr, f64, {u16}[2]}"

typedef struct record {
    int8_t small;
    void *pointer;
    double real;
    struct {
        uint16_t half;
    } halves[2];
} record;

static record make(int8_t small, uint32_t word)
{
    return (record){small, (void *)(uintptr_t)word, 2.5, {{7}, {0xf00d}}};
}

static int64_t sum(int32_t count, ...)
{
    va_list list;
    va_start(list, count);
    const record r = va_arg(list, record);
    const double scale = va_arg(list, double);
    va_end(list);
    return count + r.small + (int64_t)(uintptr_t)r.pointer + (int64_t)(r.real * scale) +
           r.halves[0].half + r.halves[1].half;
}

static const keel_binding bindings[] = {
    {"make", "(i8, u32) -> " RECORD, (keel_c_function *)make, 0},
    {"sum", "(i32, ..., " RECORD ", f64) -> i64", (keel_c_function *)sum, 0},
};

static const char source[] = "import @make(i8, u32) -> " RECORD "\n"
                             "import @sum(i32, ..., " RECORD ", f64) -> i64\n"
                             "export func @f() -> i64 {\n"
                             "    slot &record: 32 align 8\n"
                             "    %record = &record\n"
                             "    call @make(0x1fe, 0x80000000, %record)\n"
                             "    %small: i64 = load_s8 [%record]\n"
                             "    %sum = call @sum(1, %record, 4.0)\n"
                             "    %all = add %sum, %small\n"
                             "    ret %all\n"
                             "}\n";

static void check_target(const keel_target *target, const keel_engine *engine)
{
    keel_error error = {0};
    const keel_text_options options = {.file_name = "text", .compiler.target = target};
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    keel_sim *sim = keel_sim_new(
        &(keel_sim_options){.target = target, .engine = engine, .size = 1 << 24}, &error);
    keel_heap *heap = text && sim ? keel_heap_new(keel_sim_space(sim), NULL, &error) : NULL;
    keel_code *code = heap ? keel_heap_place(heap, text->object, bindings, 2, &error) : NULL;
    uint64_t result = 0;
    cr_assert_not_null(code, "%s: %s", target->machine->name, error.message);
    keel_invocation call = {.function = keel_code_find(code, "f"), .results = &result};
    cr_expect_eq(keel_invoke(heap, &call, &error), KEEL_OK, "%s", error.message);
    cr_expect_eq(result, UINT64_C(0x80000000) + 1 - 2 + 10 + 7 + 0xf00d - 2, "%s",
                 target->machine->name);
    keel_heap_free(heap);
    keel_sim_free(sim);
    keel_text_free(text);
}

Test(simulated, a_host_function_takes_and_gives_structs_in_the_guests_layout)
{
    uint32_t checked = 0;
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_engine *engine = keel_any_engine(keel_target_at(i));
        if (engine)
            check_target(keel_target_at(i), engine);
        checked += engine != NULL;
    }
    cr_expect_gt(checked, 0);
}
