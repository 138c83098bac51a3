/* Patchable words, on the host's port as it is, on the tiny one, and in every port's bytes. */
#include "watched.h"

#include <keel/patch.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOST_TEST(suite, name)                     \
    static void name(void);                        \
    Test(suite, name)                              \
    {                                              \
        watch(keel_target_host());                 \
        with_features(keel_host_features(), name); \
    }                                              \
    static void name(void)

static const uint64_t words[] = {
    0,
    1,
    0xff,
    0xff00,
    0xffff,
    0x10000,
    0x00ff00ff,
    0x80000000,
    0xfffffffe,
    0x12345678,
    0xf000000f,
    UINT64_MAX,
    UINT64_C(1) << 63,
    0x123456789abcdef0,
};

typedef struct getter {
    keel_symbol function;
    keel_site site;
} getter;

/* A function that returns a site's word, which it loads after `gap` bytes. */
static getter define_getter(uint32_t gap, uint64_t value, keel_patching patching)
{
    const keel_reg reg = keel_asm_reg(as, KEEL_ROLE_TEMPORARY, KEEL_PTR, gap / 4 % 2);
    const keel_symbol function = declare_unary();
    begin_unary(function, KEEL_NO_REG);
    fill(gap);
    const keel_site site = keel_asm_patchable_word(as, reg, value, patching);
    return_word(reg);
    return (getter){function, site};
}

static keel_site_info info_of(keel_site site)
{
    keel_site_info info;
    keel_error error;
    cr_assert_eq(keel_object_site(finish(), site, &info, &error), KEEL_OK, "%s", error.message);
    return info;
}

static void patch(keel_code *code, getter g, uint64_t value)
{
    keel_error error;
    cr_assert_eq(keel_code_patch(code, g.site, value, &error), KEEL_OK, "%s", error.message);
}

static void check_word(const keel_code *code, getter g, uint64_t value)
{
    uint64_t found = 0;
    cr_assert_eq(keel_code_read(code, g.site, &found, NULL), KEEL_OK);
    cr_assert_eq(found, (uintptr_t)value);
    cr_assert_eq(call(code, g.function, 0, 0), (uintptr_t)value);
}

HOST_TEST(sites, each_form_runs_and_reads_back_every_word_that_it_is_given)
{
    for (keel_word_form form = 0; form < KEEL_WORD_FORMS; form++) {
        keel_asm_word_form(as, form);
        getter getters[KEEL_COUNT(words)];
        for (uint32_t i = 0; i < KEEL_COUNT(words); i++)
            getters[i] =
                define_getter(4 * i, words[i], i % 3 ? KEEL_PATCH_STOPPED : KEEL_PATCH_LIVE);
        keel_code *code = place();
        for (uint32_t round = 0; round <= KEEL_COUNT(words); round++) {
            for (uint32_t i = 0; i < KEEL_COUNT(words); i++) {
                check_word(code, getters[i], words[(i + round) % KEEL_COUNT(words)]);
                patch(code, getters[i], words[(i + round + 1) % KEEL_COUNT(words)]);
            }
        }
    }
}

/* Patching `blank`, which was made with 0, gives the very bytes that the value would have. */
static void check_patch_in_plain_memory(keel_patching patching)
{
    const keel_site_info info = info_of(define_getter(0, 0, patching).site);
    const uint32_t size = finish()->size;
    uint8_t *blank = malloc(size);
    memcpy(blank, finish()->bytes, size);
    cr_assert(patching != KEEL_PATCH_LIVE || !info.kind);
    for (uint32_t i = 0; i < KEEL_COUNT(words); i++) {
        keel_asm_reset(as);
        define_getter(0, words[i], patching);
        keel_site_write(&info, blank, words[i]);
        cr_assert_eq(finish()->size, size);
        cr_assert_arr_eq(blank, finish()->bytes, size);
        cr_assert_eq(keel_site_read(&info, blank), keel_low_word(info.machine, words[i]));
    }
    keel_asm_reset(as);
    free(blank);
}

static void in_every_form_of_every_port(void (*check)(keel_patching))
{
    for (size_t i = 0; keel_target_at(i); i++) {
        watch(keel_target_at(i));
        for (uint32_t variant = 0; variant < 2 * KEEL_WORD_FORMS; variant++) {
            as = keel_asm_new(watched_port(), variant % 2 ? UINT64_MAX : 0, NULL, NULL);
            keel_asm_word_form(as, variant / 2);
            check(KEEL_PATCH_LIVE);
            check(KEEL_PATCH_STOPPED);
            keel_asm_free(as);
        }
    }
}

Test(sites, on_every_port_a_patch_in_plain_memory_equals_assembling_that_word)
{
    in_every_form_of_every_port(check_patch_in_plain_memory);
}

