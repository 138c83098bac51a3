/* The helpers of padding.h. */
#include "padding.h"

enum {
    LONGEST_RUN = 8192
};

keel_buffer *buffer(void)
{
    return &keel_asm_head_of(as)->buffer;
}

int32_t here(void)
{
    return (int32_t)keel_buffer_mark(buffer(), buffer()->cursor).offset;
}

void pad(uint32_t bytes)
{
    keel_buffer *b = buffer();
    while (bytes) {
        const uint32_t size = bytes < KEEL_OP_BYTES / 2 ? bytes : KEEL_OP_BYTES / 2;
        b->target->fill_with_nops(b->cursor, size);
        keel_buffer_advance(b, b->cursor + size);
        bytes -= size;
    }
}

void pad_the_path(uint32_t bytes)
{
    const keel_label padded = keel_asm_label(as);
    if (bytes > LONGEST_RUN)
        keel_asm_branch(as, KEEL_EQ, KEEL_PTR, temp(0), temp(0), padded);
    pad(bytes);
    keel_asm_bind(as, padded);
}

/* It goes by a few of them. */
uint32_t instruction_unit(void)
{
    begin("sizes");
    keel_asm_ret(as);
    int32_t ends = here();
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, temp(0), temp(0), 1);
    ends |= here();
    keel_asm_reset(as);
    return 1U << keel_lowest_bit((uint32_t)ends);
}

const keel_fixup_kind *latest_fixup_kind(void)
{
    const keel_buffer *b = buffer();
    return b->fixups.count ? &b->target->fixup_kinds[b->fixups.items[b->fixups.count - 1].kind]
                           : NULL;
}
