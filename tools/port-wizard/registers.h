/* A machine's registers of one kind, and their roles. */
#ifndef KEEL_WIZARD_REGISTERS_H
#define KEEL_WIZARD_REGISTERS_H

#include <keel/error.h>

enum {
    MAX_REGISTERS = 32,
    REGISTER_NAME_SIZE = 9,
    ANSWER_SIZE = 1024,
};

/* Those up to ROLE_SCRATCH are not allocatable. */
typedef enum role {
    ROLE_SP,
    ROLE_LINK,
    ROLE_ZERO,
    ROLE_RESERVED,
    ROLE_SCRATCH,
    ROLE_ARGUMENT,
    ROLE_RESULT,
    ROLE_PRESERVED,
    ROLE_PIN,
    ROLE_CALL_TARGET,
    ROLE_COUNT
} role;

typedef struct register_list {
    uint32_t count;
    uint8_t items[MAX_REGISTERS];
} register_list;

typedef struct bank {
    bool is_float;
    uint32_t count;
    char names[MAX_REGISTERS][REGISTER_NAME_SIZE];
    register_list roles[ROLE_COUNT];
} bank;

/* `text` is a count, "none", or a list such as "zero,t0-t2". `other` is the machine's other bank.
 * These two change nothing if they fail. */
keel_status name_registers(bank *b, const bank *other, const char *text, keel_error *error);
keel_status assign_role(bank *b, role r, const char *text, keel_error *error);

/* A list for a role that agrees with those assigned so far. */
void suggest_role(const bank *b, role r, char text[ANSWER_SIZE]);

uint32_t set_of(const register_list *list);
uint32_t allocatable_of(const bank *b);

#endif
