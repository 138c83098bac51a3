/* Frames: every way between generated code and Thumb code, the stack's alignment, and the slots on
 * either side of each offset field's limit. */
#include "asm/support.h"

enum {
    R0,
    R1,
    R2,
    R3,
    R4,
    IP = 12,
    D0 = 16,
};

#define THUMB __attribute__((target("thumb"), noinline))

/* Adds the stack's misalignment, which must be 0. */
THUMB __attribute__((naked)) static uintptr_t triple_in_thumb(__attribute__((unused)) uintptr_t x)
{
    __asm__("add r0, r0, r0, lsl #1; mov r1, sp; and r1, r1, #7; add r0, r0, r1; bx lr");
}

/* The sum keeps the call from being a jump. */
THUMB static uintptr_t call_from_thumb(const keel_code *code, keel_symbol function, uintptr_t x)
{
    return ((uintptr_t(*)(uintptr_t))keel_code_pointer(code, function))(x) + 1;
}

ASM_TEST(frames, thumb_code_calls_and_is_called_with_a_frame_of_any_shape_or_none)
{
    const keel_binding binding = {"triple", "(ptr) -> ptr", (keel_c_function *)triple_in_thumb, 0};
    cr_assert((uintptr_t)triple_in_thumb & (uintptr_t)call_from_thumb & 1);
    for (uint32_t shape = 0; shape < 64; shape++) {
        const keel_symbol triple = keel_asm_import(as, binding.name, binding.signature);
        const keel_symbol leaf = begin("leaf");
        keel_asm_ret(as);

        const keel_symbol jumper = begin("jumper");
        keel_asm_symbol_address(as, R1, triple);
        keel_asm_jump_reg(as, R1);

        const keel_symbol caller = begin("caller");
        keel_asm_enter(as, KEEL_BIT(R4) | shape % 4 << 5 | (keel_regs)(shape / 4 % 4) << (D0 + 8),
                       shape / 16 * 4);
        keel_asm_call(as, triple);
        keel_asm_symbol_address(as, R4, triple);
        keel_asm_call_reg(as, R4);
        keel_asm_ret(as);

        const keel_code *code = place_with(&binding, 1);
        cr_assert_eq(call_from_thumb(code, leaf, 5), 6);
        cr_assert_eq(call_from_thumb(code, jumper, 5), 16);
        cr_assert_eq(call_from_thumb(code, caller, 5), 46, "shape %u", shape);
    }
}

/* ---- Offsets ---- */

enum {
    FRAME_BYTES = 0x12000,
    MARK = 0x5a5a5a5a,
};

typedef struct slot_kind {
    keel_op store, load;
    keel_type type;
} slot_kind;

typedef struct round_trip {
    uint64_t given;
    uint64_t loaded;   /* through the frame offset */
    uint64_t in_place; /* through an address that arithmetic made */
    uint32_t r0;
} round_trip;

/* Stores from `from`, which may be the scratch, to a slot `offset` from a base in mid-frame, or
 * from sp. The argument is moved out of r0, which a far store of the scratch has to keep. */
