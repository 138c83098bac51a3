/* The few functions that are built in IR by hand. */
#include "routines.h"

#include "emit.h"
#include "primitives.h"
#include "threads.h"
#include "units.h"

#include <keel/ir_exits.h>

static void collect_for_code(void)
{
    make_room(FALSE);
}

enum {
    C_POLL,
    C_COLLECT,
    C_PRIMITIVE
};

const keel_binding c_bindings[BINDING_COUNT] = {
    [C_POLL] = {"poll", "()", answer_poll, 0},
    [C_COLLECT] = {"collect", "()", collect_for_code, 0},
    [C_PRIMITIVE] = {"primitive", "(ref, i32) -> ref", (keel_c_function *)call_primitive, 0},
};

/* C and other threads allocate too, so the pin is in memory for the length of the call. */
static void call_c(emitter *e, size_t which, const keel_value *args, keel_value *result)
{
    keel_fn *fn = e->fn;
    const keel_sig sig = keel_sig_parse(e->compiler, c_bindings[which].signature);
    const keel_symbol callee = keel_import_function(e->compiler, c_bindings[which].name, sig);
    const keel_var free = keel_pin(fn, PIN_FREE);
    keel_store(fn, keel_get(fn, keel_pin(fn, PIN_STATE)), offsetof(shared_state, free),
               keel_get(fn, free));
    keel_call_out(fn, load_state(e, KEEL_PTR, offsetof(shared_state, anchor)), callee, args,
                  result);
    keel_set(fn, free, load_state(e, KEEL_PTR, offsetof(shared_state, free)));
}

static keel_value argument(emitter *e, uint32_t index)
{
    return keel_param(e->fn, 2 + index);
}

/* Passes on this function's own pack. */
static void pass_on(emitter *e, keel_value address, keel_value self)
{
    procedure_call made = {address, .args = {self}};
    receive_pack(e, &made.args[1]);
    call_procedure(e, &made, true);
}

static procedure_call call_of(emitter *e, keel_value procedure)
{
    return (procedure_call){procedure_address(e, procedure), .args = {procedure}};
}

static void build_poll(emitter *e)
{
    call_c(e, C_POLL, NULL, NULL);
    keel_ret(e->fn, NULL, 0);
}

static void build_collect(emitter *e)
{
    call_c(e, C_COLLECT, NULL, NULL);
    keel_ret(e->fn, NULL, 0);
}

static void build_primitive(emitter *e)
{
    keel_value pack[PACK_SIZE], result;
    receive_pack(e, pack);
    keel_unpack_all(e->fn, &packing, pack);
    call_c(e, C_PRIMITIVE, (keel_value[]){keel_param(e->fn, 0), pack[0]}, &result);
    const keel_block failed = keel_cold_block_new(e->fn);
    check_differs(e, result, FAILED, failed);
    keel_ret(e->fn, &result, 1);

    keel_block_start(e->fn, failed);
    const keel_value error = load_state(e, KEEL_REF, offsetof(shared_state, failure));
    procedure_call raising = call_of(e, load_state(e, KEEL_REF, offsetof(shared_state, raise)));
    pack_arguments(e, &raising, &error, 1);
    call_procedure(e, &raising, true);
}

static void build_global(emitter *e)
{
    const keel_value procedure = load_global(e, keel_param(e->fn, 0), true);
    pass_on(e, procedure_address(e, procedure), procedure);
}

static void build_wrapper(emitter *e)
{
    const keel_value number = load_ref(e, slot_at(e, keel_param(e->fn, 0), CLOSURE_CAPTURED));
    pass_on(e, routine_address(e, ROUTINE_PRIMITIVE), number);
}

