/* The compiler: declare symbols, build each function with keel/ir.h, and take the object.
 *
 * It keeps its first error and ignores what follows, so a front end checks once, at the end. One
 * thread uses a compiler at a time; separate compilers are independent.
 *
 * The errors are KEEL_INVALID for a broken rule, KEEL_LIMIT past a limit (docs/ir.md),
 * KEEL_UNSUPPORTED for what the target lacks, and KEEL_NO_MEMORY. After any, the compiler can be
 * reset or freed. It copies what it is given, and owns what it returns. */
#ifndef KEEL_COMPILER_H
#define KEEL_COMPILER_H

#include <keel/object.h>
#include <keel/operand.h>

KEEL_BEGIN_DECLS

typedef enum keel_tier {
    KEEL_TIER_FAST,   /* machine code, with its registers allocated in one pass */
    KEEL_TIER_INTERP, /* IR for the interpreter, which runs on the host and needs no port */
    KEEL_TIER_OPT,    /* machine code that is faster, and takes longer to make */
} keel_tier;

enum {
    KEEL_MAX_PINS = 4
};

typedef struct keel_fn keel_fn;

typedef struct keel_compiler_options {
    const keel_target *target; /* KEEL_TIER_INTERP ignores it */
    keel_features features;    /* those that the code may use, such as keel_host_features() */
    keel_tier tier;
    uint32_t pin_count; /* registers kept for the VM: see keel_pin */
    const keel_allocator *allocator;
    /* If set, it is shown each function when that is complete and verified. */
    void (*inspect)(const keel_fn *fn, void *user);
    void *user;
    keel_word_form word_form; /* how constants are loaded, where the target has a choice */
    /* These two are for KEEL_TIER_OPT: see docs/optimiser.md. The first is shown each function
     * after each pass, as text that lasts until it returns. The second is slow, and for tests. */
    void (*show_pass)(const char *pass, const char *text, void *user);
    bool checks_allocation;
} keel_compiler_options;

/* For a command line: "opt", "fast" or "interp", and "pool", "halves" or "bytes". Any other name is
 * KEEL_NOT_FOUND, with a message that lists these. Both are thread-safe, and keep nothing. */
KEEL_API keel_status keel_tier_named(const char *name, keel_tier *tier, keel_error *error);
KEEL_API keel_status keel_word_form_named(const char *name, keel_word_form *form,
                                          keel_error *error);

typedef struct keel_compiler keel_compiler;

/* The caller frees it, and the target and the allocator must outlive it. NULL on failure.
 * Where an optimising C compiler can see that the tier is not KEEL_TIER_OPT, as in constant
 * options, a static link leaves that tier out. */
KEEL_API keel_compiler *keel_compiler_new(const keel_compiler_options *options, keel_error *error);

/* Frees its object too. Takes NULL. */
KEEL_API void keel_compiler_free(keel_compiler *compiler);

/* Forgets the object, its symbols and signatures, and the error. Keeps the memory for the next. */
KEEL_API void keel_compiler_reset(keel_compiler *compiler);

/* The first error, such as "add_one: add: operand 2 is f64, expected i64". */
KEEL_API const keel_error *keel_compiler_error(const keel_compiler *compiler);

/* A signature that the compiler holds a copy of. Equal signatures have the same index. */
typedef struct keel_sig {
    uint32_t index;
} keel_sig;

KEEL_API keel_sig keel_sig_of(keel_compiler *compiler, const keel_signature *signature);

/* The same from a text such as "(i32, ptr) -> i64". One that is misspelled is KEEL_MALFORMED. */
KEEL_API keel_sig keel_sig_parse(keel_compiler *compiler, const char *text);

/* A function that this object will define. Names are copied, and need not be unique. A symbol of
 * any kind may be added while a function is open. */
KEEL_API keel_symbol keel_declare(keel_compiler *compiler, const char *name, keel_sig sig);

/* A function or data that is bound by name when the object is placed. */
KEEL_API keel_symbol keel_import_function(keel_compiler *compiler, const char *name, keel_sig sig);
KEEL_API keel_symbol keel_import_data(keel_compiler *compiler, const char *name);

/* Lets keel_invoke enter a declared function. Each signature costs one small stub. */
KEEL_API void keel_export(keel_compiler *compiler, keel_symbol function);

/* Starts the body of a declared function. One is open at a time, and the compiler owns it. Never
 * NULL. */
KEEL_API keel_fn *keel_fn_begin(keel_compiler *compiler, keel_symbol function);

/* The function that is open, as `inspect` may want to know. */
KEEL_API keel_symbol keel_fn_symbol(const keel_fn *fn);

/* Verifies the function and compiles it into the object. Returns the compiler's status. */
KEEL_API keel_status keel_fn_end(keel_fn *fn);

/* Completes the object, once every declared function is defined. It lasts until the compiler is
 * reset or freed. NULL after any error. */
KEEL_API const keel_object *keel_compiler_finish(keel_compiler *compiler);

/* ---- Not for a program to use: how keel_compiler_new leaves out the optimiser ---- */

KEEL_API keel_compiler *keel_compiler_new_without_opt(const keel_compiler_options *options,
                                                      keel_error *error);

KEEL_INLINE keel_compiler *keel_compiler_new_by_tier(const keel_compiler_options *options,
                                                     keel_error *error)
{
    /* Were the caller's own address passed on, any call might have changed its tier. */
    const keel_compiler_options copy = *options;
    return options->tier == KEEL_TIER_OPT ? keel_compiler_new(&copy, error)
                                          : keel_compiler_new_without_opt(&copy, error);
}

#define keel_compiler_new(...) keel_compiler_new_by_tier(__VA_ARGS__)

KEEL_END_DECLS

#endif
