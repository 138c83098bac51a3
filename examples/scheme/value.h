/* How a word holds a Scheme value. Its low bits say what it is:
 *
 *     ...xx0   a fixnum
 *     ...001   a pair, which is two words with no header
 *     ...011   any other object, whose header gives its kind and its length
 *     ...101   a flonum
 *     ...111   an immediate or a header: a kind in the low byte, and a number above that */
#ifndef SCHEME_VALUE_H
#define SCHEME_VALUE_H

#include <keel/base.h>

typedef uintptr_t scm;

typedef enum scm_tag {
    TAG_PAIR = 1,
    TAG_OBJECT = 3,
    TAG_FLONUM = 5,
    TAG_IMMEDIATE = 7,
    TAG_MASK = 7,
} scm_tag;

typedef enum scm_kind {
    PAIR,
    FLONUM,
    STRING, /* of code points */
    NAME,   /* a symbol's, in UTF-8 and with a zero byte after it */
    VECTOR, /* the objects from here on are rows of words, called slots */
    SYMBOL,
    CLOSURE,
    CODE,
    BOX,    /* a variable that is both assigned and captured */
    VALUES, /* a list of several results */
    RECORD,
    ERROR,
    CHANNEL,
    THREAD,
    CHARACTER, /* these are no objects */
    SPECIAL,
    FIXNUM,
} scm_kind;

enum {
    SYMBOL_NAME,
    SYMBOL_VALUE,
    SYMBOL_BUILTIN,  /* what the name means in the library, whatever the program makes of it */
    SYMBOL_CALLERS,  /* the patch sites that call it, as a list of CODE */
    SYMBOL_INLINERS, /* the units that take it for a primitive, or #f once it is assigned */
    SYMBOL_SLOTS
};

enum {
    CLOSURE_CODE,
    CLOSURE_CAPTURED /* and on */
};

enum {
    CODE_ADDRESS, /* of a function; not a value */
    CODE_DETAIL,  /* its name, or the number of a site in its object */
    CODE_SLOTS
};

enum {
    ERROR_MESSAGE,
    ERROR_IRRITANTS,
    ERROR_SLOTS
};

enum {
    ALIGNMENT = 8,
    LENGTH_SHIFT = 8,
    KIND_MASK = 0xff,
};

#define IMMEDIATE(scm_kind, number) \
    ((scm)(number) << LENGTH_SHIFT | (scm_kind) << 3 | TAG_IMMEDIATE)
#define FALSE IMMEDIATE(SPECIAL, 0)
#define TRUE IMMEDIATE(SPECIAL, 1)
#define NIL IMMEDIATE(SPECIAL, 2)
#define UNSPECIFIED IMMEDIATE(SPECIAL, 3)
#define END_OF_FILE IMMEDIATE(SPECIAL, 4)
#define OUTPUT_PORT IMMEDIATE(SPECIAL, 5)
#define ERROR_PORT IMMEDIATE(SPECIAL, 6)
#define UNBOUND IMMEDIATE(SPECIAL, 7) /* a program never sees these two */
#define FAILED IMMEDIATE(SPECIAL, 8)

#define MOST_FIXNUM (INTPTR_MAX / 2)
#define LEAST_FIXNUM (INTPTR_MIN / 2)
#define MOST_LENGTH (UINTPTR_MAX >> LENGTH_SHIFT)

typedef struct flonum {
    scm header;
    _Alignas(8) double number;
} flonum;

static inline bool fits_fixnum(intmax_t number)
{
    return number >= LEAST_FIXNUM && number <= MOST_FIXNUM;
}

static inline scm fixnum(intptr_t number)
{
    return (scm)number << 1;
}

static inline intptr_t integer_of(scm x)
{
    return (intptr_t)x >> 1;
}

static inline scm boolean(bool truth)
{
    return truth ? TRUE : FALSE;
}

static inline scm character(uint32_t point)
{
    return IMMEDIATE(CHARACTER, point);
}

static inline uint32_t point_of(scm x)
{
    return (uint32_t)(x >> LENGTH_SHIFT);
}

static inline bool is_pointer(scm x)
{
    return (x & 1) && (x & TAG_MASK) != TAG_IMMEDIATE;
}

static inline scm *words_of(scm x)
{
    return (scm *)(x & ~(scm)TAG_MASK);
}

static inline scm_kind kind_in(scm header)
{
    return (scm_kind)((header & KIND_MASK) >> 3);
}

static inline scm_kind kind_of(scm x)
{
    if (!(x & 1))
        return FIXNUM;
    if ((x & TAG_MASK) == TAG_PAIR)
        return PAIR;
    return kind_in(is_pointer(x) ? words_of(x)[0] : x);
}

static inline bool is(scm_kind wanted, scm x)
{
    return kind_of(x) == wanted;
}

static inline size_t length_of(scm object)
{
    return words_of(object)[0] >> LENGTH_SHIFT;
}

static inline scm *slots(scm object)
{
    return words_of(object) + 1;
}

static inline uint32_t *points_of(scm string)
{
    return (uint32_t *)slots(string);
}

static inline const char *name_of(scm symbol)
{
    return (const char *)slots(slots(symbol)[SYMBOL_NAME]);
}

/* Of a fixnum too. */
static inline double real_of(scm x)
{
    return is(FIXNUM, x) ? (double)integer_of(x) : ((const flonum *)words_of(x))->number;
}

static inline scm car(scm pair)
{
    return words_of(pair)[0];
}

static inline scm cdr(scm pair)
{
    return words_of(pair)[1];
}

static inline scm tail(scm list, size_t index)
{
    while (index-- > 0)
        list = cdr(list);
    return list;
}

static inline scm item(scm list, size_t index)
{
    return car(tail(list, index));
}

#endif