/* The caller has seen that the list fits in a pack. */
static void build_apply(emitter *e)
{
    keel_fn *fn = e->fn;
    const keel_var rest = keel_var_new(fn, KEEL_REF), count = keel_var_new(fn, KEEL_PTR);
    const keel_block again = keel_block_new(fn), done = keel_block_new(fn);
    const keel_block too_many = keel_cold_block_new(fn);
    procedure_call applying = call_of(e, argument(e, 0));
    const keel_value area =
        keel_add(fn, keel_get(fn, keel_pin(fn, PIN_STATE)), word(e, packing.offset));
    keel_set(fn, rest, argument(e, 1));

    keel_block_start(fn, again);
    check_differs(e, keel_get(fn, rest), NIL, done);
    const keel_value first = load_ref(e, pair_field(e, keel_get(fn, rest), false));
    store(e, word_at(e, area, 0, keel_get(fn, count)), first);
    keel_set(fn, rest, load_ref(e, pair_field(e, keel_get(fn, rest), true)));
    keel_set(fn, count, keel_add(fn, keel_get(fn, count), word(e, 1)));
    keel_jump(fn, again);

    keel_block_start(fn, done);
    const keel_value length = keel_unary(fn, KEEL_OP_WRAP, keel_get(fn, count));
    keel_pack_array(fn, &packing, area, length, too_many, &applying.args[1]);
    call_procedure(e, &applying, true);
    keel_block_start(fn, too_many);
    keel_trap(fn, KEEL_TRAP_UNREACHABLE);
}

/* The catcher's address is even, so to the library and the collector it is a fixnum. */
static void build_catch(emitter *e)
{
    keel_fn *fn = e->fn;
    const keel_value catcher =
        keel_slot_address(fn, keel_slot_new(fn, KEEL_CATCHER_SIZE, ALIGNMENT));
    const keel_value as_fixnum = boxed(e, catcher);
    const keel_block caught = keel_block_new(fn);
    procedure_call receiving = call_of(e, argument(e, 0));
    pack_arguments(e, &receiving, &as_fixnum, 1);
    const keel_call_spec receiver = {.pointer = receiving.address, .sig = e->procedure_sig};
    keel_value result;
    keel_call_catching(fn, &receiver, receiving.args, &result, catcher, caught);
    keel_ret(fn, &result, 1);

    keel_block_start(fn, caught);
    result = keel_caught(fn, KEEL_REF, catcher);
    keel_ret(fn, &result, 1);
}

static void build_throw(emitter *e)
{
    keel_throw(e->fn, bits_of(e, argument(e, 0)), argument(e, 1));
}

static const struct {
    const char *name;
    void (*build)(emitter *e);
} routines[ROUTINE_COUNT] = {
    [ROUTINE_POLL] = {"%poll", build_poll},
    [ROUTINE_COLLECT] = {"%collect", build_collect},
    [ROUTINE_PRIMITIVE] = {"%primitive", build_primitive},
    [ROUTINE_GLOBAL] = {"%global", build_global},
    [ROUTINE_WRAPPER] = {"%wrapper", build_wrapper},
    [ROUTINE_APPLY] = {"%apply", build_apply},
    [ROUTINE_CATCH] = {"%catch", build_catch},
    [ROUTINE_THROW] = {"%throw", build_throw},
};

static void build_routines(emitter *e, void *unused)
{
    (void)unused;
    for (routine r = 0; r < ROUTINE_COUNT; r++) {
        const keel_sig sig =
            r < ROUTINE_PRIMITIVE ? keel_sig_parse(e->compiler, "keel ()") : e->procedure_sig;
        const keel_symbol symbol = declare_function(e, routines[r].name, sig, routine_code(r));
        if (r == ROUTINE_APPLY)
            keel_export(e->compiler, symbol);
        begin_function(e, symbol);
        routines[r].build(e);
        end_function(e);
    }
}

void start_routines(void)
{
    vm.routines = make_object(VECTOR, ROUTINE_COUNT);
    for (routine r = 0; r < ROUTINE_COUNT; r++) {
        slots(vm.routines)[r] = make_code(0, FALSE);
        if (r >= ROUTINE_APPLY)
            slots(intern(routines[r].name))[SYMBOL_BUILTIN] = make_closure(routine_code(r), 0);
    }
    assemble(build_routines, NULL);
}
