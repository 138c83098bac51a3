/* Places an object, calls into it, and compares what comes back. */
#include "runner.h"

#include "host.h"

#include <keel/inspect.h>
#include <keel/sim_unicorn.h>

#include <stdio.h>

enum {
    STACK_SIZE = 16 << 20,
    SIMULATED_STACK_SIZE = 2 << 20, /* which is filled a hundred times more slowly */
};

keel_status runner_open(runner *r, keel_error *error)
{
    return runner_open_for(r, NULL, error);
}

keel_status runner_open_for(runner *r, const keel_target *target, keel_error *error)
{
    *r = (runner){0};
    if (target && keel_target_describe(target).machine != keel_host_machine()) {
        const keel_sim_options options = {.target = target,
                                          .engine = keel_any_engine(target),
                                          .stack_size = SIMULATED_STACK_SIZE};
        r->sim = keel_sim_new(&options, error);
        if (!r->sim || host_serve(r->sim, error) != KEEL_OK)
            return error->status;
    }
    keel_space *space = r->sim ? keel_sim_space(r->sim) : keel_host_space();
    r->word_size = space->machine->word_size;
    r->results = keel_allocate(NULL, KEEL_MAX_ARITY * sizeof *r->results);
    if (!r->results)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    r->stack = keel_stack_new(STACK_SIZE, NULL, error);
    if (r->stack)
        r->heap = keel_heap_new(space, NULL, error);
    return r->heap ? keel_stack_catch_overflow(r->stack, error) : error->status;
}

void runner_close(runner *r)
{
    if (r->heap)
        keel_heap_free(r->heap);
    host_serve(NULL, NULL);
    keel_sim_free(r->sim);
    keel_stack_free(r->stack);
    keel_release(NULL, r->results);
}

keel_status runner_load(runner *r, const keel_object *object, keel_error *error)
{
    if (r->code)
        keel_code_free(r->code);
    size_t count = 0;
    const keel_binding *bindings = host_bindings(&count);
    r->interpreted = object->interpreted;
    r->code = keel_heap_place(r->heap, object, bindings, count, error);
    return r->code ? KEEL_OK : error->status;
}

typedef struct call {
    keel_heap *heap;
    keel_invocation invocation;
    keel_status status;
    keel_error *error;
} call;

static void invoke(void *argument)
{
    call *c = argument;
    c->status = keel_invoke(c->heap, &c->invocation, c->error);
}

keel_status runner_call(runner *r, keel_symbol function, const uint64_t *args, keel_error *error)
{
    call c = {.heap = r->heap,
              .invocation = {.function = keel_code_address(r->code, function),
                             .args = args,
                             .results = r->results,
                             .anchor = host_reset(r->heap, r->stack, r->interpreted)},
              .error = error};
    if (keel_stack_call(r->stack, invoke, &c, error) != KEEL_OK)
        return error->status;
    keel_function_info info;
    r->cause = c.invocation.cause;
    r->trapped = keel_heap_lookup(r->heap, c.invocation.trap_pc, &info) ? info.name : NULL;
    return c.status == KEEL_TRAPPED ? KEEL_OK : c.status;
}

call_text runner_describe(const runner *r, const keel_text_symbol *function,
                          const keel_expectation *expectation)
{
    call_text result;
    const uint32_t count = function->signature.param_count;
    size_t length = (size_t)snprintf(result.text, sizeof result.text, "@%s(%s", function->name,
                                     count ? "" : ")");
    for (uint32_t i = 0; i < count && length < sizeof result.text; i++) {
        const keel_literal arg =
            keel_literal_of(function->signature.params[i], r->word_size, expectation->args[i]);
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%s",
                                   arg.text, i + 1 < count ? ", " : ")");
    }
    return result;
}

static keel_status check_result(const runner *r, const keel_signature *signature, uint32_t index,
                                keel_pattern expected, keel_error *error)
{
    keel_type type = signature->results[index];
    uint64_t bits = r->results[index];
    if (keel_pattern_matches(expected, bits))
        return KEEL_OK;
    keel_fail(error, KEEL_INVALID, "expected %s, got %s (0x%llx)",
              keel_pattern_text(type, r->word_size, expected).text,
              keel_literal_of(type, r->word_size, bits).text, (unsigned long long)bits);
    if (signature->result_count > 1)
        keel_error_locate(error, "result %u", index + 1);
    return KEEL_INVALID;
}

keel_status runner_check(runner *r, const keel_signature *signature,
                         const keel_expectation *expectation, keel_error *error)
{
    if (runner_call(r, expectation->function, expectation->args, error) != KEEL_OK)
        return error->status;
    if (r->cause != expectation->cause) {
        keel_literal expected = keel_cause_text(expectation->cause);
        keel_literal got = keel_cause_text(r->cause);
        if (r->cause == KEEL_TRAP_NONE)
            return keel_fail(error, KEEL_INVALID, "expected the trap %s, but it returned",
                             expected.text);
        if (expectation->cause == KEEL_TRAP_NONE)
            return keel_fail(error, KEEL_INVALID, "expected it to return, got the trap %s",
                             got.text);
        return keel_fail(error, KEEL_INVALID, "expected the trap %s, got the trap %s",
                         expected.text, got.text);
    }
    for (uint32_t i = 0; r->cause == KEEL_TRAP_NONE && i < signature->result_count; i++)
        if (check_result(r, signature, i, expectation->results[i], error) != KEEL_OK)
            return KEEL_INVALID;
    return KEEL_OK;
}
