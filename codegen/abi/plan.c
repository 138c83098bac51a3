/* Cuts the values of a C signature into parts, and places those. */
#include "abi/plan.h"

#include "emit/placer.h"

#include <keel/registers.h>

enum {
    DOUBLEWORD = 8,
    SMALLEST_WORD = 4,
    SPARE_PARTS = 8, /* the most that a value has beyond its words, and the result's address */
};

typedef struct planner {
    keel_c_plan *plan;
    keel_type *types; /* of the parts */
    keel_placer placer;
    const keel_c_abi *abi;
    keel_data_model model;
    uint32_t named_count;
    bool is_variadic;
} planner;

/* For a port that has said nothing, and so can only have small integers. */
static const keel_c_abi no_abi = {.widest_alignment = DOUBLEWORD};

static const keel_c_abi *abi_of(const keel_target *target)
{
    return target && target->c_abi ? target->c_abi : &no_abi;
}

keel_data_model keel_target_data_model(const keel_target *target)
{
    if (!target)
        return keel_host_data_model();
    return (keel_data_model){target->machine->word_size, abi_of(target)->widest_alignment,
                             target->machine->byte_order};
}

static uint32_t part_count(const planner *p)
{
    return (uint32_t)(p->placer.next - p->plan->locations);
}

static keel_type word_type(const planner *p)
{
    return p->model.word_size == DOUBLEWORD ? KEEL_I64 : KEEL_I32;
}

static void add_part(planner *p, keel_type type, keel_piece piece, keel_location location)
{
    p->types[part_count(p)] = type;
    p->plan->pieces[part_count(p)] = piece;
    *p->placer.next++ = location;
}

static bool is_in_register(keel_location location)
{
    return location.reg != KEEL_NO_REG || location.foreign != KEEL_NO_REG;
}

/* ---- Scalars ---- */

static bool may_use_floats(const planner *p, const keel_c_value *value)
{
    const keel_variadic_floats rule = p->is_variadic ? p->abi->as_integers : KEEL_NO_FLOATS;
    if (value == p->plan->result)
        return rule < KEEL_ALL_FLOATS;
    const bool is_named = value < p->plan->values + p->named_count;
    return rule < (is_named ? KEEL_ARGUMENT_FLOATS : KEEL_UNNAMED_FLOATS);
}

static void place_scalar(planner *p, keel_type type)
{
    const uint32_t first = part_count(p);
    keel_place_value(&p->placer, type);
    for (uint32_t i = first; i < part_count(p); i++)
        p->types[i] = part_count(p) - first > 1 ? KEEL_I32 : keel_held_type(type);
}

static keel_type carrier_of(const planner *p, const keel_c_value *value)
{
    const keel_type type = *value->type;
    if (keel_type_is_float(type) && !may_use_floats(p, value))
        return keel_ops[KEEL_OP_BITCAST].results[type];
    return keel_held_type(type);
}

/* ---- Structs ---- */

static keel_struct_class classify(const planner *p, const keel_c_value *value,
                                  keel_struct_facts *facts)
{
    keel_gather_facts(value->type, p->model, facts);
    facts->is_result = value == p->plan->result;
    if (!may_use_floats(p, value))
        facts->floats = 0;
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): without it, a struct is refused first */
    return p->abi->classify(facts);
}

static keel_piece word_at(const planner *p, const keel_struct_facts *facts, uint32_t offset)
{
    const uint32_t rest = facts->size - offset;
    return (keel_piece){.offset = offset,
                        .size = rest < p->model.word_size ? rest : p->model.word_size};
}

static uint32_t alignment_at(const planner *p, const keel_struct_facts *facts, uint32_t offset)
{
    const bool is_paired = offset == 0 && facts->alignment > p->model.word_size &&
                           p->placer.convention->aligns_doublewords;
    return is_paired ? DOUBLEWORD : p->model.word_size;
}

