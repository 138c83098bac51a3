/* What `port-wizard new` asks, and the answers that it accepts. */
#ifndef KEEL_WIZARD_QUESTIONS_H
#define KEEL_WIZARD_QUESTIONS_H

#include "registers.h"

/* In the order of asking. The roles run from Q_SP to Q_FLOAT_PRESERVED. */
typedef enum question_id {
    Q_INTO,
    Q_FOLDER,
    Q_WORD,
    Q_ENDIAN,
    Q_STACK_ALIGNMENT,
    Q_STRICT_ALIGNMENT,
    Q_DELAY_SLOTS,
    Q_FLAGS,
    Q_REGISTERS,
    Q_FLOAT_REGISTERS,
    Q_SP,
    Q_LINK,
    Q_ZERO,
    Q_RESERVED,
    Q_SCRATCH,
    Q_ARGUMENTS,
    Q_RESULTS,
    Q_PRESERVED,
    Q_PINS,
    Q_CALL_TARGET,
    Q_FLOAT_SCRATCH,
    Q_FLOAT_ARGUMENTS,
    Q_FLOAT_RESULTS,
    Q_FLOAT_PRESERVED,
    Q_COMPILER,
    Q_EMULATOR,
    Q_DEBIAN_ARCH,
    Q_COUNT
} question_id;

typedef struct question {
    const char *option;
    const char *form; /* the choices, with bars between them, or else a word in capitals */
    const char *prompt;
    const char *fixed_default; /* NULL if it depends on other answers */
    role role;
} question;

extern const question questions[Q_COUNT];

typedef struct answers {
    const char *name;
    char texts[Q_COUNT][ANSWER_SIZE]; /* empty while the question is open */
    bank integers;
    bank floats;
} answers;

keel_status check_port_name(const char *name, keel_error *error);

/* Whether the earlier answers leave anything to ask. */
bool applies(const answers *a, question_id id);
void suggest(const answers *a, question_id id, char text[ANSWER_SIZE]);

/* Changes nothing if it refuses the answer. */
keel_status accept_answer(answers *a, question_id id, const char *text, keel_error *error);

/* For what no single answer is at fault in. */
keel_status check_together(const answers *a, keel_error *error);

bool has_answer(const answers *a, question_id id, const char *text);
bool is_keel_tree(const char *folder);

/* The tree that the current folder is in, or else that folder. */
void find_place(char text[ANSWER_SIZE]);

/* The prefix of the compiler's name, such as mips-linux-gnu. */
void find_triplet(const answers *a, char triplet[ANSWER_SIZE]);

#endif
