/* The one fault dispatcher. Nothing is installed until a listener is added, and a fault that no
 * listener takes goes to the handler that the program had before. */
#ifndef KEEL_FAULT_H
#define KEEL_FAULT_H

#include <keel/error.h>
#include <keel/type.h>

KEEL_BEGIN_DECLS

typedef enum keel_fault_kind {
    KEEL_FAULT_MEMORY,      /* SIGSEGV, SIGBUS */
    KEEL_FAULT_INSTRUCTION, /* SIGILL, SIGTRAP */
    KEEL_FAULT_ARITHMETIC,  /* SIGFPE */
} keel_fault_kind;

/* Where the register of a thread that has faulted is kept, in the host's byte order. */
typedef struct keel_saved_register {
    void *bytes;          /* NULL if there is no such register */
    void *twin;           /* a second copy that a change must reach too, or NULL */
    uint8_t size;         /* 4 or 8 */
    bool extends_sign;    /* of a narrower integer */
    bool fills_with_ones; /* above a narrower float */
} keel_saved_register;

/* The rest of such a thread's state, for keel/trap.h. */
typedef struct keel_context_hooks {
    /* `reg` is in the port's numbering, and sp has no bytes. `type` is i32, i64, f32 or f64. */
    keel_saved_register (*find_register)(void *context, uint32_t reg, keel_type type);
    /* The end of the instruction at `pc`, which is one of the port's that touch memory. */
    keel_addr (*after_access)(keel_addr pc);
    /* Where there are register windows, gives the caller back the registers that it passed. */
    void (*close_window)(void *context);
} keel_context_hooks;

typedef struct keel_fault {
    keel_fault_kind kind;
    keel_addr address; /* of the access, for a memory fault. Some machines give only its page */
    keel_addr pc;      /* a listener that takes the fault sets where the thread resumes */
    keel_addr sp;      /* with no bias. On a host with no port, pc and sp are 0 and cannot be set */
    keel_addr link;    /* the link register, or 0 on a machine with none */
    /* On a machine with register windows, where the faulting function's is saved. Its callers' are
     * on the stack. A listener that changes `sp` leaves there the window that the thread resumes
     * with. */
    keel_addr window;
    /* Where bits of a function pointer choose the instruction set, they do so in `pc` too. These
     * are the ones that were set at the fault: a plain address needs them to resume in the same
     * set. */
    keel_addr pc_mode;
    /* The other way to take a fault, which every host has. The handler unblocks the signal and
     * calls this, which leaves by longjmp or a switch. */
    void (*escape)(void *arg);
    void *escape_arg;
    const keel_context_hooks *hooks; /* NULL if a simulator offers none */
    void *context;
} keel_fault;

/* Runs in a signal handler, and must return. True takes the fault. A signal that was sent, as by
 * kill, is no fault and reaches no listener. */
typedef bool keel_fault_listener(keel_fault *fault, void *user);

enum {
    KEEL_MAX_FAULT_LISTENERS = 128
};

/* Adding the same pair again only counts it. These calls are thread-safe, but not for a listener to
 * make. Once a pair's last keel_fault_unlisten returns, no thread is running it. The handlers stay
 * installed, so one that the program installs later must pass on the faults that it does not know.
 *
 * `user` stays the caller's. KEEL_LIMIT for a listener too many, KEEL_INVALID for NULL, and
 * KEEL_SYSTEM or KEEL_NO_MEMORY if the handlers cannot be installed, and then none is. */
KEEL_API keel_status keel_fault_listen(keel_fault_listener *listener, void *user,
                                       keel_error *error);
KEEL_API void keel_fault_unlisten(keel_fault_listener *listener, void *user);

/* As keel_fault_listen, for a last resort: it hears only what the ordinary listeners decline. */
KEEL_API keel_status keel_fault_listen_last(keel_fault_listener *listener, void *user,
                                            keel_error *error);

/* Gives this thread an alternate signal stack, if it has none, so that listeners still run when its
 * own stack is full. The stack is freed when the thread ends. Fails with KEEL_NO_MEMORY or
 * KEEL_SYSTEM. */
KEEL_API keel_status keel_fault_prepare_thread(keel_error *error);

KEEL_END_DECLS

#endif
