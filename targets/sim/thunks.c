/* Compiles the guest code that stands between the host and a calling convention. The port passes
 * the arguments, so a simulator needs to know nothing of where they go. */
#include "state.h"

#include <keel/c_type.h>
#include <keel/ir.h>

enum {
    THUNK_ALIGNMENT = 16
};

typedef struct thunk_builder {
    keel_fn *fn;
    keel_value mailbox;
    keel_sig sig;
    const keel_signature *signature;
    keel_value *values; /* the parameters, and then the results */
} thunk_builder;

static void load_cells(const thunk_builder *t, keel_value cells, const keel_type *types,
                       uint32_t count, keel_value *values)
{
    for (uint32_t i = 0; i < count; i++)
        values[i] = keel_load(t->fn, types[i], cells, (int64_t)i * SIM_CELL);
}

/* A function of the signature, which leaves its arguments in cells and goes to the gate. */
static void build_way_out(const thunk_builder *t, keel_sig plain, uint32_t index)
{
    keel_fn *fn = t->fn;
    const keel_signature *signature = t->signature;
    const keel_slot slot = keel_slot_new(fn, (signature->param_count + 1) * SIM_CELL, SIM_CELL);
    for (uint32_t i = 0; i < signature->param_count; i++)
        keel_store(fn, keel_slot_address(fn, slot), (int64_t)i * SIM_CELL, keel_param(fn, i));
    keel_store(fn, t->mailbox, (int64_t)MAILBOX_CELLS * SIM_CELL, keel_slot_address(fn, slot));
    keel_store(fn, t->mailbox, (int64_t)MAILBOX_CALLEE * SIM_CELL, keel_const(fn, KEEL_PTR, index));
    keel_call_indirect(fn, plain, keel_const(fn, KEEL_PTR, KEEL_SIM_GATE), NULL, NULL);
    load_cells(t, keel_slot_address(fn, slot), signature->results, signature->result_count,
               t->values);
    keel_ret(fn, t->values, signature->result_count);
}

/* A function of nothing, which calls one of the signature with what is in the cells. */
static void build_way_in(const thunk_builder *t)
{
    keel_fn *fn = t->fn;
    const keel_signature *signature = t->signature;
    keel_value *results = t->values + signature->param_count;
    const keel_value cells = keel_load(fn, KEEL_PTR, t->mailbox, (int64_t)MAILBOX_CELLS * SIM_CELL);
    load_cells(t, cells, signature->params, signature->param_count, t->values);
    const keel_value callee =
        keel_load(fn, KEEL_PTR, t->mailbox, (int64_t)MAILBOX_CALLEE * SIM_CELL);
    keel_call_indirect(fn, t->sig, callee, t->values, results);
    for (uint32_t i = 0; i < signature->result_count; i++)
        keel_store(fn, cells, (int64_t)i * SIM_CELL, results[i]);
    keel_ret(fn, NULL, 0);
}

/* Thunks share their pages. */
static keel_status place(keel_sim *sim, const keel_object *object, keel_addr *address,
                         keel_error *error)
{
    keel_range *room = &sim->thunk_room;
    const uint64_t size = keel_align_up(object->size, THUNK_ALIGNMENT);
    if (size > room->size) {
        keel_code_block block;
        const keel_status status = sim->space.map_code(
            &sim->space, (size_t)keel_align_up(size, KEEL_SIM_PAGE), &block, error);
        if (status != KEEL_OK)
            return status;
        *room = (keel_range){block.address, block.size};
    }
    *address = room->start;
    *room = (keel_range){room->start + size, room->size - size};
    keel_sim_forget_code(sim, (keel_range){*address, size});
    return keel_object_place(object, sim->core.memory + *address, *address, 0, error);
}

static keel_status compile(keel_sim *sim, sim_thunk *thunk, keel_error *error)
{
    keel_compiler *compiler = sim->compiler;
    const keel_signature *signature = &thunk->signature;
    const size_t count = (size_t)signature->param_count + signature->result_count + 1;
    thunk_builder t = {.signature = signature,
                       .values = keel_allocate(sim->core.allocator, count * sizeof *t.values)};
    if (!t.values)
        return sim_out_of_memory(error);
    keel_compiler_reset(compiler);
    t.sig = keel_sig_of(compiler, &thunk->declared);
    const keel_sig plain = keel_sig_parse(compiler, "()");
    t.fn =
        keel_fn_begin(compiler, keel_declare(compiler, "thunk", thunk->function ? t.sig : plain));
    t.mailbox = keel_const(t.fn, KEEL_PTR, sim->mailbox);
    if (thunk->function)
        build_way_out(&t, plain, sim->thunks.count);
    else
        build_way_in(&t);
    keel_fn_end(t.fn);
    keel_release(sim->core.allocator, t.values);

    const keel_object *object = keel_compiler_finish(compiler);
    const keel_error *failure = keel_compiler_error(compiler);
    return object ? place(sim, object, &thunk->address, error)
                  : keel_fail(error, failure->status, "%s", failure->message);
}

