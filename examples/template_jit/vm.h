/* The virtual machine. It compiles each method when it is first needed, one template for each
 * bytecode, and gives each send an inline cache. */
#ifndef TEMPLATE_JIT_VM_H
#define TEMPLATE_JIT_VM_H

#include "language.h"

#include <keel/asm_vm.h>
#include <keel/invoke.h>

/* Of every method and cache: the receiver, the argument, and the `send` that is calling. */
#define METHOD_SIGNATURE "keel (ref, ref, ptr) -> ref"

enum {
    MAX_CACHED = 4, /* classes at one send */
    LITERAL_COUNT = 1,
    SPACE_WORDS = 2048,
};

/* Why a run ends early. */
enum {
    NOT_UNDERSTOOD = KEEL_TRAP_USER,
    NOT_AN_INTEGER,
    OUT_OF_MEMORY,
    CANNOT_COMPILE,
};

typedef struct compiled compiled;

/* A send's call is a patch site, and where that leads is the state of its cache:
 *
 *     no class      the routine for a miss, which looks the method up and patches the site
 *     one class     the checked entry of its method, which compares the receiver's class with its
 * own several       a stub that compares it with each, and jumps to that method's body
 *
 * A failed comparison is a miss again. */
typedef struct send {
    uint32_t selector;
    keel_code *code;
    keel_site site;
    const compiled *cached[MAX_CACHED];
    uint32_t cached_count;
    uint32_t misses;
    keel_code *stub;
} send;

struct compiled {
    const method *source;
    keel_code *code; /* NULL until it is needed */
    keel_addr checked_entry;
    keel_addr body;
    send sends[MAX_BYTECODES]; /* beside their bytecodes */
};

/* Generated code has its address in a pinned register. */
typedef struct vm {
    uintptr_t stack_limit;
    uintptr_t next; /* these two bound the free part of the current space */
    uintptr_t end;
    keel_anchor anchor;

    const program *program;
    compiled *methods;
    oop literals[LITERAL_COUNT];
    uintptr_t spaces[2][SPACE_WORDS];
    uint32_t collections;

    keel_asm *assembler;
    keel_heap *heap;
    keel_addr miss;
    keel_error error;
} vm;

/* ---- vm.c ---- */

/* NULL on failure. */
vm *vm_new(const program *p, keel_error *error);
void vm_free(vm *v);

typedef struct answer {
    oop result;
    keel_cause cause; /* KEEL_TRAP_NONE if there is a result */
    const method *in; /* these two say where generated code trapped, if it did */
    uint32_t at;
} answer;

answer vm_send(vm *v, uint32_t selector, oop receiver, oop argument);

/* Compiles the method if need be. NULL after setting `cause`. */
const compiled *vm_lookup(vm *v, uint32_t class_index, uint32_t selector, keel_cause *cause);

/* Places what has been assembled, and binds the imports that it has of these. NULL on failure. */
#define IMPORT_MISS "miss", METHOD_SIGNATURE
#define IMPORT_RESOLVE "resolve", "(ptr, ref, ptr) -> ptr"
#define IMPORT_COLLECT "collect", "(ptr, ptr)"
keel_code *vm_place(vm *v);

/* The address of a member of the VM, for generated code. */
#define VM_MEMBER(a, member) \
    keel_at(keel_asm_reg(a, KEEL_ROLE_PIN, KEEL_PTR, 0), (int32_t)offsetof(vm, member))

/* ---- compile.c ---- */

bool compile_method(vm *v, compiled *m);

/* ---- caches.c ---- */

bool compile_miss(vm *v);

/* Falls through if the receiver has this class. It comes first in a method, and makes no frame. */
void emit_class_check(keel_asm *a, uint32_t class_index);

/* Returns the body of the method for the receiver. */
uintptr_t resolve(vm *v, oop receiver, send *s);

/* ---- objects.c ---- */

void start_space(vm *v, uint32_t index);

/* Only for between runs, while there is room. */
oop new_object(vm *v, uint32_t class_index, const oop *fields);

/* Moves every live object to the other space, which must then have room for `bytes`. */
void collect(vm *v, uintptr_t bytes);

#endif
