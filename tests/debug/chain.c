/* Builds the chain of functions. */
#include "chain.h"

#include <keel/asm_vm.h>
#include <keel/ir_sites.h>
#include <keel/move.h>
#include <keel/targets.h>

enum {
    POPPED_ARGS = 12,
    WIDER_ARGS = CHAIN_VALUES,
};

uint32_t large_bytes = 70000;

typedef struct symbols {
    keel_symbol outer, popping, wider, large, next;
} symbols;

static keel_sig taking(keel_compiler *compiler, uint32_t count)
{
    keel_type types[WIDER_ARGS];
    for (uint32_t i = 0; i < WIDER_ARGS; i++)
        types[i] = KEEL_I32;
    return keel_sig_of(compiler, &(keel_signature){.conv = KEEL_CONV_KEEL,
                                                   .params = types,
                                                   .param_count = count,
                                                   .results = types,
                                                   .result_count = 1});
}

static void spin(keel_fn *fn, keel_value turns)
{
    const keel_var left = keel_var_new(fn, KEEL_I32);
    const keel_block again = keel_block_new(fn);
    keel_set(fn, left, turns);
    keel_block_start(fn, again);
    keel_set(fn, left, keel_sub(fn, keel_get(fn, left), keel_i32(fn, 1)));
    keel_branch(fn, KEEL_GT, keel_get(fn, left), keel_i32(fn, 0), again);
}

static void build_outer(keel_fn *fn, const symbols *s)
{
    keel_value values[CHAIN_VALUES];
    keel_value halves[CHAIN_VALUES];
    keel_position(fn, OUTER_LINE - 2);
    spin(fn, keel_param(fn, 1));
    keel_position(fn, OUTER_LINE - 1);
    for (uint32_t i = 0; i < CHAIN_VALUES; i++) {
        values[i] = keel_load(fn, KEEL_I32, keel_param(fn, 0), 4 * (int64_t)i);
        halves[i] = keel_unary(fn, KEEL_OP_S_TO_F64, values[i]);
    }
    keel_value sum;
    keel_position(fn, OUTER_LINE);
    keel_call(fn, s->popping, values, &sum);
    keel_position(fn, OUTER_LINE + 1);
    for (uint32_t i = 0; i < CHAIN_VALUES; i++)
        sum = keel_add(fn, sum, keel_compare(fn, KEEL_LT, halves[i], keel_f64(fn, 0.3)));
    keel_ret(fn, &sum, 1);
}

static void build_popping(keel_fn *fn, const symbols *s)
{
    keel_value args[WIDER_ARGS];
    for (uint32_t i = 0; i < WIDER_ARGS; i++)
        args[i] = keel_param(fn, i % POPPED_ARGS);
    keel_tail_call(fn, s->wider, args);
}

static void build_wider(keel_fn *fn, const symbols *s, keel_sig large)
{
    keel_block cases[8];
    const keel_block rest = keel_block_new(fn);
    for (size_t i = 0; i < KEEL_COUNT(cases); i++)
        cases[i] = keel_block_new(fn);
    keel_switch(fn, keel_param(fn, 0), cases, KEEL_COUNT(cases), rest);
    keel_block_start(fn, cases[0]);
    keel_jump(fn, rest);
    for (size_t i = 1; i < KEEL_COUNT(cases); i++) {
        keel_block_start(fn, cases[i]);
        const keel_value early = keel_param(fn, (uint32_t)i);
        keel_ret(fn, &early, 1);
    }
    keel_block_start(fn, rest);
    const keel_value last = keel_unary(fn, KEEL_OP_S_TO_F64, keel_param(fn, WIDER_ARGS - 1));
    const keel_value arg = keel_compare(fn, KEEL_LT, last, keel_f64(fn, 0.7));
    keel_value result;
    keel_position(fn, WIDER_LINE);
    keel_call_indirect(fn, large, keel_symbol_address(fn, s->large), &arg, &result);
    keel_ret(fn, &result, 1);
}

