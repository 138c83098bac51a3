/* Calls from the host into a simulator, and out of it to the host's functions. */
#include "state.h"

#include <keel/ffi_call.h>
#include <keel/registers.h>

#include <inttypes.h>

enum {
    /* Left alone on each side of a call's cells: for a red zone above, and for what a callee may
     * write of its caller's frame below. */
    STACK_GAP = 256,
};

/* ---- Anchors ---- */

/* The words that code writes. They start the twin, as they do the anchor. */
static const size_t exit_words[] = {offsetof(keel_anchor, exit_sp), offsetof(keel_anchor, exit_pc),
                                    offsetof(keel_anchor, exit_link)};

/* Whichever side is about to run is given the other's. */
static void copy_anchors(keel_sim *sim, bool to_guest)
{
    for (uint32_t i = 0; i < sim->anchors.count; i++) {
        const sim_anchor *anchor = &sim->anchors.items[i];
        for (size_t n = 0; n < KEEL_COUNT(exit_words); n++) {
            uintptr_t *word = (uintptr_t *)(void *)((char *)anchor->host + exit_words[n]);
            const keel_addr twin = anchor->twin + n * sim->space.machine->word_size;
            if (to_guest)
                keel_sim_poke(sim, twin, KEEL_PTR, *word);
            else
                *word = (uintptr_t)keel_sim_peek(sim, twin, KEEL_PTR);
        }
    }
}

keel_status keel_sim_share_anchor(keel_sim *sim, keel_anchor *anchor, keel_addr *twin,
                                  keel_error *error)
{
    if (!KEEL_RESERVE(sim->core.allocator, sim->anchors, 1))
        return sim_out_of_memory(error);
    const keel_status status =
        sim->space.map(&sim->space, KEEL_SIM_PAGE, KEEL_ACCESS_WRITE, twin, error);
    if (status == KEEL_OK)
        sim->anchors.items[sim->anchors.count++] = (sim_anchor){anchor, *twin};
    return status;
}

/* ---- Calls under way ---- */

static keel_status save_registers(keel_sim *sim, keel_error *error)
{
    if (sim->depth == KEEL_SIM_MAX_DEPTH)
        return keel_fail(error, KEEL_LIMIT, "calls into a simulator nest %d deep at most",
                         KEEL_SIM_MAX_DEPTH);
    if ((sim->depth == sim->saved.count && !KEEL_PUSH(sim->core.allocator, sim->saved, NULL)) ||
        !sim->engine->save(&sim->core, &sim->saved.items[sim->depth]))
        return sim_out_of_memory(error);
    sim->depth++;
    return KEEL_OK;
}

static uint32_t depth_of(keel_space *space)
{
    return sim_of_space(space)->depth;
}

static void unwind(keel_space *space, uint32_t depth)
{
    keel_sim *sim = sim_of_space(space);
    if (depth >= sim->depth)
        return;
    sim->engine->restore(&sim->core, sim->saved.items[depth]);
    sim->depth = depth;
}

/* ---- Out to the host ---- */

static size_t host_cells(const keel_type *type)
{
    return keel_c_layout_of(type, keel_host_data_model()).size / SIM_CELL + 1;
}

/* The host's view of a guest's struct, or NULL if the guest may not write there. */
static void *struct_at(keel_sim *sim, const keel_type *type, keel_addr address)
{
    const uint32_t size = keel_c_layout_of(type, keel_target_data_model(sim->target)).size;
    return keel_sim_allows(&sim->core, KEEL_USE_WRITE, address, size) ? sim->core.memory + address
                                                                      : NULL;
}

/* Lays the first struct from `at` on out as the host does, in this frame, and goes on with the
 * rest. With none left, it makes the call. False if the guest gave a bad address. */
static bool call_host(keel_sim *sim, const sim_thunk *thunk, uint64_t *values, const keel_type *at,
                      uint64_t *value)
{
    const keel_type *results = thunk->declared.results;
    const keel_type *end = results + thunk->declared.result_count;
    for (; at < end && *at != KEEL_STRUCT; at++)
        value += *at != KEEL_ELLIPSIS;
    if (at == end)
        return keel_ffi_call(&thunk->declared, thunk->function, values);

    const keel_data_model host = keel_host_data_model();
    const keel_data_model guest = keel_target_data_model(sim->target);
    uint64_t copy[host_cells(at)];
    void *original = struct_at(sim, at, *value);
    if (!original)
        return false;
    if (at < results)
        keel_convert_struct(at, copy, host, original, guest);
    *value = (uintptr_t)copy;
    const bool is_made =
        call_host(sim, thunk, values, at + keel_c_layout_of(at, host).entry_count, value + 1);
    if (is_made && at == results)
        keel_convert_struct(at, original, guest, copy, host);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): no argument is read again. */
    return is_made;
}

