/* The bounds of a thread's own stack, against the C library's. */
#include <keel/vm.h>

#include <criterion/criterion.h>

#include <pthread.h>

static void *compare_bounds(void *unused)
{
    void *base = NULL, *known_base = NULL;
    size_t size = 0, known_size = 0;
    cr_assert_eq(keel_vm_thread_stack(&base, &size, NULL), KEEL_OK);
    cr_assert_lt((uintptr_t)__builtin_frame_address(0) - (uintptr_t)base, size);

    /* In a static program it may not know. It leaves out the first thread's arguments. */
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &known_base, &known_size);
        pthread_attr_destroy(&attributes);
        cr_assert(base >= known_base &&
                  (uint8_t *)base + size >= (uint8_t *)known_base + known_size);
        cr_assert_leq((uintptr_t)base - (uintptr_t)known_base, keel_vm_page_size());
    }
    return unused;
}

Test(thread_stack, is_where_the_c_library_says_on_the_first_thread_and_on_another)
{
    compare_bounds(NULL);
    pthread_t other;
    cr_assert(!pthread_create(&other, NULL, compare_bounds, NULL) && !pthread_join(other, NULL));
}
