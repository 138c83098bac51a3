/* Branches, loads from the pool and calls, at the limits that the port states for them. */
#include "checks.h"
#include "probe.h"

enum {
    FARTHEST_RUN = 2 << 20, /* a longer reach is only encoded */
    FILLER_BYTES = 64,
    SHORT_REACH = 4096, /* of a target that needs veneers soon */
    MARGIN = 1024,
};

typedef enum transfer {
    JUMP,
    ON_REGISTERS,
    ON_ZERO,
    ON_ORDER,
    ON_A_BIT,
    BY_ADDRESS,
    TRANSFER_COUNT
} transfer;

static const char *const transfer_names[] = {"a jump",
                                             "a branch on equal registers",
                                             "a branch on zero",
                                             "a branch on order",
                                             "a branch on one bit",
                                             "a jump through label_address"};

/* Every instruction's size is a multiple of this. */
static uint32_t granule_of(const keel_target *port)
{
    uint32_t sizes = 4;
    for (uint32_t i = 0; i < port->fixup_kind_count; i++)
        sizes |= (uint32_t)port->fixup_kinds[i].size | port->fixup_kinds[i].short_size;
    return sizes & (0 - sizes);
}

/* Code that adds to y, so that landing in it shows. Nothing moves across its ends. */
static void fill(probe *p, uint32_t bytes)
{
    keel_buffer *b = p->b;
    uint8_t block[FILLER_BYTES];
    uint32_t size = 0;
    if (bytes >= 3 * FILLER_BYTES) {
        keel_buffer_keep_together(b, FILLER_BYTES);
        const uint32_t start = keel_buffer_size(b);
        while (keel_buffer_size(b) - start < FILLER_BYTES / 2 && !keel_asm_error(p->a)->status)
            keel_asm_binary(p->a, KEEL_OP_ADD, KEEL_PTR, p->y, p->y, p->y);
        size = keel_buffer_size(b) - start;
        if (keel_asm_error(p->a)->status)
            return;
        memcpy(block, b->bytes.items + start, size);
        bytes -= size;
    }
    for (; size && bytes >= size; bytes -= size)
        keel_buffer_advance(b, (uint8_t *)memcpy(b->cursor, block, size) + size);
    for (uint32_t part = 0; bytes && b->target->fill_with_nops; bytes -= part) {
        part = bytes < FILLER_BYTES ? bytes : FILLER_BYTES;
        b->target->fill_with_nops(b->cursor, part);
        keel_buffer_advance(b, b->cursor + part);
    }
    keel_buffer_fence(b, b->cursor);
}

/* Each is taken, since x is 0 and y is 1. Returns the fixup that it made last. */
static keel_fixup emit_transfer(probe *p, transfer how, keel_label to)
{
    keel_buffer_fence(p->b, p->b->cursor);
    if (how == JUMP) {
        keel_asm_jump(p->a, to);
    } else if (how == ON_REGISTERS) {
        keel_asm_branch(p->a, KEEL_NE, KEEL_PTR, p->x, p->y, to);
    } else if (how == ON_ZERO) {
        keel_asm_branch_imm(p->a, KEEL_EQ, KEEL_PTR, p->x, 0, to);
    } else if (how == ON_ORDER) {
        keel_asm_branch(p->a, KEEL_LT, KEEL_PTR, p->x, p->y, to);
    } else if (how == ON_A_BIT) {
        keel_asm_branch_imm(p->a, KEEL_ANY_BITS, KEEL_PTR, p->y, 1, to);
    } else {
        keel_asm_label_address(p->a, p->x, to);
        keel_asm_jump_reg(p->a, p->x);
    }
    for (uint32_t i = p->b->fixups.count; i-- > 0;)
        if (p->b->fixups.items[i].label == to.index &&
            p->b->fixups.items[i].kind != KEEL_FIXUP_ALIGN)
            return p->b->fixups.items[i];
    return (keel_fixup){.kind = KEEL_FIXUP_ALIGN};
}

static void give(probe *p, int64_t result)
{
    keel_asm_const(p->a, KEEL_PTR, p->y, result);
    keel_asm_return(p->a, KEEL_REGS(p->y));
}

/* Goes over `gap` bytes, backwards if that is negative. Only the right landing leaves y at 1. */
static keel_fixup try_gap(probe *p, transfer how, int32_t gap)
{
    const keel_label start = keel_asm_label(p->a);
    const keel_label landing = keel_asm_label(p->a);
    keel_asm_receive(p->a, KEEL_REGS(p->x, p->y));
    if (gap < 0) {
        keel_asm_jump(p->a, start);
        keel_asm_bind(p->a, landing);
        keel_asm_return(p->a, KEEL_REGS(p->y));
        fill(p, (uint32_t)-gap);
        keel_asm_bind(p->a, start);
    }
    const keel_fixup fixup = emit_transfer(p, how, landing);
    if (gap >= 0) {
        keel_asm_binary(p->a, KEEL_OP_ADD, KEEL_PTR, p->y, p->y, p->y);
        fill(p, (uint32_t)gap);
        keel_asm_bind(p->a, landing);
        keel_asm_return(p->a, KEEL_REGS(p->y));
    }
    give(p, 0);
    trial_suspect(p->t, "fixup_kinds[%u], or the hook `resolve`", fixup.kind);
    probe_expect(p, 0, 1, 1);
    return fixup;
}

