/* Prints a function's instructions. Values, variables and blocks are numbered afresh as they
 * appear, so that the text does not depend on what the builder made and dropped on the way. */
#include "text/printer.h"
#include "text/syntax.h"

#include <keel/par_op.h>

typedef struct body {
    keel_printer *p;
    const keel_fn *fn;
    uint32_t *names; /* each name's number, and each block's */
    uint32_t *blocks;
    uint32_t value_count;
    const keel_insn *link; /* of the next call's frame, to an anchor or a catcher */
} body;

static keel_type type_of(const body *b, keel_name name)
{
    return b->fn->names.items[name].type;
}

static bool is_constant(const body *b, keel_name name)
{
    return b->fn->names.items[name].kind == KEEL_NAME_CONSTANT;
}

static bool is_value(const body *b, keel_name name)
{
    keel_name_kind kind = b->fn->names.items[name].kind;
    return kind == KEEL_NAME_LOCAL || kind == KEEL_NAME_SHARED;
}

/* A constant shows its type unless the reader would take it to be that anyway. */
static void print_operand(const body *b, const char *before, keel_name name, keel_type implied)
{
    const keel_name_info *info = &b->fn->names.items[name];
    switch (info->kind) {
    case KEEL_NAME_CONSTANT:
        keel_print(b->p, "%s%s", before,
                   keel_literal_of(info->type, b->fn->word_size, info->bits).text);
        if (info->type != implied)
            keel_print(b->p, ":%s", keel_type_name(info->type));
        break;
    case KEEL_NAME_PIN:
        keel_print(b->p, "%s" KEEL_PIN_PREFIX "%u", before, name - KEEL_FIRST_PIN);
        break;
    default:
        keel_print(b->p, "%s%s%u", before, info->kind == KEEL_NAME_VARIABLE ? "$v" : "%",
                   b->names[name]);
    }
}

static void print_pair(const body *b, const char *before, keel_name first, keel_name second)
{
    print_operand(b, before, first, is_constant(b, second) ? KEEL_VOID : type_of(b, second));
    print_operand(b, ", ", second, type_of(b, first));
}

/* The operands of a call or a return, whose types a signature gives. */
static void print_list(const body *b, const char *before, uint32_t start, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        keel_name name = b->fn->lists.items[start + i];
        print_operand(b, i ? ", " : before, name, type_of(b, name));
    }
}

static void print_comparison(const body *b, const char *before, const keel_insn *insn)
{
    keel_print(b->p, "%s%s", before, keel_conds[insn->detail].name);
    print_pair(b, " ", insn->in[0], insn->in[1]);
}

static bool compares_with_zero(const body *b, const keel_insn *insn, keel_cond cond)
{
    return insn->detail == cond && !keel_type_is_float(insn->type) && is_constant(b, insn->in[1]) &&
           b->fn->names.items[insn->in[1]].bits == 0;
}

static void print_test(const body *b, const char *before, const keel_insn *insn)
{
    if (compares_with_zero(b, insn, KEEL_NE))
        print_operand(b, before, insn->in[0], KEEL_I32);
    else
        print_comparison(b, before, insn);
}

/* Whether a copy can be written "$v = %x". That would not read back as one if the instruction
 * before makes %x, since the builder would have it write $v. */
static bool is_assignment(const body *b, const keel_insn *insn)
{
    keel_name_kind kind = b->fn->names.items[insn->out].kind;
    bool would_merge = is_value(b, insn->in[0]) && insn[-1].out == insn->in[0];
    return insn->op == KEEL_OP_COPY &&
           (kind == KEEL_NAME_PIN || (kind == KEEL_NAME_VARIABLE && !would_merge));
}

static void print_offset(const body *b, int32_t offset)
{
    if (offset)
        keel_print(b->p, " %c %u", offset < 0 ? '-' : '+',
                   offset < 0 ? 0 - (uint32_t)offset : (uint32_t)offset);
}

