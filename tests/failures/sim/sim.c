/* Each function of keel/sim.h and keel/disassemble.h that can allocate or make a system call. */
#include "failing.h"

#include <keel/disassemble.h>
#include <keel/inspect.h>
#include <keel/invoke.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <criterion/criterion.h>

enum {
    TURNS = 300, /* enough for an engine to translate the loop */
    DEVICE = 0x40000000,
};

TestSuite(sim, .timeout = 120);

static const char source[] =
    "import @twice(i32) -> i32\n"
    "func @sum(%n: i32) -> i32 {\n var $n: i32\n $n = %n\n var $sum: i32\n $sum = 0\n"
    "more:\n $sum = add $sum, $n\n $n = sub $n, 1\n jump_if $n, more\n"
    " %r = call @twice($sum)\n ret %r\n}\n"
    "func @device(i32) -> i32 {\n %x: i32 = load [0x40000000:ptr]\n ret %x\n}\n";

typedef struct session {
    const keel_target *target;
    const keel_object *object;
    keel_sim *sim;
    keel_heap *heap;
    keel_code *code;
    keel_error *error;
    keel_status emulation;
    uint32_t traced;
} session;

typedef keel_status step(session *s);

static int32_t twice(int32_t n)
{
    return 2 * n;
}

static keel_status place(session *s)
{
    const keel_binding binding = {"twice", "(i32) -> i32", (void (*)(void))twice, 0};
    if (!s->heap && !(s->heap = keel_heap_new(keel_sim_space(s->sim), NULL, s->error)))
        return s->error->status;
    s->code = keel_heap_place(s->heap, s->object, &binding, 1, s->error);
    return s->code ? KEEL_OK : s->error->status;
}

static keel_status call(session *s, const char *name, uint64_t arg, uint64_t expected)
{
    uint64_t result = 0;
    const keel_addr function = keel_code_find(s->code, name);
    FAILING_TRY(keel_sim_call(s->sim, function, "(i32) -> i32", &arg, &result, s->error));
    FAILING_CHECK(result == expected);
    return KEEL_OK;
}

static keel_status run_a_hot_loop(session *s)
{
    return call(s, "sum", TURNS, (uint64_t)TURNS * (TURNS + 1));
}

static bool read_sevens(keel_sim *sim, const keel_stop *stop, void *user)
{
    session *s = user;
    FAILING_CHECK(stop->address == DEVICE);
    s->emulation = keel_sim_emulate(sim, stop, "\7\7\7\7", NULL);
    return s->emulation == KEEL_OK;
}

static keel_status emulate_a_device(session *s)
{
    s->emulation = KEEL_OK;
    keel_sim_watch(s->sim, KEEL_NO_LIMIT, read_sevens, s);
    const keel_status status = call(s, "device", 0, 0x07070707);
    return s->emulation ? keel_fail(s->error, s->emulation, "out of memory to emulate") : status;
}

static keel_status share_and_switch(session *s)
{
    static keel_anchor anchor;
    keel_addr twin = 0;
    keel_binding routines[KEEL_SWITCH_ROUTINES];
    FAILING_TRY(keel_sim_share_anchor(s->sim, &anchor, &twin, s->error));
    FAILING_TRY(keel_sim_switch(s->sim, routines, s->error));
    FAILING_CHECK(twin && routines[0].address);
    return KEEL_OK;
}

static void count_step(keel_sim *sim, keel_addr pc, const char *text, void *user)
{
    (void)sim, (void)pc, (void)text;
    ((session *)user)->traced++;
}

static keel_status trace(session *s)
{
    FAILING_TRY(keel_sim_trace(s->sim, count_step, s, s->error));
    FAILING_TRY(call(s, "sum", 2, 6));
    FAILING_CHECK(s->traced > 0);
    return KEEL_OK;
}

/* A step that fails must work when it is tried again, and so must those after it. */
static keel_status take_steps(session *s)
{
    static step *const steps[] = {place, run_a_hot_loop, emulate_a_device, share_and_switch, trace};
    size_t done = 0;
    keel_status status = KEEL_OK;
    while (done < KEEL_COUNT(steps) && (status = steps[done](s)) == KEEL_OK)
        done++;
    s->error = &(keel_error){0};
    failing_pause();
    for (; done < KEEL_COUNT(steps); done++)
        FAILING_CHECK(steps[done](s) == KEEL_OK);
    failing_resume();
    return status;
}

static keel_status simulates(void *user, keel_error *error)
{
    session s = *(const session *)user;
    const keel_sim_options options = {
        .target = s.target, .engine = keel_any_engine(s.target), .size = 4 << 20};
    s.error = error;
    s.sim = keel_sim_new(&options, error);
    if (!s.sim)
        return error->status;
    const keel_status status = take_steps(&s);
    keel_heap_free(s.heap);
    keel_sim_free(s.sim);
    return status;
}

static void fail_each_call_of(const keel_target *target)
{
    const keel_text_options options = {.file_name = "test", .compiler.target = target};
    keel_error error;
    keel_text *text = keel_text_read(source, sizeof source - 1, &options, &error);
    cr_assert_not_null(text, "%s", error.message);
    keel_host_space(); /* its setting up is core's to test */
    cr_assert_gt(fail_each_call(simulates, &(session){.target = target, .object = text->object}),
                 0);
    keel_text_free(text);
}

Test(sim, each_of_keels_engines_survives_any_failure)
{
    for (size_t i = 0; keel_target_at(i); i++)
        if (keel_own_engine(keel_target_at(i)))
            fail_each_call_of(keel_target_at(i));
}

/* ---- The libraries that are loaded on first use. One port will do: they share the code. ---- */

static const keel_target *first_in_unicorn(void)
{
    for (size_t i = 0; keel_target_at(i); i++)
        if (!keel_own_engine(keel_target_at(i)) && keel_any_engine(keel_target_at(i)))
            return keel_target_at(i);
    cr_skip_test("the build has no port that Unicorn runs");
    return NULL;
}

static keel_status opens_unicorn(void *user, keel_error *error)
{
    const keel_sim_options options = {
        .target = user, .engine = keel_any_engine(user), .size = 1 << 20};
    keel_sim *sim = keel_sim_new(&options, error);
    if (!sim)
        return error->status;
    /* Nothing is mapped at 0, so this saves the registers and then stops. */
    const keel_status status = keel_sim_call(sim, 0, "()", NULL, NULL, error);
    keel_sim_free(sim);
    return status == KEEL_INVALID && strstr(error->message, "executing 0x0") ? KEEL_OK : status;
}

Test(sim, unicorn_survives_any_failure)
{
    cr_assert_gt(fail_each_call(opens_unicorn, (void *)(uintptr_t)first_in_unicorn()), 0);
}

/* Capstone is optional, so a failure to load it is no error: there is only no text. */
static keel_status disassembles(void *user, keel_error *error)
{
    (void)error;
    static const uint8_t zeros[8];
    keel_disassembler d;
    const bool is_open = keel_disassembler_open(&d, user);
    FAILING_CHECK(is_open || keel_disassemble(&d, zeros, sizeof zeros, 0).size == 0);
    keel_disassembler_close(&d);
    return KEEL_OK;
}

Test(sim, a_disassembler_that_cannot_be_loaded_understands_nothing)
{
    fail_each_call(disassembles, (void *)(uintptr_t)keel_target_at(0));
}
