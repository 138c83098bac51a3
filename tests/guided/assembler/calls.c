/* Turns bytes into calls of the assembler. An argument is sound unless its byte is among the last
 * few, since the first error hides much of what follows. */
#include "input.h"

#include <keel/subprims.h>

enum {
    WILD = 0xfa,
    LABELS = 8,
    MOST_REGS = 32,
};

static const char *const signatures[] = {
    "()",
    "(ptr, i32) -> i32",
    "(f32, f64, i64) -> f64",
    "keel (ref, i64) -> (ref, i32)",
    "keel (ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, f64, ref) -> (ref, i32)",
    "(i32, i32, i32, i32, i32, i32, i32, i32, u32, f32) -> f32",
    "({i32, i8}) -> i8",
    "(ptr",
    NULL,
};

enum {
    SOUND_SIGNATURES = 6 /* symbol n is an import with signature n */
};

typedef struct script {
    keel_asm *a;
    input in;
    bool is_32_bit;
    uint32_t own;      /* the open function's signature */
    uint32_t declared; /* how many symbols there are */
    keel_address locals;
    keel_label labels[LABELS];
    uint8_t bound; /* a bit for each of those */
} script;

/* The arguments of one call, of which it takes those that it needs. */
typedef struct args {
    keel_type type;
    keel_reg rd, ra, rb, word, test;
} args;

static uint8_t choose(script *s, uint32_t count)
{
    const uint8_t byte = next_byte(&s->in);
    return byte >= WILD ? next_byte(&s->in) : (uint8_t)(byte % count);
}

static keel_reg nth_reg(const script *s, keel_type type, uint32_t index)
{
    keel_reg regs[64];
    uint32_t count = 0;
    for (keel_role role = KEEL_ROLE_TEMPORARY; role <= KEEL_ROLE_SAVED; role++)
        for (uint32_t i = 0; (regs[count] = keel_asm_reg(s->a, role, type, i)) != KEEL_NO_REG; i++)
            count++;
    return regs[count ? index % count : 0];
}

static keel_reg any_reg(script *s, keel_type type)
{
    const uint8_t byte = next_byte(&s->in);
    return byte >= WILD ? next_byte(&s->in) : nth_reg(s, type, byte);
}

static keel_label any_label(script *s)
{
    const uint8_t index = choose(s, LABELS);
    return index < LABELS ? s->labels[index] : (keel_label){index - LABELS};
}

static keel_symbol any_symbol(script *s)
{
    return (keel_symbol){choose(s, s->declared)};
}

static keel_address any_address(script *s)
{
    const uint8_t form = choose(s, 32);
    const keel_reg base = form & 16 ? s->locals.base : any_reg(s, KEEL_PTR);
    const keel_reg index = form & 8 ? any_reg(s, KEEL_PTR) : KEEL_NO_REG;
    return keel_at_index(base, index, form < 32 ? form % 4 : form, form & 4,
                         (int32_t)next_number(&s->in));
}

/* The next operation of the family that the target has for the type. */
static keel_op any_op(script *s, keel_family family, keel_type type)
{
    const uint8_t first = choose(s, KEEL_OP_COUNT);
    for (uint32_t i = 0; first < KEEL_OP_COUNT && i < KEEL_OP_COUNT; i++) {
        const keel_op op = (keel_op)((first + i) % KEEL_OP_COUNT);
        if (keel_family_of(op) == family && keel_asm_supports(s->a, op, type))
            return op;
    }
    return first;
}

static args any_args(script *s)
{
    args x = {.type = (keel_type)(choose(s, KEEL_TYPE_COUNT - 1) + 1)};
    if (x.type == KEEL_I64 && s->is_32_bit)
        x.type = KEEL_I32;
    x.rd = any_reg(s, x.type);
    x.ra = any_reg(s, x.type);
    x.rb = any_reg(s, x.type);
    x.word = x.test = any_reg(s, KEEL_PTR);
    return x;
}

