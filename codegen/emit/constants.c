/* The constant pool: queues constants, merges equal ones, and writes them into an island. */
#include "emit/islands.h"

enum {
    LONGEST_CHAIN = 8, /* a longer search of the pool would make compile time quadratic */
    NARROW = 4,
    WIDE = 8,
};

static uint32_t bucket_of(uint64_t bits)
{
    return (uint32_t)((bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) % KEEL_POOL_BUCKETS;
}

/* NULL when memory runs out. */
KEEL_INLINE keel_constant *append(keel_buffer *b, uint64_t bits, uint32_t size, uint32_t older)
{
    const keel_constant constant = {
        .bits = bits,
        .label = keel_buffer_label(b).index,
        .older = older,
        .latest = KEEL_NEVER,
        .size = (uint8_t)size,
    };
    if (!KEEL_PUSH(b->allocator, b->pool, constant)) {
        keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for constants");
        return NULL;
    }
    b->has_deadlines = true;
    b->deadlines.pool_bytes += size;
    b->deadlines.pool_sizes |= size;
    return &b->pool.items[b->pool.count - 1];
}

KEEL_INLINE keel_constant *find_or_append(keel_buffer *b, uint64_t bits, uint32_t size)
{
    /* The buckets are never cleared: one is in use only if its constant belongs in it. */
    const uint32_t bucket = bucket_of(bits);
    uint32_t newest = b->pool_buckets[bucket];
    if (newest - 1 >= b->pool.count || bucket_of(b->pool.items[newest - 1].bits) != bucket)
        newest = 0;

    for (uint32_t at = newest, tries = 0; at && tries < LONGEST_CHAIN; tries++) {
        keel_constant *constant = &b->pool.items[at - 1];
        if (constant->bits == bits && constant->size == size && !constant->is_patchable)
            return constant;
        at = constant->older;
    }
    b->pool_buckets[bucket] = b->pool.count + 1;
    return append(b, bits, size, newest);
}

keel_label keel_buffer_constant(keel_buffer *b, uint64_t bits)
{
    const keel_constant *constant = find_or_append(b, bits, WIDE);
    return (keel_label){constant ? constant->label : 0};
}

KEEL_INLINE void load_from(keel_buffer *b, keel_constant *constant, const uint8_t *at,
                           uint16_t kind, uint32_t detail)
{
    const keel_mark load = keel_buffer_mark(b, at);
    const uint32_t reach = b->target->fixup_kinds[kind].reach;
    const uint32_t latest = reach ? load.offset + reach : KEEL_NEVER;
    /* Until the entry is placed its label is at its last load, so that none looks like a branch
     * that needs a veneer. */
    b->labels.items[constant->label] = load;
    keel_buffer_fixup(b, at, kind, detail, (keel_label){constant->label});

    if (latest < constant->latest)
        constant->latest = latest;
    if (latest < b->deadlines.pool_latest)
        b->deadlines.pool_latest = latest;
    const uint32_t due = keel_pool_due(&b->deadlines);
    if (due < (uint32_t)(b->limit - b->bytes.items))
        b->limit = b->bytes.items + due;
}

void keel_buffer_pooled(keel_buffer *b, const uint8_t *at, uint16_t kind, uint32_t detail,
                        uint64_t bits, uint32_t size)
{
    keel_constant *constant = find_or_append(b, size == NARROW ? (uint32_t)bits : bits, size);
    if (constant)
        load_from(b, constant, at, kind, detail);
}

static void add_site(keel_buffer *b, keel_noted_site site)
{
    b->has_deadlines = true;
    if (!KEEL_PUSH(b->allocator, b->sites, site))
        keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for patch sites");
}

void keel_buffer_site(keel_buffer *b, const uint8_t *at, uint32_t kind)
{
    add_site(b, (keel_noted_site){.start = keel_buffer_mark(b, at), .kind = kind});
}

/* NULL when memory runs out. */
static keel_constant *append_site(keel_buffer *b, uint64_t bits)
{
    keel_constant *constant = append(b, bits, b->target->machine->word_size, 0);
    if (!constant)
        return NULL;
    constant->is_patchable = true;
    const keel_mark start = keel_buffer_mark(b, b->cursor);
    add_site(b, (keel_noted_site){.start = start, .word = {constant->label}});
    return constant;
}

void keel_buffer_pooled_site(keel_buffer *b, const uint8_t *at, uint16_t kind, uint32_t detail,
                             uint64_t bits)
{
    keel_constant *constant = append_site(b, bits);
    if (constant)
        load_from(b, constant, at, kind, detail);
}

/* The word takes room from the branches and the loads that wait for the same island. */
void keel_buffer_unread_site(keel_buffer *b, uint64_t bits)
{
    const uint32_t size = b->target->machine->word_size;
    append_site(b, bits);
    b->deadlines.next_look -= b->deadlines.next_look > size ? size : b->deadlines.next_look;
    keel_buffer_make_room(b);
}

/* A pool being written. A wide entry may leave a gap before it, for the next narrow one. */
typedef struct filling {
    keel_byte_order order;
    uint32_t start;
    uint32_t gap; /* its offset, or 0 */
} filling;

KEEL_INLINE void write_entry(keel_buffer *b, filling *pool, const keel_constant *constant)
{
    uint8_t *at = b->cursor;
    if (constant->size == NARROW && pool->gap) {
        at = b->bytes.items + pool->gap;
        pool->gap = 0;
    } else if (constant->size == WIDE && (keel_buffer_size(b) - pool->start) % WIDE) {
        pool->gap = keel_buffer_size(b);
        keel_write_le32(at, 0);
        at += NARROW;
    }
    b->labels.items[constant->label] = keel_buffer_mark(b, at);
    if (constant->size == NARROW)
        keel_write(at, NARROW, pool->order, constant->bits);
    else
        keel_write(at, WIDE, pool->order, constant->bits);
    if (at >= b->cursor)
        keel_buffer_advance(b, at + constant->size);
}

/* The deadline lets an entry lie anywhere in the pool, unless it was the one to bring the deadline
 * forward: a load of a short reach may come when much is queued. Such entries go first. */
static void write_entries(keel_buffer *b, filling *pool)
{
    const uint32_t end = pool->start + b->deadlines.pool_bytes;
    for (uint32_t i = 0; b->deadlines.pool_latest < end && i < b->pool.count; i++)
        if (b->pool.items[i].latest < end)
            write_entry(b, pool, &b->pool.items[i]);
    for (uint32_t i = 0; i < b->pool.count; i++)
        if (b->pool.items[i].latest >= end)
            write_entry(b, pool, &b->pool.items[i]);
}

void keel_buffer_place_pool(keel_buffer *b)
{
    if (b->pool.count == 0)
        return;
    keel_buffer_align(b, b->deadlines.pool_sizes & WIDE ? WIDE : NARROW);
    filling pool = {.order = b->target->machine->byte_order, .start = keel_buffer_size(b)};
    const uint32_t note = b->notes[KEEL_NOTE_DATA].count;
    keel_buffer_note(b, KEEL_NOTE_DATA, b->cursor, 0);
    write_entries(b, &pool);
    b->notes[KEEL_NOTE_DATA].items[note].value = keel_buffer_size(b) - pool.start + KEEL_DATA_POOL;

    b->pool.count = 0;
    b->deadlines.pool_bytes = 0;
    b->deadlines.pool_sizes = 0;
    b->deadlines.pool_latest = KEEL_NEVER;
}
