/* Branches and calls at and beyond the limit of the machine's longest form, and code that is far
 * from the C functions that it calls. */
#include "branch.h"
#include "padding.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    NOMINAL_REACH = 1 << 20, /* swept where a branch has no limit */
    DISTANCES = 17,          /* for each form, an instruction apart */
    HOPS = BRANCH_FORM_COUNT * DISTANCES,
    STRIDE = 160,
    FIRST_STRIDE = 1024, /* after the jump table */
    NOT_TAKEN = 255,
    CALL_AHEAD = HOPS, /* the table's last entries */
    CALL_BEHIND,
    ENTRIES
};

/* A function that is longer than a branch reaches, between two small ones. It is slow to make, so
 * one has all of the branches, each with a label of its own about the reach away. Its first
 * argument is the condition, and its second chooses the branch. */
typedef struct span {
    keel_symbol behind, function, ahead;
    uint32_t unit;
    keel_label entries[ENTRIES];
    keel_label targets[HOPS];
} span;

static int32_t branch_reach(void)
{
    const uint32_t reach = keel_target_host()->branch_reach;
    return reach ? (int32_t)(reach / 4 * 4) : NOMINAL_REACH;
}

/* An island may add to the padding, so the last of that waits until it is known. */
static void pad_to(int32_t offset)
{
    cr_assert_leq(here(), offset);
    while (here() < offset)
        pad((uint32_t)(offset - here() < 4096 ? offset - here() : 4096));
}

static void emit_branches(const span *s, int32_t origin)
{
    for (int32_t hop = 0; hop < HOPS; hop++) {
        pad_to(origin + hop * STRIDE);
        keel_asm_bind(as, s->entries[hop]);
        emit_branch_in_form((branch_form)(hop / DISTANCES), s->targets[hop]);
        return_constant(NOT_TAKEN);
    }
}

static void emit_targets(const span *s, int32_t origin)
{
    for (int32_t hop = 0; hop < HOPS; hop++) {
        pad_to(origin + hop * STRIDE + (hop % DISTANCES - DISTANCES / 2) * (int32_t)s->unit);
        keel_asm_bind(as, s->targets[hop]);
        return_constant(hop);
    }
}

static void emit_call_to(keel_label entry, keel_symbol callee)
{
    keel_asm_bind(as, entry);
    keel_asm_call_with(as, callee, KEEL_REGS(temp(0), temp(0), temp(0)));
    return_register(temp(0));
}

/* Returns `own` for an argument of 0, and else what `other` returns for 0. */
static void emit_neighbour(keel_symbol self, keel_symbol other, int64_t own)
{
    keel_asm_begin(as, self);
    const keel_label not_zero = keel_asm_label(as);
    keel_asm_enter(as, 0, 0);
    receive(temp(1));
    keel_asm_const(as, KEEL_PTR, temp(0), 0);
    keel_asm_branch_imm(as, KEEL_NE, KEEL_PTR, temp(1), 0, not_zero);
    return_constant(own);
    emit_call_to(not_zero, other);
}

static void emit_span(span *s, bool backwards)
{
    keel_asm_begin(as, s->function);
    for (uint32_t i = 0; i < ENTRIES; i++)
        s->entries[i] = keel_asm_label(as);
    for (uint32_t i = 0; i < HOPS; i++)
        s->targets[i] = keel_asm_label(as);
    keel_asm_enter(as, 0, 0);
    keel_asm_receive(as, KEEL_REGS(temp(0), temp(1)));
    keel_asm_jump_table(as, temp(1), s->entries, ENTRIES);
    emit_call_to(s->entries[CALL_AHEAD], s->ahead);
    (backwards ? emit_targets : emit_branches)(s, FIRST_STRIDE);
    (backwards ? emit_branches : emit_targets)(s, FIRST_STRIDE + branch_reach());
    emit_call_to(s->entries[CALL_BEHIND], s->behind);
}

static void check_span(bool backwards)
{
    span s = {.unit = instruction_unit()};
    s.behind = keel_asm_declare_as(as, "behind", WORDS_TO_WORD);
    s.function = keel_asm_declare_as(as, "span", WORDS_TO_WORD);
    s.ahead = keel_asm_declare_as(as, "ahead", WORDS_TO_WORD);
    emit_neighbour(s.behind, s.ahead, 1001);
    emit_span(&s, backwards);
    emit_neighbour(s.ahead, s.behind, 1002);
    const keel_code *code = place();

    for (uint32_t hop = 0; hop < HOPS; hop++) {
        const uint32_t form = hop / DISTANCES;
        cr_assert_eq(call(code, s.function, 1, hop), hop, "form %u, hop %u", form, hop);
        cr_assert_eq(call(code, s.function, 0, hop), form < IF_NOT_ZERO ? hop : NOT_TAKEN,
                     "form %u, hop %u", form, hop);
    }
    cr_assert_eq(call(code, s.function, 0, CALL_AHEAD), 1002);
    cr_assert_eq(call(code, s.function, 0, CALL_BEHIND), 1001);
    cr_assert_eq(call(code, s.behind, 1, 0), 1002);
    cr_assert_eq(call(code, s.ahead, 1, 0), 1001);
}

