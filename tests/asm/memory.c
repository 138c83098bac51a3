/* Loads, stores and addresses, against plain C: each width, base, index, shift and offset. */
#include "probe.h"

/* clang-format off */
static const int32_t offsets[] = {
    0, 1, 8, 127, 128, -128, -129, 255, 256, -255, -256, -257, 1020, 1024, -1020, -1024, 4095, 4096,
    -4095, -4096, -4097, 32767, 32768, -32768, -32769, 0x12345678, INT32_MAX, INT32_MIN,
};
/* clang-format on */

enum {
    SHIFTS = KEEL_MAX_INDEX_SHIFT + 1,
    MEMORY_BYTES = 160,
};

static _Alignas(8) uint8_t memory[MEMORY_BYTES];

/* Sets the address's registers so that it is that of an aligned place in `memory`, and returns the
 * place. NULL if one register is both base and index, and no value of it will do. */
static uint8_t *aim(keel_address at)
{
    static uint32_t turn;
    uint8_t *goal = memory + 8;
    const uintptr_t sum = (uintptr_t)goal - (uintptr_t)(intptr_t)at.offset;
    if (at.index == at.base) {
        const uintptr_t factor = 1 + ((uintptr_t)1 << at.shift);
        for (uintptr_t extra = 0; extra < 8 * factor; extra += 8) {
            if ((sum + extra) % factor == 0) {
                probe_set(KEEL_PTR, at.base, (sum + extra) / factor);
                return goal + extra;
            }
        }
        return NULL;
    }
    uintptr_t index = 0;
    if (at.index != KEEL_NO_REG) {
        const keel_type type = at.narrow_index ? KEEL_I32 : KEEL_PTR;
        index = (uintptr_t)edge(type, turn++);
        probe_set(type, at.index, index);
    }
    probe_set(KEEL_PTR, at.base, sum - (index << at.shift));
    return goal;
}

static uint64_t loaded(keel_op op, keel_type type, const uint8_t *from)
{
    const uint32_t size = keel_access_size(op, type, sizeof(void *));
    const bool is_signed =
        op == KEEL_OP_LOAD_S8 || op == KEEL_OP_LOAD_S16 || op == KEEL_OP_LOAD_S32;
    const uint64_t sign = is_signed ? KEEL_BIT(8 * size - 1) : 0;
    return truncated(type, (keel_read(from, size, KEEL_HOST_ORDER) ^ sign) - sign);
}

static void check_access(keel_op op, keel_type type, keel_reg reg, keel_address at)
{
    const bool loads = keel_family_of(op) == KEEL_FAMILY_LOAD;
    probe_begin(type);
    if (loads)
        keel_asm_load(as, op, type, reg, at);
    else
        keel_asm_store(as, op, type, reg, at);
    probe_end(type, loads ? reg : KEEL_NO_REG);

    uint8_t *place = aim(at);
    /* Once with every sign bit clear, and once with every one set. */
    for (uint32_t sign = 0; place && sign <= 0x80; sign += 0x80) {
        uint8_t expected[MEMORY_BYTES];
        for (uint32_t i = 0; i < MEMORY_BYTES; i++)
            memory[i] = expected[i] = (uint8_t)(sign | (i & 0x7f));
        if (!loads)
            keel_write(expected + (place - memory), keel_access_size(op, type, sizeof(void *)),
                       KEEL_HOST_ORDER, probe_get(type, reg));
        const char *why = probe_run(loaded(op, type, place), false);
        if (!why && memcmp(memory, expected, MEMORY_BYTES) != 0)
            why = "memory is not as it should be";
        if (why)
            cr_assert_fail("%s %s, register %u at %u + (%u << %u) + %d: %s", keel_ops[op].name,
                           keel_type_name(type), reg, at.base, at.index, at.shift, at.offset, why);
    }
}

