/* How GNU as spells MIPS. */
#include "dialect.h"

#include <stdio.h>

static int name_reg(char *to, size_t size, keel_reg reg, keel_type type, char letter)
{
    (void)type, (void)letter;
    return snprintf(to, size, "$%s%d", reg < F0 ? "" : "f", reg % F0);
}

/* Each statement is one instruction, just as it is written. Only Release 6 has a name for `trap`.
 */
const dialect isa = {IS_WIDE  ? "mips64el"
                     : IS_BIG ? "mips"
                              : "mipsel",
                     ".set noreorder; .set nomacro; .set noat\n"
                     ".macro trap; .set push; .set mips64r6; sigrie 0; .set pop; .endm",
                     AT, name_reg};

void expect_far(const char *reg, int32_t distance, bool adds)
{
    expect("nal; lui %s,%%hi(%d); " D "addu %s,%s,$31", reg, distance - 8, reg, reg);
    if (adds)
        expect(D "addiu %s,%s,%%lo(%d)", reg, reg, distance - 8);
    else
        expect(LOAD_WORD " %s,%%lo(%d)(%s)", reg, distance - 8, reg);
}

void check_effects(uint32_t start, keel_regs sources, keel_regs changed)
{
    const keel_regs values = port->classes[0].allocatable | port->classes[1].allocatable;
    keel_effects all = {0};
    if (start == keel_buffer_size(buffer))
        return;
    for (const uint8_t *at = buffer->bytes.items + start; at < buffer->cursor; at += 4) {
        const keel_effects own =
            port->delay_slots->effects((uint32_t)keel_read(at, 4, port->machine->byte_order));
        cr_assert_eq(own.mobility, KEEL_WORD_MOVABLE);
        all.reads |= own.reads;
        all.writes |= own.writes;
    }
    cr_assert(!(sources & ~(all.reads | all.writes)) && (all.writes & values) == (changed & values),
              "the effects of the instructions at %#x are wrong", start);
}