static void print_access(const body *b, const keel_insn *insn)
{
    print_operand(b, " [", insn->in[0], KEEL_PTR);
    if (insn->in[1]) {
        print_operand(b, " + ", insn->in[1], KEEL_VOID);
        if (insn->detail)
            keel_print(b->p, "*%u", 1U << insn->detail);
    }
    print_offset(b, insn->offset);
    keel_print(b->p, "]");
    if (insn->in[2])
        print_operand(b, ", ", insn->in[2], KEEL_VOID);
    for (uint32_t bit = 0; bit < KEEL_COUNT(keel_mem_flag_words); bit++)
        if (insn->flags & KEEL_BIT(bit))
            keel_print(b->p, " %s", keel_mem_flag_words[bit]);
}

static void print_operation(const body *b, const keel_insn *insn)
{
    keel_print(b->p, "%s", keel_ops[insn->op].name);
    switch (keel_ops[insn->op].shape) {
    case KEEL_SHAPE_UNARY:
        print_operand(b, " ", insn->in[0], KEEL_VOID);
        break;
    case KEEL_SHAPE_LOAD:
    case KEEL_SHAPE_STORE:
        print_access(b, insn);
        break;
    default:
        print_pair(b, " ", insn->in[0], insn->in[1]);
    }
}

static keel_sig callee_sig(const body *b, const keel_insn *call)
{
    return (keel_sig){b->fn->lists.items[call->index + KEEL_CALL_SIG]};
}

static void print_call(body *b, const keel_insn *insn)
{
    if (b->link) {
        print_operand(b, b->link->op == KEEL_INSN_LINK_EXIT ? "call_out " : "call_catching ",
                      b->link->in[0], KEEL_PTR);
        keel_print(b->p, ", ");
        b->link = NULL;
    } else {
        keel_print(b->p, "%scall ", insn->op == KEEL_INSN_TAIL_CALL ? "tail_" : "");
    }
    if (insn->in[0])
        print_operand(b, "", insn->in[0], KEEL_PTR);
    else
        keel_print_symbol(b->p, (keel_symbol){b->fn->lists.items[insn->index + KEEL_CALL_SYMBOL]});

    keel_sig sig = callee_sig(b, insn);
    keel_signature signature = keel_signature_at(b->fn->compiler, sig);
    keel_print(b->p, "(");
    print_list(b, "", insn->index + KEEL_CALL_ARGS, signature.param_count);
    keel_print(b->p, ")");
    if (insn->in[0]) {
        keel_print(b->p, " as%s", signature.conv == KEEL_CONV_KEEL ? "" : " ");
        keel_print_signature(b->p, sig, false);
    }
}

static void print_switch(const body *b, const keel_insn *insn)
{
    const uint32_t *list = &b->fn->lists.items[insn->index];
    print_operand(b, "switch ", insn->in[0], KEEL_I32);
    keel_print(b->p, ", [");
    for (uint32_t i = 0; i < list[0]; i++)
        keel_print(b->p, "%sb%u", i ? ", " : "", b->blocks[list[2 + i]]);
    keel_print(b->p, "], b%u", b->blocks[list[1]]);
}

static void print_site(const body *b, const keel_site_spec *site)
{
    if (site->symbol.index == KEEL_ABSENT) {
        keel_print(b->p, "patchable %s %s %s", keel_site_use_words[site->use],
                   keel_patching_words[site->patching],
                   keel_literal_of(KEEL_PTR, b->fn->word_size, site->bits).text);
    } else {
        keel_print(b->p, "patchable_address ");
        keel_print_symbol(b->p, site->symbol);
    }
}

static void print_atomic(const body *b, const keel_insn *insn)
{
    keel_print(b->p, "%s", keel_rmw_names[insn->detail]);
    print_operand(b, " [", insn->in[0], KEEL_PTR);
    if (insn->detail == KEEL_RMW_COMPARE_SWAP)
        print_pair(b, "], ", insn->in[2], insn->in[1]);
    else
        print_operand(b, "], ", insn->in[1], KEEL_VOID);
}

