/* The context switches that Unicorn runs: those of the ports, compiled in advance. */
#include "isa.h"

typedef struct compiled_switch {
    const char *target;
    uint32_t entries[KEEL_SWITCH_ROUTINES];
    int32_t upper_half; /* where the code has that of its own address, or -1 */
    uint8_t bytes[KEEL_SWITCH_BYTES];
} compiled_switch;

static const compiled_switch switches[] = {
#include "switches.inc"
};

void keel_unicorn_write_switch(const keel_engine *engine, keel_addr address, keel_switch_code *code)
{
    for (const compiled_switch *s = switches; s < switches + KEEL_COUNT(switches); s++) {
        if (strcmp(s->target, engine->target) != 0)
            continue;
        memcpy(code->bytes, s->bytes, sizeof code->bytes);
        memcpy(code->entries, s->entries, sizeof code->entries);
        if (s->upper_half >= 0)
            keel_write(code->bytes + s->upper_half, 2, ((const unicorn_isa *)engine)->order,
                       address >> 16);
    }
}
