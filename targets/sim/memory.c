/* A simulator's memory: the block, its bounds, and the pages that its space maps. */
#include "state.h"

#include <keel/vm.h>

#include <inttypes.h>

enum {
    READS = 1 << KEEL_USE_READ,
    WRITES = 1 << KEEL_USE_WRITE,
    EXECUTES = 1 << KEEL_USE_EXECUTE,
    TAKEN = 1 << KEEL_USE_COUNT,

    SMALL_HOST_MEMORY = 512 << 20, /* what a 32-bit host can spare */
    LARGEST_DEFAULT_STACK = 16 << 20,
    LOW_BYTES = 1 << 20, /* used last: they catch offsets from null, and a machine may want some */
    GUARD_BYTES = 2 * KEEL_SIM_PAGE,
    WORTH_DISCARDING = 16 * KEEL_SIM_PAGE,
};

static const uint8_t uses_of[] = {
    [KEEL_ACCESS_NONE] = 0, [KEEL_ACCESS_READ] = READS, [KEEL_ACCESS_WRITE] = READS | WRITES};

static bool holds(keel_range range, keel_addr address, uint64_t size)
{
    return address >= range.start && size <= range.size &&
           address - range.start <= range.size - size;
}

static keel_range whole(const keel_sim *sim)
{
    return (keel_range){0, sim->core.size};
}

static uint32_t page_of(keel_addr address)
{
    return (uint32_t)(address >> KEEL_SIM_PAGE_BITS);
}

static keel_addr start_of(uint32_t page)
{
    return (keel_addr)page << KEEL_SIM_PAGE_BITS;
}

/* ---- Bounds ---- */

static void reopen(keel_sim *sim, uint32_t page)
{
    uint32_t uses = 0;
    for (keel_use use = 0; use < KEEL_USE_COUNT; use++)
        uses |= (uint32_t)holds(sim->bounds[use], start_of(page), KEEL_SIM_PAGE) << use;
    uses &= sim->pages[page];
    const bool is_sealed = uses & EXECUTES && !(sim->pages[page] & WRITES);
    sim->open_pages[page] = (uint8_t)(uses | (is_sealed ? KEEL_PAGE_IS_SEALED : 0U));
}

static void mark(keel_sim *sim, keel_range range, uint8_t state)
{
    uint32_t uses = state;
    for (uint32_t page = page_of(range.start); start_of(page) < range.start + range.size; page++) {
        uses |= sim->pages[page];
        sim->pages[page] = state;
        reopen(sim, page);
    }
    if (uses & EXECUTES)
        keel_sim_forget_code(sim, range);
}

void keel_sim_bound(keel_sim *sim, keel_use use, keel_range range)
{
    if (use >= KEEL_USE_COUNT)
        return;
    sim->bounds[use] = range;
    for (uint32_t page = 0; page < page_of(sim->core.size); page++)
        if (sim->pages[page])
            reopen(sim, page);
    if (use == KEEL_USE_EXECUTE)
        keel_sim_forget_code(sim, whole(sim));
}

bool keel_sim_allows(const keel_sim_core *core, keel_use use, keel_addr address, uint32_t size)
{
    const keel_sim *sim = (const keel_sim *)core;
    if (!holds(whole(sim), address, size) || !holds(sim->bounds[use], address, size))
        return false;
    for (uint32_t page = page_of(address); start_of(page) < address + size; page++)
        if (!keel_has_bit(sim->pages[page], use))
            return false;
    return true;
}

/* ---- The space ---- */

static void *view(keel_space *space, keel_addr address, uint64_t size)
{
    keel_sim *sim = sim_of_space(space);
    return holds(whole(sim), address, size) ? sim->core.memory + address : NULL;
}

/* The first of `count` free pages from `page` on, or 0. Page 0 is never mapped, so null faults. */
static uint32_t find_free(const keel_sim *sim, uint32_t page, uint32_t count)
{
    for (uint32_t run = 0; page < page_of(sim->core.size); page++) {
        run = sim->pages[page] || page == 0 ? 0 : run + 1;
        if (run == count)
            return page + 1 - count;
    }
    return 0;
}

/* The simulator's own block is zeroed as it is unmapped, which gives the pages back. */
static void take(keel_sim *sim, keel_range range, keel_access access)
{
    mark(sim, range, TAKEN | uses_of[access]);
    if (!sim->owns_memory)
        memset(sim->core.memory + range.start, 0, (size_t)range.size);
}