/* The code around the gap counts towards the distance, so this starts well short of the limit. */
static void try_around(trial *t, transfer how, int64_t limit)
{
    const int32_t step = (int32_t)granule_of(t->port) * (limit < 0 ? -1 : 1);
    if (limit == 0 || limit < -FARTHEST_RUN || limit > FARTHEST_RUN)
        return;
    for (int32_t i = -24 / (int32_t)granule_of(t->port); i <= 2; i++) {
        const int32_t gap = ((int32_t)limit / step + i) * step;
        try_gap(probe_begin(t, NULL, "%s over %d bytes", transfer_names[how], gap), how, gap);
    }
}

void check_branch_reaches(trial *t)
{
    uint64_t tried = 0;
    for (transfer how = JUMP; how < TRANSFER_COUNT; how++) {
        const keel_fixup near =
            try_gap(probe_begin(t, NULL, "%s nearby", transfer_names[how]), how, 0);
        if (near.kind >= t->port->fixup_kind_count || keel_has_bit(tried, near.kind % 64))
            continue;
        tried |= KEEL_BIT(near.kind % 64);
        const keel_fixup_kind *kind = &t->port->fixup_kinds[near.kind];
        const int64_t limits[] = {kind->short_forward, kind->short_back, kind->reach,
                                  -(int64_t)kind->reach};
        for (size_t i = 0; i < KEEL_COUNT(limits); i++)
            try_around(t, how, limits[i]);
        for (int32_t sign = -1; sign <= 1; sign += 2)
            try_gap(
                probe_begin(t, NULL, "%s far %s", transfer_names[how], sign < 0 ? "back" : "ahead"),
                how, sign * (FARTHEST_RUN + MARGIN));
    }
}

/* ---- Reaches that are too long to run ---- */

static void encode(const trial *t, const uint8_t *form, const keel_fixup *fixup, int64_t distance,
                   uint8_t bytes[2 * KEEL_OP_BYTES])
{
    memcpy(bytes, form, fixup->size);
    t->target->resolve(bytes, fixup, (int32_t)distance, false);
}

/* A field that is too narrow gives two distances the same bytes. */
static void try_encoding(trial *t, transfer how)
{
    probe *p = probe_begin(t, NULL, "encoding %s at its reach", transfer_names[how]);
    keel_fixup fixup = emit_transfer(p, how, keel_asm_label(p->a));
    if (fixup.kind >= t->port->fixup_kind_count || !t->port->resolve)
        return;
    const keel_fixup_kind *kind = &t->port->fixup_kinds[fixup.kind];
    fixup.size = kind->size;
    const int64_t reach = (kind->reach ? kind->reach : KEEL_MAX_CODE_BYTES) & ~3U;
    trial_suspect(t, "fixup_kinds[%u].reach, or the hook `resolve`", fixup.kind);
    for (int64_t wrap = MARGIN; wrap <= 2 * reach; wrap *= 2) {
        uint8_t far[2 * KEEL_OP_BYTES];
        uint8_t other[2 * KEEL_OP_BYTES];
        encode(t, p->b->bytes.items + fixup.offset, &fixup, reach, far);
        encode(t, p->b->bytes.items + fixup.offset, &fixup, reach - wrap, other);
        trial_require(t, memcmp(far, other, kind->size) != 0,
                      "expected the distances %lld and %lld to differ, got the same bytes",
                      (long long)reach, (long long)(reach - wrap));
    }
}

void check_encoded_reaches(trial *t)
{
    for (transfer how = JUMP; how < TRANSFER_COUNT; how++)
        try_encoding(t, how);
    const keel_machine *machine = t->port->machine;
    for (uint32_t i = 0; i < machine->reloc_kind_count; i++) {
        const keel_reloc_kind *kind = &machine->reloc_kinds[i];
        if (!kind->reach)
            continue;
        trial_begin(t, NULL, "applying the relocation %s at its reach", kind->name);
        trial_suspect(t, "machine.reloc_kinds[%u].reach, or its `apply`", i);
        const keel_addr here = UINT64_C(1) << 31;
        const keel_addr reach = kind->reach & ~3U;
        uint8_t site[UINT8_MAX] = {0};
        trial_require(
            t, kind->apply(site, here, here + reach) && kind->apply(site, here, here - reach),
            "expected it to reach %u bytes either way, but it refused", kind->reach);
    }
}

/* ---- Pools, veneers and calls ---- */

