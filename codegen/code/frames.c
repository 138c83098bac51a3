/* Reading the shapes of frames from the side tables, and finding where a walk starts. */
#include "code/frames.h"

#include <keel/vm.h>

/* `within` is an address in the function. False if that is not in machine code. */
static bool read_shape(const keel_heap *heap, keel_addr within, keel_addr pc,
                       keel_frame_shape *shape)
{
    keel_function function;
    if (!keel_function_at(heap, within, &function) || function.code->interpreted)
        return false;
    const uint32_t usual_depth = keel_column(function.row, KEEL_FUNCTION_DEPTH);
    const uint32_t depth = keel_value_at(function.code, KEEL_TABLE_DEPTHS, pc, usual_depth);
    const uint32_t return_depth = keel_column(function.row, KEEL_FUNCTION_RETURN);
    *shape = (keel_frame_shape){
        .pc = pc,
        .function = function,
        .depth = depth,
        .usual_depth = usual_depth,
        .return_depth = return_depth <= depth ? return_depth : 0,
        .pops = keel_column(function.row, KEEL_FUNCTION_POPS),
        .map = keel_value_at(function.code, KEEL_TABLE_MAPS, pc, KEEL_MAP_EMPTY),
        .is_stub = keel_function_has(&function, KEEL_FUNCTION_IS_STUB),
    };
    return true;
}

/* ---- The memo: the shapes that any walk has met since code last left the heap ---- */

enum {
    MEMO_BITS = 13,
    SHAPE_WORDS = sizeof(keel_frame_shape) / sizeof(uintptr_t),
};

/* Nobody waits for a line: a reader that meets a writer searches the tables instead. */
struct keel_memo_line {
    _Alignas(KEEL_GRANULE) atomic_uintptr_t version; /* odd while it is written, and 0 if empty */
    atomic_uintptr_t departures;                     /* the heap's, at that time */
    atomic_uintptr_t words[SHAPE_WORDS];
};

static const size_t memo_bytes = sizeof(keel_memo_line) << MEMO_BITS;

/* Without the memory, walks are only slower. */
static KEEL_COLD void open_memo(keel_heap *heap)
{
    keel_memo_line *none = NULL;
    keel_memo_line *memo = keel_vm_map(memo_bytes, KEEL_ACCESS_WRITE, NULL);
    if (memo && !atomic_compare_exchange_strong(&heap->memo, &none, memo))
        keel_vm_unmap(memo, memo_bytes);
}

void keel_memo_close(keel_heap *heap)
{
    if (heap->memo)
        keel_vm_unmap(heap->memo, memo_bytes);
}

static bool recall(keel_memo_line *line, uintptr_t departures, keel_addr pc,
                   keel_frame_shape *shape)
{
    const uintptr_t version = atomic_load_explicit(&line->version, memory_order_acquire);
    if (!version || version % 2 ||
        atomic_load_explicit(&line->departures, memory_order_acquire) != departures)
        return false;
#pragma GCC unroll 16
    for (size_t i = 0; i < SHAPE_WORDS; i++) {
        const uintptr_t word = atomic_load_explicit(&line->words[i], memory_order_acquire);
        memcpy((uint8_t *)shape + i * sizeof word, &word, sizeof word);
    }
    return shape->pc == pc && atomic_load_explicit(&line->version, memory_order_relaxed) == version;
}

static void memorise(keel_memo_line *line, uintptr_t departures, const keel_frame_shape *shape)
{
    const uintptr_t version = atomic_fetch_or_explicit(&line->version, 1, memory_order_acquire);
    if (version % 2)
        return;
    uintptr_t words[SHAPE_WORDS];
    memcpy(words, shape, sizeof words);
    atomic_store_explicit(&line->departures, departures, memory_order_release);
    for (size_t i = 0; i < SHAPE_WORDS; i++)
        atomic_store_explicit(&line->words[i], words[i], memory_order_release);
    atomic_store_explicit(&line->version, version + 2, memory_order_release);
}

bool keel_find_shape(const keel_heap *heap, keel_addr pc, keel_frame_shape *shape)
{
    keel_memo_line *memo = atomic_load_explicit(&heap->memo, memory_order_acquire);
    keel_memo_line *line = memo ? &memo[keel_hash_pc(pc, MEMO_BITS)] : NULL;
    const uintptr_t departures = atomic_load_explicit(&heap->departures, memory_order_relaxed);
    if (line && recall(line, departures, pc, shape))
        return true;
    if (!read_shape(heap, pc - 1, pc, shape))
        return false;
    if (line)
        memorise(line, departures, shape);
    else if (shape->map != KEEL_MAP_EMPTY)
        open_memo(heap->self);
    return true;
}

/* ---- Where a walk starts ---- */

/* A trap's shape borrows an item, and is never found again as a return address's. */
keel_machine_frame keel_frame_at_trap(keel_shapes *shapes, const keel_fault *fault)
{
    shapes->known &= ~(uint64_t)1;
    const bool is_found = read_shape(shapes->heap, fault->pc, fault->pc, &shapes->items[0]);
    return (keel_machine_frame){.shape = is_found ? &shapes->items[0] : NULL,
                                .sp = fault->sp + keel_reserved_bytes(shapes->heap),
                                .link = fault->link,
                                .window = fault->window};
}

/* Its window could be anywhere, as a callee that makes a tail call moves it. */
keel_machine_frame keel_frame_at_exit(keel_shapes *shapes, const keel_anchor *anchor)
{
    return (keel_machine_frame){.shape = keel_shape_at_return(shapes, anchor->exit_pc),
                                .sp = anchor->exit_sp,
                                .link = anchor->exit_link};
}

keel_addr keel_load_foreign_word(keel_space *space, keel_addr address)
{
    const keel_machine *machine = space->machine;
    const void *bytes = space->view(space, address, machine->word_size);
    return bytes ? keel_read(bytes, machine->word_size, machine->byte_order) : 0;
}

void keel_store_foreign_word(keel_space *space, keel_addr address, keel_addr word)
{
    const keel_machine *machine = space->machine;
    void *bytes = space->view(space, address, machine->word_size);
    if (bytes)
        keel_write(bytes, machine->word_size, machine->byte_order, word);
}
