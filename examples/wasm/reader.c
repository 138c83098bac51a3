/* The parts of reading the binary format that are not worth inlining. */
#include "reader.h"

#include <keel/bits.h>

void wasm_vreject(const wasm_reader *in, keel_status status, const char *format, va_list arguments)
{
    wasm_escape *escape = in->escape;
    keel_vfail(escape->error, status, format, arguments);
    keel_error_locate(escape->error, "offset 0x%zx", (size_t)(in->at - escape->origin));
    longjmp(escape->jump, 1);
}

void wasm_reject(const wasm_reader *in, keel_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    wasm_vreject(in, status, format, arguments);
}

static uint64_t read_any_leb(wasm_reader *in, uint32_t bits, bool is_signed)
{
    uint64_t value = 0;
    uint32_t shift = 0;
    uint32_t byte = 0x80;
    for (; byte & 0x80; shift += 7) {
        if (shift >= bits)
            wasm_reject(in, KEEL_MALFORMED, "integer representation too long");
        byte = wasm_read_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    const bool negative = is_signed && (byte & 0x40);
    if (shift > bits) {
        /* The last byte's spare bits are zeros, or else copies of the sign. */
        const uint32_t used = bits + 7 - shift - is_signed;
        if (byte >> used != (negative ? 0x7fU >> used : 0))
            wasm_reject(in, KEEL_MALFORMED, "integer too large");
    }
    return negative && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* Linkers pad indices and addresses to five bytes, so those are read without a loop. What that does
 * not cover, errors included, is left to read_any_leb. */
KEEL_INLINE uint64_t read_leb(wasm_reader *in, uint32_t bits, bool is_signed)
{
    if (KEEL_UNLIKELY(in->end - in->at < 8))
        return read_any_leb(in, bits, is_signed);
    const uint64_t word = keel_read(in->at, 8, KEEL_LITTLE_ENDIAN);
    const uint32_t length = keel_lowest_bit((~word & 0x8080808080) | KEEL_BIT(47)) / 8 + 1;
    const uint64_t packed = (word & 0x7f) | (word >> 1 & 0x7f << 7) | (word >> 2 & 0x7f << 14) |
                            (word >> 3 & 0x7f << 21) | (word >> 4 & UINT64_C(0x7f) << 28);
    const uint32_t spare = 64 - 7 * length;
    const uint64_t value =
        is_signed ? (uint64_t)((int64_t)(packed << spare) >> spare) : packed << spare >> spare;
    if (KEEL_UNLIKELY(length > 5 || (value + (is_signed ? KEEL_BIT(31) : 0)) >> 32))
        return read_any_leb(in, bits, is_signed);
    in->at += length;
    return value;
}

uint32_t wasm_read_long_u32(wasm_reader *in)
{
    return (uint32_t)read_leb(in, 32, false);
}

int64_t wasm_read_long_signed(wasm_reader *in, uint32_t bits)
{
    return (int64_t)read_leb(in, bits, true);
}

uint32_t wasm_read_count(wasm_reader *in)
{
    const uint32_t count = wasm_read_u32(in);
    if (count > (size_t)(in->end - in->at))
        wasm_reject(in, KEEL_MALFORMED, "length out of bounds: %u, with %td bytes left", count,
                    in->end - in->at);
    return count;
}

wasm_bytes wasm_read_bytes(wasm_reader *in, uint32_t size)
{
    if (size > (size_t)(in->end - in->at))
        wasm_reject(in, KEEL_MALFORMED, "unexpected end");
    const wasm_bytes bytes = {in->at, size};
    in->at += size;
    return bytes;
}

wasm_bytes wasm_read_sized(wasm_reader *in)
{
    return wasm_read_bytes(in, wasm_read_count(in));
}

/* Takes one character. False if it is cut short, overlong, a surrogate or past Unicode. */
static bool skip_utf8(wasm_reader *in)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint32_t first = *in->at++;
    if (first < 0x80)
        return true;
    const uint32_t more = first >= 0xf0 ? 3 : 1 + (first >= 0xe0);
    if (first < 0xc0 || first >= 0xf8 || more > (size_t)(in->end - in->at))
        return false;
    uint32_t point = first & (0x3fU >> more);
    for (uint32_t i = 0; i < more; i++) {
        if ((*in->at & 0xc0) != 0x80)
            return false;
        point = point << 6 | (*in->at++ & 0x3fU);
    }
    return point >= least[more] && point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

wasm_bytes wasm_read_name(wasm_reader *in)
{
    const wasm_bytes name = wasm_read_sized(in);
    for (wasm_reader text = wasm_reader_of(name, in->escape); text.at < text.end;)
        if (!skip_utf8(&text))
            wasm_reject(&text, KEEL_MALFORMED, "malformed UTF-8 encoding");
    return name;
}

uint64_t wasm_read_fixed(wasm_reader *in, uint32_t size)
{
    return keel_read(wasm_read_bytes(in, size).start, size, KEEL_LITTLE_ENDIAN);
}

void wasm_read_zero(wasm_reader *in)
{
    if (wasm_peek(in) != 0)
        wasm_reject(in, KEEL_MALFORMED, "zero byte expected");
    in->at++;
}

keel_type wasm_type_of_code(uint8_t code)
{
    static const keel_type types[UINT8_MAX + 1] = {
        [0x7f] = KEEL_I32, [0x7e] = KEEL_I64,     [0x7d] = KEEL_F32,
        [0x7c] = KEEL_F64, [0x70] = WASM_FUNCREF, [0x6f] = WASM_EXTERNREF,
    };
    return types[code];
}

keel_type wasm_read_value_type(wasm_reader *in)
{
    const uint8_t code = wasm_peek(in);
    const keel_type type = wasm_type_of_code(code);
    if (type == KEEL_VOID)
        wasm_reject(in, KEEL_MALFORMED, "malformed value type 0x%02x%s", code,
                    code == 0x7b ? " (SIMD is not supported)" : "");
    in->at++;
    return type;
}

keel_type wasm_read_ref_type(wasm_reader *in)
{
    if (!wasm_is_ref(wasm_type_of_code(wasm_peek(in))))
        wasm_reject(in, KEEL_MALFORMED, "malformed reference type 0x%02x", *in->at);
    return wasm_read_value_type(in);
}

const char *wasm_type_name(keel_type type)
{
    if (type == WASM_FUNCREF)
        return "funcref";
    return type == WASM_EXTERNREF ? "externref" : keel_type_name(type);
}

wasm_bytes wasm_bytes_of(const char *text)
{
    return (wasm_bytes){(const uint8_t *)text, (uint32_t)strlen(text)};
}

int wasm_compare_bytes(wasm_bytes a, wasm_bytes b)
{
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    return a.size ? memcmp(a.start, b.start, a.size) : 0;
}

bool wasm_is_named(wasm_bytes name, const char *text)
{
    return wasm_compare_bytes(name, wasm_bytes_of(text)) == 0;
}

const char *wasm_print_name(wasm_bytes name, wasm_printable *buffer)
{
    const size_t size = name.size < sizeof buffer->text ? name.size : sizeof buffer->text - 1;
    for (size_t i = 0; i < size; i++)
        buffer->text[i] =
            (char)(name.start[i] < ' ' || name.start[i] == 0x7f ? '?' : name.start[i]);
    buffer->text[size] = '\0';
    return buffer->text;
}
