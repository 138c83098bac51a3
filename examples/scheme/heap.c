/* Allocation, and Cheney's copying collector over two spaces.
 *
 * The spaces are large, and cost nothing until they are touched. The limit that starts a collection
 * is well short of a space's end, so C can allocate past it, and generated code need not add the
 * size before it compares. */
#include "threads.h"

#include <keel/vm.h>

#include <string.h>

enum {
    LEAST_ALLOWANCE = 1 << 20, /* of bytes between collections; it suits a cache */
    RELEASE_STEP = 16 << 20,
    POISON = 0xdb, /* as a word, an object that is nowhere */
};

static uintptr_t space, other_space;

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

/* The next collection waits for twice the work of this one, which keeps the total linear. */
static void set_limit(uint64_t work)
{
    const uint64_t wanted =
        state.free - space + (2 * work > LEAST_ALLOWANCE ? 2 * work : LEAST_ALLOWANCE);
    const size_t most = vm.heap_limit / 8 * 7;
    state.limit = vm.stresses_gc ? 0 : space + (wanted < most ? (size_t)wanted : most);
}

void start_heap(void)
{
    space = (uintptr_t)keel_vm_map(2 * vm.heap_limit, KEEL_ACCESS_WRITE, &vm.error);
    require(space);
    other_space = space + vm.heap_limit;
    state.free = space;
    set_limit(0);
}

/* ---- Allocation ---- */

static _Noreturn void run_out(void)
{
    abandon("out of memory: the heap's limit is %zu MiB", vm.heap_limit >> 20);
}

static void *take(size_t size)
{
    /* The last sixteenth is for the one object that generated code makes after its check. */
    const uintptr_t end = space + vm.heap_limit / 16 * 15;
    if (state.free > end || size > end - state.free)
        run_out();
    void *taken = (void *)state.free;
    state.free += aligned(size);
    return taken;
}

void *scratch(size_t count, size_t size)
{
    return memset(take(count * size), 0, count * size);
}

static size_t size_of(scm header)
{
    const size_t length = header >> LENGTH_SHIFT;
    switch (kind_in(header)) {
    case FLONUM:
        return sizeof(flonum);
    case STRING:
        return sizeof header + length * sizeof(uint32_t);
    case NAME:
        return sizeof header + length;
    default:
        return sizeof header + length * sizeof(scm);
    }
}

scm make_object(scm_kind what, size_t length)
{
    if (length > MOST_LENGTH)
        abandon("out of memory: an object has at most %ju elements", (uintmax_t)MOST_LENGTH);
    const scm header = IMMEDIATE(what, length);
    scm *words = scratch(1, size_of(header));
    words[0] = header;
    return (scm)words + TAG_OBJECT;
}

scm make_flonum(double number)
{
    flonum *made = take(sizeof *made);
    *made = (flonum){IMMEDIATE(FLONUM, 0), number};
    return (scm)made + TAG_FLONUM;
}

scm cons(scm first, scm rest)
{
    scm *words = take(2 * sizeof(scm));
    words[0] = first;
    words[1] = rest;
    return (scm)words + TAG_PAIR;
}

scm end_list(list_builder *list, scm tail)
{
    *(list->first == NIL ? &list->first : &words_of(list->last)[1]) = tail;
    return list->first;
}

void append_item(list_builder *list, scm item)
{
    const scm pair = cons(item, NIL);
    end_list(list, pair);
    list->last = pair;
}

scm list_of(const scm *items, size_t count)
{
    scm list = NIL;
    while (count > 0)
        list = cons(items[--count], list);
    return list;
}

intptr_t list_length(scm list)
{
    intptr_t length = 0;
    for (scm laggard = list; is(PAIR, list);) {
        list = cdr(list);
        if (++length % 2 == 0 && (laggard = cdr(laggard)) == list)
            return -1;
    }
    return list == NIL ? length : -1;
}

/* ---- Collection ---- */

static bool points_into(uintptr_t start, scm x)
{
    return is_pointer(x) && x - start < vm.heap_limit;
}

/* An object that has been copied starts with a pointer to its copy. What lies in neither space is
 * an image's, and stays. */
static inline scm forward(scm x)
{
    if (!points_into(other_space, x))
        return x;
    scm *old = words_of(x);
    if (points_into(space, old[0]))
        return old[0];
    scm *copy = (scm *)state.free;
    if ((x & TAG_MASK) == TAG_PAIR) {
        copy[0] = old[0];
        copy[1] = old[1];
        state.free += 2 * sizeof(scm);
    } else {
        memcpy(copy, old, size_of(old[0]));
        state.free += aligned(size_of(old[0]));
    }
    return old[0] = (scm)copy + (x & TAG_MASK);
}

void trace(scm *root)
{
    *root = forward(*root);
}

static keel_addr forward_ref(keel_addr ref, void *unused)
{
    (void)unused;
    return forward((scm)ref);
}

/* A needless store would copy a page of the file. */
static void trace_image_slot(void *unused, void *slot)
{
    (void)unused;
    if (points_into(other_space, *(scm *)slot))
        trace(slot);
}

void trace_stack(const keel_anchor *anchor)
{
    require(keel_visit_stack(anchor, forward_ref, NULL, &vm.error) == KEEL_OK);
}

/* Returns about how many bytes it looked at. */
static uint64_t trace_roots(void)
{
    trace(&vm.symbols);
    trace(&vm.routines);
    trace(&vm.pending);
    trace(&state.raise);
    trace(&state.failure);
    require(keel_visit_heap(vm.code, forward_ref, NULL, &vm.error) == KEEL_OK);
    if (!vm.image)
        return trace_threads();
    keel_image_each_slot(vm.image, trace_image_slot, NULL);
    return trace_threads() + keel_image_segment(vm.image, KEEL_SEGMENT_MUTABLE).size;
}

static bool is_header(scm word)
{
    return (word & TAG_MASK) == TAG_IMMEDIATE && kind_in(word) < CHARACTER;
}

static void trace_copies(void)
{
    for (uintptr_t next = space; next < state.free;) {
        scm *words = (scm *)next;
        if (!is_header(words[0])) {
            trace(&words[0]);
            trace(&words[1]);
            next += 2 * sizeof(scm);
            continue;
        }
        if (kind_in(words[0]) >= VECTOR)
            for (size_t i = 1; i <= words[0] >> LENGTH_SHIFT; i++)
                trace(&words[i]);
        next += aligned(size_of(words[0]));
    }
}

/* Gives back the pages of the old space that the program is unlikely to need again soon. */
static void release_old_space(size_t used)
{
    const size_t kept = ((state.limit - space) / RELEASE_STEP + 1) * RELEASE_STEP;
    if (vm.stresses_gc)
        memset((void *)other_space, POISON, used);
    else if (used / 2 > kept)
        keel_vm_discard((void *)(other_space + kept), used - kept);
}

scm collect(scm kept)
{
    const uintptr_t old_space = space;
    const size_t used = state.free - old_space;
    state.free = space = other_space;
    other_space = old_space;
    vm.collections++;

    trace(&kept);
    const uint64_t root_bytes = trace_roots();
    trace_copies();
    set_limit(root_bytes + (state.free - space));
    release_old_space(used);
    return kept;
}

scm make_room(scm kept)
{
    kept = collect(kept);
    if (state.free - space > vm.heap_limit / 4 * 3)
        run_out();
    return kept;
}
