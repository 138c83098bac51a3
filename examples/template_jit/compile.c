/* A template of machine code for each bytecode.
 *
 * A method's frame holds its variables and then its operands. Their count is known at each
 * bytecode, so no register points at them, and a stack map is one run of words. */
#include "vm.h"

enum {
    WORD = sizeof(oop)
};

/* A trap that is set aside until the method's end. */
typedef struct failure {
    keel_label label;
    keel_cause cause;
    uint32_t position;
} failure;

typedef struct compiler {
    keel_asm *a;
    vm *v;
    compiled *m;
    keel_reg x, y, z; /* no template leaves anything in these for the next */
    keel_address locals;
    uint32_t live; /* of the locals */
    uint32_t position;
    keel_symbol miss;
    keel_symbol collector;
    keel_label labels[MAX_BYTECODES];
    failure failures[2 * MAX_BYTECODES + 1];
    uint32_t failure_count;
} compiler;

/* ---- The frame ---- */

static keel_address local(const compiler *c, uint32_t index)
{
    return keel_at(c->locals.base, c->locals.offset + (int32_t)index * WORD);
}

static keel_address field(keel_reg tagged, uint32_t index)
{
    return keel_at(tagged, (int32_t)(offsetof(instance, fields) + index * sizeof(oop)) - 1);
}

static void load(const compiler *c, keel_reg rd, keel_address from)
{
    keel_asm_load(c->a, KEEL_OP_LOAD, KEEL_PTR, rd, from);
}

static void store(const compiler *c, keel_reg rs, keel_address to)
{
    keel_asm_store(c->a, KEEL_OP_STORE, KEEL_PTR, rs, to);
}

static void push(compiler *c, keel_reg rs)
{
    store(c, rs, local(c, c->live++));
}

static void pop(compiler *c, keel_reg rd)
{
    load(c, rd, local(c, --c->live));
}

/* Comes before each call that may lead to a collection. */
static void map_live_locals(const compiler *c)
{
    const keel_ref_run run = {(uint32_t)c->locals.offset, c->live};
    keel_asm_stack_map(c->a, &(keel_stack_map){.runs = &run, .run_count = 1});
}

/* Returns a label that traps. */
static keel_label failing(compiler *c, keel_cause cause)
{
    const failure f = {keel_asm_label(c->a), cause, c->position};
    c->failures[c->failure_count++] = f;
    return f.label;
}

/* ---- Templates ---- */

static void pop_integers(compiler *c)
{
    pop(c, c->y);
    pop(c, c->x);
    keel_asm_binary(c->a, KEEL_OP_OR, KEEL_PTR, c->z, c->x, c->y);
    keel_asm_binary_imm(c->a, KEEL_OP_AND, KEEL_PTR, c->z, c->z, 1);
    keel_asm_branch_imm(c->a, KEEL_NE, KEEL_PTR, c->z, 0, failing(c, NOT_AN_INTEGER));
}

/* Sums keep their tags. A product must lose one factor of two. */
static void emit_arithmetic(compiler *c, keel_op op)
{
    pop_integers(c);
    if (op == KEEL_OP_MUL)
        keel_asm_binary_imm(c->a, KEEL_OP_SSHR, KEEL_PTR, c->x, c->x, 1);
    keel_asm_checked(c->a, op, KEEL_PTR, c->z, c->x, c->y, failing(c, KEEL_TRAP_OVERFLOW));
    push(c, c->z);
}

/* Leaves the address of the bytes in x. The collector starts its walk from the anchor. */
static void emit_allocation(const compiler *c, int32_t bytes)
{
    keel_asm *a = c->a;
    const keel_label retry = keel_asm_label(a);
    const keel_label fits = keel_asm_label(a);
    keel_asm_bind(a, retry);
    load(c, c->x, VM_MEMBER(a, next));
    load(c, c->z, VM_MEMBER(a, end));
    keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_PTR, c->y, c->x, bytes);
    keel_asm_branch(a, KEEL_ULE, KEEL_PTR, c->y, c->z, fits);

    keel_asm_const(a, KEEL_PTR, c->x, bytes);
    map_live_locals(c);
    keel_asm_link_exit(a, VM_MEMBER(a, anchor));
    keel_asm_call_with(a, c->collector,
                       KEEL_REGS(keel_asm_reg(a, KEEL_ROLE_PIN, KEEL_PTR, 0), c->x));
    keel_asm_jump(a, retry);

    keel_asm_bind(a, fits);
    store(c, c->y, VM_MEMBER(a, next));
}

static void emit_new(compiler *c, uint32_t class_index)
{
    const uint32_t count = c->v->program->classes[class_index].field_count;
    emit_allocation(c, (int32_t)(sizeof(instance) + count * sizeof(oop)));
    keel_asm_const(c->a, KEEL_PTR, c->y, class_index);
    store(c, c->y, keel_at(c->x, 0));
    keel_asm_binary_imm(c->a, KEEL_OP_ADD, KEEL_PTR, c->x, c->x, 1);
    for (uint32_t i = count; i-- > 0;) {
        pop(c, c->y);
        store(c, c->y, field(c->x, i));
    }
    push(c, c->x);
}

