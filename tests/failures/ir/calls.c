/* Each call of the builder, repeated alone until the tables that it adds to have to grow. */
#include "../back_end/same.h"
#include "ways.h"

#include <keel/ir_atomics.h>
#include <keel/ir_exits.h>
#include <keel/ir_parallel.h>
#include <keel/ir_roots.h>
#include <keel/ir_sites.h>
#include <keel/subprims.h>

enum {
    REPEATS = 200
};

/* The operands that a call can choose from. */
typedef struct scene {
    keel_compiler *compiler;
    keel_sig sig;
    keel_symbol self, handler;
    keel_value p, n, wide; /* the parameters, in order */
    keel_value args[3];
    keel_var var;
    keel_slot slot;
    keel_block out;
    keel_call_spec callee;
    keel_mem mem;
    uint32_t round;
} scene;

typedef void builder_call(keel_fn *fn, const scene *s);

typedef struct job {
    way way;
    builder_call *call;
} job;

static keel_fn *set_scene(keel_compiler *compiler, scene *s)
{
    *s = (scene){.compiler = compiler, .sig = keel_sig_parse(compiler, "keel (ptr, i32, i64)")};
    s->handler = keel_import_function(compiler, "g", keel_sig_parse(compiler, "(ptr, i32, ptr)"));
    s->self = s->callee.symbol = keel_declare(compiler, "f", s->sig);
    keel_fn *fn = keel_fn_begin(compiler, s->self);
    s->p = s->args[0] = keel_param(fn, 0);
    s->n = s->args[1] = keel_param(fn, 1);
    s->wide = s->args[2] = keel_param(fn, 2);
    s->var = keel_var_new(fn, KEEL_PTR);
    s->slot = keel_slot_new(fn, 8, 8);
    s->out = keel_block_new(fn);
    s->mem = (keel_mem){s->p, s->n, 8, 3, KEEL_MEM_UNALIGNED | KEEL_MEM_BIG | KEEL_MEM_MAY_TRAP};
    return fn;
}

/* Nothing else is made to fail. */
static const keel_object *repeat(keel_compiler *compiler, builder_call *call)
{
    scene s;
    failing_pause();
    keel_fn *fn = set_scene(compiler, &s);
    failing_resume();
    for (; s.round < REPEATS; s.round++)
        call(fn, &s);
    failing_pause();
    keel_block_start(fn, s.out);
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);
    const keel_object *object = keel_compiler_finish(compiler);
    failing_resume();
    return object;
}

static keel_status repeats(void *user, keel_error *error)
{
    const job *j = user;
    failing_pause();
    keel_compiler *compiler = keel_compiler_new(&j->way.options, NULL);
    failing_resume();
    const keel_object *object = repeat(compiler, j->call);
    *error = *keel_compiler_error(compiler);
    if (!object) {
        failing_pause();
        keel_compiler_reset(compiler);
        object = repeat(compiler, j->call);
        failing_resume();
    }
    FAILING_CHECK(object && are_same_objects(object, j->way.expected));
    keel_compiler_free(compiler);
    return error->status;
}

static void fail_repeating(builder_call *call, const keel_target *target)
{
    job j = {.way.options = {.target = target,
                             .features = ~(keel_features)0,
                             .tier = target ? KEEL_TIER_FAST : KEEL_TIER_INTERP},
             .call = call};
    keel_compiler *compiler = keel_compiler_new(&j.way.options, NULL);
    j.way.expected = repeat(compiler, call);
    cr_assert_not_null(j.way.expected, "%s", keel_compiler_error(compiler)->message);
    fail_each_call(repeats, &j);
    keel_compiler_free(compiler);
}

