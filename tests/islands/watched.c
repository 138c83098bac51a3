/* The copy has its original's kinds of fixup and of relocation, and after them twins with other
 * reaches. A hook lets the original emit, and then turns the record into a twin. */
#include "watched.h"

enum {
    MAX_KINDS = 16,
    LOAD_BYTES = 32,     /* at most, of the original's label_address and a load */
    TRANSFER_BYTES = 96, /* of its call, tail call or jump to a table, besides arguments */
};

typedef enum twin {
    ORIGINAL,
    SHORT_LOAD,
    LONG_LOAD,
    TWINS
} twin;

watch_counts watched;

static const keel_target *original;
static keel_target port;
static keel_machine machine;
static keel_fixup_kind fixup_kinds[TWINS * MAX_KINDS];
static keel_reloc_kind reloc_kinds[MAX_KINDS + 1];
static uint32_t call_kind; /* the original's relocation for a direct call; its twin is the last */

const keel_target *watched_port(void)
{
    return &port;
}

keel_space *watched_space(void)
{
    static keel_space space;
    space = *keel_host_space();
    space.machine = &machine;
    return &space;
}

/* ---- Checking ---- */

static void check_distance(int64_t distance, uint32_t reach, uint32_t *farthest)
{
    const uint64_t length = (uint64_t)(distance < 0 ? -distance : distance);
    if (length > reach)
        cr_assert_fail("a distance of %lld is beyond the reach of %u", (long long)distance, reach);
    *farthest = length > *farthest ? (uint32_t)length : *farthest;
}

static void resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    const uint32_t reach = fixup_kinds[fixup->kind].reach;
    if (reach)
        check_distance(distance, reach,
                       reach < port.branch_reach ? &watched.farthest_load
                                                 : &watched.farthest_branch);
    keel_fixup as_recorded = *fixup;
    as_recorded.kind %= MAX_KINDS;
    original->resolve(at, &as_recorded, distance, is_short);
}

static bool apply_call(uint8_t *site, keel_addr address, keel_addr target)
{
    check_distance((int64_t)(target - address), port.branch_reach, &watched.farthest_call);
    return original->machine->reloc_kinds[call_kind].apply(site, address, target);
}

/* ---- Hooks ---- */

static void jump(keel_buffer *b, keel_label target)
{
    watched.jumps++;
    original->jump(b, target);
    keel_buffer_dead_end(b, b->cursor);
}

static void jump_table(keel_buffer *b, keel_reg index, const keel_label *targets, uint32_t count)
{
    keel_buffer_keep_together(b, TRANSFER_BYTES + 4 * count);
    original->jump_table(b, index, targets, count);
}

/* On some ports an address has the same kind as a call, and that must go on reaching. */
static void twin_the_call(keel_buffer *b, keel_callee callee)
{
    if (callee.reg != KEEL_NO_REG || callee.imported || b->error->status != KEEL_OK)
        return;
    keel_note *note = &b->notes[KEEL_NOTE_RELOC].items[b->notes[KEEL_NOTE_RELOC].count - 1];
    call_kind = (uint8_t)note->value;
    note->value += MAX_KINDS - call_kind;
}

static void call_hook(keel_buffer *b, keel_callee callee)
{
    keel_buffer_keep_together(b, TRANSFER_BYTES);
    original->call(b, callee);
    twin_the_call(b, callee);
}

static void tail_call(keel_buffer *b, const keel_frame *frame, uint32_t arg_bytes,
                      keel_callee callee)
{
    if (callee.reg == KEEL_NO_REG)
        keel_buffer_keep_together(b, 2 * TRANSFER_BYTES + 8 * arg_bytes);
    original->tail_call(b, frame, arg_bytes, callee);
    twin_the_call(b, callee);
    /* What is left of that generous hold could outlast the reach of a load that follows. */
    if (callee.reg == KEEL_NO_REG)
        keel_buffer_make_way(b, 0);
}

static void constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    if (keel_type_is_float(type)) {
        original->constant(b, type, rd, bits);
        return;
    }
    keel_buffer_keep_together(b, LOAD_BYTES);
    original->label_address(b, rd, (keel_label){0});
    if (b->error->status != KEEL_OK)
        return;
    const keel_fixup fixup = b->fixups.items[--b->fixups.count];
    const twin which = bits & 1 ? SHORT_LOAD : LONG_LOAD;
    keel_buffer_pooled(b, b->bytes.items + fixup.offset, (uint16_t)(which * MAX_KINDS + fixup.kind),
                       fixup.detail, (uint64_t)bits, keel_type_size(type, machine.word_size));
    const keel_rule load = original->rule(KEEL_OP_LOAD, type, b->features);
    load.access(b, load.encoding, rd, keel_at(rd, 0));
    watched.pool_loads++;
}

