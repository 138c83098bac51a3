/* Inline caches: the code that compares classes, and what happens when that fails. */
#include "vm.h"

enum {
    RECEIVER_PARAM,
    ARGUMENT_PARAM,
    SEND_PARAM,
    PARAM_COUNT,
};

/* A cache has no frame, and leaves the parameters where they came. This register holds none. */
static keel_reg spare_register(keel_asm *a)
{
    keel_regs taken = 0;
    for (uint32_t i = 0; i < PARAM_COUNT; i++)
        taken |= KEEL_BIT(keel_asm_param_reg(a, i));
    for (uint32_t i = 0;; i++) {
        const keel_reg reg = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, i);
        if (reg == KEEL_NO_REG || !keel_has_bit(taken, reg))
            return reg;
    }
}

/* Returns the register that has the receiver's class. An integer's tag is its class already. */
static keel_reg emit_class_of_receiver(keel_asm *a)
{
    const keel_reg receiver = keel_asm_param_reg(a, RECEIVER_PARAM);
    const keel_reg class_index = spare_register(a);
    const keel_label done = keel_asm_label(a);
    keel_asm_binary_imm(a, KEEL_OP_AND, KEEL_PTR, class_index, receiver, 1);
    keel_asm_branch_imm(a, KEEL_EQ, KEEL_PTR, class_index, INTEGER_CLASS, done);
    keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, class_index, keel_at(receiver, -1));
    keel_asm_bind(a, done);
    return class_index;
}

static void emit_jump_to_miss(keel_asm *a)
{
    keel_asm_jump_symbol(a, keel_asm_import(a, IMPORT_MISS));
}

void emit_class_check(keel_asm *a, uint32_t class_index)
{
    const keel_label hit = keel_asm_label(a);
    keel_asm_branch_imm(a, KEEL_EQ, KEEL_PTR, emit_class_of_receiver(a), class_index, hit);
    emit_jump_to_miss(a);
    keel_asm_bind(a, hit);
}

/* Returns the address of a polymorphic stub for the send's classes, or 0. */
static keel_addr compile_stub(vm *v, send *s)
{
    keel_asm *a = v->assembler;
    const keel_symbol function = keel_asm_declare_as(a, "(polymorphic cache)", METHOD_SIGNATURE);
    keel_asm_begin(a, function);
    const keel_reg class_index = emit_class_of_receiver(a);
    for (uint32_t i = 0; i < s->cached_count; i++) {
        const compiled *m = s->cached[i];
        const keel_label next = keel_asm_label(a);
        keel_asm_branch_imm(a, KEEL_NE, KEEL_PTR, class_index, m->source->class_index, next);
        keel_asm_const(a, KEEL_PTR, class_index, (int64_t)m->body);
        keel_asm_jump_reg(a, class_index);
        keel_asm_bind(a, next);
    }
    emit_jump_to_miss(a);
    s->stub = vm_place(v);
    return s->stub ? keel_code_address(s->stub, function) : 0;
}

/* The old stub is on no stack, since it has no frame. With several threads, it would have to wait
 * until each had passed a poll. */
static bool add_to_cache(vm *v, send *s, const compiled *m)
{
    keel_code *old_stub = s->stub;
    s->cached[s->cached_count++] = m;
    const keel_addr target = s->cached_count == 1 ? m->checked_entry : compile_stub(v, s);
    if (!target || keel_code_patch(s->code, s->site, target, &v->error) != KEEL_OK)
        return false;
    if (old_stub)
        keel_code_free(old_stub);
    return true;
}

/* A send that has seen more classes than it can hold comes here for each of the others. */
uintptr_t resolve(vm *v, oop receiver, send *s)
{
    keel_cause cause;
    const compiled *m = vm_lookup(v, class_of(receiver), s->selector, &cause);
    if (!m)
        keel_raise(&v->anchor, cause);
    s->misses++;
    if (s->cached_count < MAX_CACHED && !add_to_cache(v, s, m))
        keel_raise(&v->anchor, CANNOT_COMPILE);
    return (uintptr_t)m->body;
}

/* Nothing is collected while `resolve` runs, so the parameters need no stack map. */
bool compile_miss(vm *v)
{
    keel_asm *a = v->assembler;
    const keel_reg body = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0);
    keel_reg params[PARAM_COUNT];
    for (uint32_t i = 0; i < PARAM_COUNT; i++)
        params[i] = keel_asm_reg(a, KEEL_ROLE_SAVED, KEEL_PTR, i);

    const keel_symbol function = keel_asm_declare_as(a, "(miss)", METHOD_SIGNATURE);
    keel_asm_begin(a, function);
    keel_asm_enter(a, 0, 0);
    keel_asm_receive(a, params, PARAM_COUNT);
    keel_asm_call_with(a, keel_asm_import(a, IMPORT_RESOLVE),
                       KEEL_REGS(keel_asm_reg(a, KEEL_ROLE_PIN, KEEL_PTR, 0),
                                 params[RECEIVER_PARAM], params[SEND_PARAM], body));
    keel_asm_tail_call_reg(a, body, METHOD_SIGNATURE, params, PARAM_COUNT);
    const keel_code *code = vm_place(v);
    v->miss = code ? keel_code_address(code, function) : 0;
    return code != NULL;
}
