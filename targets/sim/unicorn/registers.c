/* Reads, writes and saves the registers that Unicorn has. */
#include "engine.h"

/* Unicorn's values are integers of the host, and wide ones are arrays of them, the lowest first. */
static void reorder(uint8_t *to, keel_byte_order to_order, const uint8_t *from,
                    keel_byte_order from_order, uint32_t size)
{
    for (uint32_t at = 0; at < size; at += 8) {
        const uint32_t piece = size - at < 8 ? size - at : 8;
        keel_write(to + at, piece, to_order, keel_read(from + at, piece, from_order));
    }
}

static void move_hidden(unicorn *u, uint32_t id, keel_use use)
{
    uint32_t old = 0;
    UC.reg_read(u->uc, (int)u->isa->spare, &old);
    const uint32_t address = PRIVATE_DATA;
    const uint32_t word = u->isa->move_float(id - HIDDEN_FLOAT, use);
    UC.reg_write(u->uc, (int)u->isa->spare, &address);
    keel_unicorn_run_private(u, &word, 1);
    UC.reg_write(u->uc, (int)u->isa->spare, &old);
}

void keel_unicorn_read(keel_sim_core *core, uint32_t id, uint8_t *bytes, uint32_t size)
{
    unicorn *u = core->cpu;
    _Alignas(16) uint8_t value[32] = {0};
    if (id == u->isa->engine.pc) {
        keel_write(bytes, size, KEEL_LITTLE_ENDIAN, u->pc);
    } else if (id >= HIDDEN_FLOAT) {
        if (!u->stop) {
            move_hidden(u, id, KEEL_USE_WRITE);
            UC.mem_read(u->uc, PRIVATE_DATA, value, size);
        }
        reorder(bytes, KEEL_LITTLE_ENDIAN, value, u->isa->order, size);
    } else {
        UC.reg_read(u->uc, (int)id, value);
        reorder(bytes, KEEL_LITTLE_ENDIAN, value, KEEL_HOST_ORDER, size);
    }
}

void keel_unicorn_write(keel_sim_core *core, uint32_t id, const uint8_t *bytes, uint32_t size)
{
    unicorn *u = core->cpu;
    _Alignas(16) uint8_t value[32] = {0};
    if (id == u->isa->engine.pc) {
        u->pc = keel_read(bytes, size, KEEL_LITTLE_ENDIAN);
    } else if (id < HIDDEN_FLOAT) {
        reorder(value, KEEL_HOST_ORDER, bytes, KEEL_LITTLE_ENDIAN, size);
        UC.reg_write(u->uc, (int)id, value);
    } else if (!u->stop) {
        reorder(value, u->isa->order, bytes, KEEL_LITTLE_ENDIAN, size);
        UC.mem_write(u->uc, PRIVATE_DATA, value, size);
        move_hidden(u, id, KEEL_USE_READ);
    }
}

typedef struct saved_registers {
    uc_context *context;
    keel_addr pc;
} saved_registers;

bool keel_unicorn_save(keel_sim_core *core, void **saved)
{
    const unicorn *u = core->cpu;
    if (!*saved)
        *saved = keel_allocate(core->allocator, sizeof(saved_registers));
    saved_registers *s = *saved;
    if (!s || (!s->context && UC.context_alloc(u->uc, &s->context) != UC_ERR_OK))
        return false;
    s->pc = u->pc;
    return UC.context_save(u->uc, s->context) == UC_ERR_OK;
}

void keel_unicorn_restore(keel_sim_core *core, void *saved)
{
    unicorn *u = core->cpu;
    const saved_registers *s = saved;
    UC.context_restore(u->uc, s->context);
    u->pc = s->pc;
}

void keel_unicorn_discard(keel_sim_core *core, void *saved)
{
    saved_registers *s = saved;
    if (s->context)
        UC.context_free(s->context);
    keel_release(core->allocator, s);
}
