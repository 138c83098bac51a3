/* Reads the integers, names and types of the binary format. An error leaves by longjmp, so no
 * caller checks for one, and whatever a caller allocates must already have an owner. */
#ifndef WASM_READER_H
#define WASM_READER_H

#include <keel/type.h>

#include <setjmp.h>

/* Each WebAssembly type is its own Keel type, so a keel_value is all that validation needs. */
#define WASM_FUNCREF KEEL_PTR
#define WASM_EXTERNREF KEEL_REF

/* Bytes of the module. As a name they are UTF-8, and may hold a NUL. */
typedef struct wasm_bytes {
    const uint8_t *start;
    uint32_t size;
} wasm_bytes;

/* Where errors go. Their status is KEEL_MALFORMED for what breaks the binary format, KEEL_INVALID
 * for what fails validation, and KEEL_LIMIT for what is too large. */
typedef struct wasm_escape {
    jmp_buf jump;
    keel_error *error;
    const uint8_t *origin; /* the module's first byte */
} wasm_escape;

typedef struct wasm_reader {
    const uint8_t *at;
    const uint8_t *end;
    wasm_escape *escape;
} wasm_reader;

/* Both put the reader's offset before the message. */
KEEL_COLD _Noreturn void wasm_reject(const wasm_reader *in, keel_status status, const char *format,
                                     ...) KEEL_PRINTF(3, 4);
KEEL_COLD _Noreturn void wasm_vreject(const wasm_reader *in, keel_status status, const char *format,
                                      va_list arguments) KEEL_PRINTF(3, 0);

/* Makes room for `extra` more items in a KEEL_ARRAY. */
#define WASM_RESERVE(in, array, extra) \
    (KEEL_RESERVE(NULL, array, extra) ? (void)0 : wasm_reject(in, KEEL_NO_MEMORY, "out of memory"))

/* The address of a new, unset item at the end of a KEEL_ARRAY. */
#define WASM_APPEND(in, array) (WASM_RESERVE(in, array, 1), &(array).items[(array).count++])

KEEL_INLINE wasm_reader wasm_reader_of(wasm_bytes bytes, wasm_escape *escape)
{
    return (wasm_reader){bytes.start, bytes.start + bytes.size, escape};
}

KEEL_INLINE uint8_t wasm_peek(const wasm_reader *in)
{
    if (KEEL_UNLIKELY(in->at == in->end))
        wasm_reject(in, KEEL_MALFORMED, "unexpected end");
    return *in->at;
}

KEEL_INLINE uint8_t wasm_read_byte(wasm_reader *in)
{
    const uint8_t byte = wasm_peek(in);
    in->at++;
    return byte;
}

/* The next byte, or one that is no opcode if there is none. */
KEEL_INLINE uint8_t wasm_look_ahead(const wasm_reader *in)
{
    return KEEL_LIKELY(in->at != in->end) ? *in->at : UINT8_MAX;
}

/* LEB128 of any length. Most integers have one byte, which the two inline forms take themselves. */
uint32_t wasm_read_long_u32(wasm_reader *in);
int64_t wasm_read_long_signed(wasm_reader *in, uint32_t bits);

KEEL_INLINE uint32_t wasm_read_u32(wasm_reader *in)
{
    return KEEL_LIKELY(wasm_peek(in) < 0x80) ? *in->at++ : wasm_read_long_u32(in);
}

KEEL_INLINE int64_t wasm_read_signed(wasm_reader *in, uint32_t bits)
{
    return wasm_peek(in) < 0x80 ? (*in->at++ ^ 0x40) - 0x40 : wasm_read_long_signed(in, bits);
}

/* The length of a vector. It is no more than the bytes left, which keeps allocation linear. */
uint32_t wasm_read_count(wasm_reader *in);

wasm_bytes wasm_read_bytes(wasm_reader *in, uint32_t size);
wasm_bytes wasm_read_sized(wasm_reader *in);
wasm_bytes wasm_read_name(wasm_reader *in);

/* A little-endian integer of 4 or 8 bytes. */
uint64_t wasm_read_fixed(wasm_reader *in, uint32_t size);

/* A byte that later versions of the format give a meaning to. */
void wasm_read_zero(wasm_reader *in);

keel_type wasm_read_value_type(wasm_reader *in);
keel_type wasm_read_ref_type(wasm_reader *in);

/* The type that `code` stands for, or KEEL_VOID. */
keel_type wasm_type_of_code(uint8_t code);
const char *wasm_type_name(keel_type type);

KEEL_INLINE bool wasm_is_ref(keel_type type)
{
    return type == WASM_FUNCREF || type == WASM_EXTERNREF;
}

wasm_bytes wasm_bytes_of(const char *text);

/* Orders by length, then by content. */
int wasm_compare_bytes(wasm_bytes a, wasm_bytes b);
bool wasm_is_named(wasm_bytes name, const char *text);

/* A name that is safe to print: cut short, and with no control characters. */
typedef struct wasm_printable {
    char text[128];
} wasm_printable;

const char *wasm_print_name(wasm_bytes name, wasm_printable *buffer);

#endif
