/* Each call of the assembler, repeated alone until the tables that it adds to have to grow. */
#include "failing.h"
#include "same.h"

#include <keel/asm_vm.h>
#include <keel/patch.h>

#include <criterion/criterion.h>

enum {
    FEWEST_REPEATS = 128,
    MOST_REPEATS = 8192,
    FAR = 1 << 20,
};

static const char own[] = "keel (ptr) -> ptr";

/* The operands that a call can choose from. */
typedef struct scene {
    keel_symbol self, import;
    keel_reg x, y, z;
    keel_address far;
    keel_label out;
    uint32_t round;
} scene;

typedef void asm_call(keel_asm *a, const scene *s);

typedef struct job {
    const keel_target *target;
    asm_call *call;
    uint32_t repeats;
    const keel_object *wanted;
} job;

static scene set_scene(keel_asm *a)
{
    scene s = {.x = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0),
               .y = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 1),
               .z = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 2)};
    s.far = keel_at(s.y, FAR);
    s.import = keel_asm_import(a, "g", own);
    s.self = keel_asm_declare_as(a, "f", own);
    keel_asm_begin(a, s.self);
    keel_asm_enter(a, 0, 16);
    s.out = keel_asm_label(a);
    return s;
}

/* Nothing else is made to fail. */
static const keel_object *repeat(keel_asm *a, const job *j)
{
    failing_pause();
    scene s = set_scene(a);
    failing_resume();
    for (; s.round < j->repeats; s.round++)
        j->call(a, &s);
    failing_pause();
    keel_asm_bind(a, s.out);
    keel_asm_ret(a);
    const keel_object *object = keel_asm_finish(a);
    failing_resume();
    return object;
}

static keel_asm *new_assembler(const keel_target *target)
{
    failing_pause();
    keel_asm *a = keel_asm_new(target, ~(keel_features)0, NULL, NULL);
    failing_resume();
    return a;
}

static keel_status repeats(void *user, keel_error *error)
{
    const job *j = user;
    keel_asm *a = new_assembler(j->target);
    const keel_object *object = repeat(a, j);
    *error = *keel_asm_error(a);
    if (!object) {
        failing_pause();
        keel_asm_reset(a);
        object = repeat(a, j);
        failing_resume();
    }
    FAILING_CHECK(object && are_same_objects(object, j->wanted));
    keel_asm_free(a);
    return error->status;
}

/* A short instruction takes many repeats to fill the first buffer. */
static void fail_repeating(asm_call *call, const keel_target *target)
{
    unsigned calls = 0;
    for (job j = {target, call, FEWEST_REPEATS, NULL}; !calls; j.repeats *= 2) {
        cr_assert_leq(j.repeats, MOST_REPEATS, "%s allocates nothing", target->machine->name);
        keel_asm *a = new_assembler(target);
        j.wanted = repeat(a, &j);
        cr_assert(j.wanted, "%s", keel_asm_error(a)->message);
        const char *verdict = failing_verdict(repeats, &j, &calls);
        cr_assert_null(verdict, "%s: %s", target->machine->name, verdict);
        keel_asm_free(a);
    }
}

