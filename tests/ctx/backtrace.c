/* Walks up a new thread's stack end at its entry, whatever junk lies beyond. */
#include "pair.h"

#include <keel/fiber.h>
#include <keel/machine.h>

#include <criterion/criterion.h>

#include <unwind.h>

TestSuite(backtrace, .timeout = 60);

#ifdef __ARM_EABI_UNWINDER__
/* ARM's unwinder does not show the frame that has no caller, and reports reaching it as a failure.
 */
#define END_OF_STACK _URC_FAILURE
#define LAST_FRAMES 0
#define THUMB_BIT 1
#else
#define END_OF_STACK _URC_END_OF_STACK
#define LAST_FRAMES 1
#define THUMB_BIT 0
#endif

/* Under the C library's contexts lie a few more frames: its own, and those of the switch. */
#ifdef KEEL_HOST_USES_UCONTEXT
#define EXTRA_FRAMES 2
#else
#define EXTRA_FRAMES 0
#endif

enum {
    TOO_MANY_FRAMES = 100
};

typedef struct walk {
    int frames;
    uintptr_t function; /* to look for */
    int frames_to_function;
    bool ended;
} walk;

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *user)
{
    walk *w = user;
    if (_Unwind_GetIP(frame) == 0)
        return _URC_NO_REASON;
    w->frames++;
    if (_Unwind_GetRegionStart(frame) == (w->function & ~(uintptr_t)THUMB_BIT))
        w->frames_to_function = w->frames;
    return w->frames < TOO_MANY_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static NOINLINE void unwind(walk *w)
{
    w->ended = _Unwind_Backtrace(visit, w) == END_OF_STACK;
}

static void unwind_on_request(void *p, void *w)
{
    for (;;) {
        unwind(w);
        w = yield(p, NULL);
    }
}

Test(backtrace, unwinding_stops_just_above_the_entry)
{
    pair p;
    pair_start(&p, unwind_on_request);
    for (int round = 0; round < 2; round++) {
        walk w = {.function = (uintptr_t)unwind_on_request};
        resume(&p, &w);
        cr_assert(w.ended && w.frames_to_function > 0);
        cr_assert_geq(w.frames, w.frames_to_function + LAST_FRAMES);
        cr_assert_leq(w.frames, w.frames_to_function + LAST_FRAMES + EXTRA_FRAMES);
    }
}

static void *unwind_in_fiber(void *unused, void *w)
{
    do
        unwind(w);
    while (keel_fiber_yield(NULL, &w, NULL) == KEEL_OK);
    return unused;
}

Test(backtrace, unwinding_stops_at_a_fibers_base)
{
    keel_fiber *fiber = keel_fiber_new(NULL, unwind_in_fiber, NULL, NULL);
    for (int round = 0; round < 2; round++) {
        walk w = {.function = (uintptr_t)unwind_in_fiber};
        cr_assert_eq(keel_fiber_resume(fiber, &w, NULL, NULL), KEEL_OK);
        cr_assert(w.ended && w.frames_to_function > 0);
        cr_assert_leq(w.frames, w.frames_to_function + 1 + LAST_FRAMES + EXTRA_FRAMES);
    }
    keel_fiber_free(fiber, NULL);
}

static void *park_and_unwind(keel_ctx *from, void *slot, void *w)
{
    unwind(w);
    return park(from, slot, NULL);
}

static void come_back_unwinding(void *arg, void *first)
{
    (void)first;
    pair *p = arg;
    void *w = yield(p, NULL);
    keel_ctx_abort(p->main, park_and_unwind, &p->partner, w);
}

Test(backtrace, unwinding_from_a_helper_stops_at_the_switch)
{
    pair p;
    pair_start(&p, come_back_unwinding);
    walk walks[] = {{.function = (uintptr_t)park_and_unwind},
                    {.function = (uintptr_t)park_and_unwind}};
    keel_ctx_switch(p.partner, park_and_unwind, &p.main, &walks[0]);
    resume(&p, &walks[1]);
    for (size_t i = 0; i < KEEL_COUNT(walks); i++) {
        cr_assert(walks[i].ended && walks[i].frames_to_function > 0);
#ifndef KEEL_HOST_USES_UCONTEXT /* whose helper is an ordinary call of the resumed thread */
        cr_assert_eq(walks[i].frames, walks[i].frames_to_function + LAST_FRAMES);
#endif
    }
}

/* Where a frame keeps its caller's frame pointer, which differs by machine and by compiler. */
static int link_index;

/* Inverted, so that no register that a frame saves holds it by chance. */
static volatile uintptr_t known_frame;

/* An odd link has the bias of a stack that is addressed from below. */
static NOINLINE __attribute__((no_sanitize("address"))) void *const *
callers_frame(void *const *frame)
{
    keel_host_flush_windows();
    const uintptr_t link = (uintptr_t)frame[link_index];
    return (void *const *)(link % 2 ? link + 2047 : link);
}

static NOINLINE bool links_from_a_small_frame(void)
{
    return ~(uintptr_t)callers_frame(__builtin_frame_address(0)) == known_frame;
}

static NOINLINE bool links_from_a_large_frame(void)
{
    volatile uintptr_t room[40];
    for (size_t i = 0; i < KEEL_COUNT(room); i++)
        room[i] = 0;
    return ~(uintptr_t)callers_frame(__builtin_frame_address(0)) == known_frame && !room[0];
}

static NOINLINE bool find_link(void)
{
    known_frame = ~(uintptr_t)__builtin_frame_address(0);
    for (link_index = -2; link_index < 16; link_index++) {
        if (links_from_a_small_frame() && links_from_a_large_frame())
            return true;
    }
    return false;
}

static NOINLINE void follow_frame_pointers(const pair *p, walk *w)
{
    void *const *frame = __builtin_frame_address(0);
    for (; (uintptr_t)frame - (uintptr_t)p->stack < PARTNER_STACK_SIZE;
         frame = callers_frame(frame))
        w->frames++;
    w->ended = frame == NULL;
}

static void follow_on_request(void *p, void *w)
{
    for (;;) {
        follow_frame_pointers(p, w);
        w = yield(p, NULL);
    }
}

Test(backtrace, chain_of_frame_pointers_ends_with_the_entry)
{
#ifdef KEEL_HOST_USES_UCONTEXT
    cr_skip_test("makecontext does not clear the frame pointer");
#endif
    if (!find_link())
        cr_skip_test("this compiler's frames form no chain here");
    pair p;
    pair_start(&p, follow_on_request);
    for (int round = 0; round < 2; round++) {
        walk w = {0};
        resume(&p, &w);
        cr_assert(w.ended);
        cr_assert_eq(w.frames, 2);
    }
}
