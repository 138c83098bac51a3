/* Reads the statements that serve a VM's runtime: roots, exits, sites and atomics. */
#include "lower/expand.h"
#include "text/statement.h"
#include "text/syntax.h"

#include <keel/ir_atomics.h>
#include <keel/ir_exits.h>
#include <keel/ir_roots.h>
#include <keel/ir_sites.h>

static keel_mem read_word_address(keel_reader *r)
{
    const keel_token start = r->lexer.at.token;
    const keel_mem mem = keel_read_address(r);
    if (mem.index.handle)
        KEEL_READ_FAIL(r, start, "this address takes no index");
    return mem;
}

static keel_type stated_type(keel_reader *r)
{
    if (keel_wanted_type(r) == KEEL_VOID)
        KEEL_READ_FAIL(r, r->lexer.at.token, "the result needs its type, as in '%%x: ptr = ...'");
    return keel_wanted_type(r);
}

static keel_symbol read_symbol(keel_reader *r)
{
    keel_symbol symbol = {KEEL_ABSENT};
    keel_read_symbol(r, keel_lex_expect(&r->lexer, KEEL_TOKEN_SYMBOL, "a name such as @f"),
                     &symbol);
    return symbol;
}

/* "call callee(args)" or "call_out anchor, callee(args)". False on failure. */
static bool read_handler(keel_reader *r, keel_read_call *c)
{
    if (keel_lex_accept_word(&r->lexer, "call_out")) {
        c->spec.anchor = keel_read_operand(r, KEEL_PTR);
        keel_read_comma(r);
    } else if (!keel_lex_accept_word(&r->lexer, "call")) {
        keel_lex_fail_expecting(&r->lexer, "'call' or 'call_out'");
    }
    return keel_read_callee(r, c);
}

/* ---- Roots ---- */

static keel_var read_variable(keel_reader *r)
{
    const keel_token name = keel_lex_expect(&r->lexer, KEEL_TOKEN_VARIABLE, "a name such as $x");
    const keel_local *local = keel_scope_use(r, &name);
    return local ? local->variable : (keel_var){0};
}

static void read_derive(keel_reader *r)
{
    const keel_var derived = read_variable(r);
    keel_read_comma(r);
    keel_derive(r->scope.fn, derived, read_variable(r));
}

static void read_underive(keel_reader *r)
{
    keel_underive(r->scope.fn, read_variable(r));
}

static void read_stack_pointer(keel_reader *r)
{
    keel_read_give(r, keel_stack_pointer(r->scope.fn));
}

static void read_poll(keel_reader *r)
{
    const keel_mem word = read_word_address(r);
    keel_read_comma(r);
    keel_read_call c = {0};
    if (read_handler(r, &c))
        keel_poll(r->scope.fn, word.base, word.offset, &c.spec, c.args);
    r->values.count = 0;
}

/* ---- Exits ---- */

static void read_guard(keel_reader *r)
{
    const keel_value test = keel_read_test(r);
    keel_lex_expect(&r->lexer, '[', "'[' and the values");
    while (keel_read_more(r, r->values.count, ']'))
        keel_read_give(r, keel_read_operand(r, KEEL_VOID));
    const uint32_t count = r->values.count;
    keel_read_comma(r);
    const keel_token start = r->lexer.at.token;
    keel_read_call c = {.left_out = 1};
    int64_t id = 0;
    if (!read_handler(r, &c) || keel_fn_failed(r->scope.fn))
        return;
    if (r->terms.count != 2 || !keel_is_known(r->scope.fn, c.args[1], &id)) {
        KEEL_READ_FAIL(r, start, "a guard gives its handler a context and a constant id");
        return;
    }
    const keel_exit exit = {c.spec, c.args[0], (uint32_t)id, r->values.items, count};
    keel_guard(r->scope.fn, test, &exit);
    r->values.count = 0;
}

static void read_call_catching(keel_reader *r)
{
    const keel_value catcher = keel_read_operand(r, KEEL_PTR);
    keel_read_comma(r);
    keel_read_call c = {0};
    if (!keel_read_callee(r, &c))
        return;
    if (keel_lex_accept(&r->lexer, ','))
        keel_call_catching(r->scope.fn, &c.spec, c.args, c.results, catcher, keel_read_target(r));
    else
        keel_build_catching_call(r->scope.fn, &c.spec, c.args, c.results, catcher);
}

static void read_caught(keel_reader *r)
{
    const keel_type type = stated_type(r);
    keel_read_give(r, keel_caught(r->scope.fn, type, keel_read_operand(r, KEEL_PTR)));
}

static void read_throw(keel_reader *r)
{
    const keel_value catcher = keel_read_operand(r, KEEL_PTR);
    if (keel_lex_accept(&r->lexer, ','))
        keel_throw(r->scope.fn, catcher, keel_read_operand(r, KEEL_PTR));
    else
        keel_build_throw(r->scope.fn, catcher);
}

/* ---- Sites ---- */

static void read_patchable(keel_reader *r)
{
    const keel_site_use use = KEEL_READ_CHOICE(r, keel_site_use_words, "word, ref or code");
    const keel_patching patching = KEEL_READ_CHOICE(r, keel_patching_words, "live or stopped");
    const keel_token first = keel_lex_expect(&r->lexer, KEEL_TOKEN_CONSTANT, "a constant");
    const uint64_t bits = keel_read_bits(r, first, KEEL_PTR);
    keel_read_give(r, keel_patchable(r->scope.fn, use, patching, bits, NULL));
}

