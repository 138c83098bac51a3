/* Jumps, calls, frames and tail calls. */
#include "expect.h"

#include <keel/ir.h>

static keel_regs program_regs(void)
{
    return port->classes[port->class_of[KEEL_PTR]].allocatable;
}

/* The lines that put an address of code in a register. */
enum {
    LEA_LINES = IS_I386 ? 3 : 1
};

static void expect_pc_in(keel_reg reg)
{
    if (IS_I386)
        expect("call @+1; pop %s", reg_name(reg, X86_BITS));
}

/* `lines` counts from the last of them. */
static void expect_code_address(keel_reg reg, int lines)
{
    expect_pc_in(reg);
    expect("lea %s,[@%+d]", reg_name(reg, X86_BITS), lines);
}

Test(control, jumps_calls_and_addresses_encode_every_register)
{
    start(0);
    const keel_symbol self = {0};
    const keel_symbol import = keel_asm_import(as, "puts", "(ptr) -> i32");
    keel_asm_enter(as, 0, 0);
    keel_asm_call(as, self);
    keel_asm_call(as, import);
    keel_asm_trap(as, KEEL_TRAP_USER);
    expect_words("sub {rsp},%#x; call @-1; call {word} PTR [puts]; ud2", 16 - WORD);
    int lines = 4;
    KEEL_EACH_BIT(bit, program_regs()) {
        const keel_reg reg = (keel_reg)bit;
        const char *name = reg_name(reg, X86_BITS);
        const keel_label label = keel_asm_label(as);
        keel_asm_symbol_address(as, reg, self);
        keel_asm_symbol_address(as, reg, import);
        keel_asm_label_address(as, reg, label);
        keel_asm_call_reg(as, reg);
        keel_asm_bind(as, label);
        keel_asm_jump_reg(as, reg);
        expect_code_address(reg, -(lines + LEA_LINES - 1));
        expect_words("mov %s,{word} PTR [puts]", name);
        expect_code_address(reg, 2);
        expect("call %s; jmp %s", name, name);
        lines += 2 * LEA_LINES + 3;
    }
    verify();
}

Test(control, a_jump_table_is_of_offsets_from_its_own_start)
{
    start(0);
    KEEL_EACH_BIT(bit, program_regs()) {
        const char *index = reg_name((keel_reg)bit, X86_BITS);
        const char *low = reg_name((keel_reg)bit, 32);
        const keel_label label = keel_asm_label(as);
        keel_asm_bind(as, label);
        keel_asm_jump_table(as, (keel_reg)bit, (const keel_label[]){label, label, label}, 3);
        expect("mov %s,%s", low, low);
        expect_code_address(SCRATCH, 4);
        expect_words("%s %s,DWORD PTR [{scratch}+%s*4]", IS_I386 ? "mov" : "movsxd", index, index);
        expect_words("add %s,{scratch}; jmp %s; (data)", index, index);
    }
    verify();
}

Test(control, a_patchable_word_is_a_whole_mov_or_a_load_from_the_pool)
{
    start(0);
    KEEL_EACH_BIT(bit, program_regs()) {
        const keel_reg reg = (keel_reg)bit;
        const char *name = reg_name(reg, X86_BITS);
        keel_asm_begin(as, keel_asm_declare(as, "g"));
        port->patchable_word(buffer, reg, KEEL_WORD_DEFAULT, 0);
        port->patchable_word(buffer, reg, KEEL_WORD_BYTES, 0x87654321);
        port->patchable_word(buffer, reg, KEEL_WORD_POOL, 1);
        const char *mov = IS_I386 ? "mov" : "movabs";
        expect("%s %s,0x0; %s %s,0x87654321", mov, name, mov, name);
        expect_pc_in(reg);
        expect_words("mov %s,{word} PTR [@+1]; (data)", name);
    }
    verify();
}

Test(control, the_word_of_a_mov_can_be_changed_and_read_back)
{
    start(0);
    const keel_reloc_kind *kind = &port->machine->reloc_kinds[X86_RELOC_MOV];
    const unsigned long long word = IS_I386 ? 0xfedcba98 : 0xfedcba9876543210;
    port->patchable_word(buffer, RSI, KEEL_WORD_DEFAULT, 1);
    uint8_t *site = buffer->cursor - kind->size;
    cr_assert_eq(kind->read(site, 0), 1);
    cr_assert(kind->apply(site, 0, word));
    cr_assert_eq(kind->read(site, 0), word);
    expect("%s,%#llx", IS_I386 ? "mov esi" : "movabs rsi", word);
    verify();
}

static const char probes[] = "xor {scratch:32},{scratch:32}; sub {scratch},0x1000; "
                             "test DWORD PTR [{rsp}+{scratch}*1],eax; cmp {scratch},";