bool keel_sim_pass_gate(keel_sim *sim)
{
    const keel_addr cells = keel_sim_peek(sim, sim->mailbox + MAILBOX_CELLS * SIM_CELL, KEEL_PTR);
    const uint64_t index = keel_sim_peek(sim, sim->mailbox + MAILBOX_CALLEE * SIM_CELL, KEEL_PTR);
    if (index >= sim->thunks.count || !sim->thunks.items[index]->function)
        return false;
    const sim_thunk *thunk = sim->thunks.items[index];
    const keel_signature *signature = &thunk->signature;
    const uint32_t count = signature->param_count;
    if (!keel_sim_allows(&sim->core, KEEL_USE_WRITE, cells, (count + 1) * SIM_CELL))
        return false;
    uint64_t values[count + 1];
    memset(values, 0, sizeof values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = keel_sim_peek(sim, cells + (uint64_t)i * SIM_CELL, signature->params[i]);

    const uint32_t depth = sim->depth;
    copy_anchors(sim, false);
    if (!call_host(sim, thunk, values, thunk->declared.params, values))
        return false;
    unwind(&sim->space, depth);
    copy_anchors(sim, true);
    keel_sim_forget_own_code(sim);
    if (signature->result_count)
        keel_sim_poke(sim, cells, signature->results[0], values[0]);
    return keel_sim_return(sim, NULL) == KEEL_OK;
}

static keel_status bind(keel_space *space, void (*function)(void), const char *signature,
                        keel_addr *address, keel_error *error)
{
    const sim_thunk *thunk = NULL;
    if (!function)
        return keel_fail(error, KEEL_INVALID, "the host function is NULL");
    const keel_status status =
        keel_sim_thunk(sim_of_space(space), function, signature, &thunk, error);
    if (status == KEEL_OK)
        *address = thunk->address;
    return status;
}

/* ---- Into the guest ---- */

typedef struct guest_call {
    keel_addr function;
    const char *signature;
    const uint64_t *args;
    uint64_t *results;
    keel_fault_listener *listener; /* may be NULL */
    void *user;
} guest_call;

/* Shows a listener the stop as the fault dispatcher would a signal. */
static bool is_taken_as_fault(keel_sim *sim, const keel_stop *stop, const guest_call *call)
{
    const keel_engine *engine = sim->engine;
    if (!call->listener || stop->kind >= KEEL_STOP_REFUSED)
        return false;
    keel_fault fault = {.kind = stop->kind == KEEL_STOP_TRAP ? KEEL_FAULT_INSTRUCTION
                                                             : KEEL_FAULT_MEMORY,
                        .address = stop->address,
                        .pc = stop->pc,
                        .sp = keel_sim_word(sim, engine->sp),
                        .hooks = engine->context_hooks,
                        .context = sim->core.cpu};
    if (engine->link != KEEL_NO_LINK)
        fault.link = keel_sim_word(sim, (uint32_t)engine->link);
    if (!call->listener(&fault, call->user))
        return false;
    if (fault.pc != stop->pc) /* a delay slot that is retried must still lead on */
        keel_sim_set_word(sim, engine->pc, fault.pc);
    keel_sim_set_word(sim, engine->sp, fault.sp);
    return true;
}

static keel_status run_to_exit(keel_sim *sim, const guest_call *call, keel_error *error)
{
    for (keel_stop stop;;) {
        keel_sim_forget_own_code(sim);
        keel_sim_resume(sim, sim->call_limit, &stop);
        if (stop.pc == KEEL_SIM_EXIT)
            return KEEL_OK;
        if (!is_taken_as_fault(sim, &stop, call) &&
            !(sim->handler && sim->handler(sim, &stop, sim->handler_user)))
            return keel_stop_explain(&stop, error);
    }
}

/* As the machine's call instruction would leave things. */
static void enter(keel_sim *sim, keel_addr function, keel_addr sp)
{
    const keel_engine *engine = sim->engine;
    if (engine->link == KEEL_NO_LINK) {
        sp -= sim->space.machine->word_size;
        keel_sim_poke(sim, sp, KEEL_PTR, KEEL_SIM_EXIT);
    } else {
        keel_sim_set_word(sim, (uint32_t)engine->link, KEEL_SIM_EXIT);
    }
    keel_sim_set_word(sim, engine->sp, sp);
    keel_sim_set_word(sim, engine->pc, function);
}

static keel_status call_through(keel_sim *sim, const sim_thunk *thunk, const guest_call *call,
                                keel_error *error)
{
    const keel_signature *signature = &thunk->signature;
    const uint32_t size = (signature->param_count + signature->result_count) * SIM_CELL;
    const keel_addr sp = keel_sim_word(sim, sim->engine->sp);
    const keel_addr cells = (sp - STACK_GAP - size) & ~(keel_addr)(STACK_GAP - 1);
    if (!keel_sim_allows(&sim->core, KEEL_USE_WRITE, cells - 2 * (keel_addr)STACK_GAP,
                         size + 2 * STACK_GAP))
        return keel_fail(error, KEEL_LIMIT, "the guest has no stack for a call at 0x%" PRIx64, sp);
    for (uint32_t i = 0; i < signature->param_count; i++)
        keel_sim_poke(sim, cells + (uint64_t)i * SIM_CELL, signature->params[i], call->args[i]);
    keel_sim_poke(sim, sim->mailbox + MAILBOX_CELLS * SIM_CELL, KEEL_PTR, cells);
    keel_sim_poke(sim, sim->mailbox + MAILBOX_CALLEE * SIM_CELL, KEEL_PTR, call->function);
    copy_anchors(sim, true);
    enter(sim, thunk->address, cells - STACK_GAP);

    const keel_status status = run_to_exit(sim, call, error);
    for (uint32_t i = 0; status == KEEL_OK && call->results && i < signature->result_count; i++)
        call->results[i] =
            keel_sim_peek(sim, cells + (uint64_t)i * SIM_CELL, signature->results[i]);
    return status;
}

static keel_status make_call(keel_sim *sim, const guest_call *call, keel_error *error)
{
    const uint32_t depth = sim->depth;
    const sim_thunk *thunk = NULL;
    keel_status status = keel_sim_thunk(sim, NULL, call->signature, &thunk, error);
    if (status == KEEL_OK)
        status = save_registers(sim, error);
    if (status == KEEL_OK)
        status = call_through(sim, thunk, call, error);
    unwind(&sim->space, depth);
    return status;
}

keel_status keel_sim_call(keel_sim *sim, keel_addr function, const char *signature,
                          const uint64_t *args, uint64_t *results, keel_error *error)
{
    guest_call call = {.function = function, .signature = signature, .args = args};
    call.results = results;
    return make_call(sim, &call, error);
}

static keel_status call_listening(keel_space *space, keel_addr function, keel_addr argument,
                                  keel_fault_listener *listener, void *user, keel_error *error)
{
    const guest_call call = {function, "(ptr)", &argument, NULL, listener, user};
    return make_call(sim_of_space(space), &call, error);
}

static keel_status call_plainly(keel_space *space, keel_addr function, keel_addr argument,
                                keel_error *error)
{
    return call_listening(space, function, argument, NULL, NULL, error);
}

void keel_sim_watch(keel_sim *sim, uint64_t limit, keel_stop_handler *handler, void *user)
{
    sim->call_limit = limit;
    sim->handler = handler;
    sim->handler_user = user;
}

void keel_sim_open_calls(keel_sim *sim)
{
    static const keel_guest_hooks hooks = {.map_at = keel_sim_map_at,
                                           .seal_code = keel_sim_seal_code,
                                           .call = call_listening,
                                           .depth = depth_of,
                                           .unwind = unwind};
    sim->space.bind = bind;
    sim->space.call = call_plainly;
    sim->space.guest = &hooks;
    sim->call_limit = KEEL_NO_LIMIT;
}

void keel_sim_close_calls(keel_sim *sim)
{
    const keel_allocator *allocator = sim->core.allocator;
    for (uint32_t i = 0; i < sim->saved.count; i++)
        if (sim->saved.items[i])
            sim->engine->discard(&sim->core, sim->saved.items[i]);
    for (uint32_t i = 0; i < sim->thunks.count; i++)
        keel_release(allocator, sim->thunks.items[i]);
    keel_release(allocator, sim->saved.items);
    keel_release(allocator, sim->thunks.items);
    keel_release(allocator, sim->buckets);
    keel_release(allocator, sim->anchors.items);
    if (sim->compiler)
        keel_compiler_free(sim->compiler);
}
