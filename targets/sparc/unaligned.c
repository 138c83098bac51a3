/* V9's loads and stores of 4 and 8 bytes at any address, which is in OWN_SCRATCH.
 *
 * Most such addresses are aligned after all, so a test leads to the one instruction. For any other,
 * that instruction works on an aligned copy at CROSSING, and a copier moves the bytes. A copier
 * serves every like access after it in its function. Its link is SCRATCH, so the function needs no
 * window. */
#include "emit.h"

enum {
    SAVED_LINK = CROSSING + 8,
    COPIER_REACH = 1 << 22,
    BYTES_BEFORE_COPIER = 96,
};

KEEL_INLINE uint32_t size_in(uint32_t encoding)
{
    const sparc_word load = opcode_in(encoding) & ~(uint32_t)IS_STORE;
    return load == OP_LDDF || load == OP_LDX || opcode_in(encoding) == OP_STX ? 8 : 4;
}

KEEL_INLINE bool stores(uint32_t encoding)
{
    return encoding & IS_STORE;
}

/* ---- Copiers ---- */

/* A load swaps the bytes of the copy itself. */
static bool reverses(uint32_t encoding)
{
    return stores(encoding) && (encoding & KEEL_SWAPPED);
}

static uint32_t kind_of_copier(uint32_t encoding)
{
    return (size_in(encoding) == 8 ? 1U : 0) | (stores(encoding) ? 2U : 0) |
           (reverses(encoding) ? 4U : 0) | (encoding & KEEL_MAY_TRAP ? 8U : 0);
}

/* Between SCRATCH and the byte that is `at` from the address. */
static void touch_byte(keel_buffer *b, uint32_t encoding, sparc_word opcode, uint32_t at)
{
    uint8_t *p = put3(b->cursor, opcode, SCRATCH, OWN_SCRATCH, simm13(at));
    keel_buffer_advance(b, note_access(b, p, encoding));
}

static void touch_copy(keel_buffer *b, sparc_word opcode, uint32_t at)
{
    keel_buffer_advance(b, put3(b->cursor, opcode, SCRATCH, SP, simm13(at)));
}

/* The first byte is written back as it is, and then the last goes first. So if either of their
 * pages faults, nothing has changed. */
static void copy_out(keel_buffer *b, uint32_t encoding)
{
    const uint32_t size = size_in(encoding);
    if (encoding & KEEL_MAY_TRAP) {
        touch_byte(b, encoding, OP_LDUB, 0);
        touch_byte(b, encoding, OP_STB, 0);
    }
    for (uint32_t at = size; at--;) {
        touch_copy(b, OP_LDUB, CROSSING + (reverses(encoding) ? size - 1 - at : at));
        touch_byte(b, encoding, OP_STB, at);
    }
}

static void copy_in(keel_buffer *b, uint32_t encoding)
{
    for (uint32_t at = 0; at < size_in(encoding); at++) {
        touch_byte(b, encoding, OP_LDUB, at);
        touch_copy(b, OP_STB, CROSSING + at);
    }
}

/* It returns with the address of the copy in OWN_SCRATCH. */
static void put_copier(keel_buffer *b, uint32_t encoding)
{
    touch_copy(b, OP_STORE_WORD, SAVED_LINK);
    (stores(encoding) ? copy_out : copy_in)(b, encoding);
    touch_copy(b, OP_LOAD_WORD, SAVED_LINK);
    uint8_t *p = put3(b->cursor, OP_JMPL, G0, SCRATCH, simm13(4));
    keel_buffer_advance(b, put3(p, OP_ADD, OWN_SCRATCH, SP, simm13(CROSSING)));
}

/* ---- Accesses ---- */

static sparc_word whole_access(uint32_t encoding, uint32_t rd)
{
    const sparc_word space = encoding & KEEL_SWAPPED ? IN_OTHER_SPACE | ASI_PRIMARY_LITTLE : 0;
    return format3(opcode_in(encoding) | space, rd, OWN_SCRATCH, G0);
}

/* What follows the test. For a load it suits an aligned address too. */
static void access_through(keel_buffer *b, uint32_t encoding, uint32_t rd, keel_label copier)
{
    uint8_t *p = b->cursor;
    if (stores(encoding))
        p = put3(p, opcode_in(encoding), rd, SP, simm13(CROSSING));
    p = SPARC(branch_annulling)(b, p, KEEL_NE, copier, format3(OP_RD, SCRATCH, STATE_PC, 0));
    if (!stores(encoding))
        p = note_access(b, put(p, whole_access(encoding, rd)), encoding);
    keel_buffer_advance(b, p);
}

/* The access is in the slot, which is noted first so that it shrinks with its branch. */
static keel_label finish_if_aligned(keel_buffer *b, uint32_t encoding, uint32_t rd)
{
    const keel_label done = keel_buffer_label(b);
    uint8_t *p = b->cursor;
    note_access(b, p + 8, encoding);
    keel_buffer_advance(b,
                        SPARC(branch_annulling)(b, p, KEEL_EQ, done, whole_access(encoding, rd)));
    return done;
}

void SPARC(access_unaligned)(keel_buffer *b, uint32_t encoding, uint32_t rd)
{
    const uint32_t kind = kind_of_copier(encoding);
    /* A veneer would overwrite the link, so none may come between an access and its copier. */
    const uint32_t reach = b->target->branch_reach ? b->target->branch_reach / 2 : COPIER_REACH;
    keel_buffer_keep_together(b, BYTES_BEFORE_COPIER);
    const keel_label known = keel_buffer_find_path(b, kind, reach);
    keel_buffer_advance(
        b, put3(b->cursor, OP_AND | SETS_CC, G0, OWN_SCRATCH, simm13(size_in(encoding) - 1)));
    if (known.index && !stores(encoding)) {
        access_through(b, encoding, rd, known);
        return;
    }
    const keel_label done = finish_if_aligned(b, encoding, rd);
    const keel_label copier = known.index ? known : keel_buffer_label(b);
    access_through(b, encoding, rd, copier);
    if (!known.index) {
        SPARC(jump)(b, done);
        keel_buffer_start_path(b, kind, copier);
        put_copier(b, encoding);
    }
    keel_buffer_bind(b, done);
}