#define REPEATED_IF(is_wanted, name, ...)                         \
    static void call_##name(keel_asm *a, const scene *s)          \
    {                                                             \
        (void)s;                                                  \
        __VA_ARGS__;                                              \
    }                                                             \
    Test(calls, name)                                             \
    {                                                             \
        for (size_t nth = 0; keel_target_at(nth); nth++)          \
            if (is_wanted)                                        \
                fail_repeating(call_##name, keel_target_at(nth)); \
    }
#define REPEATED(...) REPEATED_IF(is_chosen(nth, NULL), __VA_ARGS__)
#define ON_EVERY_PORT(...) REPEATED_IF(true, __VA_ARGS__)

/* A port with no way to change a word atomically can still load one. */
static void change_atomically(keel_asm *a, const scene *s, keel_rmw rmw)
{
    if (!keel_asm_has_atomic(a, rmw))
        keel_asm_atomic_load(a, KEEL_PTR, s->x, s->far, KEEL_SEQ_CST);
    else if (rmw == KEEL_RMW_COMPARE_SWAP)
        keel_asm_compare_swap(a, KEEL_PTR, s->x, s->y, s->x, s->z);
    else
        keel_asm_atomic(a, rmw, KEEL_PTR, s->x, s->y, s->x);
}

REPEATED(unary, keel_asm_unary(a, KEEL_OP_NEG, KEEL_PTR, s->x, s->y))
REPEATED(immediate, keel_asm_binary_imm(a, KEEL_OP_MUL, KEEL_PTR, s->x, s->y, FAR + 1))
REPEATED(compare, keel_asm_compare(a, KEEL_LT, KEEL_PTR, s->x, s->y, s->z))
REPEATED(select, keel_asm_select(a, KEEL_PTR, s->x, s->x, s->y, s->z))
REPEATED(checked_imm, keel_asm_checked_imm(a, KEEL_OP_ADD, KEEL_PTR, s->x, s->x, FAR, s->out))
REPEATED(guarded, keel_asm_guarded(a, KEEL_OP_LOAD, KEEL_PTR, s->x, s->far))
REPEATED(load_address, keel_asm_load_address(a, s->x, s->far))
REPEATED(symbol_address, keel_asm_symbol_address(a, s->x, s->import))
REPEATED(label_address, keel_asm_label_address(a, s->x, s->out))

REPEATED(atomic_load, keel_asm_atomic_load(a, KEEL_PTR, s->x, s->far, KEEL_SEQ_CST))
REPEATED(atomic_store, keel_asm_fence(a, KEEL_SEQ_CST),
         keel_asm_atomic_store(a, KEEL_PTR, s->x, s->far, KEEL_SEQ_CST))
REPEATED(atomic, change_atomically(a, s, KEEL_RMW_ADD))
REPEATED(compare_swap, change_atomically(a, s, KEEL_RMW_COMPARE_SWAP))

REPEATED(jump, keel_asm_jump(a, s->out))
REPEATED(jump_reg, keel_asm_jump_reg(a, s->x))
REPEATED(jump_symbol, keel_asm_jump_symbol(a, s->import))
REPEATED(jump_table, keel_asm_jump_table(a, s->x, &s->out, 1))
REPEATED(poll, keel_asm_poll(a, s->x, s->far, s->out))
REPEATED(trap, keel_asm_trap(a, KEEL_TRAP_USER))

REPEATED(call, keel_asm_call(a, s->import))
REPEATED(call_reg, keel_asm_call_reg(a, s->x))
REPEATED(tail_call, keel_asm_tail_call(a, s->import, KEEL_REGS(s->y)))
REPEATED(tail_call_reg, keel_asm_tail_call_reg(a, s->x, own, KEEL_REGS(s->y)))
REPEATED(ret, keel_asm_ret(a))
REPEATED(return_values, keel_asm_return(a, KEEL_REGS(s->y)))
REPEATED(entry, keel_asm_entry(a, keel_asm_declare_as(a, NULL, own)), keel_asm_enter(a, 0, 16),
         keel_asm_param_reg(a, 0), keel_asm_param_address(a, 0),
         keel_asm_receive(a, KEEL_REGS(s->y)))

REPEATED(patchable_address, keel_asm_patchable_address(a, s->x, s->import))
REPEATED(patchable_jump_symbol, keel_asm_patchable_jump_symbol(a, s->import))
REPEATED(patchable_tail_call, keel_asm_patchable_tail_call(a, s->import, KEEL_REGS(s->y)))

/* Ports differ in which of the buffer's pools and records they use for these. */
ON_EVERY_PORT(float_constant,
              keel_asm_const(a, KEEL_F64, keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_F64, 0),
                             INT64_C(0x123456789abcd) * s->round))
ON_EVERY_PORT(stopped_site, keel_asm_patchable_word(a, s->x, FAR, KEEL_PATCH_STOPPED))
