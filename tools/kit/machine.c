/* The stages that generate no code: the descriptor, and the address map. */
#include "checks.h"

#include <keel/descriptor.h>
#include <keel/file.h>
#include <keel/host.h>
#include <keel/vm.h>

#include <inttypes.h>

void check_descriptor(trial *t)
{
    keel_error error;
    trial_begin(t, "the hook `rule`", "the rules of keel/port.h and keel/machine.h");
    if (keel_target_check(t->port, &error) != KEEL_OK) {
        trial_suspect(t, "the field %.*s", (int)strcspn(error.message, ":"), error.message);
        trial_require(t, false, "%s", error.message);
    }
}

typedef struct area {
    const char *field;
    keel_range range;
} area;

static void try_mapping(trial *t, keel_addr address)
{
    void *page = (void *)(uintptr_t)address;
    keel_error error = {0};
    if (trial_require(t, keel_file_reserve(page, keel_vm_page_size(), &error) == KEEL_OK,
                      "expected it to be free (`keel probe` finds ranges that are): %s",
                      error.message))
        keel_vm_unmap(page, keel_vm_page_size());
}

void check_areas(trial *t)
{
    const keel_machine *m = t->port->machine;
#define AREA(field)                 \
    {                               \
        "machine." #field, m->field \
    }
    const area areas[] = {AREA(image_area), AREA(io_area), AREA(local_mutable_area),
                          AREA(local_immutable_area), AREA(constant_area)};
    for (size_t i = 0; i < KEEL_COUNT(areas); i++) {
        const keel_range r = areas[i].range;
        const keel_addr last = r.start + r.size - 1;
        trial_begin(t, NULL, "the area from 0x%" PRIx64 " to 0x%" PRIx64, r.start, last);
        trial_suspect(t, "the field %s", areas[i].field);
        trial_require(t, r.start && r.size, "expected a start and a size that are not 0");
        trial_require(t, (r.start | r.size) % m->largest_page == 0,
                      "expected multiples of largest_page, 0x%x", m->largest_page);
        trial_require(t, last >= r.start && keel_low_word(m, last) == last,
                      "expected addresses that a word can hold");
        for (size_t j = 0; j < i; j++) {
            const keel_range other = areas[j].range;
            trial_require(t, last < other.start || r.start >= other.start + other.size,
                          "expected it to be apart from %s", areas[j].field);
        }
        if (t->is_native && trial_is_passing(t))
            try_mapping(t, r.start);
    }
}

static void try_running(trial *t)
{
    enum {
        BLOCK_SIZE = 64 << 10
    };
    trial_begin(t, "keel_host_write_constant_function or keel_host_flush_code, in host.c",
                "running a function that the host routines wrote");
    keel_space *space = keel_host_space();
    keel_code_block block;
    keel_error error = {0};
    if (!trial_require(t, space->map_code(space, BLOCK_SIZE, &block, &error) == KEEL_OK, "%s",
                       error.message))
        return;
    const size_t size = keel_host_write_constant_function(block.writable, 42);
    if (size == 0) {
        trial_skip(t, "host.c writes no function yet");
    } else {
        space->flush_code(space, &block, 0, size);
        trial_require_equal(t, "the result", 42,
                            (uint32_t)((int (*)(void))(uintptr_t)block.address)());
    }
    space->unmap_code(space, &block);
}

void check_host(trial *t)
{
    if (!t->is_native)
        return;
    const keel_machine *m = t->port->machine;
    trial_begin(t, "the field machine.word_size", "the size of a pointer");
    trial_require_equal(t, "the word's size", sizeof(void *), m->word_size);
    trial_begin(t, "the field machine.byte_order", "the byte order");
    trial_require_equal(t, "whether it is big-endian", KEEL_HOST_ORDER, m->byte_order);
    trial_begin(t, "the field machine.largest_page", "the size of a page");
    trial_require(t, m->largest_page >= keel_vm_page_size(), "expected at least %zu, got %u",
                  keel_vm_page_size(), m->largest_page);
    trial_begin(t, "the field machine.stack_alignment", "the alignment that C needs");
    trial_require(t, m->stack_alignment >= _Alignof(max_align_t), "expected at least %zu, got %u",
                  _Alignof(max_align_t), m->stack_alignment);
    try_running(t);
}
