/* Scheme's values and calls in Keel's IR, and the making of a placed object. */
#include "emit.h"

#include "primitives.h"
#include "units.h"

#include <keel/ir_roots.h>

#include <string.h>

/* A site and what it is to hold, or a function and the CODE that is to have its address. */
typedef struct reference {
    uint32_t number;
    keel_site_use use;
    scm target;
    struct reference *next;
} reference;

typedef struct failure {
    keel_block block;
    uint32_t line;
    scm primitive;
    struct failure *next;
    uint32_t count;
    keel_value args[];
} failure_record;

const keel_packing packing = {HELD_ARGUMENTS, MOST_ARGUMENTS, PIN_STATE,
                              offsetof(shared_state, area)};

static void add_reference(reference **list, reference added)
{
    added.next = *list;
    *list = memcpy(scratch(1, sizeof added), &added, sizeof added);
}

/* ---- Objects and functions ---- */

typedef struct assembly {
    emitter emitter;
    void (*build)(emitter *e, void *self);
    void *self;
    bool is_abandoned;
} assembly;

static void try_building(void *self)
{
    assembly *a = self;
    a->build(&a->emitter, a->self);
}

/* A longjmp past Keel would leave its compiler in the middle of a call. */
static void build_object(keel_compiler *compiler, void *self)
{
    assembly *a = self;
    a->emitter.compiler = compiler;
    a->emitter.procedure_sig = keel_sig_parse(compiler, PROCEDURE_SIGNATURE);
    a->is_abandoned = !attempt(try_building, a);
}

static void fill_site(keel_code *code, const reference *site)
{
    scm contents = site->target;
    if (site->use == KEEL_SITE_CODE)
        contents = is(CODE, site->target)
                       ? slots(site->target)[CODE_ADDRESS]
                       : add_caller(site->target, code, (keel_site){site->number});
    require(keel_code_patch(code, (keel_site){site->number}, contents, &vm.error) == KEEL_OK);
}

keel_code *assemble(void (*build)(emitter *e, void *self), void *self)
{
    assembly a = {.build = build, .self = self};
    const keel_object *object = keel_keeper_build(keeper(), build_object, &a, &vm.error);
    if (a.is_abandoned)
        abandon_again();
    require(object);
    keel_code *code = keel_heap_place(vm.code, object, c_bindings, BINDING_COUNT, &vm.error);
    require(code);
    vm.units_compiled++;
    for (const reference *f = a.emitter.functions; f; f = f->next)
        slots(f->target)[CODE_ADDRESS] = (scm)keel_code_address(code, (keel_symbol){f->number});
    for (const reference *site = a.emitter.sites; site; site = site->next)
        fill_site(code, site);
    return code;
}

keel_symbol declare_function(emitter *e, const char *name, keel_sig sig, scm code)
{
    const keel_symbol symbol = keel_declare(e->compiler, name, sig);
    if (code != FALSE)
        add_reference(&e->functions, (reference){.number = symbol.index, .target = code});
    return symbol;
}

void begin_function(emitter *e, keel_symbol symbol)
{
    e->fn = keel_fn_begin(e->compiler, symbol);
    e->word_size = keel_word_size(e->fn);
    e->line = 0;
}

void end_function(emitter *e)
{
    for (; e->failures; e->failures = e->failures->next) {
        const failure_record *f = e->failures;
        keel_block_start(e->fn, f->block);
        set_line(e, f->line);
        emit_primitive(e, f->primitive, f->args, f->count);
        keel_trap(e->fn, KEEL_TRAP_UNREACHABLE);
    }
    keel_fn_end(e->fn);
}

void set_line(emitter *e, uint32_t line)
{
    if (line != e->line)
        keel_position(e->fn, line);
    e->line = line;
}

static keel_value site_for(emitter *e, keel_site_use use, scm target)
{
    keel_site site;
    const keel_value contents = keel_patchable(e->fn, use, KEEL_PATCH_LIVE, 0, &site);
    add_reference(&e->sites, (reference){site.index, use, target, NULL});
    return contents;
}

/* ---- Memory ---- */

keel_value word(emitter *e, intptr_t number)
{
    return keel_ptr(e->fn, (keel_addr)number);
}

static keel_value state_address(emitter *e)
{
    return keel_get(e->fn, keel_pin(e->fn, PIN_STATE));
}

keel_value load_state(emitter *e, keel_type what, size_t offset)
{
    return keel_load(e->fn, what, state_address(e), (int64_t)offset);
}

keel_mem word_at(emitter *e, keel_value x, scm_tag its_tag, keel_value index)
{
    return (keel_mem){x, keel_mul(e->fn, index, e->word_size), .offset = -(int64_t)its_tag};
}

static keel_mem first_word(keel_value x, scm_tag its_tag)
{
    return (keel_mem){x, .offset = -(int64_t)its_tag};
}

keel_mem pair_field(emitter *e, keel_value pair, bool is_cdr)
{
    return (keel_mem){pair, is_cdr ? e->word_size : KEEL_NO_VALUE, .offset = -TAG_PAIR};
}

