/* A stand-in for a system that refuses some of the calls that give executable memory. */
#ifndef KEEL_TEST_POLICY_H
#define KEEL_TEST_POLICY_H

#include <keel/machine.h>

typedef struct test_policy {
    bool refuses_memfd;
    bool refuses_executable_mmap;
    bool refuses_executable_mprotect;
    bool has_no_shared_memory;
    /* Makes the library's trial rewrite look unnoticed, as it is under an emulator. */
    bool misses_rewrites;

    unsigned writable_and_executable_requests;
    unsigned executable_remaps;
    keel_range flushed; /* what keel_host_flush_code was last given */
    keel_range cleared; /* what the compiler's run time was, on a machine that needs it */
} test_policy;

extern test_policy policy;

#endif
