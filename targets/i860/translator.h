/* What is known while one trace is built. Each result is written to the processor's record at once,
 * and remembered, so an exit needs no values. The flags are written only where an exit could see
 * them.
 *
 * No call that builds a trace has two arguments that both append, as C leaves their order to the
 * host. */
#ifndef KEEL_I860_TRANSLATOR_H
#define KEEL_I860_TRANSLATOR_H

#include "translate.h"

#include <keel/compiler.h>

enum {
    LONGEST_TRACE = 96,
    MOST_EXITS = 2 * LONGEST_TRACE + 8,
};

/* A bit that is the outcome of a comparison. */
typedef struct flag {
    keel_cond cond;
    keel_value a, b; /* `a` is KEEL_NO_VALUE if only the record knows */
    bool is_unwritten;
} flag;

typedef struct side_exit {
    keel_block block;
    uint32_t pc;
    uint32_t count;
    bool interprets; /* the instruction at pc needs the interpreter */
} side_exit;

typedef struct translator {
    i860_traces *traces;
    const keel_sim_core *core;
    keel_fn *fn;
    keel_sig sig;
    keel_value params[TRACE_PARAMS];

    uint32_t pc;    /* of the instruction, or of its branch while in a slot */
    uint32_t count; /* of the instructions before that */
    keel_value r[32];
    keel_value singles[32]; /* as i32s */
    keel_value doubles[16];
    keel_value sc;
    flag cc, of;
    side_exit exits[MOST_EXITS];
    uint32_t exit_count;
} translator;

/* ---- The processor's record ---- */

#define AT(field) ((int64_t)offsetof(i860_cpu, field))

static inline keel_value constant(const translator *t, uint32_t bits)
{
    return keel_const(t->fn, KEEL_I32, bits);
}

static inline keel_value with(const translator *t, keel_op op, keel_value a, uint64_t bits)
{
    return keel_binary(t->fn, op, a, keel_const(t->fn, keel_type_of(a), bits));
}

static inline keel_value recall(translator *t, keel_value *known, keel_type type, int64_t offset)
{
    if (!known->handle)
        *known = keel_load(t->fn, type, t->params[TRACE_CPU], offset);
    return *known;
}

static inline void record(translator *t, keel_value *known, int64_t offset, keel_value value)
{
    *known = value;
    keel_store(t->fn, t->params[TRACE_CPU], offset, value);
}

static inline keel_value get(translator *t, uint32_t reg)
{
    return reg ? recall(t, &t->r[reg], KEEL_I32, AT(r) + 4 * (int64_t)reg) : constant(t, 0);
}

static inline void set(translator *t, uint32_t reg, keel_value value)
{
    if (reg)
        record(t, &t->r[reg], AT(r) + 4 * (int64_t)reg, value);
}

static inline void set_flag(flag *f, keel_cond cond, keel_value a, keel_value b)
{
    *f = (flag){cond, a, b, true};
}

static inline void write_flag(translator *t, flag *f, int64_t offset)
{
    if (f->is_unwritten)
        keel_store(t->fn, t->params[TRACE_CPU], offset, keel_compare(t->fn, f->cond, f->a, f->b));
    f->is_unwritten = false;
}

static inline void write_flags(translator *t)
{
    write_flag(t, &t->cc, AT(cc));
    write_flag(t, &t->of, AT(of));
}

/* ---- Exits ---- */

static inline keel_block new_exit(translator *t, uint32_t pc, uint32_t count, bool interprets)
{
    write_flags(t);
    t->exits[t->exit_count] = (side_exit){keel_block_new(t->fn), pc, count, interprets};
    return t->exits[t->exit_count++].block;
}

/* For an instruction that has changed nothing yet. */
static inline keel_block to_interpreter(translator *t)
{
    return new_exit(t, t->pc, t->count, true);
}

/* An instruction that goes on to the next. False, with nothing built, if it needs the interpreter.
 */
bool keel_i860_translate_plain(translator *t, i860_word word);

#endif
