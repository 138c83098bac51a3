/* A small VM whose collector moves every cell at every safepoint, and poisons the old place. */
#ifndef KEEL_TESTS_COLLECT_VM_H
#define KEEL_TESTS_COLLECT_VM_H

#include "port.h"

#include <keel/asm_vm.h>
#include <keel/fiber.h>
#include <keel/ir_roots.h>
#include <keel/ir_sites.h>
#include <keel/move.h>
#include <keel/targets.h>
#include <keel/trap.h>

/* How code is made: a keel_tier, or this. */
typedef int way;
enum {
    ASSEMBLED = -1
};

#define ONE_WAY(suite, name, suffix, how) \
    Test(suite, name##_##suffix)          \
    {                                     \
        open_vm(how);                     \
        name();                           \
        close_vm();                       \
    }

#define COMPILED_WAYS(suite, name)             \
    ONE_WAY(suite, name, fast, KEEL_TIER_FAST) \
    ONE_WAY(suite, name, opt, KEEL_TIER_OPT)

/* A test for each tier, and one for each tier and the assembler. */
#define TIER_TEST(suite, name)                     \
    static void name(void);                        \
    ONE_WAY(suite, name, interp, KEEL_TIER_INTERP) \
    COMPILED_WAYS(suite, name)                     \
    static void name(void)
#define WAY_TEST(suite, name)                  \
    static void name(void);                    \
    ONE_WAY(suite, name, assembled, ASSEMBLED) \
    TIER_TEST(suite, name)
#define ASM_TEST(suite, name)                  \
    static void name(void);                    \
    ONE_WAY(suite, name, assembled, ASSEMBLED) \
    static void name(void)

/* An assertion for any thread or signal handler. */
#define MUST(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))
#define MUST_SUCCEED(status) \
    ((status) == KEEL_OK ? (void)0 : fail_at(__FILE__, __LINE__, error.message))
__attribute__((noreturn)) void fail_at(const char *file, int line, const char *what);

extern _Thread_local keel_error error;

/* A ref is a cell's address plus TAG. */
typedef struct cell {
    uintptr_t forward;
    uintptr_t value;
} cell;

enum {
    WORD = sizeof(uintptr_t),
    TAG = 3,
    VALUE_AT = offsetof(cell, value) - TAG,
    CONSTANT = 1000, /* the value of the cell that `nest` embeds */
    RESERVE = 64 * 1024,
    MAX_ANCHORS = 16,
};

/* What pin 0 points to. There is one for each thread. */
typedef struct mutator mutator;
struct mutator {
    keel_thread thread;
    keel_anchor *anchor; /* of the running stack */
    void (*at_bottom)(mutator *self);
    void (*at_poll)(mutator *self, uint32_t requests);
    double real;
    keel_anchor own;
};

extern struct vm {
    way how;
    keel_heap *heap;
    keel_world *world;
    mutator main;
    keel_compiler *compiler;
    keel_asm *assembler;
    keel_code *runtime; /* it makes every call to C, and stays put */
    keel_anchor *anchors[MAX_ANCHORS];
    size_t anchor_count;
    size_t collections;
    size_t survivors; /* of the last */
} vm;

void open_vm(way how);
void close_vm(void);
void start_mutator(mutator *m);

/* Stops the world, and leaves room for one more cell. */
void collect(mutator *self);
uintptr_t new_cell(mutator *self, uintptr_t value); /* collects first */
uintptr_t value_of(keel_addr ref);

/* For a trap handler: collects with one more root. */
uintptr_t collect_holding(mutator *self, uintptr_t ref);

keel_status try_invoke(mutator *self, keel_addr function, uint64_t arg, keel_invocation *call);
uint64_t invoke(mutator *self, keel_addr function, uint64_t arg);

/* Runs function(arg) on a fiber, with the main mutator. */
typedef struct task {
    keel_fiber *fiber;
    keel_addr function;
    uint64_t arg;
    uint64_t result;
} task;

void start_task(task *t, keel_addr function, uint64_t arg);
void resume_task(task *t);
void yield_task(mutator *self);

/* ---- programs.c. An object lasts until the next is begun ---- */

#define UNARY "keel (ptr) -> ptr"

/* Begins an object, and its exported function of the signature UNARY. */
keel_fn *begin_built(const char *name);
void begin_assembled(const char *name);
const keel_object *finish(void);
keel_reg temporary(uint32_t index);

/* alloc(value), bottom() and safepoint(), which call new_cell, at_bottom and at_poll. */
keel_code *make_runtime(void);
const keel_binding *runtime_bindings(void);
enum {
    ALLOC,
    BOTTOM,
    SAFEPOINT,
    RUNTIME_BINDINGS
};

/* The symbols of the object that has been begun. */
extern keel_symbol imports[RUNTIME_BINDINGS];
extern keel_symbol exported;

keel_code *place(const keel_object *object);

/* nest(n) recurs to depth n with a new cell in each frame, calls bottom(), and adds up what each
 * frame then finds: its cell's value, the same through a derived pointer, and CONSTANT. It has a
 * header, positions, a float in a pool and a call site. */
typedef struct nest_sites {
    keel_site constant;
    keel_site call;
} nest_sites;

enum {
    AT_RECURSION = 20, /* positions */
    AT_BOTTOM = 30,
};
#define NEST_HEADER "nest's header..."
#define NEST_REAL 1234.5678

const keel_object *make_nest(nest_sites *sites);
void give_constant(keel_code *code, keel_site site);
keel_addr load_nest(void);
uint64_t nest_result(uint64_t n);

/* spin(value) makes a cell, and loops for ever with no call but its poll's. It traps if the cell's
 * value changes. */
keel_addr load_spin(void);

#endif
