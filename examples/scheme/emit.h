/* Scheme's values and calls in Keel's IR, and the making of a placed object.
 *
 * Each object keeps its IR, so that a world can go to another machine. The IR therefore holds no
 * address, and works out each offset from the size of a word. Whatever it needs from the heap or
 * from other code, it reads from a patch site, which is filled in once the object is placed. */
#ifndef SCHEME_EMIT_H
#define SCHEME_EMIT_H

#include "routines.h"

#include <keel/ir_counted.h>
#include <keel/ir_sites.h>

/* What is known of a value, and so how the IR holds it. */
typedef enum type {
    T_NONE = 0,   /* control never gets here */
    T_FIXNUM = 1, /* a ptr, with its tag, which no stack map need list */
    T_FLONUM = 2, /* an f64, with no box */
    T_ANY = 3,    /* a ref */
} type;

enum {
    PACK_SIZE = 1 + HELD_ARGUMENTS
};

/* A procedure takes itself and a pack. */
#define PROCEDURE_SIGNATURE "keel (ref, i32, ref, ref, ref, ref) -> ref"

typedef struct emitter {
    keel_compiler *compiler;
    keel_sig procedure_sig;
    keel_fn *fn;
    keel_value word_size;
    uint32_t line;
    struct failure *failures; /* of the function, which come at its end */
    struct reference *sites;  /* of the object */
    struct reference *functions;
} emitter;

extern const keel_packing packing;

/* ---- Objects and functions ---- */

/* Compiles and places what `build` defines, and fills in its sites. */
keel_code *assemble(void (*build)(emitter *e, void *self), void *self);

/* The function's address goes in `code` when it is placed, unless that is #f. */
keel_symbol declare_function(emitter *e, const char *name, keel_sig sig, scm code);
void begin_function(emitter *e, keel_symbol symbol);
void end_function(emitter *e);
void set_line(emitter *e, uint32_t line);

/* ---- Values ---- */

keel_type ir_type(type t);
type type_in(keel_value x);

/* It must be of that type. */
keel_value convert(emitter *e, keel_value x, type to);
keel_value boxed(emitter *e, keel_value x);
keel_value *all_boxed(emitter *e, const keel_value *values, uint32_t count);

/* A ref. */
keel_value constant_ref(emitter *e, scm x);
keel_value word(emitter *e, intptr_t number);

/* Of a value that is no unboxed flonum, as a ptr. */
keel_value bits_of(emitter *e, keel_value x);

/* These jump to `otherwise` unless it is so. */
void check_kind(emitter *e, keel_value x, scm_kind wanted, keel_block otherwise);
void check_differs(emitter *e, keel_value x, scm unwanted, keel_block otherwise);

/* ---- Memory ---- */

keel_value load_state(emitter *e, keel_type what, size_t offset);

/* Word `index`, a ptr, of the object at `x`. */
keel_mem word_at(emitter *e, keel_value x, scm_tag its_tag, keel_value index);
keel_mem pair_field(emitter *e, keel_value pair, bool is_cdr);
keel_mem slot_at(emitter *e, keel_value object, size_t slot);
keel_value load_ref(emitter *e, keel_mem place);
void store(emitter *e, keel_mem place, keel_value x);
keel_value load_header(emitter *e, keel_value object);

keel_value load_global(emitter *e, keel_value symbol, bool may_be_unbound);

/* These may collect first. Their contents are refs. */
keel_value new_pair(emitter *e, keel_value first, keel_value rest);
keel_value new_object(emitter *e, scm_kind what, const keel_value *contents, size_t count);

/* ---- Calls ---- */

keel_value routine_address(emitter *e, routine which);

/* A site that leads to the code for calling a global, whatever it comes to hold. */
keel_value global_address(emitter *e, scm symbol);

/* It checks that the value is a closure. */
keel_value procedure_address(emitter *e, keel_value procedure);
keel_value closure_address(emitter *e, keel_value closure);

typedef struct procedure_call {
    keel_value address; /* if there is none, `symbol` is called */
    keel_symbol symbol;
    keel_value args[1 + PACK_SIZE];
} procedure_call;

/* The pack of the function that is being built. */
void receive_pack(emitter *e, keel_value *pack);

/* The values are refs. Nothing that may collect can come between this and the call. */
void pack_arguments(emitter *e, procedure_call *made, const keel_value *values, uint32_t count);

/* A tail call has no result. */
keel_value call_procedure(emitter *e, const procedure_call *made, bool is_tail);

/* It has only its pack to fill in. */
procedure_call primitive_call(emitter *e, scm number);

/* The arguments of these two are of any type. */
keel_value emit_primitive(emitter *e, scm number, const keel_value *args, uint32_t count);

/* A cold block that calls a primitive, which is sure to raise an error. */
keel_block failure(emitter *e, scm number, const keel_value *args, uint32_t count);

void emit_poll(emitter *e);

#endif