/* More bytes than any load from the pool reaches. */
static uint32_t beyond_pools(const keel_target *port)
{
    uint32_t longest = SHORT_REACH;
    for (uint32_t i = 0; i < port->fixup_kind_count; i++)
        if (port->fixup_kinds[i].reach > longest && port->fixup_kinds[i].reach <= 2 * FARTHEST_RUN)
            longest = port->fixup_kinds[i].reach;
    return longest + MARGIN;
}

/* The jump comes too early to take the pool, which then goes as late as it may. */
static void try_pool(trial *t, keel_type type, keel_word_form form, uint32_t count)
{
    probe *p = probe_begin(t, "the reach of the fixup that `constant` loads with, or `resolve`",
                           "%u constants of type %s in word form %d, with no place for a pool near",
                           count, keel_type_name(type), form);
    const keel_reg reg =
        keel_type_is_float(type) ? keel_asm_reg(p->a, KEEL_ROLE_TEMPORARY, type, 0) : p->y;
    const keel_label done = keel_asm_label(p->a);
    keel_asm_word_form(p->a, form);
    keel_asm_receive(p->a, KEEL_REGS(p->x, KEEL_NO_REG));
    for (uint32_t i = 0; i < count; i++) {
        keel_asm_const(p->a, type, reg, (int64_t)probe_pattern(t, type, i));
        keel_asm_store(p->a, KEEL_OP_STORE, type, reg, keel_at(p->x, 8 * (int32_t)i));
    }
    keel_asm_branch(p->a, KEEL_EQ, KEEL_PTR, p->x, p->x, done);
    fill(p, beyond_pools(t->port));
    keel_asm_bind(p->a, done);
    give(p, 1);
    for (uint32_t i = 0; i < count && (i ? trial_is_passing(t) : probe_expect(p, p->memory, 0, 1));
         i++)
        trial_require_equal(t, "a constant", probe_pattern(t, type, i),
                            probe_read(p, 8 * i, keel_type_size(type, p->word_size)));
}

static void try_pools(trial *t, keel_type type)
{
    for (keel_word_form form = KEEL_WORD_DEFAULT; form <= KEEL_WORD_POOL; form++) {
        try_pool(t, type, form, 1);
        try_pool(t, type, form, PROBE_MEMORY_SIZE / 8);
    }
}

void check_pools(trial *t)
{
    try_pools(t, KEEL_PTR);
}

void check_float_pools(trial *t)
{
    if (probe_has_floats(t)) {
        try_pools(t, KEEL_F32);
        try_pools(t, KEEL_F64);
    }
}

/* The port's own veneers, brought near by understating how far its branches reach. */
void check_veneers(trial *t)
{
    static keel_fixup_kind kinds[KEEL_FIXUP_ALIGN];
    static keel_target nearsighted;
    if (t->port->branch_reach <= SHORT_REACH)
        return;
    nearsighted = *t->target;
    nearsighted.branch_reach = SHORT_REACH;
    nearsighted.fixup_kinds = kinds;
    for (uint32_t i = 0; i < t->port->fixup_kind_count; i++) {
        kinds[i] = t->port->fixup_kinds[i];
        if (kinds[i].reach >= t->port->branch_reach)
            kinds[i].reach = SHORT_REACH;
    }
    for (transfer how = JUMP; how < BY_ADDRESS; how++) {
        for (int32_t sign = -1; sign <= 1; sign += 2) {
            probe *p = probe_begin(t, NULL, "%s through a veneer", transfer_names[how]);
            probe_retarget(p, &nearsighted, t->space->features);
            try_gap(p, how, sign * 3 * SHORT_REACH);
            trial_suspect(
                t, "the hook `label_address` into the scratch, or `tail_call` with no frame");
        }
    }
}

/* The entry calls ahead over the gap, and that function calls back over it. */
static void try_far_calls(trial *t, uint32_t gap)
{
    probe *p = probe_begin(t, "the hook `call`, or its relocation", "calls over %u bytes", gap);
    const keel_symbol back = keel_asm_declare_as(p->a, "back", "() -> ptr");
    const keel_symbol ahead = keel_asm_declare_as(p->a, "ahead", "() -> ptr");
    keel_asm_enter(p->a, 0, 0);
    keel_asm_call_with(p->a, ahead, KEEL_REGS(p->y));
    keel_asm_return(p->a, KEEL_REGS(p->y));
    keel_asm_begin(p->a, back);
    give(p, 42);
    keel_asm_begin(p->a, keel_asm_declare_as(p->a, "gap", "() -> ptr"));
    fill(p, gap);
    give(p, 0);
    keel_asm_begin(p->a, ahead);
    keel_asm_enter(p->a, 0, 0);
    keel_asm_call_with(p->a, back, KEEL_REGS(p->y));
    keel_asm_return(p->a, KEEL_REGS(p->y));
    probe_expect(p, 0, 0, 42);
}

void check_far_calls(trial *t)
{
    /* An offset that is split in two carries from one part to the other near a power of two. */
    for (uint32_t gap = MARGIN; gap <= FARTHEST_RUN; gap *= 2) {
        try_far_calls(t, gap - FILLER_BYTES);
        try_far_calls(t, gap);
    }
}