static void read_patchable_address(keel_reader *r)
{
    keel_read_give(r, keel_patchable_address(r->scope.fn, read_symbol(r), NULL));
}

static bool read_patchable_callee(keel_reader *r, keel_read_call *c)
{
    const keel_token start = r->lexer.at.token;
    if (keel_read_callee(r, c) && c->spec.pointer.handle)
        KEEL_READ_FAIL(r, start, "a patchable call starts at a symbol, and takes no 'as'");
    return !keel_read_failed(r);
}

static void read_patchable_call(keel_reader *r)
{
    keel_read_call c = {0};
    if (read_patchable_callee(r, &c))
        keel_patchable_call(r->scope.fn, c.spec.symbol, c.args, c.results);
}

static void read_patchable_tail_call(keel_reader *r)
{
    keel_read_call c = {0};
    if (read_patchable_callee(r, &c))
        keel_patchable_tail_call(r->scope.fn, c.spec.symbol, c.args);
    r->values.count = 0;
}

static void read_patchable_jump(keel_reader *r)
{
    keel_read_targets(r);
    keel_patchable_jump(r->scope.fn, r->targets.items, r->targets.count);
}

static void read_entry(keel_reader *r)
{
    const keel_symbol entry = read_symbol(r);
    keel_read_comma(r);
    keel_entry(r->scope.fn, entry, keel_read_target(r));
}

static void read_header(keel_reader *r)
{
    keel_chars *bytes = &r->spelling;
    keel_lex_expect(&r->lexer, '[', "'[' and the bytes");
    for (bytes->count = 0; keel_read_more(r, bytes->count, ']');) {
        const keel_token at = r->lexer.at.token;
        const uint32_t byte = keel_read_count(r, "a byte");
        if (byte > UINT8_MAX)
            KEEL_READ_FAIL(r, at, "a byte is at most 255");
        KEEL_READ_PUSH(r, *bytes, (char)byte);
    }
    keel_header(r->scope.fn, bytes->items, bytes->count);
}

static void read_position(keel_reader *r)
{
    keel_position(r->scope.fn, keel_read_count(r, "a position"));
}

/* ---- Atomics ---- */

static keel_order read_order(keel_reader *r)
{
    static const char *const words[] = {"relaxed", "acquire", "release", "seq_cst"};
    return KEEL_READ_CHOICE(r, words, "relaxed, acquire, release or seq_cst");
}

/* No order stands for the last barrier, so this does not go through keel_fence. */
static void read_fence(keel_reader *r)
{
    const keel_barrier barrier =
        (keel_barrier)KEEL_READ_CHOICE(r, keel_barrier_words, "acquire, release or seq_cst");
    keel_append_nullary(r->scope.fn, (keel_insn){.op = KEEL_INSN_FENCE, .detail = barrier});
}

static void read_atomic_load(keel_reader *r)
{
    const keel_type type = stated_type(r);
    const keel_mem word = read_word_address(r);
    keel_read_give(r, keel_atomic_load(r->scope.fn, type, word.base, word.offset, read_order(r)));
}

static void read_atomic_store(keel_reader *r)
{
    const keel_mem word = read_word_address(r);
    keel_read_comma(r);
    const keel_value value = keel_read_operand(r, KEEL_VOID);
    keel_atomic_store(r->scope.fn, word.base, word.offset, value, read_order(r));
}

void keel_read_rmw(keel_reader *r, keel_rmw rmw)
{
    keel_fn *fn = r->scope.fn;
    const keel_mem word = read_word_address(r);
    keel_read_comma(r);
    if (rmw == KEEL_RMW_COMPARE_SWAP) {
        const keel_operand_pair values = keel_read_pair(r, keel_wanted_type(r));
        keel_read_give(r, keel_compare_swap(fn, word.base, word.offset, values.a, values.b));
    } else {
        const keel_value value = keel_read_operand(r, keel_wanted_type(r));
        keel_read_give(r, keel_atomic(fn, rmw, word.base, word.offset, value));
    }
}

const keel_statement keel_runtime_statements[] = {
    {"derive", read_derive, KEEL_GOES_ON},
    {"underive", read_underive, KEEL_GOES_ON},
    {"stack_pointer", read_stack_pointer, KEEL_GOES_ON},
    {"poll", read_poll, KEEL_GOES_ON},
    {"guard", read_guard, KEEL_GOES_ON},
    {"call_catching", read_call_catching, KEEL_MAY_LEAVE},
    {"caught", read_caught, KEEL_GOES_ON},
    {"throw", read_throw, KEEL_LEAVES},
    {"patchable", read_patchable, KEEL_GOES_ON},
    {"patchable_address", read_patchable_address, KEEL_GOES_ON},
    {"patchable_call", read_patchable_call, KEEL_GOES_ON},
    {"patchable_tail_call", read_patchable_tail_call, KEEL_LEAVES},
    {"patchable_jump", read_patchable_jump, KEEL_LEAVES},
    {"entry", read_entry, KEEL_MAY_LEAVE},
    {"header", read_header, KEEL_GOES_ON},
    {"position", read_position, KEEL_GOES_ON},
    {"fence", read_fence, KEEL_GOES_ON},
    {"atomic_load", read_atomic_load, KEEL_GOES_ON},
    {"atomic_store", read_atomic_store, KEEL_GOES_ON},
    {0},
};