static void build_large(keel_fn *fn, const symbols *s)
{
    const keel_slot slot = keel_slot_new(fn, large_bytes, 8);
    keel_store(fn, keel_slot_address(fn, slot), 0, keel_param(fn, 0));
    keel_position(fn, LARGE_LINE);
    keel_call(fn, s->next, NULL, NULL);
    const keel_value result = keel_load(fn, KEEL_I32, keel_slot_address(fn, slot), 0);
    keel_ret(fn, &result, 1);
}

static const keel_object *compile(keel_compiler *c)
{
    symbols s;
    s.outer = keel_declare(c, "outer", keel_sig_parse(c, "(ptr, i32) -> i32"));
    s.popping = keel_declare(c, "popping", taking(c, POPPED_ARGS));
    s.wider = keel_declare(c, "wider", taking(c, WIDER_ARGS));
    s.large = keel_declare(c, "large", taking(c, 1));
    s.next = keel_import_function(c, "next", keel_sig_parse(c, "()"));
    keel_export(c, s.outer);
    const keel_sig large = taking(c, 1);

    keel_fn *fn = keel_fn_begin(c, s.outer);
    build_outer(fn, &s);
    keel_fn_end(fn);
    build_popping(fn = keel_fn_begin(c, s.popping), &s);
    keel_fn_end(fn);
    build_wider(fn = keel_fn_begin(c, s.wider), &s, large);
    keel_fn_end(fn);
    build_large(fn = keel_fn_begin(c, s.large), &s);
    keel_fn_end(fn);
    return keel_compiler_finish(c);
}

static keel_regs saved_regs(const keel_asm *a, keel_type type)
{
    keel_regs regs = 0;
    for (uint32_t i = 0; keel_asm_reg(a, KEEL_ROLE_SAVED, type, i) != KEEL_NO_REG; i++)
        regs |= KEEL_BIT(keel_asm_reg(a, KEEL_ROLE_SAVED, type, i));
    return regs;
}

static const keel_object *assemble(keel_asm *a)
{
    const keel_symbol last = keel_asm_import(a, "next", "()");
    keel_asm_begin(a, keel_asm_declare_as(a, "assembled", "()"));
    keel_asm_enter(a, saved_regs(a, KEEL_PTR) | saved_regs(a, KEEL_F64), 24);
    KEEL_EACH_BIT(reg, saved_regs(a, KEEL_PTR))
        keel_asm_const(a, KEEL_PTR, (keel_reg)reg, -1);
    KEEL_EACH_BIT(reg, saved_regs(a, KEEL_F64))
        keel_asm_const(a, KEEL_F64, (keel_reg)reg, -1);
    keel_asm_position(a, ASSEMBLED_LINE);
    keel_asm_call(a, last);
    keel_asm_ret(a);
    return keel_asm_finish(a);
}

chain place_chain(keel_heap *heap, keel_tier tier, void (*last)(void), const keel_code_block *block,
                  keel_error *error)
{
    chain placed = {0};
    keel_binding next = {"next", "()", last, 0};
    if (tier != KEEL_TIER_INTERP) {
        keel_asm *a = keel_asm_new(keel_target_host(), keel_host_features(), NULL, error);
        placed.assembled = a ? keel_heap_place(heap, assemble(a), &next, 1, error) : NULL;
        keel_asm_free(a);
        if (!placed.assembled)
            return placed;
        next = (keel_binding){"next", "()", NULL, keel_code_find(placed.assembled, "assembled")};
    }
    const keel_compiler_options options = {
        .target = keel_target_host(), .features = keel_host_features(), .tier = tier};
    keel_compiler *compiler = keel_compiler_new(&options, error);
    const keel_object *object = compiler ? compile(compiler) : NULL;
    placed.compiled = block
                          ? keel_heap_place_at(heap, object, block, block->address, &next, 1, error)
                          : keel_heap_place(heap, object, &next, 1, error);
    keel_compiler_free(compiler);
    placed.outer = placed.compiled ? keel_code_find(placed.compiled, "outer") : 0;
    return placed;
}
