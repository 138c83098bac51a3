/* Each thread's alternate signal stack. */
#include <keel/fault.h>

#include "system_error.h"

#include <keel/once.h>
#include <keel/vm.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>

/* Multiples of any page size. The program's own handlers run here too, so there is room to spare.
 */
enum {
    GUARD_SIZE = 64 * 1024,
    STACK_SIZE = 256 * 1024,
};

static pthread_key_t mapping_key;
static _Thread_local bool prepared;

static void release(void *mapping)
{
    stack_t current;
    const stack_t none = {.ss_flags = SS_DISABLE};
    prepared = false;
    /* Disabling fails if the thread is ending inside a handler, and then the stack must stay. */
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == (uint8_t *)mapping + GUARD_SIZE &&
        sigaltstack(&none, NULL) != 0)
        return;
    keel_vm_unmap(mapping, GUARD_SIZE + STACK_SIZE);
}

static int create_key(void)
{
    return pthread_key_create(&mapping_key, release);
}

/* Returns 0, or an errno after releasing the mapping. */
static int adopt(uint8_t *mapping)
{
    static keel_once once;
    const stack_t stack = {.ss_sp = mapping + GUARD_SIZE, .ss_size = STACK_SIZE};
    int failure = keel_do_once(&once, create_key);
    if (!failure)
        failure = sigaltstack(&stack, NULL) ? errno : pthread_setspecific(mapping_key, mapping);
    if (failure)
        release(mapping);
    return failure;
}

keel_status keel_fault_prepare_thread(keel_error *error)
{
    if (KEEL_LIKELY(prepared))
        return KEEL_OK;
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || (current.ss_flags & SS_DISABLE)) {
        uint8_t *mapping = keel_vm_map_stack(GUARD_SIZE, STACK_SIZE, NULL);
        int failure = mapping ? adopt(mapping) : ENOMEM;
        if (failure)
            return keel_fail_errno(error, failure, "cannot give this thread a signal stack");
    }
    prepared = true;
    return KEEL_OK;
}
