/* The cases of the ctx suite. Each does `count` rounds and returns how many it saw completed. */
#ifndef BENCH_SWITCHES_H
#define BENCH_SWITCHES_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

enum {
    SWITCH_STACK_SIZE = 64 * 1024,
    SWITCH_DEPTH = 4,
    RING_SIZE = 10000,
};

typedef uintptr_t switch_case(uintptr_t count);

/* A round is a switch there and one back. In the deep cases, the way back starts SWITCH_DEPTH calls
 * down, and the calls return before the next. */
switch_case raw_pingpong, raw_pingpong_lean, raw_deep_lean, fiber_pingpong, fiber_deep;
switch_case boost_ontop_pingpong, boost_jump_pingpong, boost_ontop_deep, boost_jump_deep;
switch_case boost_fiber_pingpong, boost_fiber_deep;

/* A round makes a thread, runs it to its end and disposes of it. */
switch_case raw_create, fiber_create, boost_create, boost_fiber_create;

/* A round is one switch, from a member of a ring to the next. The count is a multiple of RING_SIZE,
 * and the first call makes the ring. */
switch_case fiber_ring, boost_fiber_ring;

/* Defines `name(arg)`, which calls `innermost(arg)` from SWITCH_DEPTH real calls down. */
#define SWITCH_LEVEL(name, inner, type)                  \
    static __attribute__((noinline)) void name(type arg) \
    {                                                    \
        inner(arg);                                      \
        __asm__ volatile("");                            \
    }
#define SWITCH_DEEP(name, innermost, type)  \
    SWITCH_LEVEL(name##_4, innermost, type) \
    SWITCH_LEVEL(name##_3, name##_4, type)  \
    SWITCH_LEVEL(name##_2, name##_3, type)  \
    SWITCH_LEVEL(name, name##_2, type)

KEEL_END_DECLS

#endif
