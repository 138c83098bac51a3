/* Boost.Context's side of the ctx suite: its raw switches, and its fibers. */
#include "switches.h"

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <array>

using boost::context::fiber;
using boost::context::detail::fcontext_t;
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::ontop_fcontext;
using boost::context::detail::transfer_t;

static fcontext_t make_on_reused_stack(void (*entry)(transfer_t))
{
    alignas(64) static std::array<char, SWITCH_STACK_SIZE> stack;
    return make_fcontext(stack.data() + stack.size(), stack.size(), entry);
}

static transfer_t pass_context(transfer_t from)
{
    return from;
}

KEEL_INLINE void by_jump(fcontext_t *other)
{
    *other = jump_fcontext(*other, nullptr).fctx;
}

KEEL_INLINE void by_ontop(fcontext_t *other)
{
    *other = ontop_fcontext(*other, nullptr, pass_context).fctx;
}

SWITCH_DEEP(by_jump_from_deep, by_jump, fcontext_t *)
SWITCH_DEEP(by_ontop_from_deep, by_ontop, fcontext_t *)

template <void (*go_back)(fcontext_t *)> static void answer(transfer_t first)
{
    for (fcontext_t other = first.fctx;;) {
        ++*static_cast<uintptr_t *>(first.data);
        go_back(&other);
    }
}

/* Only a jump can start a thread. */
template <void (*go)(fcontext_t *), void (*go_back)(fcontext_t *)>
static uintptr_t drive(uintptr_t count)
{
    uintptr_t rounds = 0;
    fcontext_t other = jump_fcontext(make_on_reused_stack(answer<go_back>), &rounds).fctx;
    for (uintptr_t i = 1; i < count; i++)
        go(&other);
    return rounds;
}

uintptr_t boost_ontop_pingpong(uintptr_t count)
{
    return drive<by_ontop, by_ontop>(count);
}

uintptr_t boost_jump_pingpong(uintptr_t count)
{
    return drive<by_jump, by_jump>(count);
}

uintptr_t boost_ontop_deep(uintptr_t count)
{
    return drive<by_ontop, by_ontop_from_deep>(count);
}

uintptr_t boost_jump_deep(uintptr_t count)
{
    return drive<by_jump, by_jump_from_deep>(count);
}

uintptr_t boost_create(uintptr_t count)
{
    uintptr_t rounds = 0;
    for (uintptr_t i = 0; i < count; i++)
        jump_fcontext(make_on_reused_stack(answer<by_jump>), &rounds);
    return rounds;
}

KEEL_INLINE void by_resume(fiber *other)
{
    *other = std::move(*other).resume();
}

SWITCH_DEEP(by_resume_from_deep, by_resume, fiber *)

template <void (*go_back)(fiber *)> static uintptr_t drive_fiber(uintptr_t count)
{
    uintptr_t rounds = 0;
    fiber other([&rounds](fiber &&caller) {
        while (++rounds)
            go_back(&caller);
        return std::move(caller);
    });
    for (uintptr_t i = 0; i < count; i++)
        by_resume(&other);
    return rounds;
}

uintptr_t boost_fiber_pingpong(uintptr_t count)
{
    return drive_fiber<by_resume>(count);
}

uintptr_t boost_fiber_deep(uintptr_t count)
{
    return drive_fiber<by_resume_from_deep>(count);
}

uintptr_t boost_fiber_create(uintptr_t count)
{
    static boost::context::pooled_fixedsize_stack pool(SWITCH_STACK_SIZE);
    uintptr_t rounds = 0;
    for (uintptr_t i = 0; i < count; i++) {
        fiber(std::allocator_arg, pool, [&rounds](fiber &&caller) {
            ++rounds;
            return std::move(caller);
        }).resume();
    }
    return rounds;
}

/* Whoever is resumed gets the fiber that resumed it, and puts that in the place that it `left`. The
 * last place is for the thread that starts the ring. */
struct ring {
    std::array<fiber, RING_SIZE + 1> places;
    size_t left = 0;
    uintptr_t rounds = 0;
    uintptr_t goal = 0;
};

KEEL_INLINE void pass(ring *r, size_t from, size_t to)
{
    r->left = from;
    fiber previous = std::move(r->places[to]).resume();
    r->places[r->left] = std::move(previous);
}

static ring *make_ring()
{
    auto *r = new ring;
    for (size_t i = 0; i < RING_SIZE; i++) {
        boost::context::protected_fixedsize_stack guarded(SWITCH_STACK_SIZE);
        r->places[i] = fiber(std::allocator_arg, guarded, [r, i](fiber &&previous) {
            const size_t next = (i + 1) % RING_SIZE;
            r->places[r->left] = std::move(previous);
            while (r->goal)
                pass(r, i, ++r->rounds == r->goal ? size_t{RING_SIZE} : next);
            return fiber();
        });
    }
    return r;
}

uintptr_t boost_fiber_ring(uintptr_t count)
{
    static ring *const r = make_ring();
    r->rounds = 0;
    r->goal = count;
    pass(r, RING_SIZE, 0);
    return r->rounds;
}
