/* The switch on the C library's contexts. Those carry a signal mask and floating-point controls,
 * which in Keel stay with the OS thread, so each switch hands the current ones over. */
#include <keel/host_ctx.h>

#include <fenv.h>
#include <signal.h>

/* What a thread does on being resumed. */
typedef struct arrival {
    keel_ctx_helper *helper;
    keel_ctx *from;
    void *a0;
    void *a1;
} arrival;

struct keel_ctx {
    ucontext_t machine;
    fenv_t controls; /* for the helper: the thread's own, until a switch overwrites them */
    volatile bool resumed;
    arrival arrival;
};

typedef struct first_frame {
    keel_ctx ctx;
    keel_ctx_entry *entry;
    void *arg;
} first_frame;

static __attribute__((noreturn)) void jump(keel_ctx *to, arrival next)
{
    to->arrival = next;
    to->resumed = true;
    setcontext(&to->machine);
    __builtin_trap();
}

static void *arrive(const keel_ctx *self)
{
    const arrival *now = &self->arrival;
    fesetenv(&self->controls);
    return now->helper ? now->helper(now->from, now->a0, now->a1) : NULL;
}

static __attribute__((noinline)) void *suspend(keel_ctx *to, keel_ctx_helper *helper, void *a0,
                                               void *a1)
{
    keel_ctx self = {.resumed = false};
    fegetenv(&self.controls);
    getcontext(&self.machine);
    if (self.resumed)
        return arrive(&self);
    to->controls = self.controls;
    to->machine.uc_sigmask = self.machine.uc_sigmask;
    jump(to, (arrival){helper, &self, a0, a1});
}

void *keel_host_switch_lean(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    /* The caller's registers go into this frame, so that they lie above the keel_ctx. */
    __builtin_unwind_init();
    keel_ctx_anything_may_run();
    void *volatile result = suspend(to, helper, a0, a1);
    return result;
}

void *keel_host_switch(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    fenv_t own;
    fegetenv(&own);
    void *result = keel_host_switch_lean(to, helper, a0, a1);
    fesetenv(&own);
    return result;
}

static __attribute__((noreturn)) void leave(keel_ctx *to, arrival next)
{
    pthread_sigmask(SIG_BLOCK, NULL, &to->machine.uc_sigmask);
    jump(to, next);
}

void keel_host_abort(keel_ctx *to, keel_ctx_helper *helper, void *a0, void *a1)
{
    keel_ctx_anything_may_run();
    fegetenv(&to->controls);
    leave(to, (arrival){helper, NULL, a0, a1});
}

/* makecontext passes only ints. */
static void start_thread(unsigned high, unsigned low)
{
    const first_frame *frame = (const first_frame *)(uintptr_t)((uint64_t)high << 32 | low);
    frame->entry(frame->arg, arrive(&frame->ctx));
    __builtin_trap();
}

/* Apart, because the compiler cannot know that this getcontext returns only once. */
static __attribute__((noinline)) bool initialise(ucontext_t *machine)
{
    return getcontext(machine) == 0;
}

keel_ctx *keel_host_first_frame(void *top, keel_ctx_entry *entry, void *arg)
{
    first_frame *frame = (first_frame *)top - 1;
    *frame = (first_frame){.entry = entry, .arg = arg};
    ucontext_t *machine = &frame->ctx.machine;
    if (!initialise(machine))
        return NULL;
    /* Only the upper end of this matters. */
    machine->uc_stack.ss_sp = (uint8_t *)top - KEEL_HOST_SMALLEST_STACK;
    machine->uc_stack.ss_size = KEEL_HOST_SMALLEST_STACK - sizeof *frame;
    uint64_t address = (uintptr_t)frame;
    makecontext(machine, (void (*)(void))start_thread, 2, (unsigned)(address >> 32),
                (unsigned)address);
    return &frame->ctx;
}

/* A signal handler may start with other controls than the fault had, so `to` keeps its own. */
static void leave_handler(void *to)
{
    leave(to, (arrival){0});
}

void keel_host_resume_after_fault(keel_fault *fault, keel_ctx *to)
{
    fault->escape = leave_handler;
    fault->escape_arg = to;
}
