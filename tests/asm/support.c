/* The helpers of support.h. */
#include "support.h"

keel_asm *as;
keel_heap *heap;

static reg_list lists[KEEL_TYPE_COUNT];
static bool is_regular;

static void append_role(reg_list *list, keel_role role, keel_type type)
{
    keel_reg reg;
    for (uint32_t i = 0; (reg = keel_asm_reg(as, role, type, i)) != KEEL_NO_REG; i++)
        list->regs[list->count++] = reg;
}

/* Whether some register is special to an operation, as x86 has it. */
static bool has_fixed_registers(void)
{
    const keel_rules *rules = &keel_asm_head_of(as)->rules;
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++)
        if (keel_family_of(op) < KEEL_FAMILY_LOAD && rules->of[op][KEEL_PTR].clobbers)
            return true;
    return false;
}

void with_features(keel_features features, void (*body)(void))
{
    keel_error error = {0};
    as = keel_asm_new(keel_target_host(), features, NULL, &error);
    heap = keel_heap_new(keel_host_space(), NULL, &error);
    cr_assert(as && heap, "%s", error.message);
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        append_role(&lists[type], KEEL_ROLE_TEMPORARY, type);
        append_role(&lists[type], KEEL_ROLE_SAVED, type);
    }
    is_regular = !has_fixed_registers();
    body();
    keel_heap_free(heap);
    keel_asm_free(as);
}

const reg_list *registers_for(keel_type type)
{
    return &lists[type];
}

keel_reg nth(keel_type type, uint32_t index)
{
    return lists[type].regs[index % lists[type].count];
}

static bool is_large_file(keel_type type)
{
    return is_regular && registers_for(type)->count > 8;
}

bool is_worth_trying(keel_type type, uint32_t first, uint32_t second, uint32_t third)
{
    const uint32_t count = registers_for(type)->count;
    return !is_large_file(type) ||
           ((second + 2 * count - first) % count < 2 && (third + 2 * count - first) % count < 3);
}

bool is_worth_pairing(keel_type type, uint32_t index, uint32_t value_index)
{
    return !is_large_file(type) || index == 0 ||
           (index + value_index) % (registers_for(type)->count / 2) == 0;
}

keel_regs registers_in(keel_role role)
{
    keel_regs set = 0;
    for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
        reg_list list = {0};
        append_role(&list, role, type);
        for (uint32_t i = 0; i < list.count; i++)
            set |= KEEL_BIT(list.regs[i]);
    }
    return set;
}

keel_reg temp(uint32_t index)
{
    return keel_asm_reg(as, KEEL_ROLE_TEMPORARY, KEEL_PTR, index);
}

keel_reg saved(uint32_t index)
{
    return keel_asm_reg(as, KEEL_ROLE_SAVED, KEEL_PTR, index);
}

keel_symbol begin_as(const char *name, const char *signature)
{
    const keel_symbol function = keel_asm_declare_as(as, name, signature);
    keel_asm_begin(as, function);
    return function;
}

keel_symbol begin(const char *name)
{
    return begin_as(name, WORDS_TO_WORD);
}

void receive(keel_reg reg)
{
    keel_asm_receive(as, KEEL_REGS(reg, KEEL_NO_REG));
}

void return_register(keel_reg reg)
{
    keel_asm_return(as, KEEL_REGS(reg));
}

void return_constant(int64_t value)
{
    keel_asm_const(as, KEEL_PTR, temp(0), value);
    return_register(temp(0));
}

const keel_object *finish(void)
{
    const keel_object *object = keel_asm_finish(as);
    if (!object)
        cr_assert_fail("%s", keel_asm_error(as)->message);
    return object;
}

keel_code *place_with(const keel_binding *bindings, size_t count)
{
    keel_error error;
    keel_code *code = keel_heap_place(heap, finish(), bindings, count, &error);
    if (!code)
        cr_assert_fail("%s", error.message);
    keel_asm_reset(as);
    return code;
}

keel_code *place(void)
{
    return place_with(NULL, 0);
}

uintptr_t call(const keel_code *code, keel_symbol function, uintptr_t first, uintptr_t second)
{
    return ((uintptr_t(*)(uintptr_t, uintptr_t))keel_code_pointer(code, function))(first, second);
}

keel_symbol begin_exported(const char *name, const char *signature)
{
    const keel_symbol function = begin_as(name, signature);
    keel_asm_export(as, function);
    return function;
}

uint64_t invoke(const keel_code *code, keel_symbol function, uint64_t first, uint64_t second)
{
    uint64_t result = 0;
    keel_invocation invocation = {.function = keel_code_address(code, function),
                                  .args = (const uint64_t[]){first, second},
                                  .results = &result};
    keel_error error;
    if (keel_invoke(heap, &invocation, &error) != KEEL_OK)
        cr_assert_fail("%s", error.message);
    return result;
}

typedef struct item_search {
    keel_item_kind kind;
    uint32_t index;
    uint32_t seen;
    keel_item found;
} item_search;

static void match_item(const keel_item *item, void *user)
{
    item_search *search = user;
    if (item->kind == search->kind && search->seen++ == search->index)
        search->found = *item;
}

uint32_t count_items(const keel_object *object, keel_item_kind kind)
{
    item_search search = {.kind = kind};
    keel_object_walk(object, match_item, &search);
    return search.seen;
}

keel_item item_of(const keel_object *object, keel_item_kind kind, uint32_t index)
{
    item_search search = {.kind = kind, .index = index};
    keel_object_walk(object, match_item, &search);
    cr_assert_gt(search.seen, index, "the object has %u items of kind %d", search.seen, kind);
    return search.found;
}
