/* The running process as a space: its machine, its data memory, and calls. */
#include <keel/space.h>

#include <criterion/criterion.h>

#include <signal.h>

static volatile uint8_t *map_page(keel_access access)
{
    keel_space *space = keel_host_space();
    keel_addr address = 0;
    cr_assert_eq(space->map(space, space->page_size, access, &address, NULL), KEEL_OK);
    return space->view(space, address, space->page_size);
}

Test(host_space, machine_agrees_with_the_compiler)
{
    const keel_space *space = keel_host_space();
    cr_assert(space->native);
    cr_assert_eq(space->machine->word_size, sizeof(void *));
    cr_assert_eq(space->machine->byte_order, KEEL_HOST_ORDER);
    cr_assert_geq(space->machine->largest_page, space->page_size);
    cr_assert_eq(space->features >> space->machine->feature_count, 0, "a feature has no name");
}

Test(host_space, reserved_memory_becomes_usable_and_is_zero)
{
    keel_space *space = keel_host_space();
    volatile uint8_t *page = map_page(KEEL_ACCESS_NONE);
    cr_assert_eq(space->protect(space, (uintptr_t)page, space->page_size, KEEL_ACCESS_WRITE, NULL),
                 KEEL_OK);
    page[1] = 7;
    cr_assert(page[0] == 0 && page[1] == 7);
}

Test(host_space, reserved_memory_cannot_be_read, .signal = SIGSEGV)
{
    (void)*map_page(KEEL_ACCESS_NONE);
}

Test(host_space, read_only_memory_cannot_be_written, .signal = SIGSEGV)
{
    *map_page(KEEL_ACCESS_READ) = 1;
}

Test(host_space, unmapped_memory_is_gone, .signal = SIGSEGV)
{
    volatile uint8_t *page = map_page(KEEL_ACCESS_WRITE);
    keel_host_space()->unmap(keel_host_space(), (uintptr_t)page, keel_host_space()->page_size);
    *page = 1;
}

Test(host_space, more_than_the_address_space_is_an_error)
{
    keel_space *space = keel_host_space();
    keel_addr address;
    keel_error error;
    cr_assert_eq(space->map(space, KEEL_BIT(62), KEEL_ACCESS_NONE, &address, &error),
                 KEEL_NO_MEMORY);
    cr_assert(strstr(error.message, "address space"), "%s", error.message);
}

static void increment(void *counter)
{
    ++*(int *)counter;
}

Test(host_space, bound_function_can_be_called)
{
    keel_space *space = keel_host_space();
    keel_addr address = 0;
    int counter = 41;
    cr_assert_eq(space->bind(space, (void (*)(void))increment, "(ptr)", &address, NULL), KEEL_OK);
    cr_assert_eq(space->call(space, address, (uintptr_t)&counter, NULL), KEEL_OK);
    cr_assert_eq(counter, 42);
}