static void place_on_stack(planner *p, const keel_struct_facts *facts)
{
    for (uint32_t offset = 0; offset < facts->size; offset += p->model.word_size)
        add_part(p, word_type(p), word_at(p, facts, offset),
                 keel_place_on_stack(&p->placer, word_type(p), alignment_at(p, facts, offset)));
}

/* By slot, word n of a result has register n of its class, as an argument does. */
static keel_location place_word(planner *p, keel_type type, uint32_t offset, uint32_t alignment)
{
    keel_placer *placer = &p->placer;
    if (placer->has_results && placer->convention->placing == KEEL_PLACE_BY_SLOT)
        placer->taken[placer->target->class_of[type]] = (uint8_t)(offset / p->model.word_size);
    return keel_place_part(placer, type, alignment);
}

/* The float of a word that has travelled as an integer takes the same slot's float register. */
static void share_slot(planner *p, keel_field field)
{
    p->placer.words -= !p->placer.has_results;
    const keel_location location = place_word(p, KEEL_F64, field.offset, DOUBLEWORD);
    if (is_in_register(location))
        add_part(p, KEEL_F64, (keel_piece){.offset = field.offset, .size = field.size}, location);
}

static uint64_t fields_within(const keel_struct_facts *facts, keel_piece piece)
{
    uint64_t fields = 0;
    for (uint32_t i = 0; piece.offset < KEEL_MAX_FIELDS && i < facts->field_count; i++)
        fields |= (uint64_t)(facts->fields[i].offset - piece.offset < piece.size) << i;
    return fields;
}

static void place_words(planner *p, const keel_struct_facts *facts, uint64_t floats)
{
    if (alignment_at(p, facts, 0) > p->model.word_size)
        keel_skip_odd_register(&p->placer);
    for (uint32_t offset = 0; offset < facts->size; offset += p->model.word_size) {
        const keel_piece word = word_at(p, facts, offset);
        const uint64_t fields = fields_within(facts, word);
        const bool is_float = fields && !(fields & ~floats);
        const keel_type type = is_float ? KEEL_F64 : word_type(p);
        add_part(p, type, word, place_word(p, type, offset, alignment_at(p, facts, offset)));
        if (!is_float && (fields & floats))
            share_slot(p, facts->fields[keel_lowest_bit(fields & floats)]);
    }
}

static keel_type part_for(const planner *p, keel_field field)
{
    return field.size < SMALLEST_WORD ? word_type(p) : keel_held_type(field.type);
}

static bool have_registers(const planner *p, const keel_struct_facts *facts)
{
    const keel_placer *placer = &p->placer;
    const keel_reg_list *lists =
        placer->has_results ? placer->convention->results : placer->convention->args;
    uint32_t needed[KEEL_MAX_CLASSES] = {0};
    for (uint32_t i = 0; i < facts->field_count; i++) {
        const uint8_t group = placer->target->class_of[part_for(p, facts->fields[i])];
        if (placer->taken[group] + ++needed[group] > lists[group].count)
            return false;
    }
    return true;
}

/* Several take consecutive registers, so only the last half that is left over can serve them. */
static void place_fields(planner *p, const keel_struct_facts *facts)
{
    keel_placer *placer = &p->placer;
    const uint32_t last = (1U << placer->taken[placer->target->class_of[KEEL_F32]]) >> 1;
    const uint32_t passed_over = facts->field_count > 1 ? placer->spare_halves & ~last : 0;
    placer->spare_halves &= ~passed_over;
    for (uint32_t i = 0; i < facts->field_count; i++) {
        const keel_field field = facts->fields[i];
        const keel_type type = part_for(p, field);
        add_part(p, type, (keel_piece){field.offset, field.size, .is_field = true},
                 keel_place_part(placer, type, p->model.word_size));
    }
    placer->spare_halves |= passed_over;
}

static void close_class(keel_placer *placer, keel_type type)
{
    const uint8_t group = placer->target->class_of[type];
    placer->taken[group] = placer->convention->args[group].count;
    if (keel_type_is_float(type))
        placer->spare_halves = 0;
}