keel_mem slot_at(emitter *e, keel_value object, size_t slot)
{
    return word_at(e, object, TAG_OBJECT, word(e, (intptr_t)slot + 1));
}

static keel_value load(emitter *e, keel_type what, keel_mem place)
{
    return keel_load_mem(e->fn, KEEL_OP_LOAD, what, &place);
}

keel_value load_ref(emitter *e, keel_mem place)
{
    return load(e, KEEL_REF, place);
}

void store(emitter *e, keel_mem place, keel_value x)
{
    keel_store_mem(e->fn, KEEL_OP_STORE, &place, x);
}

keel_value load_header(emitter *e, keel_value object)
{
    return load(e, KEEL_PTR, first_word(object, TAG_OBJECT));
}

keel_value load_global(emitter *e, keel_value symbol, bool may_be_unbound)
{
    const keel_value x = load_ref(e, slot_at(e, symbol, SYMBOL_VALUE));
    if (may_be_unbound)
        check_differs(e, x, UNBOUND, failure(e, primitive_named("%unbound"), &symbol, 1));
    return x;
}

static keel_mem number_in(keel_value boxed_flonum)
{
    return (keel_mem){boxed_flonum, .offset = (int64_t)offsetof(flonum, number) - TAG_FLONUM};
}

static void call_runtime(emitter *e, routine which)
{
    const keel_sig sig = keel_sig_parse(e->compiler, "keel ()");
    keel_call_indirect(e->fn, sig, routine_address(e, which), NULL, NULL);
}

/* The object must be filled before anything else can collect. */
static keel_value allocate(emitter *e, keel_value size, scm_tag its_tag)
{
    keel_fn *fn = e->fn;
    const keel_var free = keel_pin(fn, PIN_FREE);
    const keel_value limit = load_state(e, KEEL_PTR, offsetof(shared_state, limit));
    const keel_block has_room =
        keel_if_rarely(fn, keel_compare(fn, KEEL_UGE, keel_get(fn, free), limit));
    call_runtime(e, ROUTINE_COLLECT);
    keel_block_start(fn, has_room);
    const keel_value address = keel_add(fn, keel_get(fn, free), word(e, its_tag));
    keel_set(fn, free, keel_add(fn, keel_get(fn, free), size));
    return keel_unary(fn, KEEL_OP_BITCAST, address);
}

keel_value new_pair(emitter *e, keel_value first, keel_value rest)
{
    const keel_value pair = allocate(e, keel_add(e->fn, e->word_size, e->word_size), TAG_PAIR);
    store(e, pair_field(e, pair, false), first);
    store(e, pair_field(e, pair, true), rest);
    return pair;
}

keel_value new_object(emitter *e, scm_kind what, const keel_value *contents, size_t count)
{
    const keel_value size = keel_mul(e->fn, e->word_size, word(e, (intptr_t)count + 1));
    const keel_value padded = keel_add(e->fn, size, word(e, ALIGNMENT - 1));
    const keel_value object = allocate(e, keel_and(e->fn, padded, word(e, -ALIGNMENT)), TAG_OBJECT);
    store(e, first_word(object, TAG_OBJECT), keel_ptr(e->fn, IMMEDIATE(what, count)));
    for (size_t i = 0; i < count; i++)
        store(e, slot_at(e, object, i), contents[i]);
    return object;
}

static keel_value new_flonum(emitter *e, keel_value number)
{
    const keel_value made = allocate(e, word(e, sizeof(flonum)), TAG_FLONUM);
    store(e, first_word(made, TAG_FLONUM), word(e, IMMEDIATE(FLONUM, 0)));
    store(e, number_in(made), number);
    return made;
}

/* ---- Values ---- */

keel_type ir_type(type t)
{
    return t == T_FIXNUM ? KEEL_PTR : t == T_FLONUM ? KEEL_F64 : KEEL_REF;
}

type type_in(keel_value x)
{
    return keel_type_of(x) == KEEL_PTR ? T_FIXNUM : keel_type_of(x) == KEEL_F64 ? T_FLONUM : T_ANY;
}

keel_value boxed(emitter *e, keel_value x)
{
    if (type_in(x) == T_FIXNUM)
        return keel_unary(e->fn, KEEL_OP_BITCAST, x);
    return type_in(x) == T_FLONUM ? new_flonum(e, x) : x;
}

keel_value *all_boxed(emitter *e, const keel_value *values, uint32_t count)
{
    keel_value *refs = scratch(count, sizeof *refs);
    for (uint32_t i = 0; i < count; i++)
        refs[i] = boxed(e, values[i]);
    return refs;
}

keel_value convert(emitter *e, keel_value x, type to)
{
    if (keel_type_of(x) == ir_type(to))
        return x;
    x = boxed(e, x);
    if (to == T_FIXNUM)
        return keel_unary(e->fn, KEEL_OP_BITCAST, x);
    return to == T_FLONUM ? load(e, KEEL_F64, number_in(x)) : x;
}

