/* The programs of vm.h, each built and assembled. */
#include "vm.h"

enum {
    WIDE = 10,      /* refs in one call, so that some are on the stack on every target */
    SLOT_REFS = 40, /* too many for a small map */
};

static const struct routine {
    const char *name;
    const char *signature;
    const char *in_c;
} routines[RUNTIME_BINDINGS] = {
    {"alloc", "keel (ptr) -> ref", "(ptr, ptr) -> ref"},
    {"bottom", "keel ()", "(ptr)"},
    {"safepoint", "keel ()", "(ptr)"},
};

keel_symbol imports[RUNTIME_BINDINGS];
keel_symbol exported;

/* ---- Objects ---- */

static keel_sig sig(const char *text)
{
    return keel_sig_parse(vm.compiler, text);
}

static void reset(void)
{
    if (vm.assembler)
        keel_asm_reset(vm.assembler);
    else
        keel_compiler_reset(vm.compiler);
}

keel_fn *begin_built(const char *name)
{
    reset();
    for (size_t i = 0; i < RUNTIME_BINDINGS; i++)
        imports[i] =
            keel_import_function(vm.compiler, routines[i].name, sig(routines[i].signature));
    exported = keel_declare(vm.compiler, name, sig(UNARY));
    keel_export(vm.compiler, exported);
    return keel_fn_begin(vm.compiler, exported);
}

void begin_assembled(const char *name)
{
    keel_asm *a = vm.assembler;
    reset();
    for (size_t i = 0; i < RUNTIME_BINDINGS; i++)
        imports[i] = keel_asm_import(a, routines[i].name, routines[i].signature);
    exported = keel_asm_declare_as(a, name, UNARY);
    keel_asm_export(a, exported);
    keel_asm_begin(a, exported);
}

const keel_object *finish(void)
{
    const keel_object *object =
        vm.assembler ? keel_asm_finish(vm.assembler) : keel_compiler_finish(vm.compiler);
    if (!object)
        cr_assert_fail("%s", vm.assembler ? keel_asm_error(vm.assembler)->message
                                          : keel_compiler_error(vm.compiler)->message);
    return object;
}

keel_reg temporary(uint32_t index)
{
    return keel_asm_reg(vm.assembler, KEEL_ROLE_TEMPORARY, KEEL_PTR, index);
}

static keel_address in_mutator(size_t offset)
{
    return keel_at(keel_asm_reg(vm.assembler, KEEL_ROLE_PIN, KEEL_PTR, 0), (int32_t)offset);
}

const keel_binding *runtime_bindings(void)
{
    static keel_binding bindings[RUNTIME_BINDINGS];
    for (size_t i = 0; i < RUNTIME_BINDINGS; i++)
        bindings[i] = (keel_binding){routines[i].name, routines[i].signature, NULL,
                                     keel_code_find(vm.runtime, routines[i].name)};
    return bindings;
}

keel_code *place(const keel_object *object)
{
    keel_code *code =
        keel_heap_place(vm.heap, object, runtime_bindings(), RUNTIME_BINDINGS, &error);
    if (!code)
        cr_assert_fail("%s", error.message);
    return code;
}

/* ---- The runtime ---- */

static void bottom(mutator *self)
{
    self->at_bottom(self);
}

static void safepoint(mutator *self)
{
    const uint32_t requests = keel_thread_answer(&self->thread);
    if (self->at_poll)
        self->at_poll(self, requests);
}

static void build_routine(const struct routine *r, bool allocates)
{
    const keel_symbol in_c = keel_import_function(vm.compiler, r->name, sig(r->in_c));
    keel_fn *fn = keel_fn_begin(vm.compiler, keel_declare(vm.compiler, r->name, sig(r->signature)));
    const keel_value self = keel_get(fn, keel_pin(fn, 0));
    const keel_value args[] = {self, allocates ? keel_param(fn, 0) : KEEL_NO_VALUE};
    keel_value result;
    keel_call_out(fn, keel_load(fn, KEEL_PTR, self, offsetof(mutator, anchor)), in_c, args,
                  &result);
    keel_ret(fn, &result, allocates);
    keel_fn_end(fn);
}

