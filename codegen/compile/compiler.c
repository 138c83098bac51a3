/* The compiler: its declarations, and each function's way from the builder into the object. */
#include "compile/inspection.h"
#include "compile/stub.h"
#include "emit/rules.h"
#include "emit/subprim_calls.h"
#include "ir/builder.h"
#include "ir/interp.h"
#include "ir/signatures.h"
#include "lower/fast.h"
#include "lower/match.h"
#include "lower/routines.h"
#include "lower/upward.h"
#include "opt/opt.h"

enum {
    LONGEST_SHOWN_NAME = 200 /* so that a message has room for its cause */
};

typedef struct declaration {
    keel_sig sig; /* KEEL_ABSENT for data */
    bool is_exported;
} declaration;

struct keel_compiler {
    keel_fn fn;
    keel_compiler_options options; /* with no target, for the interpreter */
    keel_unit unit;
    keel_signatures signatures;
    KEEL_ARRAY(declaration) declarations; /* one for each of the unit's symbols */
    keel_fast *fast;
    const keel_opt_tier *opt_tier;
    keel_opt *opt; /* what that leaves is the fast tier's */
    bool only_inspects;
};

static keel_status check_options(const keel_compiler_options *options, keel_error *error)
{
    if ((uint32_t)options->tier > KEEL_TIER_OPT)
        return keel_fail(error, KEEL_INVALID, "%u is not a tier", options->tier);
    if (options->tier != KEEL_TIER_INTERP && !options->target)
        return keel_fail(error, KEEL_UNSUPPORTED, "there is no target to compile for");
    if (options->word_form >= KEEL_WORD_FORMS)
        return keel_fail(error, KEEL_INVALID, "%u is not a way to load a word", options->word_form);
    const uint32_t pins =
        options->tier == KEEL_TIER_INTERP ? KEEL_MAX_PINS : options->target->pins.count;
    if (options->pin_count > pins)
        return keel_fail(error, KEEL_LIMIT, "%u pins, but there can be %u at most",
                         options->pin_count, pins);
    return KEEL_OK;
}

/* The interpreter does everything itself, so only a target needs any of this. */
static void fit_builder_to_target(keel_compiler *compiler)
{
    keel_fn *fn = &compiler->fn;
    const keel_target *target = compiler->options.target;
    fn->stack_alignment = target->machine->stack_alignment;
    if (keel_parts_of(KEEL_I64, fn->word_size) > 1) {
        fn->split_type = KEEL_I64;
        fn->spare_bits[KEEL_I64] = UINT8_MAX;
    }
    fn->has_odd_nans = target->has_odd_nans;
    fn->lacks_parallel = !target->parallel;
    if (fn->lacks_parallel)
        fn->spare_bits[KEEL_PAR] = UINT8_MAX;
    fn->atomics = target->atomics ? (uint8_t)target->atomics(compiler->unit.object.features) : 0;
    const keel_type word = fn->word_size == 8 ? KEEL_I64 : KEEL_I32;
    for (size_t op = 0; op < KEEL_COUNT(fn->overflow_types); op++)
        fn->overflow_types[op] =
            (uint8_t)(target->overflow_types[op] | keel_has_bit(target->overflow_types[op], word)
                                                       << KEEL_PTR);
    for (keel_op op = KEEL_OP_LOAD; op <= KEEL_OP_STORE32; op++)
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
            fn->odd_flags[op][type] = keel_fast_odd_flags(compiler->fast, op, type);
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        fn->native[op] = keel_fast_types(compiler->fast, op);
    keel_enable_matching(fn);
}

static void configure_builder(keel_compiler *compiler)
{
    keel_fn *fn = &compiler->fn;
    const keel_machine *machine = compiler->unit.object.machine;
    fn->word_size = machine->word_size;
    fn->pin_count = compiler->options.pin_count;
    memset(fn->spare_bits, UINT8_MAX, sizeof fn->spare_bits);
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        fn->spare_bits[type] = (uint8_t)(64 - 8 * keel_type_size(type, fn->word_size));
    fn->spare_bits[KEEL_PAR] = 64 - 8 * KEEL_PAR_BYTES / KEEL_PAR_LANES;
    fn->foreign_order = keel_foreign_order(machine);
    fn->split_type = (keel_type)UINT8_MAX;
    fn->stack_alignment = UINT32_MAX;
    fn->atomics = KEEL_BIT(KEEL_RMW_COMPARE_SWAP);
    memset(fn->overflow_types, keel_conds[KEEL_ADD_OVERFLOWS].types, sizeof fn->overflow_types);
    if (compiler->fast)
        fit_builder_to_target(compiler);
    for (keel_op op = 0; op < KEEL_OP_FIRST_RAW; op++) {
        uint8_t *direct = &fn->direct[keel_family_of(op)][op];
        *direct = compiler->fast ? fn->native[op] : keel_ops[op].types;
        if (fn->has_odd_nans && keel_makes_nans(op))
            *direct &= (uint8_t) ~(KEEL_BIT(KEEL_F32) | KEEL_BIT(KEEL_F64));
    }
}