static void print_results(body *b, const keel_insn *insn)
{
    uint32_t count = insn->out ? 1 : 0;
    if (insn->op == KEEL_INSN_CALL)
        count = keel_signature_at(b->fn->compiler, callee_sig(b, insn)).result_count;
    for (uint32_t i = 0; i < count; i++) {
        if (is_value(b, insn->out + i))
            b->names[insn->out + i] = b->value_count++;
        print_operand(b, i ? ", " : "", insn->out + i, KEEL_VOID);
    }
    if (insn->op < KEEL_OP_COUNT && keel_ops[insn->op].shape == KEEL_SHAPE_LOAD &&
        is_value(b, insn->out))
        keel_print(b->p, ": %s", keel_type_name(type_of(b, insn->out)));
    if (count)
        keel_print(b->p, " = ");
}

static void print_instruction(body *b, const keel_insn *insn)
{
    keel_printer *p = b->p;
    switch (insn->op) {
    case KEEL_INSN_COMPARE:
        print_comparison(b, "", insn);
        break;
    case KEEL_INSN_SLOT_ADDRESS:
        keel_print(p, "&s%u", insn->index);
        break;
    case KEEL_INSN_SYMBOL_ADDRESS:
        keel_print_symbol(p, (keel_symbol){insn->index});
        break;
    case KEEL_INSN_FIX_NAN:
        print_operand(b, "fix_nan ", insn->in[0], KEEL_VOID);
        break;
    case KEEL_INSN_ADD_SHIFTED:
        print_pair(b, "add_shifted ", insn->in[0], insn->in[1]);
        keel_print(p, ", %u", insn->detail);
        break;
    case KEEL_INSN_STACK_POINTER:
        keel_print(p, "stack_pointer");
        break;
    case KEEL_INSN_SITE:
        print_site(b, &b->fn->sites.items[insn->index]);
        break;
    case KEEL_INSN_POSITION:
        keel_print(p, "position %u", insn->index);
        break;
    case KEEL_INSN_FENCE:
        keel_print(p, "fence %s", keel_barrier_words[insn->detail]);
        break;
    case KEEL_INSN_ATOMIC:
        print_atomic(b, insn);
        break;
    case KEEL_INSN_PARALLEL:
        keel_print(p, "%s", keel_par_ops[insn->detail].name);
        for (uint32_t i = 0; i < keel_par_ops[insn->detail].operand_count; i++)
            print_operand(b, i ? ", " : " ", insn->in[i], KEEL_VOID);
        break;
    case KEEL_INSN_ENTRY:
        keel_print(p, "entry ");
        keel_print_symbol(p, b->fn->entries.items[insn - b->fn->insns.items - 1]);
        keel_print(p, ", b%u", b->blocks[insn->index]);
        break;
    case KEEL_INSN_THROW:
        print_operand(b, "throw ", insn->in[0], KEEL_PTR);
        break;
    case KEEL_INSN_TRAP_IF:
        print_test(b, "trap_if ", insn);
        keel_print(p, ", %s", keel_cause_text(insn->index).text);
        break;
    case KEEL_INSN_SELECT:
        print_test(b, "select ", insn);
        print_pair(b, ", ", insn->in[2], insn->index);
        break;
    case KEEL_INSN_CALL:
    case KEEL_INSN_TAIL_CALL:
        print_call(b, insn);
        break;
    case KEEL_INSN_BRANCH:
        if (compares_with_zero(b, insn, KEEL_EQ))
            print_operand(b, "jump_unless ", insn->in[0], KEEL_I32);
        else
            print_test(b, "jump_if ", insn);
        keel_print(p, ", b%u", b->blocks[insn->index]);
        break;
    case KEEL_INSN_JUMP:
        keel_print(p, "jump b%u", b->blocks[insn->index]);
        break;
    case KEEL_INSN_SWITCH:
        print_switch(b, insn);
        break;
    case KEEL_INSN_RET:
        keel_print(p, "ret");
        print_list(b, " ", insn->index,
                   keel_signature_at(b->fn->compiler, b->fn->sig).result_count);
        break;
    case KEEL_INSN_TRAP:
        keel_print(p, "trap %s", keel_cause_text(insn->index).text);
        break;
    default:
        if (is_assignment(b, insn))
            print_operand(b, "", insn->in[0], insn->type);
        else
            print_operation(b, insn);
    }
}