/* An index of 0 is none. */
static keel_address address_of(uint32_t base, uint32_t index, uint32_t shift, uint32_t offset)
{
    return (keel_address){.base = nth(KEEL_PTR, base),
                          .index = index ? nth(KEEL_PTR, index - 1) : KEEL_NO_REG,
                          .shift = (uint8_t)(shift % SHIFTS),
                          .offset = offsets[offset % KEEL_COUNT(offsets)]};
}

static void each_access(void (*check)(keel_op op, keel_type type))
{
    uint32_t count = 0;
    for (keel_op op = 0; op < KEEL_OP_COUNT; op++) {
        for (keel_type type = KEEL_I32; type < KEEL_TYPE_COUNT; type++) {
            if (keel_family_of(op) >= KEEL_FAMILY_LOAD && keel_asm_supports(as, op, type)) {
                check(op, type);
                count++;
            }
        }
    }
    cr_assert_gt(count, 0);
}

static void over_registers(keel_op op, keel_type type)
{
    const uint32_t words = registers_for(KEEL_PTR)->count;
    for (uint32_t reg = 0; reg < registers_for(type)->count; reg++)
        for (uint32_t base = 0; base < words; base++)
            for (uint32_t index = 0; index <= words; index++)
                if (is_worth_trying(KEEL_PTR, reg, base, index ? index - 1 : base))
                    check_access(op, type, nth(type, reg),
                                 address_of(base, index, reg + base, reg + base + index));
}

ASM_TEST(memory, an_access_takes_any_register_base_and_index)
{
    each_access(over_registers);
}

static void over_offsets(keel_op op, keel_type type)
{
    const uint32_t words = registers_for(KEEL_PTR)->count;
    for (uint32_t base = 0; base < words; base++) {
        for (uint32_t offset = 0; offset < KEEL_COUNT(offsets); offset++) {
            if (!is_worth_pairing(KEEL_PTR, base, offset))
                continue;
            const keel_reg reg = nth(type, base + offset);
            check_access(op, type, reg, address_of(base, 0, 0, offset));
            for (uint32_t shift = 0; shift < SHIFTS; shift++) {
                keel_address at = address_of(base, 1 + offset + shift, shift, offset);
                at.narrow_index = at.index != at.base && (base + shift) % 2;
                check_access(op, type, reg, at);
            }
        }
    }
}

ASM_TEST(memory, an_access_takes_any_offset_and_shift_with_a_wide_or_narrow_index)
{
    each_access(over_offsets);
}

static void check_address(keel_reg rd, keel_address at)
{
    probe_begin(KEEL_PTR);
    keel_asm_load_address(as, rd, at);
    probe_end(KEEL_PTR, rd);
    const uint64_t index = at.index == KEEL_NO_REG ? 0 : probe_get(KEEL_PTR, at.index);
    const uint64_t sum =
        probe_get(KEEL_PTR, at.base) + (index << at.shift) + (uint64_t)(int64_t)at.offset;
    const char *why = probe_run(truncated(KEEL_PTR, sum), false);
    if (why)
        cr_assert_fail("%u + (%u << %u) + %d: %s", at.base, at.index, at.shift, at.offset, why);
}

ASM_TEST(memory, load_address_sums_every_form_of_address)
{
    const uint32_t words = registers_for(KEEL_PTR)->count;
    for (uint32_t base = 0; base < words; base++)
        for (uint32_t index = 0; index <= words; index++)
            for (uint32_t shift = 0; shift < SHIFTS; shift++)
                for (uint32_t offset = 0; offset < KEEL_COUNT(offsets); offset++)
                    if (is_worth_pairing(KEEL_PTR, index, base + offset))
                        check_address(nth(KEEL_PTR, offset + shift),
                                      address_of(base, index, shift, offset));
}