static void assemble_routine(const struct routine *r, bool allocates)
{
    keel_asm *a = vm.assembler;
    const keel_symbol in_c = keel_asm_import(a, r->name, r->in_c);
    const keel_reg value = temporary(0), anchor = temporary(1);
    keel_asm_begin(a, keel_asm_declare_as(a, r->name, r->signature));
    keel_asm_enter(a, 0, 0);
    keel_asm_receive(a, &value, allocates);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, anchor, in_mutator(offsetof(mutator, anchor)));
    keel_asm_link_exit(a, keel_at(anchor, 0));
    keel_asm_call_with(a, in_c, (const keel_reg[]){in_mutator(0).base, value, value},
                       allocates ? 3 : 1);
    keel_asm_return(a, &value, allocates);
}

keel_code *make_runtime(void)
{
    reset();
    keel_c_function *const functions[] = {(keel_c_function *)new_cell, (keel_c_function *)bottom,
                                          (keel_c_function *)safepoint};
    keel_binding bindings[RUNTIME_BINDINGS];
    for (size_t i = 0; i < RUNTIME_BINDINGS; i++) {
        (vm.assembler ? assemble_routine : build_routine)(&routines[i], i == ALLOC);
        bindings[i] = (keel_binding){routines[i].name, routines[i].in_c, functions[i], 0};
    }
    keel_code *code = keel_heap_place(vm.heap, finish(), bindings, RUNTIME_BINDINGS, &error);
    cr_assert_not_null(code, "%s", error.message);
    return code;
}

/* ---- nest ---- */

static keel_value value_in(keel_fn *fn, keel_value ref)
{
    return keel_load(fn, KEEL_PTR, ref, VALUE_AT);
}

static void expect(keel_fn *fn, keel_value ref, keel_value value)
{
    keel_trap_if(fn, keel_compare(fn, KEEL_NE, value_in(fn, ref), value), KEEL_TRAP_USER);
}

static void poll(keel_fn *fn)
{
    keel_poll(fn, keel_get(fn, keel_pin(fn, 0)), offsetof(keel_thread, poll),
              &(keel_call_spec){.symbol = imports[SAFEPOINT]}, NULL);
}

/* wide(n, cells...) is nest(n - 1), and holds its parameters meanwhile. */
static keel_site build_wide(keel_symbol wide)
{
    keel_fn *fn = keel_fn_begin(vm.compiler, wide);
    const keel_value n = keel_param(fn, 0), less = keel_sub(fn, n, keel_ptr(fn, 1));
    keel_value sum;
    const keel_site site = keel_patchable_call(fn, exported, &less, &sum);
    for (uint32_t i = 1; i <= WIDE; i++)
        expect(fn, keel_param(fn, i), n);
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
    return site;
}

