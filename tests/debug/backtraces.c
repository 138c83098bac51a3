/* The C library's backtrace, from below generated frames. */
#include "fixture.h"

#include <keel/move.h>

#include <execinfo.h>
#include <stdio.h>

static void *trace[32];
static int trace_size;

static void take_trace(void)
{
    trace_size = backtrace(trace, KEEL_COUNT(trace));
    __asm__ volatile(""); /* not a tail call */
}

/* The generated frames, and then "C" if the trace gets back to this function's caller. */
static __attribute__((noinline)) const char *frames_of(keel_heap *heap, keel_addr outer)
{
    static char text[128];
    ((outer_function *)(uintptr_t)outer)(zeros, 0);
    const uintptr_t back = (uintptr_t)__builtin_return_address(0);
    size_t length = 0;
    text[0] = '\0';
    for (int i = 0; i < trace_size && length < sizeof text; i++) {
        keel_function_info info;
        /* Some machines give a call's own address, or a mode in the lowest bit. */
        if (keel_heap_lookup(heap, (uintptr_t)trace[i], &info))
            length += (size_t)snprintf(text + length, sizeof text - length, "%s ", info.name);
        else if ((uintptr_t)trace[i] - back + 1 <= 9)
            length += (size_t)snprintf(text + length, sizeof text - length, "C");
    }
    return text;
}

#define WHOLE_TRACE "assembled large wider outer C"

Test(backtraces, pass_through_every_kind_of_frame)
{
    keel_heap *heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_UNWINDER});
    const char *frames = frames_of(heap, chain_in(heap, KEEL_TIER_FAST, take_trace, NULL).outer);
    cr_expect_str_eq(frames, WHOLE_TRACE, "%s", frames);
    keel_heap_free(heap);
}

Test(backtraces, pass_through_code_from_an_image)
{
    keel_image *image = chain_image(take_trace);
    keel_heap *heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_UNWINDER});
    cr_assert_eq(keel_heap_adopt_shelf(heap, keel_image_shelf(image), NULL), KEEL_OK);
    const char *frames = frames_of(heap, keel_image_root(image, "outer"));
    cr_expect_str_eq(frames, WHOLE_TRACE, "%s", frames);
    keel_heap_free(heap);
    keel_image_unload(image);
}

Test(backtraces, follow_code_that_moves_and_code_that_replaces_other_code)
{
    enum {
        HALF = 1 << 16
    };
    require_port();
    keel_space *space = keel_host_space();
    keel_code_block block;
    cr_assert_eq(space->map_code(space, 2 * (size_t)HALF, &block, NULL), KEEL_OK);
    keel_heap *heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_UNWINDER});
    /* Each move is by a distance at which rows that were left behind would be wrong. */
    for (keel_addr distance = 64; distance <= HALF; distance *= 32) {
        const chain placed = chain_in(heap, KEEL_TIER_FAST, take_trace, &block);
        cr_expect_str_eq(frames_of(heap, placed.outer), WHOLE_TRACE);
        keel_move move = {placed.compiled, &block, block.address + distance, 0};
        keel_error error;
        cr_assert_eq(keel_heap_move(heap, &move, 1, NULL, 0, &error), KEEL_OK, "%s", error.message);
        cr_expect_str_eq(frames_of(heap, placed.outer + distance), WHOLE_TRACE);
        keel_code_free(placed.compiled);
        keel_code_free(placed.assembled);
    }
    keel_heap_free(heap);
    space->unmap_code(space, &block);
}