static bool init(keel_compiler *compiler, const keel_compiler_options *options,
                 const keel_opt_tier *tier)
{
    compiler->opt_tier = tier;
    compiler->options = *options;
    if (options->tier == KEEL_TIER_INTERP)
        compiler->options.target = NULL;
    const keel_target *target = compiler->options.target;
    const keel_machine *machine = target ? target->machine : keel_host_machine();
    const keel_features features = target ? keel_known_features(machine, options->features) : 0;

    compiler->fn.compiler = compiler;
    compiler->fn.signatures = &compiler->signatures;
    compiler->fn.allocator = options->allocator;
    compiler->fn.error = &compiler->unit.error;
    compiler->unit.object.interpreted = !target;
    if (!keel_unit_init(&compiler->unit, machine, features, options->allocator) ||
        !keel_builder_init(&compiler->fn))
        return false;
    if (target)
        compiler->fast = keel_fast_new(target, options->word_form, &compiler->unit);
    if (options->tier == KEEL_TIER_OPT && tier && compiler->fast)
        compiler->opt = tier->make(&compiler->options, &compiler->unit, compiler->fast);
    return !target || (compiler->fast && (compiler->opt || options->tier != KEEL_TIER_OPT));
}

keel_compiler *keel_compiler_make(const keel_compiler_options *options, const keel_opt_tier *tier,
                                  keel_error *error)
{
    if (check_options(options, error) != KEEL_OK)
        return NULL;
    keel_compiler *compiler = keel_allocate(options->allocator, sizeof *compiler);
    if (!compiler || !init(compiler, options, tier)) {
        keel_compiler_free(compiler);
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a compiler");
        return NULL;
    }
    configure_builder(compiler);
    return compiler;
}

keel_compiler *keel_compiler_new_without_opt(const keel_compiler_options *options,
                                             keel_error *error)
{
    return keel_compiler_make(options, NULL, error);
}

void keel_compiler_free(keel_compiler *compiler)
{
    if (!compiler)
        return;
    const keel_allocator *allocator = compiler->options.allocator;
    if (compiler->opt)
        compiler->opt_tier->free(compiler->opt);
    keel_fast_free(compiler->fast);
    keel_builder_release(&compiler->fn);
    keel_signatures_release(&compiler->signatures, allocator);
    keel_release(allocator, compiler->declarations.items);
    keel_unit_release(&compiler->unit);
    keel_release(allocator, compiler);
}

void keel_compiler_reset(keel_compiler *compiler)
{
    keel_builder_close(&compiler->fn);
    keel_unit_reset(&compiler->unit);
    keel_signatures_clear(&compiler->signatures);
    compiler->declarations.count = 0;
    compiler->fn.routines = 0;
}

const keel_error *keel_compiler_error(const keel_compiler *compiler)
{
    return &compiler->unit.error;
}

keel_unit *keel_unit_of(const keel_fn *fn)
{
    return &fn->compiler->unit;
}

