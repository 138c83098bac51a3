/* What the assembler's tests share: an assembler for the host, its registers, and running code. */
#ifndef KEEL_TESTS_ASM_SUPPORT_H
#define KEEL_TESTS_ASM_SUPPORT_H

#include <keel/asm_vm.h>
#include <keel/code.h>
#include <keel/inspect.h>
#include <keel/invoke.h>
#include <keel/targets.h>

#include <criterion/criterion.h>

/* A test with all of the host's features, and one with none. Its body sees `as` and `heap`. */
#define ASM_TEST(suite, name)                                              \
    static void name(void);                                                \
    Test(suite, name##_with_all_features)                                  \
    {                                                                      \
        with_features(keel_host_features(), name);                         \
    }                                                                      \
    Test(suite, name##_with_no_features)                                   \
    {                                                                      \
        if (!keel_host_features())                                         \
            cr_skip_test("the host has no optional feature to leave out"); \
        with_features(0, name);                                            \
    }                                                                      \
    static void name(void)

extern keel_asm *as;
extern keel_heap *heap;
void with_features(keel_features features, void (*body)(void));

/* ---- Registers ---- */

typedef struct reg_list {
    uint32_t count;
    keel_reg regs[KEEL_NO_REG];
} reg_list;

/* Every register that a program may use for `type`. None, if the target lacks the type. */
const reg_list *registers_for(keel_type type);

/* One of those. `index` wraps around. */
keel_reg nth(keel_type type, uint32_t index);

/* Whether a sweep tries this choice of three registers, by their indices. In a large file whose
 * registers are all alike, it is enough that each is in each place, in every way of coinciding. */
bool is_worth_trying(keel_type type, uint32_t first, uint32_t second, uint32_t third);

/* The same for a register and one of a list of values, which in a large file meets only some. */
bool is_worth_pairing(keel_type type, uint32_t index, uint32_t value_index);

/* Every register in that role, of every class. */
keel_regs registers_in(keel_role role);

/* These hold words. Every target has two temporaries and one saved register at least. */
keel_reg temp(uint32_t index);
keel_reg saved(uint32_t index);

/* ---- Functions ---- */

/* The signature of what `begin` begins and `call` calls. */
#define WORDS_TO_WORD "(ptr, ptr) -> ptr"

/* These declare a function and begin it. */
keel_symbol begin_as(const char *name, const char *signature);
keel_symbol begin(const char *name);

/* Takes the first of a function's two words. */
void receive(keel_reg reg);
void return_register(keel_reg reg);
void return_constant(int64_t value);

/* The object, which must have no error. */
const keel_object *finish(void);

/* These finish the object, place it, and reset the assembler. */
keel_code *place_with(const keel_binding *bindings, size_t count);
keel_code *place(void);

uintptr_t call(const keel_code *code, keel_symbol function, uintptr_t first, uintptr_t second);

/* Begins a function that keel_invoke can enter. */
keel_symbol begin_exported(const char *name, const char *signature);

/* Invokes a function of one or two words, which must not trap, and returns its result. */
uint64_t invoke(const keel_code *code, keel_symbol function, uint64_t first, uint64_t second);

uint32_t count_items(const keel_object *object, keel_item_kind kind);

/* Item `index` of that kind in the object's side tables, which must be there. */
keel_item item_of(const keel_object *object, keel_item_kind kind, uint32_t index);

#endif