/* ---- Calls by signature ---- */

typedef struct passing {
    keel_reg regs[MOST_REGS];
    uint32_t count;
} passing;

static void add_regs(script *s, passing *p, const keel_type *types, uint32_t count)
{
    const uint8_t first = next_byte(&s->in);
    for (uint32_t i = 0; i < count; i++) {
        const bool is_split = types[i] == KEEL_I64 && s->is_32_bit;
        const keel_type type = is_split || types[i] == KEEL_U32 ? KEEL_I32 : types[i];
        for (uint32_t half = 0; half <= is_split; half++, p->count++)
            p->regs[p->count] =
                first >= WILD ? next_byte(&s->in) : nth_reg(s, type, first + p->count);
    }
}

static passing regs_for(script *s, uint32_t signature, bool has_params, bool has_results)
{
    passing p = {.count = 0};
    keel_type types[MOST_REGS];
    keel_signature parsed;
    INSIST(keel_signature_read(signatures[signature % SOUND_SIGNATURES], types, MOST_REGS, &parsed,
                               NULL) == KEEL_OK);
    add_regs(s, &p, parsed.params, has_params ? parsed.param_count : 0);
    add_regs(s, &p, parsed.results, has_results ? parsed.result_count : 0);
    return p;
}

static void call(script *s, args x)
{
    const uint8_t form = next_byte(&s->in) % 8;
    const keel_symbol callee = {choose(s, SOUND_SIGNATURES)};
    const char *signature = signatures[callee.index % KEEL_COUNT(signatures)];
    const passing p = regs_for(s, callee.index, true, form < 3);
    /* clang-format off */
    switch (form) {
    case 0: keel_asm_call_with(s->a, callee, p.regs, p.count); break;
    case 1: keel_asm_call_reg_with(s->a, x.word, signature, p.regs, p.count); break;
    case 2: keel_asm_patchable_call(s->a, callee, p.regs, p.count); break;
    case 3: keel_asm_tail_call(s->a, callee, p.regs, p.count); break;
    case 4: keel_asm_tail_call_reg(s->a, x.word, signature, p.regs, p.count); break;
    case 5: keel_asm_patchable_tail_call(s->a, callee, p.regs, p.count); break;
    case 6: keel_asm_call(s->a, any_symbol(s)); break;
    default: keel_asm_call_reg(s->a, x.word); break;
    }
    /* clang-format on */
}

/* ---- Functions ---- */

static void end_function(script *s)
{
    KEEL_EACH_BIT(i, (uint8_t)~s->bound)
        keel_asm_bind(s->a, s->labels[i]);
    const passing p = regs_for(s, s->own, false, true);
    keel_asm_return(s->a, p.regs, p.count);
}

static keel_symbol declare(script *s)
{
    s->declared++;
    return keel_asm_declare_as(s->a, "f", signatures[s->own % KEEL_COUNT(signatures)]);
}

static void start_entry(script *s, uint8_t form)
{
    if (!(form & 1))
        s->locals = keel_asm_enter(s->a, keel_asm_all_saved(s->a), 64U << (form >> 4));
    if (!(form & 2))
        return;
    const passing p = regs_for(s, s->own, true, false);
    keel_asm_receive(s->a, p.regs, p.count);
}

static void begin_function(script *s)
{
    const uint8_t form = next_byte(&s->in);
    s->own = choose(s, SOUND_SIGNATURES);
    const keel_symbol function = declare(s);
    keel_asm_begin(s->a, function);
    start_entry(s, form);
    if (form & 4)
        keel_asm_export(s->a, function);
    if (form & 8)
        keel_asm_header(s->a, signatures[4], choose(s, 64) % 64U);
    for (size_t i = 0; i < LABELS; i++)
        s->labels[i] = keel_asm_label(s->a);
    s->bound = 0;
}

/* ---- The rest ---- */

