/* Compiles for the i860, and runs the code in a block of memory, with a trace. The code reads a
 * device that is outside the block, and the host plays that device. */
#include <keel/compiler.h>
#include <keel/ir.h>
#include <keel/sim.h>
#include <keel/targets.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    CODE = 0x1000,
    RETURN = 0x400000,
    DEVICE = 0x800000,
};

static _Alignas(16) uint8_t memory[16 * KEEL_SIM_PAGE];

/* add_reading(x) is x plus the device's word. */
static const keel_object *compile(keel_compiler *compiler)
{
    const keel_sig sig = keel_sig_parse(compiler, "(i32) -> i32");
    keel_fn *fn = keel_fn_begin(compiler, keel_declare(compiler, "add_reading", sig));
    const keel_value reading = keel_load(fn, KEEL_I32, keel_const(fn, KEEL_PTR, DEVICE), 0);
    const keel_value sum = keel_add(fn, keel_param(fn, 0), reading);
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
    return keel_compiler_finish(compiler);
}

static void show(keel_sim *sim, keel_addr pc, const char *text, void *user)
{
    (void)sim, (void)user;
    printf("%6x  %s\n", (unsigned)pc, text);
}

static keel_status run(keel_sim *sim, uint64_t *result, keel_error *error)
{
    keel_sim_trace(sim, show, NULL, NULL);
    keel_sim_set(sim, "pc", CODE, NULL);
    keel_sim_set(sim, "r1", RETURN, NULL);
    keel_sim_set(sim, "r16", 40, NULL);
    for (;;) {
        const keel_stop stop = keel_sim_run(sim, 1000);
        if (stop.pc == RETURN)
            return keel_sim_get(sim, "r16", result, error);
        if (stop.kind != KEEL_STOP_READ || stop.address != DEVICE)
            return keel_stop_explain(&stop, error);
        puts("        the host supplies 2, and the load is tried again");
        keel_sim_emulate(sim, &stop, (const uint8_t[]){2, 0, 0, 0}, NULL);
    }
}

int main(void)
{
    const keel_target *target = keel_target_named("i860");
    keel_error error = {0};
    uint64_t result = 0;
    keel_compiler *compiler = keel_compiler_new(&(keel_compiler_options){.target = target}, &error);
    keel_sim *sim = keel_sim_new(
        &(keel_sim_options){.target = target, .memory = memory, .size = sizeof memory}, &error);
    const keel_object *object = compiler && sim ? compile(compiler) : NULL;
    if (object && keel_object_place(object, memory + CODE, CODE, 0, &error) == KEEL_OK &&
        run(sim, &result, &error) == KEEL_OK)
        printf("add_reading(40) = %u\n", (unsigned)result);
    else
        fprintf(stderr, "%s\n", (error.status ? &error : keel_compiler_error(compiler))->message);
    keel_sim_free(sim);
    keel_compiler_free(compiler);
    return result == 42 ? EXIT_SUCCESS : EXIT_FAILURE;
}
