/* The bounds of the stack that an OS thread was started on. */
#include <keel/vm.h>

#include "system_error.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Kernels and emulators keep at least this much free for the first thread's stack. */
    USUAL_LIMIT = 8 << 20,
    KERNEL_WORD = 8, /* at most */
};

typedef struct bounds {
    uintptr_t base;
    size_t size;
} bounds;

/* Returns 0, or an errno. */
static int ask_library(bounds *stack)
{
    pthread_attr_t attributes;
    const int failure = pthread_getattr_np(pthread_self(), &attributes);
    if (!failure) {
        void *base = NULL;
        pthread_attr_getstack(&attributes, &base, &stack->size);
        pthread_attr_destroy(&attributes);
        stack->base = (uintptr_t)base;
    }
    return failure;
}

/* The kernel ends the first thread's stack with the program's name and a word of zeros. */
static uintptr_t end_of_name(void)
{
    const char *name = (const char *)getauxval(AT_EXECFN);
    return name ? (uintptr_t)name + strlen(name) + 1 : 0;
}

/* A dynamic linker that is run as a program names an argument instead, which is lower. */
static bool is_at_top(uintptr_t end)
{
    const uintptr_t gap = (uintptr_t)keel_align_up(end, keel_vm_page_size()) - end;
    return end && gap > 0 && gap <= KERNEL_WORD && *(const char *)end == '\0';
}

/* Its size is 0 on any other thread. */
static bounds infer_first_stack(uintptr_t end)
{
    struct rlimit limit;
    if (gettid() != getpid() || !end || getrlimit(RLIMIT_STACK, &limit) != 0)
        return (bounds){0};
    const uintptr_t page = keel_vm_page_size();
    const uintptr_t top = (uintptr_t)keel_align_up(end, page);
    const size_t size = limit.rlim_cur < top ? (size_t)limit.rlim_cur & -page : top;
    return (bounds){top - size, size};
}

/* For the first thread the C library reads /proc/self/maps, which is slow, and which it cannot do
 * without /proc, nor in a static program on some machines. */
static int find_stack(bounds *stack)
{
    const uintptr_t end = end_of_name();
    const bounds inferred = infer_first_stack(end);
    const bool is_sure = (uintptr_t)__builtin_frame_address(0) - inferred.base < inferred.size &&
                         inferred.size <= USUAL_LIMIT && is_at_top(end);
    const int failure = is_sure ? 0 : ask_library(stack);
    if (is_sure || failure)
        *stack = inferred;
    return stack->size ? 0 : failure;
}

keel_status keel_vm_thread_stack(void **base, size_t *size, keel_error *error)
{
    static _Thread_local bounds known;
    const int failure = known.size ? 0 : find_stack(&known);
    if (failure)
        return keel_fail_errno(error, failure, "cannot find this thread's stack");
    *base = (void *)known.base;
    *size = known.size;
    return KEEL_OK;
}
