/* Whether this processor runs what is compiled with the KEEL_WIDE_FLAGS of target.cmake. */
#ifndef KEEL_X86_WIDE_VECTORS_H
#define KEEL_X86_WIDE_VECTORS_H

#include <stdbool.h>
#include <sys/platform/x86.h>

/* The C library has asked already, and under a hypervisor each CPUID costs microseconds. */
static inline bool keel_host_has_wide_vectors(void)
{
    return CPU_FEATURE_ACTIVE(AVX2);
}

#endif