/* Tries the registers, and takes that back if the struct must not be split. */
static void place_pieces(planner *p, const keel_struct_facts *facts, keel_struct_class class)
{
    const keel_placer before = p->placer;
    const keel_overflow overflow = p->abi->overflow;
    if (class.way == KEEL_IN_FIELDS_OR_WORDS)
        class.way = have_registers(p, facts) ? KEEL_IN_FIELDS : KEEL_IN_WORDS;
    if (class.way == KEEL_IN_FIELDS)
        place_fields(p, facts);
    else if (class.way == KEEL_IN_WORDS)
        place_words(p, facts, class.floats);

    const bool may_split =
        before.convention->placing != KEEL_PLACE_BY_CLASS ||
        (overflow == KEEL_OVERFLOW_SPLITS && class.way == KEEL_IN_WORDS && before.offset == 0);
    if (class.way != KEEL_ON_STACK && (may_split || p->placer.offset == before.offset))
        return;
    p->placer = before;
    if (class.way != KEEL_ON_STACK && overflow != KEEL_OVERFLOW_LEAVES)
        close_class(&p->placer, p->types[part_count(p)]);
    place_on_stack(p, facts);
}

static void place_value(planner *p, keel_c_value *value)
{
    value->first = part_count(p);
    if (keel_is_struct(value)) {
        keel_struct_facts facts;
        const keel_struct_class class = classify(p, value, &facts);
        value->is_by_address = class.way == KEEL_BY_ADDRESS;
        if (value->is_by_address)
            place_scalar(p, KEEL_PTR);
        else
            place_pieces(p, &facts, class);
    } else {
        value->carrier = carrier_of(p, value);
        place_scalar(p, *value->type == KEEL_U32 ? KEEL_U32 : value->carrier);
    }
    value->count = part_count(p) - value->first;
}

/* ---- The whole signature ---- */

static bool has_result_address(const planner *p)
{
    keel_struct_facts facts;
    return keel_is_struct(p->plan->result) &&
           classify(p, p->plan->result, &facts).way == KEEL_BY_ADDRESS;
}

static void place_result_address(planner *p)
{
    keel_location location = {.reg = KEEL_NO_REG, .foreign = KEEL_NO_REG};
    if (p->abi->result_address == KEEL_ADDRESS_IN_REGISTER)
        location.reg = p->abi->address_reg;
    else if (p->abi->result_address == KEEL_ADDRESS_ON_STACK)
        location.offset = (uint32_t)p->abi->address_offset;
    else
        location = keel_place_part(&p->placer, KEEL_PTR, p->model.word_size);
    add_part(p, KEEL_PTR, (keel_piece){0}, location);
}

static void place_all(planner *p)
{
    keel_c_plan *plan = p->plan;
    keel_convention convention = plan->target->conventions[KEEL_CONV_C];
    if (keel_is_struct(plan->result))
        memcpy(convention.results, p->abi->results, sizeof convention.results);
    p->placer = keel_start_placing(plan->target, &convention, plan->locations);
    const bool has_address = has_result_address(p);
    if (has_address)
        place_result_address(p);
    for (keel_c_value *value = plan->values; value < plan->values + plan->param_count; value++) {
        place_value(p, value);
        if (value->is_by_address)
            plan->copy_bytes += (uint32_t)keel_align_up(value->layout.size, DOUBLEWORD);
    }
    const uint32_t params = part_count(p);
    p->placer.passing.counts_floats = p->is_variadic && p->abi->counts_floats;
    p->placer.passing.float_count = p->placer.taken[plan->target->class_of[KEEL_F64]];

    keel_start_results(&p->placer);
    if (plan->result)
        place_value(p, &plan->values[plan->param_count]);
    plan->parts =
        (keel_signature){p->types, p->types + params, params, part_count(p) - params, KEEL_CONV_C};
    plan->passing = keel_finish_placing(&p->placer, plan->locations);
    if (has_address && p->abi->result_address == KEEL_ADDRESS_FIRST_POPPED)
        plan->passing.pops = p->model.word_size;
    if (has_address && p->abi->mark_call)
        plan->passing.marked_size = (uint16_t)plan->values[plan->param_count].layout.size;
}

