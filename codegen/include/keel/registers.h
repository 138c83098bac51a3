/* A VM's own use of registers: a target whose `keel` convention and pins are as the VM says.
 * docs/abi.md has an example. Every call here is thread-safe. */
#ifndef KEEL_REGISTERS_H
#define KEEL_REGISTERS_H

#include <keel/c_type.h>
#include <keel/compiler.h>

KEEL_BEGIN_DECLS

typedef enum keel_duty {
    KEEL_DUTY_ARGUMENT,
    KEEL_DUTY_RESULT,
    KEEL_DUTY_PRESERVED,
    KEEL_DUTY_PIN,
    KEEL_DUTY_COUNT
} keel_duty;

/* The registers that hold `type` and can have that duty. None, if the duty or the type is wrong. */
KEEL_API keel_regs keel_target_candidates(const keel_target *target, keel_duty duty,
                                          keel_type type);

enum {
    KEEL_MAX_DUTY_REGS = 32 /* and half as many for integers, or for floats */
};

typedef struct keel_duty_regs {
    uint32_t count;
    keel_reg regs[KEEL_MAX_DUTY_REGS];
} keel_duty_regs;

/* An argument or a result takes the next register in its list that can hold it, or else goes on the
 * stack. A register has one duty, except that it may be both an argument and a result. */
typedef struct keel_register_use {
    keel_duty_regs args;
    keel_duty_regs results;
    keel_regs preserved; /* by a callee. A register window's own registers always are. */
    keel_duty_regs pins; /* for keel_pin, from index 0; KEEL_MAX_PINS at most */
} keel_register_use;

/* What the target has now, which a VM can start from. */
KEEL_API keel_register_use keel_target_register_use(const keel_target *target);

/* A copy of `base` with that use, which the caller frees once no compiler or assembler has it. Its
 * code can outlive it. NULL on failure: KEEL_INVALID or KEEL_LIMIT names the register at fault,
 * and there is KEEL_NO_MEMORY. No other call here fails. */
KEEL_API keel_target *keel_target_derive(const keel_target *base, const keel_register_use *use,
                                         const keel_allocator *allocator, keel_error *error);

/* Takes what keel_target_derive returned, or NULL. */
KEEL_API void keel_target_free(keel_target *target);

/* How the target's C lays out structs, for keel/c_type.h. NULL stands for the interpreter. */
KEEL_API keel_data_model keel_target_data_model(const keel_target *target);

KEEL_END_DECLS

#endif