static void build_nest(nest_sites *sites)
{
    keel_fn *fn = begin_built("nest");
    const keel_symbol wide =
        keel_declare(vm.compiler, "wide",
                     sig("keel (ptr, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref) -> ptr"));
    keel_header(fn, NEST_HEADER, strlen(NEST_HEADER));
    const keel_var base = keel_var_new(fn, KEEL_REF), inner = keel_var_new(fn, KEEL_PTR);
    const keel_var sum = keel_var_new(fn, KEEL_PTR);
    const keel_slot slot = keel_ref_slot_new(fn, SLOT_REFS);
    const keel_block last = keel_block_new(fn), deeper = keel_block_new(fn);
    const keel_block done = keel_block_new(fn);
    keel_value args[1 + WIDE] = {keel_param(fn, 0)}, ref, rest;
    poll(fn);
    keel_call(fn, imports[ALLOC], args, &ref);
    keel_set(fn, base, ref);
    keel_set(fn, inner, keel_add(fn, keel_unary(fn, KEEL_OP_BITCAST, ref), keel_ptr(fn, VALUE_AT)));
    keel_derive(fn, inner, base);
    keel_store(fn, keel_slot_address(fn, slot), (SLOT_REFS - 1) * WORD, ref);
    keel_switch(fn, keel_unary(fn, KEEL_OP_WRAP, args[0]),
                (const keel_block[]){last, deeper, deeper, deeper, deeper, deeper}, 6, deeper);

    keel_block_start(fn, last);
    keel_position(fn, AT_BOTTOM);
    keel_call(fn, imports[BOTTOM], NULL, NULL);
    keel_jump(fn, done);

    keel_block_start(fn, deeper);
    keel_position(fn, AT_RECURSION);
    for (uint32_t i = 1; i <= WIDE; i++)
        args[i] = ref;
    keel_call(fn, wide, args, &rest);
    keel_position(fn, AT_RECURSION + 1);
    keel_set(fn, sum, rest);

    keel_block_start(fn, done);
    expect(fn, keel_load(fn, KEEL_REF, keel_slot_address(fn, slot), (SLOT_REFS - 1) * WORD),
           args[0]);
    keel_store(fn, keel_get(fn, keel_pin(fn, 0)), offsetof(mutator, real), keel_f64(fn, NEST_REAL));
    const keel_value constant =
        keel_patchable(fn, KEEL_SITE_REF, KEEL_PATCH_STOPPED, 0, &sites->constant);
    keel_value total = keel_add(fn, keel_get(fn, sum), value_in(fn, ref));
    total = keel_add(fn, total, keel_load(fn, KEEL_PTR, keel_get(fn, inner), 0));
    total = keel_add(fn, total, value_in(fn, constant));
    keel_ret(fn, &total, 1);
    keel_fn_end(fn);
    sites->call = build_wide(wide);
}

static keel_address word_of(keel_address locals, int32_t index)
{
    return keel_at(locals.base, locals.offset + index * WORD);
}

/* sum += the word at `offset` from `pointer`. */
static void add_from(keel_reg sum, keel_reg pointer, int32_t offset)
{
    keel_asm_load(vm.assembler, KEEL_OP_LOAD, KEEL_PTR, pointer, keel_at(pointer, offset));
    keel_asm_binary(vm.assembler, KEEL_OP_ADD, KEEL_PTR, sum, sum, pointer);
}

static void assemble_poll(keel_reg spare)
{
    keel_asm *a = vm.assembler;
    const keel_label slow = keel_asm_label(a), rest = keel_asm_label(a);
    keel_asm_poll(a, spare, in_mutator(offsetof(keel_thread, poll)), slow);
    keel_asm_jump(a, rest);
    keel_asm_bind(a, slow);
    keel_asm_call_with(a, imports[SAFEPOINT], NULL, 0);
    keel_asm_bind(a, rest);
}

/* Makes a frame with the parameter, a cell of that value, and a pointer to the value. */
enum {
    PARAM,
    REF,
    DERIVED,
    LOCALS
};

static keel_address assemble_cell(void)
{
    keel_asm *a = vm.assembler;
    const keel_reg r = temporary(0);
    const keel_address locals = keel_asm_enter(a, 0, LOCALS * WORD);
    keel_asm_receive(a, &r, 1);
    keel_asm_store(a, KEEL_OP_STORE, KEEL_PTR, r, word_of(locals, PARAM));
    assemble_poll(r);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, r, word_of(locals, PARAM));
    keel_asm_call_with(a, imports[ALLOC], KEEL_REGS(r, r));
    keel_asm_store(a, KEEL_OP_STORE, KEEL_PTR, r, word_of(locals, REF));
    keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_PTR, r, r, VALUE_AT);
    keel_asm_store(a, KEEL_OP_STORE, KEEL_PTR, r, word_of(locals, DERIVED));
    const keel_ref_run run = {(uint32_t)word_of(locals, REF).offset, 1};
    const keel_derived_word derived = {(uint32_t)word_of(locals, DERIVED).offset, run.offset};
    keel_asm_stack_map(a, &(keel_stack_map){&run, &derived, 1, 1});
    return locals;
}

