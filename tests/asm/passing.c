/* Values that pass by signature. libffi is the other side: it calls the functions that receive and
 * return, and its closures are the callees. */
#include "probe.h"

#include <ffi.h>
#include <inttypes.h>

enum {
    MOST_PARAMS = 1500,
    IS_32_BIT = sizeof(void *) == 4,
    TRIALS = 600,
};

/* A register's worth of a value. */
typedef struct part {
    keel_type type;
    uint32_t value; /* its place in the signature */
    uint32_t shift; /* of its bits in that */
} part;

/* A signature, with the result after the parameters in each array. */
static struct {
    uint32_t param_count;
    keel_type types[MOST_PARAMS + 1];
    uint64_t values[MOST_PARAMS + 1];

    uint32_t param_parts;
    uint32_t part_count;
    part parts[2 * MOST_PARAMS + 2];
    keel_reg regs[2 * MOST_PARAMS + 2];

    char text[5 * MOST_PARAMS + 16];
    ffi_type *ffi_types[MOST_PARAMS + 1];
    ffi_cif cif;
} sig;

static uint32_t pick(uint32_t count)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(state >> 33) % count;
}

static keel_type result_type(void)
{
    return sig.types[sig.param_count];
}

static uint64_t bits_of(uint32_t index)
{
    const part *p = &sig.parts[index];
    return truncated(p->type, sig.values[p->value] >> p->shift);
}

/* No float is a NaN, which C may quieten on its way. */
static uint64_t fresh_value(keel_type type)
{
    const uint64_t bits = truncated(type, awkward(pick(1 << 30)));
    return keel_type_is_float(type) ? bits & ~KEEL_BIT(8 * size_of(type) - 2) : bits;
}

static void add_parts(uint32_t value)
{
    const keel_type type = sig.types[value];
    if (type == KEEL_I64 && IS_32_BIT) {
        sig.parts[sig.part_count++] = (part){KEEL_I32, value, 0};
        sig.parts[sig.part_count++] = (part){KEEL_I32, value, 32};
    } else if (type != KEEL_VOID) {
        sig.parts[sig.part_count++] = (part){type, value, 0};
    }
}

/* Fills in the rest from the types, but for the registers. */
static void describe(uint32_t param_count)
{
    static ffi_type *const ffi_types[KEEL_TYPE_COUNT] = {
        &ffi_type_void,   &ffi_type_sint32,  &ffi_type_sint64, &ffi_type_float,
        &ffi_type_double, &ffi_type_pointer, &ffi_type_pointer};
    sig.param_count = param_count;
    sig.part_count = 0;
    for (uint32_t i = 0; i <= param_count; i++) {
        sig.param_parts = sig.part_count;
        add_parts(i);
        sig.values[i] = fresh_value(sig.types[i]);
        sig.ffi_types[i] = ffi_types[sig.types[i]];
    }
    const keel_signature signature = {sig.types, &sig.types[param_count], param_count,
                                      result_type() != KEEL_VOID, KEEL_CONV_C};
    keel_signature_write(&signature, sig.text, sizeof sig.text);
    cr_assert_eq(ffi_prep_cif(&sig.cif, FFI_DEFAULT_ABI, param_count, sig.ffi_types[param_count],
                              sig.ffi_types),
                 FFI_OK);
}

static void describe_uniform(keel_type type, uint32_t param_count)
{
    memset(sig.types, type, param_count + 1);
    describe(param_count);
}

/* A third of the signatures are nearly all floats, so that those run out of registers too. */
static void describe_random(uint32_t param_count)
{
    const bool likes_floats = pick(3) == 0;
    for (uint32_t i = 0; i < param_count; i++)
        sig.types[i] = (keel_type)(likes_floats && pick(8) ? KEEL_F32 + pick(2)
                                                           : KEEL_I32 + pick(KEEL_TYPE_COUNT - 1));
    sig.types[param_count] = (keel_type)pick(KEEL_TYPE_COUNT);
    describe(param_count);
}