static void emit_send(compiler *c, uint32_t selector)
{
    send *s = &c->m->sends[c->position];
    pop(c, c->y);
    pop(c, c->x);
    keel_asm_const(c->a, KEEL_PTR, c->z, (intptr_t)s);
    map_live_locals(c);
    s->selector = selector;
    s->site = keel_asm_patchable_call(c->a, c->miss, KEEL_REGS(c->x, c->y, c->z, c->x));
    push(c, c->x);
}

/* Leaves the value in x. */
static void emit_fetch(const compiler *c, bytecode b)
{
    if (b.op == PUSH_INTEGER) {
        keel_asm_const(c->a, KEEL_PTR, c->x, (intptr_t)from_integer(b.operand));
    } else if (b.op == PUSH_LITERAL) {
        keel_asm_embedded_ref(c->a, c->x, c->v->literals[b.operand], KEEL_PATCH_STOPPED);
    } else if (b.op == PUSH_VARIABLE) {
        load(c, c->x, local(c, (uint32_t)b.operand));
    } else {
        load(c, c->x, local(c, SELF));
        load(c, c->x, field(c->x, (uint32_t)b.operand));
    }
}

static void emit_bytecode(compiler *c, bytecode b)
{
    switch (b.op) {
    case PUSH_INTEGER:
    case PUSH_LITERAL:
    case PUSH_VARIABLE:
    case PUSH_FIELD:
        emit_fetch(c, b);
        push(c, c->x);
        break;
    case POP_VARIABLE:
        pop(c, c->x);
        store(c, c->x, local(c, (uint32_t)b.operand));
        break;
    case NEW:
        emit_new(c, (uint32_t)b.operand);
        break;
    case ADD:
        emit_arithmetic(c, KEEL_OP_ADD);
        break;
    case SUBTRACT:
        emit_arithmetic(c, KEEL_OP_SUB);
        break;
    case MULTIPLY:
        emit_arithmetic(c, KEEL_OP_MUL);
        break;
    case SEND:
        emit_send(c, (uint32_t)b.operand);
        break;
    case RETURN:
        pop(c, c->x);
        keel_asm_return(c->a, KEEL_REGS(c->x));
        break;
    case JUMP:
        keel_asm_jump(c->a, c->labels[b.operand]);
        break;
    case JUMP_IF_LESS:
        pop_integers(c);
        keel_asm_branch(c->a, KEEL_LT, KEEL_PTR, c->x, c->y, c->labels[b.operand]);
        break;
    }
}

/* ---- A whole method ---- */

static void emit_prologue(compiler *c)
{
    c->locals = keel_asm_enter(c->a, 0, (VARIABLE_COUNT + MAX_OPERANDS) * WORD);
    keel_asm_receive(c->a, KEEL_REGS(c->x, c->y, KEEL_NO_REG));
    keel_asm_poll(c->a, c->z, VM_MEMBER(c->a, stack_limit), failing(c, KEEL_TRAP_STACK_OVERFLOW));
    push(c, c->x);
    push(c, c->y);
    keel_asm_const(c->a, KEEL_PTR, c->x, 0);
    push(c, c->x);
}

static void emit_body(compiler *c)
{
    const method *source = c->m->source;
    emit_prologue(c);
    for (uint32_t i = 0; i < source->length; i++)
        c->labels[i] = keel_asm_label(c->a);
    for (c->position = 0; c->position < source->length; c->position++) {
        keel_asm_bind(c->a, c->labels[c->position]);
        keel_asm_position(c->a, c->position);
        emit_bytecode(c, source->bytecodes[c->position]);
    }
    for (uint32_t i = 0; i < c->failure_count; i++) {
        keel_asm_bind(c->a, c->failures[i].label);
        keel_asm_position(c->a, c->failures[i].position);
        keel_asm_trap(c->a, c->failures[i].cause);
    }
}

/* Nothing is checked on the way: the assembler keeps its first error for vm_place. */
bool compile_method(vm *v, compiled *m)
{
    keel_asm *a = v->assembler;
    compiler c = {
        .a = a,
        .v = v,
        .m = m,
        .x = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0),
        .y = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 1),
        .z = keel_asm_reg(a, KEEL_ROLE_SAVED, KEEL_PTR, 0), /* Keel's convention need not keep it */
    };
    c.miss = keel_asm_import(a, IMPORT_MISS);
    c.collector = keel_asm_import(a, IMPORT_COLLECT);
    const keel_symbol checked = keel_asm_declare_as(a, "(class check)", METHOD_SIGNATURE);
    const keel_symbol body = keel_asm_declare_as(a, m->source->name, METHOD_SIGNATURE);
    keel_asm_export(a, body);

    keel_asm_begin(a, checked);
    keel_asm_header(a, (const void *)&m->source, sizeof(const method *));
    emit_class_check(a, m->source->class_index);
    keel_asm_entry(a, body);
    emit_body(&c);

    m->code = vm_place(v);
    if (!m->code)
        return false;
    m->checked_entry = keel_code_address(m->code, checked);
    m->body = keel_code_address(m->code, body);
    for (uint32_t i = 0; i < m->source->length; i++)
        m->sends[i].code = m->code;
    return true;
}