void keel_fn_fail(keel_fn *fn, keel_status status, const char *format, ...)
{
    keel_error *error = &fn->compiler->unit.error;
    if (error->status != KEEL_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    keel_vfail(error, status, format, arguments);
    va_end(arguments);
    if (!fn->is_open)
        keel_error_locate(error, "outside a function");
    else if (*keel_symbol_at(fn->compiler, fn->symbol).name)
        keel_error_locate(error, "%.*s", LONGEST_SHOWN_NAME,
                          keel_symbol_at(fn->compiler, fn->symbol).name);
    else
        keel_error_locate(error, "function %u", fn->symbol.index);
}

/* ---- Signatures and symbols ---- */

keel_sig keel_sig_of(keel_compiler *compiler, const keel_signature *signature)
{
    return keel_signatures_add(&compiler->signatures, signature, compiler->options.target,
                               &compiler->unit);
}

keel_sig keel_sig_parse(keel_compiler *compiler, const char *text)
{
    keel_signature signature;
    keel_type *types = keel_unit_is_open(&compiler->unit)
                           ? keel_unit_read_signature(&compiler->unit, text, &signature)
                           : NULL;
    const keel_sig sig = types ? keel_sig_of(compiler, &signature) : (keel_sig){KEEL_ABSENT};
    keel_release(compiler->options.allocator, types);
    return sig;
}

uint32_t keel_sig_count(const keel_compiler *compiler)
{
    return compiler->signatures.records.count;
}

keel_signature keel_signature_at(const keel_compiler *compiler, keel_sig sig)
{
    const keel_sig_record *record = &compiler->signatures.records.items[sig.index];
    const keel_type *types = compiler->signatures.types.items + record->first;
    return (keel_signature){types, types + record->param_count, record->param_count,
                            record->result_count, record->conv};
}

keel_signature keel_declared_signature_at(const keel_compiler *compiler, keel_sig sig)
{
    return keel_declared_signature(&compiler->signatures,
                                   &compiler->signatures.records.items[sig.index]);
}

static keel_symbol declare(keel_compiler *compiler, const char *name, const keel_sig *sig,
                           bool imported)
{
    keel_unit *unit = &compiler->unit;
    if (sig && sig->index >= keel_sig_count(compiler))
        keel_fail_first(&unit->error, KEEL_INVALID, "%s: not a signature of this compiler",
                        name ? name : "");
    else if (!KEEL_RESERVE(unit->allocator, compiler->declarations, 1))
        keel_unit_out_of_memory(unit);
    if (keel_unit_failed(unit))
        return (keel_symbol){KEEL_ABSENT};

    const uint32_t text = sig ? compiler->signatures.records.items[sig->index].text : 0;
    const keel_symbol symbol = keel_unit_declare(unit, name, text, imported);
    if (symbol.index != KEEL_ABSENT)
        compiler->declarations.items[compiler->declarations.count++] =
            (declaration){.sig = sig ? *sig : (keel_sig){KEEL_ABSENT}};
    return symbol;
}

keel_symbol keel_declare(keel_compiler *compiler, const char *name, keel_sig sig)
{
    return declare(compiler, name, &sig, false);
}

keel_symbol keel_import_function(keel_compiler *compiler, const char *name, keel_sig sig)
{
    return declare(compiler, name, &sig, true);
}

keel_symbol keel_import_subprim(keel_compiler *compiler, const char *name, keel_sig sig,
                                keel_subprim_form form)
{
    return keel_unit_make_subprim(&compiler->unit, declare(compiler, name, &sig, true), form);
}

keel_symbol keel_import_data(keel_compiler *compiler, const char *name)
{
    return declare(compiler, name, NULL, true);
}

bool keel_function_is_parallel(const keel_compiler *compiler, keel_symbol function)
{
    const keel_signature signature =
        keel_signature_at(compiler, keel_symbol_sig(compiler, function));
    return keel_passes_parallel(&signature);
}

void keel_export(keel_compiler *compiler, keel_symbol function)
{
    if (function.index >= keel_symbol_count(compiler) ||
        keel_symbol_at(compiler, function).is_import)
        keel_fail_first(&compiler->unit.error, KEEL_INVALID,
                        "export: symbol %u is not a function of this object", function.index);
    else if (keel_function_is_parallel(compiler, function))
        keel_fail_first(
            &compiler->unit.error, KEEL_INVALID,
            "export: %s passes a parallel value, which the host cannot: use its address",
            keel_symbol_at(compiler, function).name);
    else if (keel_unit_is_open(&compiler->unit))
        compiler->declarations.items[function.index].is_exported = true;
}

uint32_t keel_symbol_count(const keel_compiler *compiler)
{
    return compiler->declarations.count;
}

keel_sig keel_symbol_sig(const keel_compiler *compiler, keel_symbol symbol)
{
    return symbol.index < compiler->declarations.count
               ? compiler->declarations.items[symbol.index].sig
               : (keel_sig){KEEL_ABSENT};
}

keel_symbol_info keel_symbol_at(const keel_compiler *compiler, keel_symbol symbol)
{
    const keel_unit_symbol *known = &compiler->unit.symbols.items[symbol.index];
    const declaration *declared = &compiler->declarations.items[symbol.index];
    return (keel_symbol_info){
        .name = keel_unit_string(&compiler->unit, known->name),
        .sig = declared->sig,
        .is_function = declared->sig.index != KEEL_ABSENT,
        .is_import = known->import != KEEL_ABSENT,
        .is_exported = declared->is_exported,
        .import_index = known->import,
        .subprim = known->subprim,
    };
}

/* ---- Functions ---- */

static bool is_between_functions(keel_compiler *compiler)
{
    if (compiler->fn.is_open)
        keel_fn_fail(&compiler->fn, KEEL_INVALID, "keel_fn_end was not called");
    return !keel_fn_failed(&compiler->fn);
}

keel_fn *keel_fn_begin(keel_compiler *compiler, keel_symbol function)
{
    if (is_between_functions(compiler) && keel_unit_can_define(&compiler->unit, function))
        keel_builder_open(&compiler->fn, function,
                          compiler->declarations.items[function.index].sig);
    return &compiler->fn;
}

keel_symbol keel_fn_symbol(const keel_fn *fn)
{
    return fn->symbol;
}

void keel_only_inspect(keel_compiler *compiler)
{
    compiler->only_inspects = true;
}

static KEEL_SLOW void define_without_code(keel_unit *unit, const keel_fn *fn)
{
    keel_unit_define(unit, fn->symbol, 0, NULL, 0);
    for (uint32_t i = 0; i < fn->entries.count; i++)
        keel_unit_define(unit, fn->entries.items[i], 0, NULL, 0);
}

KEEL_INLINE void compile(keel_compiler *compiler, keel_fn *fn)
{
    const bool is_c = keel_signature_at(compiler, fn->sig).conv == KEEL_CONV_C;
    const uint32_t flags = (is_c ? KEEL_FUNCTION_C_ABI : 0) |
                           (fn->is_stub ? KEEL_FUNCTION_IS_STUB : 0) |
                           fn->pin_count << KEEL_FUNCTION_PINS_SHIFT;
    if (!compiler->fast && compiler->only_inspects)
        define_without_code(&compiler->unit, fn);
    else if (!compiler->fast)
        keel_interp_compile(fn, flags);
    else if (KEEL_UNLIKELY(!fn->lacks_parallel) && (fn->catches || keel_least_upward_size(fn)))
        keel_fast_compile_upward(compiler->fast, fn, flags);
    else if (!compiler->opt || fn->is_stub ||
             !compiler->opt_tier->compile(compiler->opt, fn, flags))
        keel_fast_compile(compiler->fast, fn, flags);
}

keel_status keel_fn_end(keel_fn *fn)
{
    keel_compiler *compiler = fn->compiler;
    if (!fn->is_open)
        keel_fn_fail(fn, KEEL_INVALID, "keel_fn_end was called");
    keel_builder_complete(fn);
    if (!keel_fn_failed(fn) && compiler->options.inspect && !fn->is_stub)
        compiler->options.inspect(fn, compiler->options.user);
    if (!keel_fn_failed(fn))
        compile(compiler, fn);
    keel_builder_close(fn);
    return compiler->unit.error.status;
}

/* Returns the offset of the stub for `sig`, which is compiled the first time. */
static uint32_t stub_for(keel_compiler *compiler, keel_sig sig)
{
    if (compiler->signatures.records.items[sig.index].stub != KEEL_ABSENT)
        return compiler->signatures.records.items[sig.index].stub;

    static const keel_type cells = KEEL_PTR;
    const keel_sig own =
        keel_sig_of(compiler, &(keel_signature){.params = &cells, .param_count = 1});
    const keel_symbol stub = keel_declare(compiler, "(entry stub)", own);
    keel_fn *fn = keel_fn_begin(compiler, stub);
    keel_build_stub(fn, sig, compiler->unit.object.machine->byte_order);
    if (keel_fn_end(fn) != KEEL_OK)
        return KEEL_ABSENT;
    keel_write_le32(keel_unit_column(&compiler->unit, stub, KEEL_FUNCTION_ENTRY),
                    keel_fast_slot_depth(compiler->fast));
    return compiler->signatures.records.items[sig.index].stub =
               keel_read_le32(keel_unit_column(&compiler->unit, stub, KEEL_FUNCTION_OFFSET));
}

static void add_entry(keel_compiler *compiler, keel_symbol function)
{
    const keel_sig sig = compiler->declarations.items[function.index].sig;
    keel_unit_export(&compiler->unit, function,
                     compiler->fast ? stub_for(compiler, sig) : KEEL_ABSENT);
}

static void add_routine(keel_compiler *compiler, keel_routine routine)
{
    const keel_symbol symbol =
        keel_declare(compiler, keel_routine_name(routine), keel_routine_sig(compiler, routine));
    keel_unit_replace_placeholder(&compiler->unit, keel_routine_placeholder(routine), symbol);
    keel_fn *fn = keel_fn_begin(compiler, symbol);
    keel_build_routine(fn, routine);
    keel_fn_end(fn);
}

bool keel_compiler_is_whole(keel_compiler *compiler)
{
    return is_between_functions(compiler) && keel_unit_is_whole(&compiler->unit);
}

const keel_object *keel_compiler_finish(keel_compiler *compiler)
{
    if (!keel_compiler_is_whole(compiler))
        return NULL;
    for (keel_routine routine = 0; compiler->fn.routines >> routine; routine++)
        if (keel_has_bit(compiler->fn.routines, routine))
            add_routine(compiler, routine);
    compiler->fn.routines = 0;
    for (uint32_t i = 0; i < keel_symbol_count(compiler); i++)
        if (compiler->declarations.items[i].is_exported)
            add_entry(compiler, (keel_symbol){i});
    return keel_unit_finish(&compiler->unit);
}