/* ---- Finding them again ---- */

static sim_thunk **bucket_of(const keel_sim *sim, void (*function)(void), const char *signature)
{
    uint64_t hash = (uintptr_t)function;
    for (; *signature; signature++)
        hash = 31 * hash + (uint8_t)*signature;
    return &sim->buckets[(uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) % sim->bucket_count];
}

static const sim_thunk *find(const keel_sim *sim, void (*function)(void), const char *signature)
{
    const sim_thunk *thunk = sim->buckets ? *bucket_of(sim, function, signature) : NULL;
    while (thunk && (thunk->function != function || strcmp(thunk->text, signature) != 0))
        thunk = thunk->next;
    return thunk;
}

static void file_in_bucket(keel_sim *sim, sim_thunk *thunk)
{
    sim_thunk **bucket = bucket_of(sim, thunk->function, thunk->text);
    thunk->next = *bucket;
    *bucket = thunk;
}

static bool make_room(keel_sim *sim)
{
    const keel_allocator *allocator = sim->core.allocator;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    if (!KEEL_RESERVE(allocator, sim->thunks, 1))
        return false;
    if (sim->bucket_count == sim->thunks.capacity)
        return true;
    sim_thunk **buckets = keel_allocate(allocator, sim->thunks.capacity * sizeof(sim_thunk *));
    if (!buckets)
        return false;
    keel_release(allocator, sim->buckets);
    sim->buckets = buckets;
    sim->bucket_count = sim->thunks.capacity;
    for (uint32_t i = 0; i < sim->thunks.count; i++)
        file_in_bucket(sim, sim->thunks.items[i]);
    return true;
}

/* ---- Making one ---- */

static keel_status prepare(keel_sim *sim, keel_error *error)
{
    const keel_compiler_options options = {.target = sim->target, .allocator = sim->core.allocator};
    if (!sim->compiler)
        sim->compiler = keel_compiler_new(&options, NULL);
    if (!sim->compiler || !make_room(sim))
        return sim_out_of_memory(error);
    return sim->mailbox ? KEEL_OK
                        : sim->space.map(&sim->space, (uint64_t)MAILBOX_FIELDS * SIM_CELL,
                                         KEEL_ACCESS_WRITE, &sim->mailbox, error);
}

static keel_status fill(keel_sim *sim, sim_thunk *thunk, size_t length, keel_error *error)
{
    keel_type *types = (keel_type *)(thunk->text + length + 1);
    const keel_status status =
        keel_signature_read(thunk->text, types, length, &thunk->declared, error);
    if (status == KEEL_OK)
        thunk->signature = keel_held_signature(&thunk->declared, types + length);
    if (status == KEEL_OK && keel_passes_parallel(&thunk->declared))
        return keel_fail(error, KEEL_INVALID, "the host passes a parallel value by its address");
    if (status == KEEL_OK && thunk->function && thunk->signature.conv != KEEL_CONV_C)
        return keel_fail(error, KEEL_INVALID, "a host function needs the C convention");
    return status == KEEL_OK ? compile(sim, thunk, error) : status;
}

keel_status keel_sim_thunk(keel_sim *sim, void (*function)(void), const char *signature,
                           const sim_thunk **found, keel_error *error)
{
    if (!signature)
        return keel_fail(error, KEEL_INVALID, "the signature is NULL");
    *found = find(sim, function, signature);
    if (*found)
        return KEEL_OK;
    keel_status status = prepare(sim, error);
    if (status != KEEL_OK)
        return status;
    const size_t length = strlen(signature);
    sim_thunk *thunk = keel_allocate(sim->core.allocator,
                                     sizeof *thunk + length + 1 + 2 * length * sizeof(keel_type));
    if (!thunk)
        return sim_out_of_memory(error);
    thunk->function = function;
    memcpy(thunk->text, signature, length + 1);
    status = fill(sim, thunk, length, error);
    if (status != KEEL_OK) {
        keel_release(sim->core.allocator, thunk);
        return status;
    }
    file_in_bucket(sim, thunk);
    *found = sim->thunks.items[sim->thunks.count++] = thunk;
    return KEEL_OK;
}
