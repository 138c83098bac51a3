/* Each misuse of the builder's calls for a VM's runtime is an error that names its cause, on every
 * port and in the interpreter. */
#include <criterion/criterion.h>
#include <keel/ir_atomics.h>
#include <keel/ir_exits.h>
#include <keel/ir_roots.h>
#include <keel/ir_sites.h>
#include <keel/port.h>
#include <keel/targets.h>

/* An open function "f" with no instruction yet. Each misuse is a function of this. */
static struct {
    keel_compiler *compiler;
    keel_fn *fn;
    keel_symbol self, twin, data, c_callee, keel_callee, handler, void_handler, odd_handler;
    keel_value p, r, x;
    keel_var pointer, ref;
    keel_block block;
} t;

#define FN t.fn
#define SIGNATURE "(ptr, ref, f64) -> i32"

static keel_symbol import(const char *name, const char *signature)
{
    return keel_import_function(t.compiler, name, keel_sig_parse(t.compiler, signature));
}

static void open_function(const keel_target *target, keel_features features, const char *signature)
{
    const keel_compiler_options options = {.target = target,
                                           .features = features,
                                           .tier = target ? KEEL_TIER_FAST : KEEL_TIER_INTERP,
                                           .pin_count = 1};
    t.compiler = keel_compiler_new(&options, NULL);
    cr_assert_not_null(t.compiler);
    t.data = keel_import_data(t.compiler, "table");
    t.c_callee = import("c_callee", "()");
    t.keel_callee = import("keel_callee", "keel ()");
    t.handler = import("handler", "(ptr, i32, ptr) -> i32");
    t.void_handler = import("void_handler", "(ptr, i32, ptr)");
    t.odd_handler = import("odd_handler", "(ptr, i64, ptr) -> i32");
    t.twin = keel_declare(t.compiler, "twin", keel_sig_parse(t.compiler, signature));
    t.self = keel_declare(t.compiler, "f", keel_sig_parse(t.compiler, signature));
    FN = keel_fn_begin(t.compiler, t.self);
    t.p = keel_param(FN, 0);
    t.r = keel_param(FN, 1);
    t.x = keel_param(FN, 2);
    t.pointer = keel_var_new(FN, KEEL_PTR);
    t.ref = keel_var_new(FN, KEEL_REF);
    t.block = keel_block_new(FN);
}

/* Whatever follows an error is harmless, and leaves it as it is. */
static void expect_error(const char *misuse, keel_status status, const char *text)
{
    keel_poll(FN, t.p, 0, &(keel_call_spec){.symbol = t.c_callee}, NULL);
    keel_block_start(FN, t.block);
    keel_trap(FN, KEEL_TRAP_UNREACHABLE);
    keel_fn_end(FN);
    cr_expect_null(keel_compiler_finish(t.compiler));
    const keel_error *error = keel_compiler_error(t.compiler);
    cr_expect(error->status == status && strstr(error->message, text), "%s\ngave %d, \"%s\"",
              misuse, error->status, error->message);
    keel_compiler_free(t.compiler);
}

static size_t port_count(void)
{
    size_t count = 0;
    while (keel_target_at(count))
        count++;
    return count;
}

