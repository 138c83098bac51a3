/* Visits the refs in a stack's frames, by their stack maps. */
#include <keel/roots.h>

#include "code/walk.h"

typedef struct visiting {
    keel_ref_visitor *visit;
    void *user;
    keel_space *host;
    bool is_damaged;
    keel_addr last_return; /* of an interpreted frame, and its map */
    uint32_t last_map;
} visiting;

KEEL_INLINE void visit_word(const visiting *v, keel_space *space, keel_addr at)
{
    const keel_addr ref = keel_load_word(space, at);
    if (ref)
        keel_store_word(space, at, v->visit(ref, v->user));
}

/* Adds each base to its derived word, or with a `sign` of -1 takes it away. */
static void offset_by_bases(keel_space *space, keel_addr origin, keel_map_reader map, int64_t sign)
{
    for (keel_derived_word word; keel_map_next_derived(&map, &word);) {
        const keel_addr change = (keel_addr)sign * keel_load_word(space, origin + word.base);
        const keel_addr at = origin + word.offset;
        keel_store_word(space, at, keel_load_word(space, at) + change);
    }
}

KEEL_INLINE void visit_runs(const visiting *v, keel_space *space, keel_addr origin,
                            keel_map_reader map)
{
    for (keel_ref_run run; keel_map_next_run(&map, &run);) {
        for (uint32_t i = 0; i < run.count; i++)
            visit_word(v, space, origin + run.offset + (keel_addr)i * space->machine->word_size);
    }
}

static bool visit_large_map(visiting *v, keel_space *space, const keel_code *code, uint32_t value,
                            keel_addr origin)
{
    keel_map_reader map;
    if (!keel_map_open(keel_code_table(code, KEEL_TABLE_MAP_PARTS), value, &map)) {
        v->is_damaged = true;
        return false;
    }
    offset_by_bases(space, origin, map, -1);
    visit_runs(v, space, origin, map);
    offset_by_bases(space, origin, map, 1);
    return true;
}

KEEL_INLINE bool visit_map(visiting *v, keel_space *space, const keel_code *code, uint32_t value,
                           keel_addr origin)
{
    if (KEEL_UNLIKELY(!(value & KEEL_MAP_IS_SMALL)))
        return visit_large_map(v, space, code, value, origin);
    keel_map_reader map;
    keel_map_open((keel_section){0}, value, &map);
    for (keel_ref_run word; keel_map_next_run(&map, &word);)
        visit_word(v, space, origin + word.offset);
    return true;
}

KEEL_INLINE bool visit_machine(const keel_machine_frame *frame, const keel_anchor *link,
                               void *state)
{
    const keel_frame_shape *shape = frame->shape;
    return visit_map(state, link->innermost->heap->space, shape->function.code, shape->map,
                     keel_frame_top(frame) - shape->usual_depth);
}

KEEL_INLINE bool visit_interpreted(const keel_interp_frame *frame, void *state)
{
    visiting *v = state;
    if (v->last_return != keel_interp_return(frame)) {
        v->last_return = keel_interp_return(frame);
        v->last_map = keel_value_at(frame->code, KEEL_TABLE_MAPS, v->last_return, KEEL_MAP_EMPTY);
    }
    if (!v->host)
        v->host = keel_host_space();
    return visit_map(v, v->host, frame->code, v->last_map, (uintptr_t)frame->cells);
}

/* A canonical signature has its types after "(" and ", ", and a struct's within braces. An ellipsis
 * is no argument. */
static void visit_held_args(const keel_activation *activation, void *state)
{
    if (!activation->invocation->holds_args)
        return;
    const visiting *v = state;
    uint64_t *arg = (uint64_t *)(uintptr_t)activation->invocation->args;
    const char *at = strchr(keel_function_text(activation->invoked, KEEL_FUNCTION_SIGNATURE), '(');
    for (int nesting = 0; at && *at && *at != ')'; at++) {
        nesting += (*at == '{') - (*at == '}');
        arg += *at == ',' && !nesting && at[-1] != '.';
        if (!nesting && strncmp(at, "ref", 3) == 0 && *arg)
            *arg = v->visit(*arg, v->user);
    }
}

keel_status keel_visit_stack(const keel_anchor *anchor, keel_ref_visitor *visit, void *user,
                             keel_error *error)
{
    visiting v = {.visit = visit, .user = user};
    const keel_walk_steps steps = {visit_machine, visit_interpreted, visit_held_args};
    const keel_walk_end end = keel_walk_stack(anchor, steps, &v);
    if (v.is_damaged)
        return keel_fail(error, KEEL_MALFORMED, "table of stack maps: a row is damaged");
    return end == KEEL_WALK_WHOLE ? KEEL_OK : keel_refuse_broken_walk(error);
}
