/* The VM's state, and the services that all of its parts use.
 *
 * One rule keeps the C simple: allocating never collects. Objects move only between top-level
 * forms, when generated code asks, when a primitive returns, and while a thread is switched out. */
#ifndef SCHEME_VM_H
#define SCHEME_VM_H

#include "value.h"

#include <keel/image.h>
#include <keel/keep.h>
#include <keel/roots.h>
#include <keel/thread.h>

#include <stdio.h>

enum {
    HELD_ARGUMENTS = 4, /* the others wait in the area: see keel/ir_counted.h */
    MOST_ARGUMENTS = 1 << 20,
};

/* What generated code reaches through a pin. Kept IR has these offsets in it, so they are the same
 * on every machine. */
typedef struct shared_state {
    _Alignas(8) uintptr_t free; /* while generated code runs, another pin has this */
    _Alignas(8) uintptr_t limit;
    _Alignas(8) keel_anchor *anchor; /* of the running thread */
    _Alignas(8) scm raise;           /* the procedure */
    _Alignas(8) scm failure;         /* what to raise when a primitive returns FAILED */
    union {
        _Alignas(8) keel_thread os_thread;
        uint64_t room[16];
    };
    scm area[MOST_ARGUMENTS];
} shared_state;

typedef enum pin {
    PIN_STATE,
    PIN_FREE,
    PIN_COUNT
} pin;

typedef struct machine {
    keel_compiler_options compiler;
    bool is_tier_named;  /* if not, it gives way to the interpreter where it must */
    keel_keeper *keeper; /* NULL until something is compiled */
    keel_heap *code;
    keel_image *image; /* that the world came from, or NULL */
    bool stresses_gc;
    size_t heap_limit; /* these two are in bytes */
    size_t stack_limit;
    scm symbols; /* with state.raise, these two are the world's roots */
    scm routines;
    scm pending; /* these two are for a form that runs as a plan: see direct.c */
    uint32_t planned_line;
    keel_code *spent; /* of the last form, unless it lasts */
    size_t units_compiled;
    size_t collections;
    keel_error error;
} machine;

extern shared_state state;
extern machine vm;

/* ---- heap.c ---- */

void start_heap(void);

/* Zeroed memory for C, which lasts until the next collection. */
void *scratch(size_t count, size_t size) __attribute__((returns_nonnull));

/* Its contents are zeros. */
scm make_object(scm_kind what, size_t length);
scm make_flonum(double number);
scm cons(scm first, scm rest);

/* A list that grows at its end. It starts as {NIL, NIL}. */
typedef struct list_builder {
    scm first;
    scm last;
} list_builder;

void append_item(list_builder *list, scm item);
scm end_list(list_builder *list, scm tail);
scm list_of(const scm *items, size_t count);

#define LIST(...) list_of((const scm[]){__VA_ARGS__}, KEEL_COUNT(((const scm[]){__VA_ARGS__})))

/* Negative unless it is a proper list. */
intptr_t list_length(scm list);

/* These two return where `kept` is afterwards. The second abandons the program if too much lives.
 */
scm collect(scm kept);
scm make_room(scm kept);

static inline bool is_collection_due(void)
{
    return state.free >= state.limit;
}

/* For those who hold roots, during a collection. */
void trace(scm *root);
void trace_stack(const keel_anchor *anchor);

/* ---- symbols.c ---- */

void start_symbols(void);
uint32_t hash_of_name(const char *name);
scm intern(const char *name);

/* A symbol that is in no table, and so differs from all others. */
scm fresh(const char *name);
void each_symbol(void (*visit)(scm symbol));

/* ---- strings.c ---- */

enum {
    MOST_UTF8_BYTES = 4
};

bool is_code_point(intptr_t number);
size_t encode_utf8(uint32_t point, char bytes[MOST_UTF8_BYTES]);
scm decode_string(const char *bytes, size_t size);

/* In scratch memory. */
const char *encode_string(scm string);

/* ---- numerals.c ---- */

enum {
    NUMBER_TEXT_SIZE = 72
};

/* #f if it is no number, and FAILED if it is an integer that no fixnum holds. */
scm parse_number(const char *text, int radix);
void format_number(scm number, int radix, char text[NUMBER_TEXT_SIZE]);

/* ---- print.c ---- */

typedef enum style {
    DISPLAY,
    WRITE,
    WRITE_BRIEFLY /* for messages: what is long, deep or circular is cut short */
} style;

void print(FILE *out, scm x, style how);

/* #f if no character has that name. */
scm character_named(const char *name);

/* ---- errors.c ---- */

/* For a primitive to return. The program can catch the error. `irritants` is a list. */
scm fail(scm irritants, const char *format, ...) KEEL_PRINTF(2, 3);

/* These report an error, and end the running thread's attempt. No handler sees it. */
_Noreturn void abandon(const char *format, ...) KEEL_PRINTF(1, 2);
_Noreturn void abandon_raised(scm raised);

/* Abandons, with the message in vm.error, unless a call of Keel's succeeded. */
void require(bool succeeded);

/* False if the action was abandoned. A caller that only tidies up then calls `abandon_again`. */
bool attempt(void (*action)(void *), void *argument);
_Noreturn void abandon_again(void);

/* Enters generated code, which is not running on this thread yet. `arguments` is a list. */
scm apply(scm procedure, scm arguments);

/* ---- threads.c: the rest is in threads.h ---- */

/* For C that recurses as far as its input leads. It abandons if the stack is full. */
void check_stack(void);

/* The same, and also if the user interrupts: for C that may never end, and can stop anywhere. */
void check_progress(void);

/* ---- world.c ---- */

void start_world(void);
void restore_world(const char *path, keel_image_options how);
keel_keeper *keeper(void);

#endif