ASM_TEST(far, calls_and_forward_branches_arrive_from_either_side_of_their_limit)
{
    check_span(false);
}

ASM_TEST(far, calls_and_backward_branches_arrive_from_either_side_of_their_limit)
{
    check_span(true);
}

/* ---- With no free address near the program ---- */

enum {
    FUNCTIONS = 1000,
    MOST_MAPPINGS = 4096,
};

/* Beyond any machine's direct call, unless that reaches every address. */
static const uintptr_t far_away = (uintptr_t)1 << (sizeof(void *) == 8 ? 31 : 27);

/* The system may refuse the lowest addresses, and then it refuses them to the heap as well. */
static void reserve(uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return;
    void *got = mmap((void *)start, end - start, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (got != MAP_FAILED && got != (void *)start)
        munmap(got, end - start);
}

static void reserve_all_near(uintptr_t centre)
{
    static uintptr_t starts[MOST_MAPPINGS], ends[MOST_MAPPINGS];
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert_not_null(maps);
    uint32_t count = 0;
    char *line = NULL;
    for (size_t size = 0; count < MOST_MAPPINGS && getline(&line, &size, maps) > 0; count++) {
        char *dash = NULL;
        starts[count] = (uintptr_t)strtoull(line, &dash, 16);
        ends[count] = (uintptr_t)strtoull(dash + 1, NULL, 16);
    }
    free(line);
    fclose(maps);

    const uintptr_t grain = keel_host_machine()->largest_page;
    const uintptr_t radius = far_away + 16 * grain;
    centre -= centre % grain;
    const uintptr_t high = centre < UINTPTR_MAX - radius ? centre + radius : -grain;
    uintptr_t low = centre > radius + 65536 ? centre - radius : 65536;
    for (uint32_t i = 0; i < count && starts[i] < high; i++) {
        reserve(low, starts[i]);
        low = ends[i] > low ? ends[i] : low;
    }
    reserve(low, high);
}

static uintptr_t triple(uintptr_t x)
{
    return 3 * x;
}

static uint32_t blocks_mapped;

static keel_status count_block(keel_space *space, size_t size, keel_code_block *block,
                               keel_error *error)
{
    blocks_mapped++;
    return keel_host_space()->map_code(space, size, block, error);
}

/* Returns triple(x) + n. */
static keel_symbol emit_caller(const keel_binding *binding, uint32_t n)
{
    const keel_symbol import = keel_asm_import(as, binding->name, binding->signature);
    const keel_symbol f = begin("f");
    keel_asm_enter(as, 0, 0);
    receive(temp(0));
    keel_asm_call_with(as, import, KEEL_REGS(temp(0), temp(0)));
    keel_asm_binary_imm(as, KEEL_OP_ADD, KEEL_PTR, temp(0), temp(0), n);
    return_register(temp(0));
    return f;
}

ASM_TEST(far, code_calls_c_from_afar_when_no_address_near_the_program_is_free)
{
    const keel_binding binding = {"triple", "(ptr) -> ptr", (void (*)(void))triple, 0};
    const uintptr_t helper = (uintptr_t)triple;
    static keel_space counting;
    counting = *keel_host_space();
    counting.map_code = count_block;
    keel_heap_free(heap);
    heap = keel_heap_new(&counting, NULL, NULL);
    reserve_all_near(helper);

    for (uint32_t n = 0; n < FUNCTIONS; n++) {
        const keel_symbol f = emit_caller(&binding, n);
        const keel_code *code = place_with(&binding, 1);
        const uintptr_t address = (uintptr_t)keel_code_address(code, f);
        cr_assert_gt(address > helper ? address - helper : helper - address, far_away);
        cr_assert_eq(((uintptr_t(*)(uintptr_t, uintptr_t))address)(5, 0), 15 + n);
    }
    cr_assert(blocks_mapped > 0 && blocks_mapped < FUNCTIONS / 100, "%u blocks", blocks_mapped);
}