#define REPEATED_FOR(target, name, ...)                  \
    static void call_##name(keel_fn *fn, const scene *s) \
    {                                                    \
        (void)fn, (void)s;                               \
        __VA_ARGS__;                                     \
    }                                                    \
    Test(calls, name)                                    \
    {                                                    \
        fail_repeating(call_##name, target);             \
    }
#define REPEATED(...) REPEATED_FOR(narrow_target(), __VA_ARGS__)
#define INTERPRETED(...) REPEATED_FOR(NULL, __VA_ARGS__)

static void add_signature(const scene *s)
{
    keel_type types[64];
    memset(types, KEEL_I32, sizeof types);
    keel_sig_of(s->compiler,
                &(keel_signature){.params = types, .param_count = s->round % sizeof types});
}

REPEATED(signature, add_signature(s))
REPEATED(import_data, keel_import_data(s->compiler, "data"))
REPEATED(import_subprim, keel_import_subprim(s->compiler, "s", s->sig, KEEL_SUBPRIM_BY_STUB))

REPEATED(constant, keel_const(fn, KEEL_I64, (uint64_t)s->round << 40))
REPEATED(f32, keel_f32(fn, (float)s->round))
REPEATED(f64, keel_f64(fn, s->round))
INTERPRETED(word_size, keel_word_size(fn))
REPEATED(variable, keel_var_new(fn, KEEL_I64))
REPEATED(set, keel_set(fn, s->var, s->p))
REPEATED(unary, keel_unary(fn, KEEL_OP_NEG, s->wide))
REPEATED(compare, keel_compare(fn, KEEL_LT, s->wide, s->wide))
REPEATED(select, keel_select(fn, s->wide, s->wide, s->wide))
INTERPRETED(par,
            keel_par(fn, KEEL_PAR_NORTH, keel_const(fn, KEEL_PAR, 1), KEEL_NO_VALUE, KEEL_NO_VALUE))

REPEATED(load, keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I64, &s->mem))
REPEATED(store, keel_store_mem(fn, KEEL_OP_STORE, &s->mem, s->wide))
REPEATED(slot_address, keel_slot_address(fn, s->slot))
REPEATED(ref_slot, keel_ref_slot_new(fn, 2))
REPEATED(symbol_address, keel_symbol_address(fn, s->handler))
REPEATED(stack_pointer, keel_stack_pointer(fn))

REPEATED(fence, keel_fence(fn, KEEL_SEQ_CST))
REPEATED(atomic_load, keel_atomic_load(fn, KEEL_I32, s->p, 4, KEEL_SEQ_CST))
REPEATED(atomic_store, keel_atomic_store(fn, s->p, 4, s->n, KEEL_SEQ_CST))
INTERPRETED(atomic, keel_atomic(fn, KEEL_RMW_ADD, s->p, 4, s->n))
INTERPRETED(compare_swap, keel_compare_swap(fn, s->p, 4, s->n, s->n))

REPEATED(block, keel_block_start(fn, keel_block_new(fn)))
REPEATED(cold_block, keel_block_start(fn, keel_cold_block_new(fn)))
REPEATED(jump, keel_jump(fn, s->out))
REPEATED(jump_if, keel_jump_if(fn, s->wide, s->out))
REPEATED(jump_unless, keel_jump_unless(fn, s->wide, s->out))
REPEATED(branch, keel_branch(fn, KEEL_LT, s->wide, s->wide, s->out))
REPEATED(if_rarely, keel_block_start(fn, keel_if_rarely(fn, s->wide)))
REPEATED(trap, keel_trap(fn, KEEL_TRAP_USER))
REPEATED(trap_if, keel_trap_if(fn, s->wide, KEEL_TRAP_USER))
REPEATED(if_polled, keel_block_start(fn, keel_if_polled(fn, s->p, 0)))
REPEATED(position, keel_position(fn, s->round))

REPEATED(call, keel_call(fn, s->self, s->args, NULL))
REPEATED(call_indirect, keel_call_indirect(fn, s->sig, s->p, s->args, NULL))
REPEATED(call_out, keel_call_out(fn, s->p, s->self, s->args, NULL))
REPEATED(call_with, keel_call_with(fn, &s->callee, s->args, NULL))
REPEATED(call_catching, keel_call_catching(fn, &s->callee, s->args, NULL, s->p, s->out))
REPEATED(caught, keel_caught(fn, KEEL_REF, s->p))
REPEATED(tail_call, keel_tail_call(fn, s->self, s->args))
REPEATED(tail_call_indirect, keel_tail_call_indirect(fn, s->sig, s->p, s->args))

REPEATED(patchable, keel_patchable(fn, KEEL_SITE_REF, KEEL_PATCH_STOPPED, 8, NULL))
REPEATED(patchable_address, keel_patchable_address(fn, s->self, NULL))
REPEATED(patchable_jump, keel_patchable_jump(fn, &s->out, 1))
REPEATED(patchable_tail_call, keel_patchable_tail_call(fn, s->self, s->args))
