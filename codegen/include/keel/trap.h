/* A VM's own handler for traps, which may change registers and let the code go on. */
#ifndef KEEL_TRAP_H
#define KEEL_TRAP_H

#include <keel/invoke.h>
#include <keel/operand.h>

KEEL_BEGIN_DECLS

/* It lasts until the handler returns, and only the handler may use it. */
typedef struct keel_trapped {
    keel_cause cause;  /* the handler may put another in its place */
    keel_addr pc;      /* these two are where KEEL_JUMP goes on */
    keel_addr sp;      /* as the assembler's stack register has it; 0 in the interpreter */
    keel_addr address; /* for a memory trap: of a byte of the access that it could not reach */
    keel_function_info function;
    bool can_retry; /* a memory trap, a failed keel_check_stack, or a resumable trap */
    bool can_skip;  /* a memory trap in machine code, or a resumable trap */
} keel_trapped;

/* An answer that the trap does not allow counts as KEEL_UNWIND. */
typedef enum keel_trap_answer {
    KEEL_UNWIND, /* ends the invocation, as if there were no handler */
    KEEL_RETRY,  /* runs the instruction again, or enters the function again after a stack check */
    KEEL_SKIP,   /* goes on after the instruction */
    KEEL_JUMP,   /* goes on at `pc` with `sp`, in machine code */
} keel_trap_answer;

/* It runs on the trapping thread's signal stack, and must return. Only the heap's own code is
 * interrupted, so it may call C's library. It must not switch stacks or cause a trap itself. */
typedef keel_trap_answer keel_trap_handler(keel_trapped *trap, void *user);

/* Sets the heap's one handler, or with NULL removes it, while none of its code is running and no
 * other thread is setting it. The heap keeps `handler` and `user`. Fails as keel_heap_catch_traps
 * does. */
KEEL_API keel_status keel_heap_on_trap(keel_heap *heap, keel_trap_handler *handler, void *user,
                                       keel_error *error);

/* A register, as the assembler numbers them, and its value's bits, zero-extended. False for the
 * stack register, for one that cannot hold the type, and in the interpreter. */
KEEL_API bool keel_trapped_get(const keel_trapped *trap, keel_type type, keel_reg reg,
                               uint64_t *bits);
KEEL_API bool keel_trapped_set(keel_trapped *trap, keel_type type, keel_reg reg, uint64_t bits);

/* Until the handler returns, a walk of the running stack's `anchor` starts at the trapping frame,
 * so the handler can collect. That frame's refs are those of the stack map that the assembler noted
 * at the trap; any in registers are the VM's to update. A built function has no map at a trap.
 * False in the interpreter, and if the anchor has no invocation. */
KEEL_API bool keel_trapped_link(keel_trapped *trap, keel_anchor *anchor);

KEEL_END_DECLS

#endif
