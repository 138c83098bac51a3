/* How a fault in one of the interpreter's own loads and stores becomes a trap.
 *
 * Each guarded access notes, in a section of its own, where its instructions are and where to go if
 * one of them faults. The listener then changes only the pc. So nothing is kept by thread or by
 * stack, a guard costs no instruction, and a fault anywhere else is left alone.
 *
 * A host with no port cannot read the pc. There a thread notes that it is in an access, and the
 * listener leaves by a long jump. */
#ifndef KEEL_IR_INTERP_GUARD_H
#define KEEL_IR_INTERP_GUARD_H

#include <keel/fault.h>

#ifdef KEEL_HOST_PROCESSOR /* which only a host with no port defines */

#include <setjmp.h>

/* Where a fault of this thread lands; NULL for nowhere. It is a call, as a fiber may change
 * threads.
 */
void keel_guard_with(jmp_buf *landing);

#define KEEL_GUARDED(access, landing) \
    do {                              \
        keel_guard_with(landing);     \
        access;                       \
        keel_guard_with(NULL);        \
    } while (0)

#else

typedef struct keel_guarded_span {
    uintptr_t start;
    uintptr_t end;
    uintptr_t landing;
} keel_guarded_span;

/* Runs `access`, which is straight-line code that calls nothing and touches memory as volatile. On
 * a fault it goes to `landing`, where no variable may be read: registers are as the fault left
 * them. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a label takes none. */
#define KEEL_GUARDED(access, landing)                      \
    do {                                                   \
        __asm__ volatile("771:" ::: "memory");             \
        access;                                            \
        __asm__ goto("772:\n"                              \
                     ".pushsection keel_guards, \"awR\"\n" \
                     ".balign %c0\n"                       \
                     ".dc.a 771b, 772b, %l1\n"             \
                     ".popsection"                         \
                     :                                     \
                     : "i"(sizeof(uintptr_t))              \
                     : "memory"                            \
                     : landing);                           \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

/* A keel_fault_listener's work, for the interpreter. */
bool keel_interp_take_fault(keel_fault *fault);

#endif