static keel_status map(keel_space *space, uint64_t size, keel_access access, keel_addr *address,
                       keel_error *error)
{
    keel_sim *sim = sim_of_space(space);
    const uint32_t count = size <= sim->core.size ? page_of(size + KEEL_SIM_PAGE - 1) : 0;
    uint32_t page = count ? find_free(sim, sim->next_page, count) : 0;
    if (count && !page)
        page = find_free(sim, sim->first_page, count);
    if (!page)
        return keel_fail(error, KEEL_NO_MEMORY,
                         "the simulator's space, of %" PRIu64 " bytes, has no room for %" PRIu64,
                         sim->core.size - start_of(sim->first_page), size);
    sim->next_page = page + count;
    *address = start_of(page);
    take(sim, (keel_range){*address, start_of(count)}, access);
    return KEEL_OK;
}

/* Whether these are pages of the space, and all taken or all free. */
static bool are_all(const keel_sim *sim, keel_range range, uint8_t taken)
{
    if (!holds(whole(sim), range.start, range.size) || range.start % KEEL_SIM_PAGE != 0 ||
        range.start == 0 || page_of(range.start) < sim->first_page)
        return false;
    for (uint32_t page = page_of(range.start); start_of(page) < range.start + range.size; page++)
        if ((sim->pages[page] & TAKEN) != taken)
            return false;
    return true;
}

keel_status keel_sim_map_at(keel_space *space, keel_addr address, uint64_t size, keel_error *error)
{
    keel_sim *sim = sim_of_space(space);
    if (!are_all(sim, (keel_range){address, size}, 0))
        return keel_fail(error, KEEL_SYSTEM, "%#" PRIx64 " is not free in the simulator's space",
                         address);
    take(sim, (keel_range){address, keel_align_up(size, KEEL_SIM_PAGE)}, KEEL_ACCESS_NONE);
    return KEEL_OK;
}

static keel_status allow(keel_sim *sim, keel_range range, uint8_t uses, keel_error *error)
{
    if (!are_all(sim, range, TAKEN))
        return keel_fail(error, KEEL_INVALID, "%#" PRIx64 " is not mapped in the simulator's space",
                         range.start);
    mark(sim, range, TAKEN | uses);
    return KEEL_OK;
}

static keel_status protect(keel_space *space, keel_addr address, uint64_t size, keel_access access,
                           keel_error *error)
{
    return allow(sim_of_space(space), (keel_range){address, size}, uses_of[access], error);
}

keel_status keel_sim_seal_code(keel_space *space, keel_addr address, uint64_t size,
                               keel_error *error)
{
    return allow(sim_of_space(space), (keel_range){address, size}, READS | EXECUTES, error);
}

/* The host's pages may be larger than the guest's. */
static void zero(uint8_t *memory, keel_range range)
{
    const uint64_t page = keel_vm_page_size();
    const uint64_t head = keel_align_up(range.start, page) - range.start;
    uint8_t *start = memory + range.start;
    if (range.size < head + page + WORTH_DISCARDING) {
        memset(start, 0, (size_t)range.size);
        return;
    }
    const uint64_t tail = (range.size - head) % page;
    memset(start, 0, (size_t)head);
    keel_vm_discard(start + head, (size_t)(range.size - head - tail));
    memset(start + range.size - tail, 0, (size_t)tail);
}

static void unmap(keel_space *space, keel_addr address, uint64_t size)
{
    keel_sim *sim = sim_of_space(space);
    const keel_range range = {address, keel_align_up(size, KEEL_SIM_PAGE)};
    if (!are_all(sim, range, TAKEN))
        return;
    mark(sim, range, 0);
    if (sim->owns_memory)
        zero(sim->core.memory, range);
    if (start_of(sim->next_page) == range.start + range.size)
        sim->next_page = page_of(range.start);
}

static keel_status map_code(keel_space *space, size_t size, keel_code_block *block,
                            keel_error *error)
{
    *block = (keel_code_block){.size = size};
    const keel_status status = map(space, size, KEEL_ACCESS_NONE, &block->address, error);
    block->writable = view(space, block->address, size);
    return status == KEEL_OK ? keel_sim_seal_code(space, block->address, size, error) : status;
}

void keel_sim_forget_code(keel_sim *sim, keel_range range)
{
    if (sim->core.cpu && sim->engine->forget_code && range.size)
        sim->engine->forget_code(&sim->core, range);
}

static void flush_code(keel_space *space, const keel_code_block *block, size_t offset, size_t size)
{
    keel_sim_forget_code(sim_of_space(space), (keel_range){block->address + offset, size});
}

/* Such a block has an owner, so that unmap_code leaves its pages. */
static keel_status own_code(keel_space *space, keel_range pages, keel_range kept,
                            keel_code_block *block, keel_error *error)
{
    (void)kept;
    *block = (keel_code_block){pages.start, view(space, pages.start, pages.size),
                               (size_t)pages.size, space};
    return keel_sim_seal_code(space, pages.start, pages.size, error);
}

static void unmap_code(keel_space *space, const keel_code_block *block)
{
    if (!block->owner)
        unmap(space, block->address, block->size);
}

