/* Images of many pages: relocating them, sharing them, and loading them without reading them. */
#include "bulk.h"
#include "chain.h"
#include "emulator.h"

#include <keel/vm.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

LOADER_SUITE(large);

enum {
    WORD = sizeof(uintptr_t),
    /* Two windows and a part of a third, which ends within a byte of the bitmap. */
    WORDS = (2 * KEEL_HUGE_PAGE + 700000) / WORD + 3,
};

static void require_a_kernel(void)
{
    if (user_emulator())
        cr_skip_test("qemu-user shows its own pages, and not the program's");
}

Test(large, relocating_moves_just_the_pointers_however_dense_they_are)
{
    const size_t steps[] = {1, 3, 64, 5001};
    for (size_t i = 0; i < KEEL_COUNT(steps); i++) {
        const chain c = {i % 2 ? KEEL_REGION_MUTABLE : KEEL_REGION_IMMUTABLE, WORDS, steps[i]};
        save(chain_writer(c));
        keel_image *image = load(&(keel_image_options){.position = KEEL_IMAGE_RELOCATED});
        uintptr_t *words = chain_check(image, c);
        cr_assert_str_eq(permissions_at((uintptr_t)&words[WORDS - 1]), i % 2 ? "rw-p" : "r--p");
        keel_addr after = keel_align_up((uintptr_t)&words[WORDS], keel_vm_page_size());
        cr_assert_neq(*permissions_at(after), 'r');
        keel_image_unload(image);
        assert_nothing_left(keel_host_space());
    }
}

Test(large, copy_from_memory_is_the_same_moved_or_not)
{
    const chain c = {KEEL_REGION_MUTABLE, WORDS, 7};
    save(chain_writer(c));
    file_bytes file = read_file(IMAGE);
    keel_image *images[] = {keel_image_load_memory(file.bytes, file.size, NULL, NULL),
                            keel_image_load_memory(file.bytes, file.size, NULL, NULL)};
    free(file.bytes);
    for (size_t i = 0; i < KEEL_COUNT(images); i++) {
        cr_assert(images[i] && keel_image_relocated(images[i]) == (i == 1));
        chain_check(images[i], c);
        keel_image_unload(images[i]);
    }
}

Test(large, relocating_few_pointers_leaves_the_pages_between_them_shared)
{
    require_a_kernel();
    const chain c = {KEEL_REGION_IMMUTABLE, WORDS, 16 * keel_vm_page_size() / WORD};
    save(chain_writer(c));
    keel_image *image = load(&(keel_image_options){.position = KEEL_IMAGE_RELOCATED});
    const uintptr_t *words = chain_check(image, c);
    cr_assert(is_private_page((uintptr_t)words) && !is_private_page((uintptr_t)&words[c.step / 2]));
    keel_image_unload(image);
}

Test(large, damage_is_found_in_any_window_while_relocating)
{
    save(chain_writer((chain){KEEL_REGION_MUTABLE, WORDS, 2}));
    file_bytes file = read_file(IMAGE);
    for (size_t back = 1; back < (size_t)WORDS * WORD; back += KEEL_HUGE_PAGE) {
        file.bytes[file.size - back] ^= 1;
        write_file(IMAGE, file.bytes, file.size);
        file.bytes[file.size - back] ^= 1;
        assert_refused(
            &(keel_image_options){.space = keel_host_space(), .position = KEEL_IMAGE_RELOCATED},
            KEEL_MALFORMED, "section \"mut.data\" at offset");
    }
    free(file.bytes);
}

/* Whichever loops this processor gets, the others must give the same. */
Test(large, plain_and_chosen_loops_agree_with_moving_one_pointer_at_a_time)
{
    enum {
        COUNT = 256 * 8
    };
    static uintptr_t from[COUNT], to[COUNT];
    uint8_t bitmap[COUNT / 8];
    for (size_t i = 0; i < COUNT; i++) {
        bitmap[i / 8] = (uint8_t)(i / 8);
        from[i] = (i % 3 ? 0 : UINTPTR_MAX - 400) + i * 37 % 400;
    }
    const image_move items[] = {{{100, 100}, 0 - UINT64_C(64)}, {{UINTPTR_MAX - 300, 200}, 32}};
    const image_bulk_loops *loops[] = {&keel_image_plain_loops, keel_image_bulk_loops()};
    for (size_t i = 0; i < 4; i++) {
        const image_moves moves = {items, 1 + i % 2, WORD, KEEL_HOST_ORDER};
        loops[i / 2]->copy_moved((uint8_t *)to, (uint8_t *)from, bitmap, sizeof bitmap, &moves);
        size_t wrong = 0;
        for (size_t j = 0; j < COUNT; j++)
            wrong += to[j] != (keel_has_bit(bitmap[j / 8], j % 8)
                                   ? (uintptr_t)keel_image_moved(&moves, from[j])
                                   : from[j]);
        cr_assert_eq(wrong, 0);
    }
    cr_assert_eq(loops[0]->checksum(from, sizeof from), loops[1]->checksum(from, sizeof from));
}