/* One of the registers in `free`, which loses it. KEEL_NO_REG if none suits the type. */
static keel_reg take_register(keel_type type, keel_regs *free)
{
    const uint32_t start = pick(KEEL_NO_REG);
    for (uint32_t i = 0; i < registers_for(type)->count; i++) {
        const keel_reg reg = nth(type, start + i);
        if (keel_has_bit(*free, reg)) {
            *free &= ~KEEL_BIT(reg);
            return reg;
        }
    }
    return KEEL_NO_REG;
}

static void choose_result_registers(keel_regs free)
{
    for (uint32_t i = sig.param_parts; i < sig.part_count; i++)
        sig.regs[i] = take_register(sig.parts[i].type, &free);
}

/* Where C has parameter `index` of a type, if that is in a register. Else just some register. */
static keel_reg argument_register(keel_type type, uint32_t index)
{
    const keel_reg reg =
        keel_asm_reg(as, KEEL_ROLE_ARGUMENT, type == KEEL_F32 ? KEEL_F64 : type, index);
    return reg == KEEL_NO_REG ? nth(type, index) : reg;
}

/* The types whose registers the sweeps permute, and the number of ways to choose four of four. */
static const keel_type permuted[] = {KEEL_PTR, KEEL_F32, KEEL_F64};
enum {
    CHOICES = 4 * 4 * 4 * 4
};

/* Returns whether the registers are all different. */
static bool choose_four(keel_type type, uint32_t choice)
{
    keel_regs chosen = 0;
    describe_uniform(type, 4);
    for (uint32_t i = 0; i < 4; i++) {
        sig.regs[i] = argument_register(type, choice >> 2 * i & 3);
        chosen |= KEEL_BIT(sig.regs[i]);
    }
    sig.regs[4] = nth(type, choice);
    return keel_count_bits(chosen) == 4;
}

/* libffi keeps an integer result in a whole word at least. */
static uint32_t ffi_result_size(void)
{
    return size_of(result_type() == KEEL_I32 ? KEEL_PTR : result_type());
}

/* ---- Receiving and returning ---- */

static uint64_t in_registers[2 * MOST_PARAMS];
static uint64_t on_stack[2 * MOST_PARAMS];

static void record(keel_type type, keel_reg reg, keel_reg pointer, uint64_t *to)
{
    *to = 0;
    keel_asm_const(as, KEEL_PTR, pointer, (intptr_t)to);
    keel_asm_store(as, KEEL_OP_STORE, type, reg, keel_at(pointer, 0));
}

/* Records each parameter that it receives, and each that it finds on the stack. `pointer` takes no
 * parameter. Returns how many parts are on the stack. */
static uint32_t emit_receiver(keel_reg pointer, bool *is_stacked)
{
    keel_asm_receive(as, sig.regs, sig.param_parts);
    for (uint32_t i = 0; i < sig.param_parts; i++)
        if (sig.regs[i] != KEEL_NO_REG)
            record(sig.parts[i].type, sig.regs[i], pointer, &in_registers[i]);
    uint32_t stacked = 0;
    for (uint32_t i = 0; i < sig.param_parts; i++) {
        const keel_type type = sig.parts[i].type;
        const keel_address at = keel_asm_param_address(as, i);
        is_stacked[i] = at.base != KEEL_NO_REG;
        if (is_stacked[i]) {
            keel_asm_load(as, KEEL_OP_LOAD, type, nth(type, 0), at);
            record(type, nth(type, 0), temp(1), &on_stack[i]);
            stacked++;
        }
    }
    for (uint32_t i = sig.param_parts; i < sig.part_count; i++)
        keel_asm_const(as, sig.parts[i].type, sig.regs[i], (int64_t)bits_of(i));
    keel_asm_return(as, sig.regs + sig.param_parts, sig.part_count - sig.param_parts);
    return stacked;
}

static void call_from_c(keel_c_function *function)
{
    static uint64_t cells[MOST_PARAMS];
    static void *arguments[MOST_PARAMS];
    for (uint32_t i = 0; i < sig.param_count; i++) {
        keel_write(&cells[i], size_of(sig.types[i]), KEEL_HOST_ORDER, sig.values[i]);
        arguments[i] = &cells[i];
    }
    uint64_t result = 0;
    ffi_call(&sig.cif, function, &result, arguments);
    if (result_type() != KEEL_VOID)
        cr_assert_eq(
            truncated(result_type(), keel_read(&result, ffi_result_size(), KEEL_HOST_ORDER)),
            sig.values[sig.param_count], "the result of %.200s", sig.text);
}