static void check_start(keel_patching patching)
{
    const keel_reg reg = keel_asm_reg(as, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0);
    begin("ends_where_the_site_will_start");
    keel_asm_trap(as, KEEL_TRAP_MEMORY);
    const uint32_t before = finish()->size;
    keel_asm_reset(as);

    begin("has_a_site");
    keel_asm_trap(as, KEEL_TRAP_MEMORY);
    const keel_site site = keel_asm_patchable_word(as, reg, 0, patching);
    keel_asm_ret(as);
    const keel_site_info info = info_of(site);
    cr_expect_eq(info.start, before, "%s: %u, expected %u", info.machine->name, info.start, before);
    keel_asm_reset(as);
}

Test(sites, on_every_port_a_site_starts_at_its_first_instruction)
{
    in_every_form_of_every_port(check_start);
}

TINY_TEST(sites, a_live_word_is_aligned_and_shared_with_no_equal_one)
{
    enum {
        VALUE = 0x1234
    };
    const keel_reg sum = nth(KEEL_PTR, 0);
    const keel_reg addend = nth(KEEL_PTR, 1);
    begin("leaves_the_value_in_the_same_place_of_an_earlier_pool");
    keel_asm_const(as, KEEL_I32, addend, 2);
    keel_asm_const(as, KEEL_PTR, addend, VALUE);

    const keel_symbol function = declare_unary();
    begin_unary(function, sum);
    keel_asm_const(as, KEEL_I32, addend, 2);
    keel_site sites[4];
    for (uint32_t i = 0; i < 2 * KEEL_COUNT(sites); i++) {
        if (i % 2)
            keel_asm_const(as, KEEL_PTR, addend, VALUE);
        else
            sites[i / 2] = keel_asm_patchable_word(as, addend, VALUE, KEEL_PATCH_LIVE);
        keel_asm_binary(as, KEEL_OP_ADD, KEEL_PTR, sum, sum, addend);
    }
    return_word(sum);
    keel_code *code = place();
    for (uint32_t i = 0; i < KEEL_COUNT(sites); i++) {
        keel_site_info info;
        cr_assert_eq(keel_code_site(code, sites[i], &info, NULL), KEEL_OK);
        cr_assert_eq((keel_code_start(code) + info.offset) % sizeof(uintptr_t), 0);
        patch(code, (getter){function, sites[i]}, VALUE + 1);
        cr_assert_eq(call(code, function, 0, 0), 8 * VALUE + i + 1);
    }
}

/* A patchable jump: the site holds the address to go to. */
TINY_TEST(sites, an_island_that_falls_due_at_a_site_leaves_it_whole)
{
    const keel_reg reg = nth(KEEL_PTR, 0);
    for (uint32_t gap = 0; gap < TINY_SHORT_LOAD_REACH; gap += 4) {
        for (keel_word_form form = 0; form < KEEL_WORD_FORMS; form++) {
            keel_asm_word_form(as, form);
            const getter target = define_getter(0, gap, KEEL_PATCH_STOPPED);
            const keel_symbol function = begin("jumper");
            keel_asm_const(as, KEEL_PTR, reg, 1);
            fill(gap);
            const keel_site site = keel_asm_patchable_word(as, reg, 0, KEEL_PATCH_STOPPED);
            fill(TINY_SHORT_LOAD_REACH);
            keel_asm_jump_reg(as, reg);
            keel_code *code = place();
            patch(code, (getter){function, site}, keel_code_address(code, target.function));
            cr_assert_eq(call(code, function, 0, 0), gap);
            keel_code_free(code);
        }
    }
}

/* ---- Threads and processes ---- */

enum {
    CACHE_LINE = 64,
    RACERS = CACHE_LINE / 4,
    FLIPS_SEEN = 20,
};

#define OLD_WORD UINT64_C(0x5555555555555555)
#define NEW_WORD UINT64_C(0xaaaaaaaaaaaaaaaa)

typedef struct race {
    keel_code *code;
    getter getters[RACERS];
    atomic_bool is_over;
    uintptr_t torn;
} race;

/* Ends when it has seen enough changes, or a word that is neither. */
static void *run_sites(void *argument)
{
    race *r = argument;
    uintptr_t last[RACERS] = {0};
    for (uint32_t changes = 0, i = 0; changes < FLIPS_SEEN * RACERS; i = (i + 1) % RACERS) {
        const uintptr_t word = call(r->code, r->getters[i].function, 0, 0);
        if (word != (uintptr_t)OLD_WORD && word != (uintptr_t)NEW_WORD)
            r->torn = word | 1;
        changes += word != last[i];
        last[i] = word;
    }
    r->is_over = true;
    return NULL;
}

HOST_TEST(sites, a_thread_that_runs_a_live_site_gets_the_old_word_or_the_new)
{
    race r = {0};
    keel_asm_word_form(as, KEEL_WORD_BYTES);
    for (uint32_t i = 0; i < RACERS; i++)
        r.getters[i] = define_getter(4 * i, OLD_WORD, KEEL_PATCH_LIVE);
    r.code = place();
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, run_sites, &r), 0);
    for (uint32_t round = 0; !r.is_over || round < 200; round++)
        for (uint32_t i = 0; i < RACERS; i++)
            keel_code_patch(r.code, r.getters[i].site, round % 2 ? OLD_WORD : NEW_WORD, NULL);
    cr_assert_eq(pthread_join(thread, NULL), 0);
    cr_assert_eq(r.torn, 0);
}