Test(large, many_imports_each_get_the_first_binding_of_their_name_in_near_linear_time)
{
    enum {
        COUNT = 30000
    };
    static char names[COUNT][8];
    static keel_host_slot slots[COUNT];
    static keel_binding bindings[2 * COUNT + 1];
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "n%zu", i);
        slots[i] = (keel_host_slot){i * WORD, names[i], NULL};
        bindings[COUNT - i] = (keel_binding){.name = names[i], .address = i + 1};
        bindings[COUNT + 1 + i] = (keel_binding){.name = names[i]};
    }
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_region(writer, &(keel_region){.address = BASE,
                                                 .size = (size_t)COUNT * WORD,
                                                 .host_slots = slots,
                                                 .host_slot_count = COUNT});
    save(writer);
    keel_image_options options = {
        .bindings = bindings, .binding_count = KEEL_COUNT(bindings), .space = keel_host_space()};
    keel_image *image = load(&options);
    const uintptr_t *words = pointer(keel_image_segment(image, KEEL_SEGMENT_IMMUTABLE).start);
    size_t right = 0;
    while (right < COUNT && words[right] == right + 1)
        right++;
    cr_assert_eq(right, COUNT);
    keel_image_unload(image);
    options.binding_count = COUNT;
    assert_refused(&options, KEEL_NOT_FOUND, "import \"n0\": not bound");
}

/* A figure in kB of the mapping that holds an address. */
static size_t smaps_figure(keel_addr address, const char *key)
{
    file_bytes smaps = read_file("/proc/self/smaps");
    size_t figure = SIZE_MAX;
    for (char *line = (char *)smaps.bytes; *line; line = strchr(line, '\n') + 1) {
        char *rest;
        keel_addr start = strtoull(line, &rest, 16);
        if (*rest == '-' && start <= address && address < strtoull(rest + 1, NULL, 16))
            figure = strtoul(strstr(line, key) + strlen(key), NULL, 10);
    }
    free(smaps.bytes);
    cr_assert_neq(figure, SIZE_MAX);
    return figure;
}

static size_t shared_kb(keel_addr address)
{
    /* On a file system in memory, every page counts as dirty. */
    return smaps_figure(address, "\nShared_Clean:") + smaps_figure(address, "\nShared_Dirty:");
}

Test(large, two_processes_share_the_immutable_pages)
{
    require_a_kernel();
    const chain c = {KEEL_REGION_IMMUTABLE, WORDS, 2};
    save(chain_writer(c));
    int start[2], loaded[2];
    char byte = 0;
    cr_assert(pipe(start) == 0 && pipe(loaded) == 0);
    /* Before this process loads, so that the other inherits no mapping. */
    pid_t other = fork();
    if (other == 0) {
        close(start[1]);
        const keel_image *image =
            read(start[0], &byte, 1) == 1 ? keel_image_load(IMAGE, NULL, NULL) : NULL;
        keel_range data =
            image ? keel_image_segment(image, KEEL_SEGMENT_IMMUTABLE) : (keel_range){0};
        byte = (char)keel_image_checksum(pointer(data.start), (size_t)data.size);
        _exit(!image || write(loaded[1], &byte, 1) != 1 || read(start[0], &byte, 1) != 0);
    }
    close(loaded[1]);
    keel_image *image = load(&(keel_image_options){.trusted = true});
    keel_addr middle = (uintptr_t)&chain_check(image, c)[WORDS / 2];
    const size_t kb = (size_t)WORDS * WORD / 1024;
    cr_assert_lt(shared_kb(middle), kb / 2);
    cr_assert(write(start[1], &byte, 1) == 1 && read(loaded[0], &byte, 1) == 1);
    cr_assert_geq(shared_kb(middle), kb);
    cr_assert_eq(smaps_figure(middle, "\nAnonymous:"), 0);
    int status;
    cr_assert(close(start[1]) == 0 && waitpid(other, &status, 0) == other && status == 0);
    keel_image_unload(image);
}

Test(large, trusted_load_touches_no_page_of_the_data)
{
    require_a_kernel();
    const chain c = {KEEL_REGION_MUTABLE, WORDS, 2};
    save(chain_writer(c));
    keel_image *image = load(&(keel_image_options){.trusted = true});
    cr_assert_eq(smaps_figure(keel_image_root(image, "chain"), "\nRss:"), 0);
    chain_check(image, c);
    keel_image_unload(image);
}
