/* Jumps, calls, frames and tail calls. */
#include "expect.h"

#include <keel/ir.h>

static keel_regs program_regs(void)
{
    return port->classes[port->class_of[KEEL_PTR]].allocatable;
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
    expect("sub rsp,0x8; call @-1; call QWORD PTR [puts]; ud2");
    int lines = 4;
    KEEL_EACH_BIT(bit, program_regs()) {
        const keel_reg reg = (keel_reg)bit;
        const char *name = reg_name(reg, 64);
        const keel_label label = keel_asm_label(as);
        keel_asm_symbol_address(as, reg, self);
        keel_asm_symbol_address(as, reg, import);
        keel_asm_label_address(as, reg, label);
        keel_asm_call_reg(as, reg);
        keel_asm_bind(as, label);
        keel_asm_jump_reg(as, reg);
        expect("lea %s,[@-%d]; mov %s,QWORD PTR [puts]; lea %s,[@+2]; call %s; jmp %s", name, lines,
               name, name, name, name);
        lines += 5;
    }
    verify();
}

Test(control, a_jump_table_is_of_offsets_from_its_own_start)
{
    start(0);
    KEEL_EACH_BIT(bit, program_regs()) {
        const char *index = reg_name((keel_reg)bit, 64);
        const char *low = reg_name((keel_reg)bit, 32);
        const keel_label label = keel_asm_label(as);
        keel_asm_bind(as, label);
        keel_asm_jump_table(as, (keel_reg)bit, (const keel_label[]){label, label, label}, 3);
        expect("mov %s,%s; lea r11,[@+4]; movsxd %s,DWORD PTR [r11+%s*4]", low, low, index, index);
        expect("add %s,r11; jmp %s; (data)", index, index);
    }
    verify();
}

static const char probes[] =
    "xor r11d,r11d; sub r11,0x1000; test DWORD PTR [rsp+r11*1],eax; cmp r11,";

static void check_frame(keel_regs saved, uint32_t local_bytes)
{
    keel_asm_begin(as, keel_asm_declare(as, "g"));
    keel_asm_enter(as, saved, local_bytes);
    keel_asm_ret(as);

    /* The call pushed a word, and the frame must bring sp back to a multiple of 16. */
    const uint32_t pushed = 8 + 8 * keel_count_bits(saved);
    const uint32_t room = (pushed + local_bytes + 15) / 16 * 16 - pushed;
    KEEL_EACH_BIT(reg, saved)
        expect("push %s", reg_name((keel_reg)reg, 64));
    if (room >= 4096)
        expect("%s0x%llx; jge @-3", probes, 4096ULL - room);
    if (room)
        expect("sub rsp,%#x; add rsp,%#x", room, room);
    for (keel_reg reg = 16; reg-- > 0;)
        if (saved & KEEL_BIT(reg))
            expect("pop %s", reg_name(reg, 64));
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
    port->enter(buffer, FRAME(.local_bytes = 1016, .checks_stack = true, .limit = keel_at(R13, 0),
                              .overflow = overflow));
    expect("cmp rsp,QWORD PTR [r13+0x0]; jb @-1; sub rsp,0x3f8");
    port->enter(buffer, FRAME(.local_bytes = 8192, .checks_stack = true, .limit = keel_at(R12, 128),
                              .overflow = overflow));
    expect("lea r11,[rsp-0x2010]; cmp r11,QWORD PTR [r12+0x80]; jb @-5; sub rsp,0x2008");
    verify();
}

Test(control, a_return_pops_any_number_of_arguments)
{
    start(0);
    port->leave(buffer, FRAME(.pops = 0));
    port->leave(buffer, FRAME(.pops = 16, .calls = true));
    port->leave(buffer, FRAME(.pops = 0xfff0));
    port->leave(buffer, FRAME(.pops = 0x10000));
    expect("ret; add rsp,0x8; ret 0x10; ret 0xfff0; pop r11; add rsp,0x10000; push r11; ret");
    verify();
}

Test(control, a_tail_call_undoes_the_frame_and_moves_its_arguments_up)
{
    start(0);
    const keel_callee self = {.reg = KEEL_NO_REG};
    const keel_callee import = {keel_asm_import(as, "next", "()"), KEEL_NO_REG, true};
    const keel_regs saved = KEEL_BIT(RBX) | KEEL_BIT(R12);
    port->tail_call(buffer, FRAME(.saved = saved, .local_bytes = 8), 0, self);
    expect("add rsp,0x8; pop r12; pop rbx; jmp @-3");
    port->tail_call(buffer, FRAME(.pops = 16), 0, import);
    expect("mov r11,QWORD PTR [rsp]; add rsp,0x18; push r11; jmp QWORD PTR [next]");
    port->tail_call(buffer, FRAME(.saved = saved, .local_bytes = 16, .pops = 32), 16,
                    (keel_callee){.reg = RAX});
    expect("mov r11,QWORD PTR [rsp+0x28]; mov rbx,QWORD PTR [rsp+0x20]");
    expect("mov r12,QWORD PTR [rsp+0x18]");
    expect("movsd xmm15,QWORD PTR [rsp+0x8]; movsd QWORD PTR [rsp+0x48],xmm15");
    expect("movsd xmm15,QWORD PTR [rsp]; movsd QWORD PTR [rsp+0x40],xmm15");
    expect("add rsp,0x40; push r11; jmp rax");
    verify();
}