keel_value bits_of(emitter *e, keel_value x)
{
    return convert(e, x, T_FIXNUM);
}

/* A fixnum that some machines cannot hold goes in a site too, where an import checks it. */
keel_value constant_ref(emitter *e, scm x)
{
    if (is_pointer(x) || (intptr_t)x != (int32_t)x)
        return site_for(e, KEEL_SITE_REF, x);
    return keel_const(e->fn, KEEL_REF, (uint64_t)(intptr_t)x);
}

void check_kind(emitter *e, keel_value x, scm_kind wanted, keel_block otherwise)
{
    keel_fn *fn = e->fn;
    if (type_in(x) != T_ANY) {
        const bool is_so = wanted == (type_in(x) == T_FIXNUM ? FIXNUM : FLONUM);
        keel_jump_unless(fn, keel_i32(fn, is_so), otherwise);
        return;
    }
    if (wanted == FIXNUM) {
        keel_branch(fn, KEEL_ANY_BITS, x, keel_const(fn, KEEL_REF, 1), otherwise);
        return;
    }
    keel_value header = bits_of(e, x); /* an immediate is its own */
    if (wanted != CHARACTER) {
        const scm_tag its_tag = wanted == PAIR     ? TAG_PAIR
                                : wanted == FLONUM ? TAG_FLONUM
                                                   : TAG_OBJECT;
        const keel_value untagged = keel_sub(fn, header, word(e, its_tag));
        keel_branch(fn, KEEL_ANY_BITS, untagged, word(e, TAG_MASK), otherwise);
        if (its_tag != TAG_OBJECT)
            return;
        header = load_header(e, x);
    }
    const keel_value its_kind = keel_and(fn, header, word(e, KIND_MASK));
    keel_branch(fn, KEEL_NE, its_kind, keel_ptr(fn, IMMEDIATE(wanted, 0)), otherwise);
}

void check_differs(emitter *e, keel_value x, scm unwanted, keel_block otherwise)
{
    if (type_in(x) == T_ANY)
        keel_branch(e->fn, KEEL_EQ, x, constant_ref(e, unwanted), otherwise);
}

/* ---- Calls ---- */

keel_value routine_address(emitter *e, routine which)
{
    return site_for(e, KEEL_SITE_CODE, routine_code(which));
}

keel_value global_address(emitter *e, scm symbol)
{
    return site_for(e, KEEL_SITE_CODE, symbol);
}

keel_value closure_address(emitter *e, keel_value closure)
{
    const keel_value code = load_ref(e, slot_at(e, closure, CLOSURE_CODE));
    return load(e, KEEL_PTR, slot_at(e, code, CODE_ADDRESS));
}

keel_value procedure_address(emitter *e, keel_value procedure)
{
    check_kind(e, procedure, CLOSURE, failure(e, primitive_named("%not-procedure"), &procedure, 1));
    return closure_address(e, procedure);
}

void receive_pack(emitter *e, keel_value *pack)
{
    for (uint32_t i = 0; i < PACK_SIZE; i++)
        pack[i] = keel_param(e->fn, 1 + i);
}

void pack_arguments(emitter *e, procedure_call *made, const keel_value *values, uint32_t count)
{
    keel_pack(e->fn, &packing, values, count, &made->args[1]);
}

keel_value call_procedure(emitter *e, const procedure_call *made, bool is_tail)
{
    keel_value result = KEEL_NO_VALUE;
    const keel_call_spec callee = {made->symbol, made->address, e->procedure_sig, KEEL_NO_VALUE};
    if (!is_tail)
        keel_call_with(e->fn, &callee, made->args, &result);
    else if (made->address.handle)
        keel_tail_call_indirect(e->fn, e->procedure_sig, made->address, made->args);
    else
        keel_tail_call(e->fn, made->symbol, made->args);
    return result;
}

procedure_call primitive_call(emitter *e, scm number)
{
    return (procedure_call){routine_address(e, ROUTINE_PRIMITIVE),
                            .args = {constant_ref(e, number)}};
}

keel_value emit_primitive(emitter *e, scm number, const keel_value *args, uint32_t count)
{
    const keel_value *refs = all_boxed(e, args, count);
    procedure_call made = primitive_call(e, number);
    pack_arguments(e, &made, refs, count);
    return call_procedure(e, &made, false);
}

keel_block failure(emitter *e, scm number, const keel_value *args, uint32_t count)
{
    failure_record *f = scratch(1, sizeof *f + count * sizeof *args);
    *f = (failure_record){keel_cold_block_new(e->fn), e->line, number, e->failures, count};
    memcpy(f->args, args, count * sizeof *args);
    e->failures = f;
    return f->block;
}

void emit_poll(emitter *e)
{
    const size_t offset = offsetof(shared_state, os_thread) + offsetof(keel_thread, poll);
    const keel_block rest = keel_if_polled(e->fn, state_address(e), (int64_t)offset);
    call_runtime(e, ROUTINE_POLL);
    keel_block_start(e->fn, rest);
}