static keel_symbol emit_round_trip(slot_kind kind, keel_reg from, bool is_from_sp, int32_t offset)
{
    const keel_rule *store = &keel_asm_head_of(as)->rules.of[kind.store][kind.type];
    const keel_reg value = keel_type_is_float(kind.type) ? D0 : R2;
    const keel_symbol f = begin("f");
    const keel_address locals = keel_asm_enter(as, KEEL_BIT(R4), 2 * FRAME_BYTES);
    keel_asm_move(as, KEEL_PTR, R4, R0);
    keel_asm_const(as, KEEL_I32, R0, MARK);
    keel_asm_load_address(as, R1, keel_at(locals.base, is_from_sp ? 0 : FRAME_BYTES));
    const keel_address slot = keel_at(is_from_sp ? locals.base : R1, offset);

    keel_asm_load(as, KEEL_OP_LOAD, kind.type, value, keel_at(R4, offsetof(round_trip, given)));
    const keel_rule *move = &keel_asm_head_of(as)->rules.of[KEEL_OP_COPY][kind.type];
    move->regs(&keel_asm_head_of(as)->buffer, move->encoding, from, value, value);
    store->access(&keel_asm_head_of(as)->buffer, store->encoding, from, slot);
    keel_asm_store(as, KEEL_OP_STORE, KEEL_I32, R0, keel_at(R4, offsetof(round_trip, r0)));

    keel_asm_load(as, kind.load, kind.type, value, slot);
    keel_asm_store(as, KEEL_OP_STORE, kind.type, value, keel_at(R4, offsetof(round_trip, loaded)));
    keel_asm_const(as, KEEL_PTR, R3, offset);
    keel_asm_binary(as, KEEL_OP_ADD, KEEL_PTR, R3, R3, R1);
    keel_asm_load(as, kind.load, kind.type, value, keel_at(R3, 0));
    keel_asm_store(as, KEEL_OP_STORE, kind.type, value,
                   keel_at(R4, offsetof(round_trip, in_place)));
    keel_asm_ret(as);
    return f;
}

static void check_slot(slot_kind kind, keel_reg from, bool is_from_sp, int32_t offset)
{
    static uint64_t fresh;
    const uint32_t size = keel_access_size(kind.store, kind.type, 4);
    const keel_symbol f = emit_round_trip(kind, from, is_from_sp, offset);
    keel_code *code = place();
    /* Every sign bit is clear, and the frame cannot hold this value from an earlier turn. */
    fresh = (fresh + 0x0123456789abcdef) & 0x7fffffff7fff7f7f;
    round_trip trip = {.given = fresh};
    call(code, f, (uintptr_t)&trip, 0);
    const uint64_t expected = keel_read(&trip.given, size, KEEL_LITTLE_ENDIAN);
    cr_assert(trip.loaded == expected && trip.in_place == expected && trip.r0 == MARK,
              "%s %s, from register %u at %d", keel_ops[kind.load].name, keel_type_name(kind.type),
              from, offset);
    keel_code_free(code);
}

static void check_slots_near(slot_kind kind, int32_t limit)
{
    const bool is_float = keel_type_is_float(kind.type);
    const keel_reg sources[] = {is_float ? D0 : R2, is_float ? D0 + 7 : IP};
    for (int32_t offset = limit - 8; offset <= limit + 8; offset += is_float ? 4 : 1) {
        for (size_t i = 0; i < KEEL_COUNT(sources); i++) {
            check_slot(kind, sources[i], true, offset);
            check_slot(kind, sources[i], false, -offset);
        }
    }
}

ASM_TEST(frames, a_slot_on_either_side_of_each_limit_keeps_its_value_at_every_width)
{
    static const slot_kind kinds[] = {
        {KEEL_OP_STORE8, KEEL_OP_LOAD_U8, KEEL_I32},
        {KEEL_OP_STORE8, KEEL_OP_LOAD_S8, KEEL_I32},
        {KEEL_OP_STORE16, KEEL_OP_LOAD_U16, KEEL_I32},
        {KEEL_OP_STORE16, KEEL_OP_LOAD_S16, KEEL_I32},
        {KEEL_OP_STORE, KEEL_OP_LOAD, KEEL_I32},
        {KEEL_OP_STORE, KEEL_OP_LOAD, KEEL_F32},
        {KEEL_OP_STORE, KEEL_OP_LOAD, KEEL_F64},
    };
    static const int32_t limits[] = {256, 1024, 4096, 0x10100};
    for (size_t kind = 0; kind < KEEL_COUNT(kinds); kind++)
        for (size_t limit = 0; limit < KEEL_COUNT(limits); limit++)
            check_slots_near(kinds[kind], limits[limit]);
}
