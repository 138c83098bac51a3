/* A port's share of the C ABI beyond plain values: one function that classifies a struct, and some
 * data. Shared code cuts the struct into pieces, and places those by the port's keel_convention. */
#ifndef KEEL_C_ABI_H
#define KEEL_C_ABI_H

#include <keel/c_type.h>
#include <keel/port.h>

KEEL_BEGIN_DECLS

typedef enum __attribute__((packed)) keel_struct_way {
    /* The caller passes an address: that of a copy of an argument, or of room for the result. */
    KEEL_BY_ADDRESS,
    KEEL_ON_STACK,  /* an argument, even if registers are free */
    KEEL_IN_WORDS,  /* each word travels as it lies in memory */
    KEEL_IN_FIELDS, /* each field travels as a scalar, and none is larger than its register */
    /* The same, if a register of its own class is left for every field. If not, as KEEL_IN_WORDS.
     * It is for a convention that places by class. */
    KEEL_IN_FIELDS_OR_WORDS,
} keel_struct_way;

typedef struct keel_struct_class {
    keel_struct_way way;
    /* In words of 8 bytes: the fields whose word takes a float register. If that word has other
     * fields too, it travels both ways, so the convention must place by slot. */
    uint64_t floats;
} keel_struct_class;

/* What becomes of a struct that the registers left cannot hold, in a convention that places by
 * class. */
typedef enum __attribute__((packed)) keel_overflow {
    KEEL_OVERFLOW_LEAVES, /* it goes on the stack, and leaves them to later arguments */
    KEEL_OVERFLOW_CLOSES, /* it goes on the stack, and nothing takes them */
    KEEL_OVERFLOW_SPLITS, /* the same, but its first words take them if the stack is empty */
} keel_overflow;

/* Which floats of a variadic function travel as integers. */
typedef enum __attribute__((packed)) keel_variadic_floats {
    KEEL_NO_FLOATS,
    KEEL_UNNAMED_FLOATS,
    KEEL_ARGUMENT_FLOATS,
    KEEL_ALL_FLOATS, /* the result too */
} keel_variadic_floats;

/* Where the address of room for a result goes. The callee returns it as a ptr. */
typedef enum __attribute__((packed)) keel_result_address {
    KEEL_ADDRESS_FIRST, /* before the arguments */
    KEEL_ADDRESS_FIRST_POPPED,
    KEEL_ADDRESS_IN_REGISTER,
    KEEL_ADDRESS_ON_STACK, /* in the machine's reserved bytes */
} keel_result_address;

typedef struct keel_c_abi {
    keel_struct_class (*classify)(const keel_struct_facts *facts);
    uint8_t widest_alignment; /* as keel_data_model's */
    keel_overflow overflow;
    keel_reg_list results[KEEL_MAX_CLASSES]; /* for a struct */

    keel_result_address result_address;
    keel_reg address_reg;
    int16_t address_offset; /* from sp */
    /* If set, it emits a word after each call that passes such an address, given the struct's size.
     * For 0, the word does nothing if it is run. The callee's frame `returns_past_mark`. */
    void (*mark_call)(keel_buffer *b, uint32_t size);

    keel_variadic_floats as_integers;
    bool counts_floats; /* a variadic call says how many float registers it uses, in this: */
    keel_reg float_count_reg;

    bool zero_extends_u32s; /* where the convention widens i32s. If not, a u32 travels as one. */
} keel_c_abi;

KEEL_END_DECLS

#endif
