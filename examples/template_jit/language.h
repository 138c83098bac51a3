/* A small language of objects and messages, as bytecode for a stack machine. Nothing here is
 * Keel's. */
#ifndef TEMPLATE_JIT_LANGUAGE_H
#define TEMPLATE_JIT_LANGUAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value: an integer times two, or else an object's address plus one. */
typedef uintptr_t oop;

typedef enum opcode {
    PUSH_INTEGER,
    PUSH_LITERAL, /* the VM's literal with this index */
    PUSH_VARIABLE,
    PUSH_FIELD,   /* of the receiver */
    POP_VARIABLE, /* pops into it */
    NEW,          /* pops a value for each field of this class */
    ADD,          /* these three pop two integers */
    SUBTRACT,
    MULTIPLY,
    SEND,   /* pops the argument and the receiver, and pushes the answer to this selector */
    RETURN, /* these three leave the stack empty */
    JUMP,
    JUMP_IF_LESS, /* pops two integers */
} opcode;

typedef struct bytecode {
    opcode op;
    int32_t operand;
} bytecode;

enum {
    SELF, /* the variables of every method. The last starts as 0. */
    ARGUMENT,
    TEMPORARY,
    VARIABLE_COUNT,

    MAX_OPERANDS = 8,
    MAX_BYTECODES = 64,
    INTEGER_CLASS = 0, /* the first of a program's classes */
};

typedef struct class_info {
    const char *name;
    uint32_t field_count;
} class_info;

typedef struct method {
    const char *name;
    uint32_t class_index;
    uint32_t selector;
    const bytecode *bytecodes;
    uint32_t length;
} method;

/* Its bytecode is trusted to keep within the limits above. */
typedef struct program {
    const class_info *classes;
    const method *methods;
    uint32_t method_count;
} program;

typedef struct instance {
    uintptr_t class_index;
    oop fields[];
} instance;

static inline oop from_integer(intptr_t integer)
{
    return (oop)integer * 2;
}

static inline bool is_object(oop v)
{
    return v & 1;
}

static inline instance *to_object(oop v)
{
    return (instance *)(v - 1);
}

static inline uint32_t class_of(oop v)
{
    return is_object(v) ? (uint32_t)to_object(v)->class_index : INTEGER_CLASS;
}

#endif
