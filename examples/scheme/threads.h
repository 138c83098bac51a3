/* Green threads, each on a fiber. The first is the main thread, which reads and compiles. */
#ifndef SCHEME_THREADS_H
#define SCHEME_THREADS_H

#include "vm.h"

#include <keel/fiber.h>

#include <setjmp.h>

typedef struct thread {
    keel_fiber *fiber;
    scm object;  /* what the program holds */
    scm extents; /* its escapes, winds and handlers: see library.scm */
    scm held;    /* what a primitive keeps over a switch */
    jmp_buf *recovery;
    const char *interruption; /* why it must abandon what it is doing, or NULL */
    size_t stack_used;        /* when it was last switched out */
    bool is_ready;
    struct thread *next_ready;
    struct thread *next; /* among all that have not finished */
    struct thread **link;
} thread;

/* NULL before the main thread starts, and after it ends. */
extern thread *running, *main_thread;

/* Returns when `body` does, whatever other threads are doing. */
void run_main_thread(keel_fiber_entry *body, void *argument);

/* Has Ctrl-C interrupt the main thread, and not end the process. */
void catch_interrupts(void);
void forget_interrupts(void);

/* What a poll calls. It may switch threads, so objects may move. */
void answer_poll(void);

/* Gives back the memory of the running thread's stack, below its present frame. */
void trim_stack(void);

/* Returns the bytes of stack in use. */
uint64_t trace_threads(void);

/* A list of the threads that have not finished, but for the running one. */
scm other_threads(void);

scm thread_name(scm object);

#endif