static void print_slot(const body *b, uint32_t index)
{
    const keel_slot_info *slot = &b->fn->slots.items[index];
    if (slot->holds_refs)
        keel_print(b->p, "    slot &s%u: %u refs\n", index, slot->size / b->fn->word_size);
    else
        keel_print(b->p, "    slot &s%u: %u align %u\n", index, slot->size, slot->alignment);
}

static void print_header(const body *b)
{
    const keel_bytes *header = &b->fn->header;
    for (uint32_t i = 0; i < header->count; i++)
        keel_print(b->p, "%s%u%s", i ? ", " : "    header [", header->items[i],
                   i + 1 == header->count ? "]\n" : "");
}

static void print_declarations(body *b)
{
    const keel_fn *fn = b->fn;
    uint32_t variable_count = 0;
    for (keel_name name = 0; name < fn->names.count; name++) {
        if (fn->names.items[name].kind == KEEL_NAME_VARIABLE) {
            b->names[name] = variable_count++;
            print_operand(b, "    var ", name, KEEL_VOID);
            keel_print(b->p, ": %s\n", keel_type_name(type_of(b, name)));
        }
    }
    for (uint32_t i = 0; i < fn->slots.count; i++)
        print_slot(b, i);
    print_header(b);
    if (fn->checks_stack) {
        keel_print(b->p, "    check_stack [" KEEL_PIN_PREFIX "%u", fn->limit_pin);
        print_offset(b, fn->limit_offset);
        keel_print(b->p, "]\n");
    }
}

static void number_params_and_blocks(body *b)
{
    const keel_fn *fn = b->fn;
    b->value_count = keel_signature_at(fn->compiler, fn->sig).param_count;
    for (uint32_t i = 0; i < b->value_count; i++)
        b->names[KEEL_FIRST_PARAM + i] = i;
    uint32_t block_count = 0;
    for (uint32_t i = 0; i < fn->insns.count; i++)
        if (fn->insns.items[i].op == KEEL_INSN_BLOCK)
            b->blocks[fn->insns.items[i].index] = block_count++;
}

void keel_print_body(keel_printer *p, const keel_fn *fn)
{
    size_t size = ((size_t)fn->names.count + fn->blocks.count) * sizeof(uint32_t);
    body b = {.p = p, .fn = fn, .names = keel_allocate(p->allocator, size)};
    if (!b.names) {
        keel_print_allocated(p, false);
        return;
    }
    b.blocks = b.names + fn->names.count;
    number_params_and_blocks(&b);

    keel_print(p, " {\n");
    print_declarations(&b);
    for (uint32_t i = 1; i < fn->insns.count; i++) {
        const keel_insn *insn = &fn->insns.items[i];
        if (insn->op == KEEL_INSN_BLOCK) {
            keel_print(p, "%sb%u:\n", fn->blocks.items[insn->index].is_cold ? "cold " : "",
                       b.blocks[insn->index]);
        } else if (insn->op == KEEL_INSN_LINK_EXIT || insn->op == KEEL_INSN_LINK_CATCH) {
            b.link = insn;
        } else {
            keel_print(p, "    ");
            print_results(&b, insn);
            print_instruction(&b, insn);
            keel_print(p, "\n");
        }
    }
    keel_print(p, "}");
    keel_release(p->allocator, b.names);
}