/* The last round has no target. */
#define FAILS_IN(signature, status, text, ...)                                \
    do {                                                                      \
        for (size_t way = 0; way <= port_count(); way++) {                    \
            open_function(keel_target_at(way), ~(keel_features)0, signature); \
            __VA_ARGS__;                                                      \
            expect_error(#__VA_ARGS__, status, text);                         \
        }                                                                     \
    } while (0)
#define INVALID(text, ...) FAILS_IN("keel " SIGNATURE, KEEL_INVALID, text, __VA_ARGS__)
#define LIMIT(text, ...) FAILS_IN("keel " SIGNATURE, KEEL_LIMIT, text, __VA_ARGS__)

#define CALL_OF(callee) (&(keel_call_spec){.symbol = (callee)})
#define NO_BLOCK ((keel_block){t.block.handle ^ 0x7000})
#define NO_SYMBOL ((keel_symbol){999})

static void derive_many(uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        keel_derive(FN, keel_var_new(FN, KEEL_PTR), t.ref);
}

Test(runtime_misuse, roots)
{
    LIMIT("f: slot: more than 65536 refs", keel_ref_slot_new(FN, KEEL_MAX_SLOT_REFS + 1));
    LIMIT("f: slot: more than 65536 refs", keel_ref_slot_new(FN, UINT32_MAX));
    INVALID("f: derive: expected a ptr variable", keel_derive(FN, t.ref, t.ref));
    INVALID("and a ref variable", keel_derive(FN, t.pointer, t.pointer));
    INVALID("that is no pin", keel_derive(FN, keel_pin(FN, 0), t.ref));
    INVALID("f: derive: expected", keel_derive(FN, (keel_var){t.p.handle}, t.ref));
    INVALID("f: derive: expected", keel_derive(FN, t.pointer, (keel_var){0}));
    INVALID("f: derive: the variable has a base already", keel_derive(FN, t.pointer, t.ref),
            keel_derive(FN, t.pointer, t.ref));
    INVALID("f: underive: the variable has no base", keel_underive(FN, t.pointer));
    LIMIT("f: derive: more than 256", derive_many(257));
    INVALID("f: poll: operand 1 is f64", keel_poll(FN, t.x, 0, CALL_OF(t.c_callee), NULL));
    INVALID("table is data", keel_poll(FN, t.p, 0, CALL_OF(t.data), NULL));
    INVALID("argument 1 is missing", keel_poll(FN, t.p, 0, CALL_OF(t.handler), NULL));
}

static void guard(keel_value test, keel_symbol handler, keel_value context, keel_value value,
                  uint32_t count)
{
    const keel_exit exit = {
        .handler.symbol = handler, .context = context, .values = &value, .count = count};
    keel_guard(FN, test, &exit);
}

Test(runtime_misuse, guards)
{
    INVALID("f: guard: operand 1 is f64", guard(t.x, t.handler, t.p, t.p, 1));
    INVALID("f: guard: the handler does not take (ptr, i32, ptr)", guard(t.p, t.data, t.p, t.p, 1));
    INVALID("f: guard: the handler does not take", guard(t.p, NO_SYMBOL, t.p, t.p, 1));
    INVALID("f: guard: the handler does not take", guard(t.p, t.c_callee, t.p, t.p, 1));
    INVALID("f: guard: the handler does not take", guard(t.p, t.odd_handler, t.p, t.p, 1));
    INVALID("f: guard: the handler's results are not this function's",
            guard(t.p, t.void_handler, t.p, t.p, 1));
    INVALID("f: guard: operand 2 is ref, expected ptr", guard(t.p, t.handler, t.r, t.p, 1));
    INVALID("f: guard: value 1 is missing", guard(t.p, t.handler, t.p, KEEL_NO_VALUE, 1));
    INVALID(
        "f: guard: value 1 is missing",
        keel_guard(FN, t.p, &(keel_exit){.handler.symbol = t.handler, .context = t.p, .count = 1}));
    LIMIT("f: guard: more than 65535 values", guard(t.p, t.handler, t.p, t.p, KEEL_MAX_ARITY + 1));
}

Test(runtime_misuse, throws)
{
    INVALID("f: call_catching: the callee needs Keel's convention",
            keel_call_catching(FN, CALL_OF(t.c_callee), NULL, NULL, t.p, t.block));
    INVALID("and no anchor",
            keel_call_catching(FN, &(keel_call_spec){.symbol = t.keel_callee, .anchor = t.p}, NULL,
                               NULL, t.p, t.block));
    INVALID("f: call_catching: operand 1 is ref, expected ptr",
            keel_call_catching(FN, CALL_OF(t.keel_callee), NULL, NULL, t.r, t.block));
    INVALID("f: call_catching: operand 1 is missing",
            keel_call_catching(FN, CALL_OF(t.keel_callee), NULL, NULL, KEEL_NO_VALUE, t.block));
    INVALID("symbol 999 is not declared",
            keel_call_catching(FN, CALL_OF(NO_SYMBOL), NULL, NULL, t.p, t.block));
    INVALID("not a block of this function",
            keel_call_catching(FN, CALL_OF(t.keel_callee), NULL, NULL, t.p, NO_BLOCK));
    INVALID("f: caught: the type is neither ptr nor ref", keel_caught(FN, KEEL_I32, t.p));
    INVALID("f: caught: operand 1 is f64", keel_caught(FN, KEEL_PTR, t.x));
    INVALID("f: throw: operand 1 is ref, expected ptr", keel_throw(FN, t.r, t.p));
    INVALID("f: throw: operand 2 is f64, expected ptr or ref", keel_throw(FN, t.p, t.x));
    FAILS_IN(SIGNATURE, KEEL_INVALID, "f: throw: the function needs Keel's convention",
             keel_throw(FN, t.p, t.r));
}

Test(runtime_misuse, sites)
{
    INVALID("f: patchable: there is no such use",
            keel_patchable(FN, (keel_site_use)3, KEEL_PATCH_LIVE, 0, NULL));
    INVALID("or way of patching", keel_patchable(FN, KEEL_SITE_WORD, (keel_patching)2, 0, NULL));
    INVALID("is not a function", keel_patchable_address(FN, t.data, NULL));
    INVALID("f: patchable: symbol 999 is not a function",
            keel_patchable_call(FN, NO_SYMBOL, NULL, NULL));
    INVALID("argument 1 is missing", keel_patchable_call(FN, t.handler, NULL, NULL));
    INVALID("both functions need Keel's convention",
            keel_patchable_tail_call(FN, t.c_callee, NULL));
    INVALID("f: patchable_jump: there is no target", keel_patchable_jump(FN, NULL, 0));
    INVALID("not a block of this function",
            keel_patchable_jump(FN, (keel_block[]){t.block, NO_BLOCK, t.block}, 3));
}

static void enter_many(uint32_t count)
{
    const keel_sig sig = keel_sig_parse(t.compiler, "keel " SIGNATURE);
    for (uint32_t i = 0; i < count; i++)
        keel_entry(FN, keel_declare(t.compiler, "more", sig), t.block);
}

Test(runtime_misuse, entries_and_headers)
{
    static const uint8_t bytes[KEEL_MAX_HEADER_BYTES + 1];
    INVALID("f: entry: it comes after an instruction", keel_add(FN, t.p, t.p),
            keel_entry(FN, t.twin, t.block));
    INVALID("enters it already", keel_entry(FN, t.self, t.block));
    INVALID("enters it already", keel_entry(FN, t.twin, t.block), keel_entry(FN, t.twin, t.block));
    INVALID("handler: an import has no body", keel_entry(FN, t.handler, t.block));
    INVALID("symbol 999 is not declared", keel_entry(FN, NO_SYMBOL, t.block));
    INVALID("f: entry: other has another signature",
            keel_entry(FN, keel_declare(t.compiler, "other", keel_sig_parse(t.compiler, SIGNATURE)),
                       t.block));
    INVALID("f: entry: not a block of this function", keel_entry(FN, t.twin, NO_BLOCK));
    INVALID("is jumped to but never started", keel_entry(FN, t.twin, keel_block_new(FN)));
    FAILS_IN("(ptr, ref, f64, u8)", KEEL_UNSUPPORTED, "f: entry: the signature has more than plain",
             keel_entry(FN, t.twin, t.block));
    LIMIT("f: entry: more than 1024", enter_many(KEEL_MAX_ENTRIES + 1));
    INVALID("f: header: the function has one already", keel_header(FN, bytes, 1),
            keel_header(FN, bytes, 1));
    LIMIT("f: header: more than 65536 bytes", keel_header(FN, bytes, sizeof bytes));
}

static void use_a_value_that_an_entry_skips(void)
{
    const keel_block late = keel_block_new(FN);
    keel_entry(FN, t.twin, late);
    const keel_value sum = keel_add(FN, t.p, t.p);
    keel_block_start(FN, late);
    keel_store(FN, t.p, 0, sum);
}

static void use_a_sum_that_overflowed(void)
{
    const keel_block slow = keel_cold_block_new(FN);
    const keel_value sum = keel_checked(FN, KEEL_OP_ADD, t.p, t.p, slow);
    keel_block_start(FN, slow);
    keel_store(FN, t.p, 0, sum);
}

static void use_a_result_where_it_is_caught(void)
{
    const keel_block caught = keel_block_new(FN);
    keel_value result;
    keel_call_catching(FN, CALL_OF(t.twin), (keel_value[]){t.p, t.r, t.x}, &result, t.p, caught);
    keel_block_start(FN, caught);
    keel_store(FN, t.p, 0, result);
}

Test(runtime_misuse, a_value_that_a_new_kind_of_edge_skips)
{
    INVALID("but a path reaches its use", use_a_value_that_an_entry_skips());
    INVALID("but a path reaches its use", use_a_sum_that_overflowed());
    INVALID("but a path reaches its use", use_a_result_where_it_is_caught());
}

Test(runtime_misuse, overflow_and_cold_paths)
{
    INVALID("f: checked: the operation is not add, sub or mul",
            keel_checked(FN, KEEL_OP_AND, t.p, t.p, t.block));
    INVALID("operand 1 is f64, expected i32, i64 or ptr",
            keel_checked(FN, KEEL_OP_ADD, t.x, t.x, t.block));
    INVALID("operand 2 is ref, expected ptr", keel_checked(FN, KEEL_OP_MUL, t.p, t.r, t.block));
    INVALID("not a block of this function", keel_checked(FN, KEEL_OP_SUB, t.p, t.p, NO_BLOCK));
    INVALID("f: compare: operand 1 is ref", keel_compare(FN, KEEL_ADD_FITS, t.r, t.r));
    INVALID("is not a condition", keel_compare(FN, KEEL_COND_END, t.p, t.p));
    INVALID("operand 1 is f64", keel_if_rarely(FN, t.x));
    INVALID("is jumped to but never started", keel_if_rarely(FN, t.p));
}

Test(runtime_misuse, atomics)
{
    INVALID("f: fence: it cannot have that order", keel_fence(FN, KEEL_RELAXED));
    INVALID("f: fence: it cannot have that order", keel_fence(FN, (keel_order)4));
    INVALID("f: atomic_load: it cannot have that order",
            keel_atomic_load(FN, KEEL_I32, t.p, 0, KEEL_RELEASE));
    INVALID("f: atomic_load: operand 2 is f32",
            keel_atomic_load(FN, KEEL_F32, t.p, 0, KEEL_ACQUIRE));
    INVALID("is of no type", keel_atomic_load(FN, (keel_type)99, t.p, 0, KEEL_ACQUIRE));
    INVALID("is f64, expected ptr or ref", keel_atomic_load(FN, KEEL_I32, t.x, 0, KEEL_ACQUIRE));
    INVALID("f: atomic_store: it cannot have that order",
            keel_atomic_store(FN, t.p, 0, t.p, KEEL_ACQUIRE));
    INVALID("f: atomic_store: operand 2 is f64", keel_atomic_store(FN, t.p, 0, t.x, KEEL_RELEASE));
    INVALID("is not a change with one operand",
            keel_atomic(FN, KEEL_RMW_COMPARE_SWAP, t.p, 0, t.p));
    INVALID("is not a change with one operand", keel_atomic(FN, KEEL_RMW_COUNT, t.p, 0, t.p));
    INVALID("f: atomic_add: operand 2 is ref", keel_atomic(FN, KEEL_RMW_ADD, t.p, 0, t.r));
    INVALID("f: atomic_swap: operand 1 is f64", keel_atomic(FN, KEEL_RMW_SWAP, t.x, 0, t.p));
    INVALID("f: compare_swap: operand 2 is f64", keel_compare_swap(FN, t.p, 0, t.x, t.x));
    INVALID("f: compare_swap: operand 3 is ref, expected ptr",
            keel_compare_swap(FN, t.p, 0, t.p, t.r));
}

Test(runtime_misuse, what_a_target_cannot_do_atomically)
{
    for (size_t i = 0; i < port_count(); i++) {
        keel_target port = *keel_target_at(i);
        if (port.machine->word_size == 4) {
            open_function(&port, ~(keel_features)0, SIGNATURE);
            keel_atomic_load(FN, KEEL_I64, t.p, 0, KEEL_RELAXED);
            expect_error("a wide load", KEEL_INVALID, "is i64, expected i32, ptr or ref");
        }
        port.atomics = NULL;
        open_function(&port, 0, SIGNATURE);
        keel_atomic(FN, KEEL_RMW_OR, t.p, 0, t.p);
        expect_error("no atomics", KEEL_UNSUPPORTED,
                     "f: atomic_or: the target's features have no compare-and-swap");
    }
}

static void use_everything(void)
{
    keel_ref_slot_new(FN, 1);
    keel_derive(FN, t.pointer, t.ref);
    keel_stack_pointer(FN);
    guard(t.p, t.handler, t.p, t.x, 1);
    keel_call_catching(FN, CALL_OF(t.keel_callee), NULL, NULL, t.p, t.block);
    keel_throw(FN, t.p, keel_caught(FN, KEEL_REF, t.p));
    keel_patchable_call(FN, t.c_callee, NULL, NULL);
    keel_patchable_jump(FN, &t.block, 1);
    keel_entry(FN, t.twin, t.block);
    keel_header(FN, "", 1);
    keel_position(FN, 1);
    keel_fence(FN, KEEL_SEQ_CST);
    keel_atomic(FN, KEEL_RMW_AND, t.p, 0, keel_compare_swap(FN, t.p, 0, t.p, t.p));
    keel_checked(FN, KEEL_OP_MUL, t.p, t.p, keel_if_rarely(FN, t.p));
}

Test(runtime_misuse, every_call_is_harmless_after_an_error_or_after_the_end)
{
    INVALID("the cause is 0", keel_trap(FN, KEEL_TRAP_NONE), use_everything());
    INVALID("outside a function", keel_trap(FN, KEEL_TRAP_USER), keel_fn_end(FN), use_everything());
}