static void check_record(const uint64_t *cells, uint32_t index)
{
    const uint64_t found =
        keel_read(&cells[index], size_of(sig.parts[index].type), KEEL_HOST_ORDER);
    if (found != bits_of(index))
        cr_assert_fail("part %u of %.200s, in register %u, is %#" PRIx64 ", not %#" PRIx64, index,
                       sig.text, sig.regs[index], found, bits_of(index));
}

/* With no `local_bytes`, there is no frame. */
static uint32_t check_receiver(keel_reg pointer, uint32_t local_bytes)
{
    static bool is_stacked[2 * MOST_PARAMS];
    const keel_symbol f = begin_as("receiver", sig.text);
    if (local_bytes)
        keel_asm_enter(as, registers_in(KEEL_ROLE_SAVED), local_bytes);
    const uint32_t stacked = emit_receiver(pointer, is_stacked);
    keel_code *code = place();
    call_from_c(keel_code_pointer(code, f));
    for (uint32_t i = 0; i < sig.param_parts; i++) {
        if (sig.regs[i] != KEEL_NO_REG)
            check_record(in_registers, i);
        if (is_stacked[i])
            check_record(on_stack, i);
    }
    keel_code_free(code);
    return stacked;
}

static uint32_t check_random_receiver(uint32_t param_count, uint32_t local_bytes)
{
    const keel_regs usable = local_bytes ? ~(keel_regs)0 : registers_in(KEEL_ROLE_TEMPORARY);
    keel_regs free = usable;
    const keel_reg pointer = take_register(KEEL_PTR, &free);
    describe_random(param_count);
    for (uint32_t i = 0, start = pick(100); i < sig.param_parts; i++) {
        const uint32_t index = (start + i) % sig.param_parts;
        sig.regs[index] = pick(8) ? take_register(sig.parts[index].type, &free) : KEEL_NO_REG;
    }
    choose_result_registers(usable);
    return check_receiver(pointer, local_bytes);
}

ASM_TEST(passing, a_function_of_any_signature_receives_and_returns_in_any_registers)
{
    static const uint32_t frames[] = {0, 8, 0, 1000, 70000};
    uint32_t stacked = 0;
    for (uint32_t i = 0; i < TRIALS; i++)
        stacked += check_random_receiver(i % 24, frames[i % KEEL_COUNT(frames)]);
    cr_assert_gt(stacked, TRIALS);
    cr_assert_gt(check_random_receiver(MOST_PARAMS, 8), MOST_PARAMS - 50);
}

ASM_TEST(passing, parameters_are_received_in_every_permutation_of_their_own_registers)
{
    for (size_t t = 0; t < KEEL_COUNT(permuted); t++)
        for (uint32_t choice = 0; choice < CHOICES; choice++)
            if (choose_four(permuted[t], choice))
                check_receiver(saved(3), 8);
}

/* Takes each value from where keel_asm_reg says that it is, if it says. */
static void check_roles(keel_type type)
{
    describe_uniform(type, 20);
    const keel_symbol f = begin_as("f", sig.text);
    keel_asm_enter(as, KEEL_BIT(saved(0)), 0);
    for (uint32_t i = 0; i < sig.param_count; i++) {
        sig.regs[i] = keel_asm_reg(as, KEEL_ROLE_ARGUMENT, type, i);
        if (sig.regs[i] != KEEL_NO_REG)
            record(type, sig.regs[i], saved(0), &in_registers[i]);
    }
    const keel_reg role = keel_asm_reg(as, KEEL_ROLE_RESULT, type, 0);
    const keel_reg result = role == KEEL_NO_REG ? nth(type, 0) : role;
    keel_asm_const(as, type, result, (int64_t)bits_of(sig.param_count));
    if (role == KEEL_NO_REG)
        return_register(result);
    else
        keel_asm_ret(as);
    call_from_c(keel_code_pointer(place(), f));
    for (uint32_t i = 0; i < sig.param_count; i++)
        if (sig.regs[i] != KEEL_NO_REG)
            check_record(in_registers, i);
}

