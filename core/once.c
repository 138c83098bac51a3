/* While a start is under way, the state is the id of the process that is making it. So the child of
 * a fork does not wait for a thread that it lacks. */
#include <keel/once.h>

#include <sched.h>
#include <unistd.h>

enum {
    UNDONE = 0,
    DONE = -1,
};

int keel_do_once(keel_once *once, int (*start)(void))
{
    for (int32_t state; (state = __atomic_load_n(&once->state, __ATOMIC_ACQUIRE)) != DONE;) {
        const int32_t process = getpid();
        if (state == process) {
            sched_yield();
        } else if (__atomic_compare_exchange_n(&once->state, &state, process, false,
                                               __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            const int failure = start();
            __atomic_store_n(&once->state, failure ? UNDONE : DONE, __ATOMIC_RELEASE);
            return failure;
        }
    }
    return 0;
}