/* ---- Making the copy ---- */

void watch(const keel_target *target)
{
    original = target;
    port = *target;
    machine = *target->machine;
    watched = (watch_counts){0};
    cr_assert(port.fixup_kind_count - 1 < MAX_KINDS && machine.reloc_kind_count <= MAX_KINDS);
    memcpy(fixup_kinds, port.fixup_kinds, port.fixup_kind_count * sizeof *fixup_kinds);
    memcpy(reloc_kinds, machine.reloc_kinds, machine.reloc_kind_count * sizeof *reloc_kinds);
    for (uint32_t kind = 0; kind < machine.reloc_kind_count; kind++) {
        if (reloc_kinds[kind].reach) {
            call_kind = kind;
            reloc_kinds[kind].apply = apply_call;
        }
    }
    machine.reloc_kinds = reloc_kinds;
    port.machine = &machine;
    port.fixup_kinds = fixup_kinds;
    port.resolve = resolve;
}

static const keel_fixup_kind *kind_of_label_address(void)
{
    keel_asm *a = keel_asm_new(original, 0, NULL, NULL);
    cr_assert_not_null(a);
    keel_asm_begin(a, keel_asm_declare(a, "f"));
    keel_asm_label_address(a, keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0), keel_asm_label(a));
    const uint16_t kind = keel_asm_head_of(a)->buffer.fixups.items[0].kind;
    keel_asm_free(a);
    return &fixup_kinds[kind];
}

/* Where all branches reach, they are the fixups that have a short form, but for an address. */
static uint32_t tiny_reach_of(const keel_fixup_kind *kind, uint32_t branch_reach)
{
    if (!original->branch_reach)
        return kind->short_size < kind->size && kind != kind_of_label_address() ? branch_reach : 0;
    if (kind->reach >= original->branch_reach)
        return branch_reach;
    return kind->reach < TINY_LONG_LOAD_REACH ? kind->reach : TINY_LONG_LOAD_REACH;
}

void watch_tiny_host(uint32_t branch_reach)
{
    watch(keel_target_host());
    for (uint32_t i = 0; i < port.fixup_kind_count; i++) {
        for (twin which = SHORT_LOAD; which < TWINS; which++) {
            fixup_kinds[which * MAX_KINDS + i] = fixup_kinds[i];
            fixup_kinds[which * MAX_KINDS + i].reach =
                which == SHORT_LOAD ? TINY_SHORT_LOAD_REACH : TINY_LONG_LOAD_REACH;
        }
        fixup_kinds[i].reach = tiny_reach_of(&fixup_kinds[i], branch_reach);
    }
    reloc_kinds[MAX_KINDS] = (keel_reloc_kind){
        .name = "call", .pc_relative = true, .apply = apply_call, .reach = branch_reach};
    port.branch_reach = branch_reach;
    port.constant = constant;
    port.jump = jump;
    port.jump_table = jump_table;
    port.call = call_hook;
    port.tail_call = tail_call;
}

/* ---- Building and looking ---- */

void fill_by(uint32_t bytes, uint32_t step)
{
    keel_buffer *b = &keel_asm_head_of(as)->buffer;
    while (bytes) {
        const uint32_t size = bytes < step ? bytes : step;
        port.fill_with_nops(b->cursor, size);
        keel_buffer_advance(b, b->cursor + size);
        bytes -= size;
    }
}

void fill(uint32_t bytes)
{
    fill_by(bytes, 4);
}

static void count_item(const keel_item *item, void *user)
{
    data_count *counts = user;
    if (item->kind == KEEL_ITEM_DATA) {
        counts[item->value].items++;
        counts[item->value].bytes += item->size;
    }
}

data_count count_data(const keel_object *object, keel_data_kind kind)
{
    data_count counts[KEEL_DATA_VENEER + 1] = {{0}};
    keel_object_walk(object, count_item, counts);
    return counts[kind];
}

keel_symbol declare_unary(void)
{
    return keel_asm_declare_as(as, "f", "(ptr) -> ptr");
}

void begin_unary(keel_symbol function, keel_reg reg)
{
    keel_asm_begin(as, function);
    keel_asm_enter(as, 0, 0);
    keel_asm_receive(as, &reg, 1);
}

void return_word(keel_reg reg)
{
    keel_asm_return(as, &reg, 1);
}