ASM_TEST(passing, a_register_with_the_role_of_an_argument_or_result_is_where_c_has_that)
{
    for (size_t t = 0; t < KEEL_COUNT(permuted); t++)
        check_roles(permuted[t]);
}

/* ---- Calling ---- */

static uint64_t arrived[MOST_PARAMS];
static uint32_t calls;

/* An i32 with the worst that C may leave above it. Some ABIs allow only its sign. */
static uint64_t as_c_leaves(uint32_t value)
{
    return keel_target_host()->conventions[KEEL_CONV_C].widens_i32s
               ? (uint64_t)(int32_t)value
               : value | UINT64_C(0xdead) << 32;
}

static void note_arguments(ffi_cif *cif, void *result, void **arguments, void *user)
{
    (void)user;
    for (uint32_t i = 0; i < cif->nargs; i++)
        arrived[i] = keel_read(arguments[i], size_of(sig.types[i]), KEEL_HOST_ORDER);
    const uint64_t value = sig.values[sig.param_count];
    if (result_type() != KEEL_VOID)
        keel_write(result, ffi_result_size(), KEEL_HOST_ORDER,
                   result_type() == KEEL_I32 ? as_c_leaves((uint32_t)value) : value);
    calls++;
}

/* A C function of the signature. It lasts until the next is made. */
static uintptr_t make_callee(void)
{
    static ffi_closure *closure;
    static void *entry;
    if (!closure)
        closure = ffi_closure_alloc(sizeof *closure, &entry);
    cr_assert(closure &&
              ffi_prep_closure_loc(closure, &sig.cif, note_arguments, NULL, entry) == FFI_OK);
    return (uintptr_t)entry;
}

/* A probe fills the float registers with one type, so those of the other are set here. */
static void emit_call(keel_reg callee)
{
    probe_begin(KEEL_F64);
    for (uint32_t i = 0; i < sig.param_parts; i++) {
        if (sig.parts[i].type == KEEL_F32) {
            keel_asm_const(as, KEEL_F32, sig.regs[i],
                           (uint32_t)probe_get(KEEL_F64, sig.regs[i]) >> 2);
            probe_excuse(KEEL_BIT(sig.regs[i]));
        }
    }
    keel_asm_call_reg_with(as, callee, sig.text, sig.regs, sig.part_count);
    probe_excuse(registers_in(KEEL_ROLE_TEMPORARY));
    for (uint32_t i = sig.param_parts; i < sig.part_count; i++)
        probe_excuse(KEEL_BIT(sig.regs[i]));
    probe_end(KEEL_PTR, KEEL_NO_REG);
}

static uint64_t sent(uint32_t index)
{
    const keel_type type = sig.parts[index].type;
    return type == KEEL_F32 ? (uint32_t)probe_get(KEEL_F64, sig.regs[index]) >> 2
                            : probe_get(type, sig.regs[index]);
}

/* The callee gets what the registers held, the result arrives, and saved registers are kept. */
static void check_call(keel_reg callee)
{
    emit_call(callee);
    probe_set(KEEL_PTR, callee, make_callee());
    calls = 0;
    const char *why = probe_run(0, false);
    if (why || calls != 1)
        cr_assert_fail("%.200s through register %u: %s", sig.text, callee, why ? why : "no call");
    for (uint32_t i = 0; i < sig.part_count; i++) {
        const part *p = &sig.parts[i];
        const bool is_right =
            i < sig.param_parts
                ? truncated(p->type, arrived[p->value] >> p->shift) == sent(i)
                : sig.regs[i] == KEEL_NO_REG ||
                      probe_found(p->type, sig.regs[i]) == in_register(p->type, bits_of(i));
        if (!is_right)
            cr_assert_fail("%.200s through register %u: part %u, in register %u, went astray",
                           sig.text, callee, i, sig.regs[i]);
    }
}

/* A float register holds one type, going by whether its index is even. */
static void check_random_call(uint32_t param_count)
{
    describe_random(param_count);
    const uint32_t side = pick(2);
    for (uint32_t i = 0; i < sig.param_parts; i++) {
        const keel_type type = sig.parts[i].type;
        const uint32_t index = pick(registers_for(type)->count & ~1U);
        sig.regs[i] =
            nth(type, keel_type_is_float(type) ? (index & ~1U) | (side ^ (type == KEEL_F32))
                                               : pick(KEEL_NO_REG));
    }
    choose_result_registers(pick(8) ? ~(keel_regs)0 : 0);
    check_call(nth(KEEL_PTR, pick(KEEL_NO_REG)));
}