static void check_frame(keel_regs saved, uint32_t local_bytes)
{
    keel_asm_begin(as, keel_asm_declare(as, "g"));
    keel_asm_enter(as, saved, local_bytes);
    keel_asm_ret(as);

    /* The call pushed a word, and the frame must bring sp back to a multiple of 16. */
    const uint32_t pushed = WORD + WORD * keel_count_bits(saved);
    const uint32_t room = (pushed + local_bytes + 15) / 16 * 16 - pushed;
    KEEL_EACH_BIT(reg, saved)
        expect("push %s", reg_name((keel_reg)reg, X86_BITS));
    if (room >= 4096)
        expect_words("%s0x%llx; jge @-3", probes, (4096ULL - room) & UINT64_MAX >> (64 - X86_BITS));
    if (room)
        expect_words("sub {rsp},%#x; add {rsp},%#x", room, room);
    for (keel_reg reg = 16; reg-- > 0;)
        if (saved & KEEL_BIT(reg))
            expect("pop %s", reg_name(reg, X86_BITS));
    expect("ret");
}

Test(control, a_frame_pushes_its_registers_and_probes_its_pages)
{
    static const uint32_t sizes[] = {0, 1, 8, 120, 128, 4080, 4088, 4096, 4224, 8192, 1 << 28};
    start(0);
    const keel_regs all = port->conventions[KEEL_CONV_C].preserved;
    keel_regs saved = 0;
    do {
        for (size_t i = 0; i < KEEL_COUNT(sizes); i++)
            check_frame(saved, sizes[i]);
        saved = (saved - all) & all; /* the next subset */
    } while (saved);
    verify();
}

/* ---- Frames that only the compiler asks for ---- */

static const keel_frame *laid_out(keel_frame *frame)
{
    port->lay_out_frame(frame);
    return frame;
}

#define FRAME(...) laid_out(&(keel_frame){__VA_ARGS__})

Test(control, a_stack_check_counts_the_frame_only_when_it_is_large)
{
    start(0);
    const keel_label overflow = keel_asm_label(as);
    keel_asm_bind(as, overflow);
    port->enter(buffer, FRAME(.local_bytes = 1016, .checks_stack = true, .limit = keel_at(RBX, 0),
                              .overflow = overflow));
    expect_words("cmp {rsp},{word} PTR [{rbx}]; jb @-1; sub {rsp},%#x", 1024 - WORD);
    const keel_reg pin = port->pins.regs[0];
    port->enter(buffer, FRAME(.local_bytes = 8192, .checks_stack = true, .limit = keel_at(pin, 128),
                              .overflow = overflow));
    if (IS_I386)
        expect("mov ecx,esp; sub ecx,0x2010; jb @-5; cmp ecx,DWORD PTR [ebp+0x80]; jb @-7");
    else
        expect("lea r11,[rsp-0x2010]; cmp r11,QWORD PTR [r15+0x80]; jb @-5");
    expect_words("sub {rsp},%#x", 0x2010 - WORD);
    verify();
}

Test(control, a_return_pops_any_number_of_arguments)
{
    start(0);
    port->leave(buffer, FRAME(.pops = 0));
    port->leave(buffer, FRAME(.pops = 16, .calls = true));
    port->leave(buffer, FRAME(.pops = 0xfff0));
    port->leave(buffer, FRAME(.pops = 0x10000));
    expect_words("ret; add {rsp},%#x; ret 0x10; ret 0xfff0", 16 - WORD);
    expect_words("pop {scratch}; add {rsp},0x10000; push {scratch}; ret");
    verify();
}

Test(control, a_tail_call_undoes_the_frame_and_moves_its_arguments_up)
{
    start(0);
    const keel_callee self = {.reg = KEEL_NO_REG};
    const keel_callee import = {
        .symbol = keel_asm_import(as, "next", "()"), .reg = KEEL_NO_REG, .imported = true};
    const keel_reg high = IS_I386 ? RDI : R12;
    const keel_regs saved = KEEL_BIT(RBX) | KEEL_BIT(high);
    port->tail_call(buffer, FRAME(.saved = saved, .local_bytes = WORD), 0, self);
    expect_words("add {rsp},%#x; pop %s; pop {rbx}; jmp @-3", WORD, reg_name(high, X86_BITS));
    port->tail_call(buffer, FRAME(.pops = 16), 0, import);
    expect_words("mov {scratch},{word} PTR [{rsp}]; add {rsp},%#x", 16 + WORD);
    expect_words("push {scratch}; jmp {word} PTR [next]");

    const keel_frame *frame = FRAME(.saved = saved, .local_bytes = 16, .pops = 32);
    const uint32_t top = IS_I386 ? 32 : 48;
    port->tail_call(buffer, frame, 16, (keel_callee){.reg = RAX});
    expect_words("mov {scratch},{word} PTR [{rsp}+%#x]", top - WORD);
    expect_words("mov {rbx},{word} PTR [{rsp}+%#x]", top - 2 * WORD);
    expect_words("mov %s,{word} PTR [{rsp}+%#x]", reg_name(high, X86_BITS), top - 3 * WORD);
    for (uint32_t at = 16; at > 0;) {
        at -= WORD;
        /* objdump leaves out an offset of 0, as %.0x does. */
        expect_words("movs{s} {xmm},{word} PTR [{rsp}%s%.0x]", at ? "+0x" : "", at);
        expect_words("movs{s} {word} PTR [{rsp}+%#x],{xmm}", top + 16 + at);
    }
    expect_words("add {rsp},%#x; push {scratch}; jmp {rax}", top + 16);
    verify();
}