HOST_TEST(sites, after_a_fork_each_process_patches_its_own_code)
{
    const getter getters[] = {define_getter(0, 1, KEEL_PATCH_LIVE),
                              define_getter(0, 1, KEEL_PATCH_STOPPED)};
    keel_code *code = place();
    for (uint32_t i = 0; i < KEEL_COUNT(getters); i++) {
        check_word(code, getters[i], 1);
        const pid_t child = fork();
        if (child == 0) {
            keel_code_patch(code, getters[i].site, 2, NULL);
            _exit((int)call(code, getters[i].function, 0, 0));
        }
        int status = 0;
        cr_assert_eq(waitpid(child, &status, 0), child);
        cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == 2);
        check_word(code, getters[i], 1);
    }
}

/* ---- Code that the VM placed, and errors ---- */

static keel_code *adopt(const keel_object *object, const keel_code_block *block,
                        const keel_section *sections)
{
    const keel_placement placement = {.address = block->address,
                                      .size = object->size,
                                      .section_count = object->section_count,
                                      .sections = sections};
    keel_error error;
    keel_code *code = keel_heap_adopt(heap, &placement, &error);
    cr_assert_not_null(code, "%s", error.message);
    return code;
}

HOST_TEST(sites, the_vm_patches_code_that_it_placed_itself)
{
    keel_space *space = keel_host_space();
    const getter g = define_getter(0, 7, KEEL_PATCH_STOPPED);
    const keel_object *object = finish();
    keel_code_block block;
    cr_assert_eq(space->map_code(space, object->size, &block, NULL), KEEL_OK);
    cr_assert_eq(keel_object_place(object, block.writable, block.address, 0, NULL), KEEL_OK);
    space->flush_code(space, &block, 0, object->size);
    keel_code *code = adopt(object, &block, object->sections);
    check_word(code, g, 7);

    keel_error error;
    cr_assert_eq(keel_code_patch(code, g.site, 8, &error), KEEL_UNSUPPORTED);
    cr_assert_not_null(strstr(error.message, "keel_site_write"));
    const keel_site_info info = info_of(g.site);
    keel_site_write(&info, block.writable, 9);
    space->flush_code(space, &block, info.offset, info.size);
    check_word(code, g, 9);
}

HOST_TEST(sites, a_damaged_row_is_refused)
{
    const keel_site site = define_getter(0, 7, KEEL_PATCH_LIVE).site;
    keel_object object = *finish();
    keel_section sites = object.sections[object.section_count - 2]; /* the last has their uses */
    const uint8_t *sound = sites.bytes;
    uint8_t row[12];
    cr_assert_eq(sites.size, sizeof row);
    sites.bytes = row;
    object.sections = &sites;
    object.section_count = 1;

    const uint32_t damages[][2] = {{4, object.size - 1}, {4, UINT32_MAX}, {8, 0}, {8, 200}};
    for (uint32_t i = 0; i < KEEL_COUNT(damages); i++) {
        memcpy(row, sound, sizeof row);
        keel_write_le32(row + damages[i][0], damages[i][1]);
        keel_site_info info;
        cr_assert_eq(keel_object_site(&object, site, &info, NULL), KEEL_MALFORMED, "damage %u", i);
    }
}

static void check_refusal(const char *message)
{
    cr_assert_null(keel_asm_finish(as));
    cr_assert_str_eq(keel_asm_error(as)->message, message);
    keel_asm_reset(as);
}

HOST_TEST(sites, misuse_is_an_error_that_names_its_cause)
{
    keel_asm_patchable_word(as, nth(KEEL_PTR, 0), 0, KEEL_PATCH_LIVE);
    check_refusal("patchable_word: no function is open");
    begin("f");
    const keel_site refused = keel_asm_patchable_word(as, KEEL_NO_REG, 0, KEEL_PATCH_LIVE);
    check_refusal(
        "f: patchable_word: a register does not exist, is reserved or has the wrong class");
    begin("f");
    keel_asm_patchable_word(as, nth(KEEL_PTR, 0), 0, KEEL_PATCH_STOPPED + 1);
    check_refusal("f: patchable_word: it is neither live nor stopped");
    keel_asm_word_form(as, KEEL_WORD_FORMS);
    check_refusal("word_form: there is no form 4");

    keel_error error;
    keel_site_info info;
    uint64_t value = 0;
    cr_assert_eq(keel_object_site(NULL, refused, &info, &error), KEEL_INVALID);
    define_getter(0, 0, KEEL_PATCH_LIVE);
    keel_code *code = place();
    cr_assert_eq(keel_code_read(code, refused, &value, &error), KEEL_INVALID);
    cr_assert_eq(keel_code_patch(code, (keel_site){1}, 0, &error), KEEL_INVALID);
    cr_assert_str_eq(error.message, "there is no patch site 1");
}