static void bind(script *s)
{
    const uint8_t index = choose(s, LABELS);
    if (index >= LABELS) {
        keel_asm_bind(s->a, (keel_label){index - LABELS});
    } else if (!keel_has_bit(s->bound, index)) {
        keel_asm_bind(s->a, s->labels[index]);
        s->bound |= (uint8_t)KEEL_BIT(index);
    }
}

static void jump_table(script *s, args x)
{
    keel_label targets[UINT8_MAX * 8 + 1];
    const uint32_t count = choose(s, 200) * 8U + 1;
    const keel_label pair[] = {any_label(s), s->labels[0]};
    for (uint32_t i = 0; i < count; i++)
        targets[i] = pair[i % 2];
    keel_asm_jump_table(s->a, x.test, targets, count);
}

static void stack_map(script *s)
{
    const uint32_t word = s->is_32_bit ? 4 : 8;
    const uint32_t first = (uint32_t)s->locals.offset + word * choose(s, 2);
    const keel_ref_run runs[] = {{first, 1}, {first + 3 * word, choose(s, 100)}};
    const keel_derived_word derived = {first + word * (choose(s, 2) + 1U), first};
    const uint8_t form = next_byte(&s->in);
    keel_asm_stack_map(
        s->a, form & 8 ? NULL : &(keel_stack_map){runs, &derived, 1 + form % 2U, form / 2 % 2U});
}

/* Enough code, with a constant of its own in each operation, to bring on pools and veneers. */
static void pad(script *s, args x)
{
    const int64_t first = next_number(&s->in);
    for (uint32_t i = next_byte(&s->in) * 2U; i; i--)
        keel_asm_const(s->a, x.type, x.rd, (int64_t)((uint64_t)first * i));
}