static void assemble_nest(nest_sites *sites)
{
    keel_asm *a = vm.assembler;
    begin_assembled("nest");
    keel_asm_header(a, NEST_HEADER, strlen(NEST_HEADER));
    const keel_reg sum = temporary(0), r = temporary(1);
    const keel_reg real = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_F64, 0);
    const keel_label deeper = keel_asm_label(a), done = keel_asm_label(a);
    const keel_address locals = assemble_cell();
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, r, word_of(locals, PARAM));
    keel_asm_branch_imm(a, KEEL_NE, KEEL_PTR, r, 0, deeper);
    keel_asm_position(a, AT_BOTTOM);
    keel_asm_call_with(a, imports[BOTTOM], NULL, 0);
    keel_asm_const(a, KEEL_PTR, sum, 0);
    keel_asm_jump(a, done);

    keel_asm_bind(a, deeper);
    keel_asm_position(a, AT_RECURSION);
    keel_asm_binary_imm(a, KEEL_OP_SUB, KEEL_PTR, r, r, 1);
    sites->call = keel_asm_patchable_call(a, exported, KEEL_REGS(r, sum));
    keel_asm_position(a, AT_RECURSION + 1);

    keel_asm_bind(a, done);
    int64_t bits = 0;
    memcpy(&bits, &(double){NEST_REAL}, sizeof bits);
    keel_asm_const(a, KEEL_F64, real, bits);
    keel_asm_store(a, KEEL_OP_STORE, KEEL_F64, real, in_mutator(offsetof(mutator, real)));
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, r, word_of(locals, REF));
    add_from(sum, r, VALUE_AT);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, r, word_of(locals, DERIVED));
    add_from(sum, r, 0);
    sites->constant = keel_asm_embedded_ref(a, r, 0, KEEL_PATCH_STOPPED);
    add_from(sum, r, VALUE_AT);
    keel_asm_return(a, &sum, 1);
}

const keel_object *make_nest(nest_sites *sites)
{
    (vm.assembler ? assemble_nest : build_nest)(sites);
    return finish();
}

void give_constant(keel_code *code, keel_site site)
{
    MUST_SUCCEED(keel_code_patch(code, site, new_cell(&vm.main, CONSTANT), &error));
}

keel_addr load_nest(void)
{
    nest_sites sites;
    keel_code *code = place(make_nest(&sites));
    give_constant(code, sites.constant);
    return keel_code_find(code, "nest");
}

uint64_t nest_result(uint64_t n)
{
    return (n + 1) * (n + CONSTANT);
}

/* ---- spin ---- */

static void build_spin(void)
{
    keel_fn *fn = begin_built("spin");
    const keel_value value = keel_param(fn, 0);
    const keel_block loop = keel_block_new(fn);
    keel_value ref;
    keel_call(fn, imports[ALLOC], &value, &ref);
    keel_block_start(fn, loop);
    poll(fn);
    expect(fn, ref, value);
    keel_jump(fn, loop);
    keel_fn_end(fn);
}

static void assemble_spin(void)
{
    keel_asm *a = vm.assembler;
    begin_assembled("spin");
    const keel_reg found = temporary(0), wanted = temporary(1);
    const keel_address locals = assemble_cell();
    const keel_label loop = keel_asm_label(a);
    keel_asm_bind(a, loop);
    assemble_poll(found);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, found, word_of(locals, DERIVED));
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, found, keel_at(found, 0));
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, wanted, word_of(locals, PARAM));
    keel_asm_branch(a, KEEL_EQ, KEEL_PTR, found, wanted, loop);
    keel_asm_trap(a, KEEL_TRAP_USER);
}

keel_addr load_spin(void)
{
    (vm.assembler ? assemble_spin : build_spin)();
    return keel_code_find(place(finish()), "spin");
}