/* Fills in the values, and returns a bound on the parts. */
static uint32_t list_values(planner *p)
{
    keel_c_plan *plan = p->plan;
    const keel_signature *declared = &plan->declared;
    uint32_t most_parts = SPARE_PARTS;
    for (const keel_type *at = declared->params; at < declared->results + declared->result_count;) {
        if (*at == KEEL_ELLIPSIS) {
            p->is_variadic = true;
            p->named_count = plan->value_count;
            at++;
            continue;
        }
        const uint32_t index = plan->value_count++;
        plan->values[index] = (keel_c_value){.type = at, .layout = keel_c_layout_of(at, p->model)};
        most_parts += plan->values[index].layout.size / SMALLEST_WORD + 1;
        at += plan->values[index].layout.entry_count;
    }
    plan->param_count = plan->value_count - (declared->result_count > 0);
    plan->result = declared->result_count ? &plan->values[plan->param_count] : NULL;
    return most_parts;
}

static bool needs_abi(const planner *p)
{
    bool needs = p->is_variadic;
    for (uint32_t i = 0; i < p->plan->value_count; i++)
        needs |= keel_is_struct(&p->plan->values[i]);
    return needs;
}

/* One block holds the plan, its values, the entries and the types that are held. */
static keel_c_plan *new_plan(const keel_signature *signature, const keel_allocator *allocator)
{
    const uint32_t params = signature->param_count;
    const uint32_t count = params + signature->result_count;
    keel_c_plan *plan = keel_allocate(
        allocator, sizeof *plan + count * (sizeof(keel_c_value) + 2 * sizeof(keel_type)));
    if (!plan)
        return NULL;
    plan->allocator = allocator;
    plan->values = (keel_c_value *)(plan + 1);
    keel_type *entries = (keel_type *)(plan->values + count);
    for (uint32_t i = 0; i < count; i++)
        entries[i] = i < params ? signature->params[i] : signature->results[i - params];
    plan->declared =
        (keel_signature){entries, entries + params, params, count - params, KEEL_CONV_C};
    plan->held = keel_held_signature(&plan->declared, entries + count);
    return plan;
}

/* Another holds what each part has. */
static bool make_room_for_parts(planner *p, size_t count)
{
    keel_c_plan *plan = p->plan;
    plan->locations = keel_allocate(
        plan->allocator, count * (sizeof(keel_location) + sizeof(keel_piece) + sizeof(keel_type)));
    if (!plan->locations)
        return false;
    plan->pieces = (keel_piece *)(plan->locations + count);
    p->types = (keel_type *)(plan->pieces + count);
    return true;
}

keel_c_plan *keel_c_plan_new(const keel_signature *signature, const keel_target *target,
                             const keel_allocator *allocator, keel_error *error)
{
    planner p = {.plan = new_plan(signature, allocator),
                 .abi = abi_of(target),
                 .model = keel_target_data_model(target)};
    if (!p.plan || !make_room_for_parts(&p, list_values(&p))) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a signature");
    } else if (target && !target->c_abi && needs_abi(&p)) {
        keel_fail(error, KEEL_UNSUPPORTED, "signature: %s has no structs or variadic calls",
                  target->machine->name);
    } else {
        p.plan->target = target;
        if (target)
            place_all(&p);
        return p.plan;
    }
    keel_c_plan_free(p.plan);
    return NULL;
}

void keel_c_plan_free(keel_c_plan *plan)
{
    if (!plan)
        return;
    keel_release(plan->allocator, plan->locations);
    keel_release(plan->allocator, plan);
}