/* No call has two arguments that both read the input, as C leaves their order to the host. */
static void make_call(script *s)
{
    keel_asm *a = s->a;
    const uint8_t which = next_byte(&s->in) % 48;
    const args x = any_args(s);
    const keel_family family = (keel_family)(which % KEEL_FAMILY_COUNT);
    const keel_op op = which < 8 ? any_op(s, family, x.type) : choose(s, KEEL_OP_MUL + 1);
    const keel_cond cond = which >= 8 && which < 11 ? choose(s, KEEL_COND_COUNT) : KEEL_EQ;
    const keel_label label = any_label(s);
    const keel_order order = (keel_order)(op <= KEEL_OP_MUL ? KEEL_SEQ_CST - op : op);
    const keel_type result =
        op < KEEL_OP_COUNT && x.type < KEEL_TYPE_COUNT ? keel_ops[op].results[x.type] : x.type;
    /* clang-format off */
    switch (which) {
    case 0:  keel_asm_unary(a, op, x.type, any_reg(s, result), x.ra); break;
    case 1:  keel_asm_binary(a, op, x.type, x.rd, x.ra, x.rb); break;
    case 2:  keel_asm_load(a, op, x.type, x.rd, any_address(s)); break;
    case 3:  keel_asm_store(a, op, x.type, x.rd, any_address(s)); break;
    case 4:  keel_asm_move(a, x.type, x.rd, x.ra); break;
    case 5:  keel_asm_binary_imm(a, op, x.type, x.rd, x.ra, next_number(&s->in)); break;
    case 6:
    case 7:  keel_asm_guarded(a, op, x.type, x.rd, any_address(s)); break;
    case 8:  keel_asm_compare(a, cond, x.type, x.test, x.ra, x.rb); break;
    case 9:  keel_asm_branch(a, cond, x.type, x.ra, x.rb, label); break;
    case 10: keel_asm_branch_imm(a, cond, x.type, x.ra, next_number(&s->in), label); break;
    case 11: keel_asm_const(a, x.type, x.rd, next_number(&s->in)); break;
    case 12: keel_asm_select(a, x.type, x.rd, x.test, x.ra, x.rb); break;
    case 13: keel_asm_load_address(a, x.word, any_address(s)); break;
    case 14: keel_asm_symbol_address(a, x.word, any_symbol(s)); break;
    case 15: keel_asm_label_address(a, x.word, label); break;
    case 16: keel_asm_jump(a, label); break;
    case 17: keel_asm_jump_reg(a, x.word); break;
    case 18: keel_asm_jump_symbol(a, any_symbol(s)); break;
    case 19: jump_table(s, x); break;
    case 20: keel_asm_trap(a, op + 1U); break;
    case 21: keel_asm_resumable_trap(a, op + 1U); break;
    case 22: keel_asm_ret(a); break;
    case 23: keel_asm_position(a, op); break;
    case 24: stack_map(s); break;
    case 25: keel_asm_link_exit(a, any_address(s)); call(s, x); break;
    case 26: keel_asm_poll(a, x.word, any_address(s), label); break;
    case 27: keel_asm_checked(a, op, x.type, x.rd, x.ra, x.rb, label); break;
    case 28: keel_asm_checked_imm(a, op, x.type, x.rd, x.ra, next_number(&s->in), label); break;
    case 29: keel_asm_fence(a, order); break;
    case 30: keel_asm_atomic_load(a, x.type, x.rd, any_address(s), order); break;
    case 31: keel_asm_atomic_store(a, x.type, x.rd, any_address(s), order); break;
    case 32: keel_asm_atomic(a, choose(s, KEEL_RMW_COUNT), x.type, x.rd, x.word, x.ra); break;
    case 33: keel_asm_compare_swap(a, x.type, x.rd, x.word, x.ra, x.rb); break;
    case 34: keel_asm_patchable_word(a, x.word, (uint64_t)next_number(&s->in), (keel_patching)op); break;
    case 35: keel_asm_embedded_ref(a, x.word, (uint64_t)next_number(&s->in), (keel_patching)op); break;
    case 36: keel_asm_patchable_address(a, x.word, any_symbol(s)); break;
    case 37: keel_asm_patchable_label(a, x.word, label); break;
    case 38: keel_asm_patchable_jump(a, label); break;
    case 39: keel_asm_patchable_jump_symbol(a, any_symbol(s)); break;
    case 40: keel_asm_label_site(a, label); break;
    case 41: keel_asm_entry(a, declare(s)); start_entry(s, next_byte(&s->in)); break;
    case 42: keel_asm_param_address(a, op); keel_asm_param_reg(a, op); break;
    case 43: end_function(s); begin_function(s); break;
    case 44: pad(s, x); break;
    case 45: call(s, x); break;
    case 46: bind(s); break;
    default: op ? keel_asm_finish(a) : (keel_asm_begin(a, any_symbol(s)), NULL); break;
    }
    /* clang-format on */
}

void make_calls(keel_asm *a, input in)
{
    script s = {.a = a, .in = in, .is_32_bit = !keel_asm_supports(a, KEEL_OP_COPY, KEEL_I64)};
    s.locals = keel_at(keel_asm_reg(a, KEEL_ROLE_STACK, KEEL_PTR, 0), 0);
    /* These two last through a reset, so each script first puts them back. */
    keel_asm_use_pins(a, 0);
    keel_asm_word_form(a, KEEL_WORD_DEFAULT);
    keel_asm_use_pins(a, choose(&s, 3));
    keel_asm_word_form(a, (keel_word_form)choose(&s, KEEL_WORD_FORMS));
    for (; s.declared < SOUND_SIGNATURES; s.declared++)
        if (s.declared == 1)
            keel_asm_import_subprim(a, "g", signatures[1],
                                    (keel_subprim_form)choose(&s, KEEL_SUBPRIM_BY_STUB + 1));
        else
            keel_asm_import(a, "g", signatures[s.declared]);
    begin_function(&s);
    while (s.in.next < s.in.end)
        make_call(&s);
    end_function(&s);
}