uint64_t keel_sim_peek(keel_sim *sim, keel_addr address, keel_type type)
{
    const keel_machine *machine = sim->space.machine;
    const uint32_t size = keel_type_size(type, machine->word_size);
    const void *bytes = view(&sim->space, address, size);
    return bytes ? keel_read(bytes, size, machine->byte_order) : 0;
}

void keel_sim_poke(keel_sim *sim, keel_addr address, keel_type type, uint64_t bits)
{
    const keel_machine *machine = sim->space.machine;
    const uint32_t size = keel_type_size(type, machine->word_size);
    void *bytes = view(&sim->space, address, size);
    if (bytes)
        keel_write(bytes, size, machine->byte_order, bits);
}

/* ---- Opening ---- */

static keel_status check_sizes(const keel_sim_options *options, keel_error *error)
{
    if ((options->size | options->space_size | options->stack_size) % KEEL_SIM_PAGE != 0)
        return keel_fail(error, KEEL_INVALID, "a simulator's sizes must be multiples of %d",
                         KEEL_SIM_PAGE);
    if (options->size > KEEL_SIM_MAX_MEMORY)
        return keel_fail(error, KEEL_LIMIT, "a simulator has %d bytes at most",
                         KEEL_SIM_MAX_MEMORY);
    if (options->memory && (options->size == 0 || options->space_size > options->size))
        return keel_fail(error, KEEL_INVALID, "a block of %zu bytes is too small", options->size);
    return KEEL_OK;
}

static keel_status take_block(keel_sim *sim, const keel_sim_options *options, keel_error *error)
{
    const size_t most = sizeof(void *) > 4 ? KEEL_SIM_MAX_MEMORY : SMALL_HOST_MEMORY;
    sim->core.size = (uint32_t)(options->size ? options->size : most);
    sim->core.memory = options->memory;
    if (options->memory) {
        sim->first_page = sim->next_page = page_of(options->size - options->space_size);
        return KEEL_OK;
    }
    sim->core.memory = keel_vm_map(sim->core.size, KEEL_ACCESS_WRITE, error);
    sim->owns_memory = sim->core.memory != NULL;
    return sim->owns_memory ? KEEL_OK : KEEL_NO_MEMORY;
}

static keel_status map_stack(keel_sim *sim, uint64_t size, keel_error *error)
{
    const uint64_t quarter = start_of((page_of(sim->core.size) - sim->first_page + 3) / 4);
    if (!size)
        size = quarter < LARGEST_DEFAULT_STACK ? quarter : LARGEST_DEFAULT_STACK;
    if (!size)
        return KEEL_OK;
    /* At the top, as in a process, where taking a large frame from sp does not wrap. */
    keel_addr guard = 0;
    if (GUARD_BYTES + size <= sim->core.size - start_of(sim->first_page))
        sim->next_page = page_of(sim->core.size - GUARD_BYTES - size);
    const keel_status status =
        map(&sim->space, GUARD_BYTES + size, KEEL_ACCESS_NONE, &guard, error);
    if (status != KEEL_OK)
        return status;
    sim->stack = (keel_range){guard + GUARD_BYTES, size};
    sim->next_page = sim->first_page > page_of(LOW_BYTES) ? sim->first_page : page_of(LOW_BYTES);
    return allow(sim, sim->stack, READS | WRITES, error);
}

keel_status keel_sim_open_memory(keel_sim *sim, const keel_sim_options *options, keel_error *error)
{
    keel_status status = check_sizes(options, error);
    if (status != KEEL_OK || (status = take_block(sim, options, error)) != KEEL_OK)
        return status;
    const size_t page_count = page_of(sim->core.size);
    sim->pages = keel_allocate(options->allocator, page_count + page_of(KEEL_BIT(32)));
    if (!sim->pages)
        return sim_out_of_memory(error);
    sim->core.open_pages = sim->open_pages = sim->pages + page_count;
    for (keel_use use = 0; use < KEEL_USE_COUNT; use++)
        sim->bounds[use] = whole(sim);
    mark(sim, (keel_range){0, start_of(sim->first_page)}, TAKEN | READS | WRITES | EXECUTES);

    keel_space *space = &sim->space;
    space->page_size = KEEL_SIM_PAGE;
    space->map = map;
    space->protect = protect;
    space->unmap = unmap;
    space->map_code = map_code;
    space->flush_code = flush_code;
    space->unmap_code = unmap_code;
    space->own_code = own_code;
    space->view = view;
    return map_stack(sim, options->stack_size, error);
}

void keel_sim_close_memory(keel_sim *sim)
{
    keel_release(sim->core.allocator, sim->pages);
    if (sim->owns_memory)
        keel_vm_unmap(sim->core.memory, sim->core.size);
}