ASM_TEST(passing, a_call_of_any_signature_takes_its_arguments_from_any_registers)
{
    for (uint32_t i = 0; i < TRIALS; i++)
        check_random_call(i % 24);
    check_random_call(MOST_PARAMS);
}

ASM_TEST(passing, arguments_pass_in_every_permutation_of_their_own_registers_with_duplicates)
{
    for (size_t t = 0; t < KEEL_COUNT(permuted); t++) {
        for (uint32_t choice = 0; choice < CHOICES; choice++) {
            choose_four(permuted[t], choice);
            check_call(nth(KEEL_PTR, choice % 5));
        }
    }
}

/* The arguments rotate, so that the callee's register is overwritten whenever it is one of theirs,
 * or else they all come from two saved registers. The result comes to each register in turn. */
ASM_TEST(passing, the_callee_can_be_in_any_register_with_any_number_of_arguments)
{
    for (uint32_t callee = 0; callee < registers_for(KEEL_PTR)->count; callee++) {
        for (uint32_t count = 0; count <= 10; count++) {
            for (uint32_t rotates = 0; rotates < 2; rotates++) {
                describe_uniform(KEEL_PTR, count);
                for (uint32_t i = 0; i < count; i++)
                    sig.regs[i] =
                        rotates ? argument_register(KEEL_PTR, (i + 1) % count) : saved(i % 2);
                sig.regs[count] = nth(KEEL_PTR, callee + count + rotates);
                check_call(nth(KEEL_PTR, callee));
            }
        }
    }
}

/* ---- Particular cases ---- */

ASM_TEST(passing, an_i32_parameter_arrives_tidy)
{
    const uintptr_t loose = (uintptr_t)as_c_leaves(0x80000001);
    probe_begin(KEEL_I32);
    probe_end(KEEL_I32, KEEL_NO_REG);
    const keel_symbol f = begin_as("f", "(i32, i32) -> ptr");
    keel_asm_receive(as, KEEL_REGS(KEEL_NO_REG, temp(1)));
    return_register(temp(1));
    cr_assert_eq(call(place(), f, 0, loose), in_register(KEEL_I32, loose));
}

static double halve(double x)
{
    return x / 2;
}

/* Where floats come back on a stack of their own, one that is left there would soon fill it. */
ASM_TEST(passing, a_float_result_can_be_declined_any_number_of_times)
{
    const keel_binding binding = {"halve", "(f64) -> f64", (void (*)(void))halve, 0};
    const keel_symbol import = keel_asm_import(as, binding.name, binding.signature);
    const keel_reg x = nth(KEEL_F64, 1);
    const keel_symbol f = begin_as("f", "() -> f64");
    keel_asm_enter(as, 0, 0);
    for (int i = 20; i >= 0; i--) {
        keel_asm_const(as, KEEL_F64, x, 0x4014000000000000); /* 5 */
        keel_asm_call_with(as, import, KEEL_REGS(x, i ? KEEL_NO_REG : x));
    }
    keel_asm_return(as, KEEL_REGS(x));
    cr_assert_eq(((double (*)(void))keel_code_pointer(place_with(&binding, 1), f))(), 2.5);
}

ASM_TEST(passing, the_stack_is_aligned_at_a_call_with_any_number_of_arguments)
{
    for (uint32_t count = 0; count <= 16; count++) {
        describe_uniform(KEEL_PTR, count);
        const keel_symbol callee = begin_as("callee", sig.text);
        keel_asm_load_address(as, temp(1), keel_asm_enter(as, 0, 1));
        return_register(temp(1));
        const keel_symbol caller = begin("caller");
        keel_asm_enter(as, 0, 0);
        memset(sig.regs, temp(0), count + 1);
        keel_asm_call_with(as, callee, sig.regs, count + 1);
        return_register(temp(0));
        cr_assert_eq(call(place(), caller, 0, 0) % keel_host_machine()->stack_alignment, 0);
    }
}