/* Stores through the stack pointer and an index, then reads back without the index. */
ASM_TEST(memory, the_stack_pointer_is_a_base_for_any_index_and_shift)
{
    for (uint32_t i = 0; i < registers_for(KEEL_PTR)->count; i++) {
        for (uint32_t shift = 0; shift < SHIFTS; shift++) {
            const keel_reg index = nth(KEEL_PTR, i);
            const keel_reg value = nth(KEEL_PTR, i + 1);
            const keel_symbol f = begin("f");
            const keel_address locals = keel_asm_enter(as, registers_in(KEEL_ROLE_SAVED), 256);
            keel_address at = locals;
            at.index = index;
            at.shift = (uint8_t)shift;
            receive(value);
            keel_asm_const(as, KEEL_PTR, index, 24);
            keel_asm_store(as, KEEL_OP_STORE, KEEL_PTR, value, at);
            keel_asm_load(as, KEEL_OP_LOAD, KEEL_PTR, temp(0),
                          keel_at(locals.base, locals.offset + (24 << shift)));
            return_register(temp(0));
            const uintptr_t fresh = 0xabc000 + SHIFTS * i + shift;
            cr_assert_eq(call(place(), f, fresh, 0), fresh, "index %u, shift %u", index, shift);
        }
    }
}

/* ---- Offsets in a large frame ---- */

/* The load that reads back what `store` wrote, or the store that writes what `load` reads. */
static keel_op partner_of(keel_op op, keel_type type)
{
    const keel_family family = keel_family_of(op);
    keel_op other = 0;
    while (keel_family_of(other) < KEEL_FAMILY_LOAD || keel_family_of(other) == family ||
           !keel_asm_supports(as, other, type) ||
           keel_access_size(other, type, sizeof(void *)) !=
               keel_access_size(op, type, sizeof(void *)))
        other++;
    return other;
}

/* A value goes to a slot and comes back. `op` finds the slot by its offset from sp, and its partner
 * through a pointer. */
static void check_slot(keel_op op, keel_type type, int32_t offset)
{
    static uint32_t turn;
    const keel_reg reg = nth(type, turn);
    const keel_reg pointer = nth(KEEL_PTR, turn + 1 + turn % 5);
    const bool loads = keel_family_of(op) == KEEL_FAMILY_LOAD;
    const keel_op load = loads ? op : partner_of(op, type);
    const keel_op store = loads ? partner_of(op, type) : op;
    const keel_address locals = probe_begin_with_locals(type, (uint32_t)offset + sizeof(uint64_t));
    const keel_address slot = keel_at(locals.base, locals.offset + offset);
    keel_asm_load_address(as, pointer, locals);
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, pointer, pointer, offset);
    keel_asm_store(as, store, type, reg, loads ? keel_at(pointer, 0) : slot);
    keel_asm_const(as, type, reg, 0);
    keel_asm_load(as, load, type, reg, loads ? slot : keel_at(pointer, 0));
    probe_excuse(KEEL_BIT(pointer));
    probe_end(type, reg);

    uint8_t bytes[sizeof(uint64_t)];
    probe_set(type, reg, truncated(type, awkward(turn++)));
    keel_write(bytes, keel_access_size(op, type, sizeof(void *)), KEEL_HOST_ORDER,
               probe_get(type, reg));
    const char *why = probe_run(loaded(load, type, bytes), false);
    if (why)
        cr_assert_fail("%s %s at %d: %s", keel_ops[op].name, keel_type_name(type), offset, why);
}

/* An offset field of any machine ends at a power of two. */
static void over_slots(keel_op op, keel_type type)
{
    const int32_t size = (int32_t)keel_access_size(op, type, sizeof(void *));
    for (int32_t limit = 1 << 7; limit <= 1 << 17; limit *= 2)
        for (int32_t offset = limit - size; offset <= limit + size; offset += size)
            check_slot(op, type, offset);
    check_slot(op, type, 0x123458);
}

ASM_TEST(memory, a_slot_on_either_side_of_each_offset_limit_is_reached_with_no_register_borrowed)
{
    each_access(over_slots);
}
