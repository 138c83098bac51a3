/* A simulator's registers, by name. */
#include "state.h"

#include <stdlib.h>

typedef struct found_register {
    uint32_t id;
    uint32_t size; /* 0 if there is none */
} found_register;

static found_register find_in(const keel_bank *bank, const char *name)
{
    const size_t length = strlen(bank->name);
    if (strncmp(name, bank->name, length) != 0)
        return (found_register){0};
    const char *digits = name + length;
    if (bank->count == 0)
        return (found_register){bank->id, *digits ? 0 : bank->size};
    if (!*digits || digits[strspn(digits, "0123456789")] || strlen(digits) > 4)
        return (found_register){0};
    const uint32_t number = (uint32_t)strtoul(digits, NULL, 10);
    return (found_register){bank->id + number, number < bank->count ? bank->size : 0};
}

static found_register find(const keel_sim *sim, const char *name, keel_error *error)
{
    const keel_engine *engine = sim->engine;
    const keel_machine *machine = sim->space.machine;
    if (strcmp(name, "pc") == 0 || strcmp(name, "sp") == 0)
        return (found_register){*name == 'p' ? engine->pc : engine->sp, machine->word_size};
    for (const keel_bank *bank = engine->banks; bank->name; bank++) {
        const found_register found = find_in(bank, name);
        if (found.size)
            return found;
    }
    keel_fail(error, KEEL_NOT_FOUND, "%s has no register \"%.100s\"", machine->name, name);
    return (found_register){0};
}

const keel_bank *keel_sim_banks(const keel_sim *sim)
{
    return sim->engine->banks;
}

/* Cuts the bytes short, or extends them with zeros. */
static void fit(uint8_t *to, size_t room, const uint8_t *from, size_t size)
{
    memset(to, 0, room);
    memcpy(to, from, size < room ? size : room);
}

keel_status keel_sim_get_bytes(keel_sim *sim, const char *name, void *bytes, size_t size,
                               keel_error *error)
{
    const found_register found = find(sim, name, error);
    if (!found.size)
        return KEEL_NOT_FOUND;
    uint8_t all[KEEL_SIM_MAX_REGISTER];
    sim->engine->read(&sim->core, found.id, all, found.size);
    fit(bytes, size, all, found.size);
    return KEEL_OK;
}

keel_status keel_sim_set_bytes(keel_sim *sim, const char *name, const void *bytes, size_t size,
                               keel_error *error)
{
    const found_register found = find(sim, name, error);
    if (!found.size)
        return KEEL_NOT_FOUND;
    uint8_t all[KEEL_SIM_MAX_REGISTER];
    fit(all, found.size, bytes, size);
    sim->engine->write(&sim->core, found.id, all, found.size);
    return KEEL_OK;
}

keel_status keel_sim_get(keel_sim *sim, const char *name, uint64_t *value, keel_error *error)
{
    uint8_t bytes[sizeof *value] = {0};
    const keel_status status = keel_sim_get_bytes(sim, name, bytes, sizeof bytes, error);
    *value = keel_read(bytes, sizeof bytes, KEEL_LITTLE_ENDIAN);
    return status;
}

keel_status keel_sim_set(keel_sim *sim, const char *name, uint64_t value, keel_error *error)
{
    uint8_t bytes[sizeof value];
    keel_write(bytes, sizeof bytes, KEEL_LITTLE_ENDIAN, value);
    return keel_sim_set_bytes(sim, name, bytes, sizeof bytes, error);
}

keel_addr keel_sim_word(keel_sim *sim, uint32_t id)
{
    uint8_t bytes[sizeof(keel_addr)] = {0};
    sim->engine->read(&sim->core, id, bytes, sim->space.machine->word_size);
    return keel_read(bytes, sizeof bytes, KEEL_LITTLE_ENDIAN);
}

void keel_sim_set_word(keel_sim *sim, uint32_t id, keel_addr value)
{
    uint8_t bytes[sizeof value];
    keel_write(bytes, sizeof bytes, KEEL_LITTLE_ENDIAN, value);
    sim->engine->write(&sim->core, id, bytes, sim->space.machine->word_size);
}
