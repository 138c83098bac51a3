/* The names within one function, and where each value may be used. */
#include "lower/expand.h"
#include "text/reader.h"
#include "text/syntax.h"

/* An undefined one. Returns its number, or 0. */
static uint32_t add_local(keel_reader *r, const keel_token *name)
{
    keel_scope *scope = &r->scope;
    if (!KEEL_READ_PUSH(r, scope->locals, (keel_local){.name = *name}))
        return 0;
    keel_local *local = &scope->locals.items[scope->locals.count - 1];
    if (name->kind == KEEL_TOKEN_WORD) {
        local->block = keel_block_new(scope->fn);
        local->node = scope->graph.node_count++;
    }
    return scope->locals.count;
}

/* Adds a name that is new. */
KEEL_INLINE keel_local *find(keel_reader *r, const keel_token *name)
{
    keel_scope *scope = &r->scope;
    if (keel_read_failed(r))
        return NULL;
    uint32_t *number = keel_table_number(&scope->table, name->text, name->length);
    if (!keel_read_allocated(r, number != NULL))
        return NULL;
    if (*number == 0)
        *number = add_local(r, name);
    return *number ? &scope->locals.items[*number - 1] : NULL;
}

uint32_t keel_pin_named(keel_token name)
{
    const size_t prefix = sizeof KEEL_PIN_PREFIX - 1;
    if (name.length != prefix + 1 || memcmp(name.text, KEEL_PIN_PREFIX, prefix) != 0)
        return KEEL_MAX_PINS;
    uint32_t pin = keel_digit_value(name.text[prefix]);
    return pin < KEEL_MAX_PINS ? pin : KEEL_MAX_PINS;
}

void keel_scope_open(keel_reader *r, keel_fn *fn)
{
    keel_scope *scope = &r->scope;
    keel_table_clear(&scope->table);
    scope->fn = fn;
    scope->locals.count = scope->uses.count = scope->graph.edges.count = 0;
    scope->graph.node_count = 1;
    scope->node = 0;
}

keel_local *keel_scope_define(keel_reader *r, keel_token name)
{
    if (keel_pin_named(name) < KEEL_MAX_PINS)
        KEEL_READ_FAIL(r, name, "%.*s is the name of a pin", KEEL_SHOW(name));
    keel_local *local = find(r, &name);
    if (!local)
        return NULL;
    if (local->defined) {
        KEEL_READ_FAIL(r, name, "%.*s is already defined on line %u", KEEL_SHOW(name),
                       local->name.line);
        return NULL;
    }
    local->name = name;
    local->defined = true;
    return local;
}

void keel_scope_define_value(keel_reader *r, keel_token name, keel_value value)
{
    keel_local *local = keel_scope_define(r, name);
    if (!local)
        return;
    local->value = value;
    int64_t bits = 0;
    if (!keel_is_known(r->scope.fn, value, &bits))
        local->node = r->scope.node;
}

static void define_pin(keel_reader *r, keel_local *local, uint32_t pin)
{
    if (pin >= r->pin_count) {
        KEEL_READ_FAIL(r, local->name, "%.*s needs 'pins %u' at the top of the file",
                       KEEL_SHOW(local->name), pin + 1);
        return;
    }
    local->variable = keel_pin(r->scope.fn, pin);
    local->type = KEEL_PTR;
    local->defined = true;
}

const keel_local *keel_scope_use(keel_reader *r, const keel_token *name)
{
    keel_scope *scope = &r->scope;
    keel_local *local = find(r, name);
    if (!local)
        return NULL;
    if (!local->defined && keel_pin_named(*name) < KEEL_MAX_PINS)
        define_pin(r, local, keel_pin_named(*name));
    if (!local->defined) {
        KEEL_READ_FAIL(r, *name, "%.*s is not defined above this line", KEEL_SHOW(*name));
        return NULL;
    }
    if (local->node != 0 && local->node != scope->node)
        KEEL_READ_PUSH(
            r, scope->uses,
            (keel_local_use){*name, (uint32_t)(local - scope->locals.items), scope->node});
    return local;
}

static void add_edge(keel_reader *r, uint32_t to)
{
    KEEL_READ_PUSH(r, r->scope.graph.edges, (keel_edge){r->scope.node, to});
}

keel_block keel_scope_target(keel_reader *r, keel_token label)
{
    const keel_local *local = find(r, &label);
    if (!local)
        return (keel_block){0};
    add_edge(r, local->node);
    return local->block;
}

void keel_scope_start_block(keel_reader *r, keel_token label, bool is_cold)
{
    const keel_local *local = keel_scope_define(r, label);
    if (!local)
        return;
    add_edge(r, local->node);
    r->scope.node = local->node;
    keel_fn *fn = r->scope.fn;
    keel_block_start(fn, local->block);
    /* A jump may have made the block before its label said that it is cold. */
    if (is_cold && !keel_fn_failed(fn))
        fn->blocks.items[fn->segment_block].is_cold = fn->has_cold_blocks = true;
}

void keel_scope_split(keel_reader *r, bool falls_through)
{
    if (falls_through)
        add_edge(r, r->scope.graph.node_count);
    r->scope.node = r->scope.graph.node_count++;
}

static void report_undominated_use(keel_reader *r)
{
    const keel_scope *scope = &r->scope;
    keel_subtree *subtrees = keel_dominators(&scope->graph, r->allocator);
    for (uint32_t i = 0; subtrees && i < scope->uses.count; i++) {
        const keel_local_use *use = &scope->uses.items[i];
        const keel_local *value = &scope->locals.items[use->local];
        if (!keel_dominates(subtrees, value->node, use->node))
            keel_lex_fail(&r->lexer, use->name, KEEL_INVALID,
                          "%.*s is made on line %u, but a path reaches this use without making it",
                          KEEL_SHOW(use->name), value->name.line);
    }
    keel_release(r->allocator, subtrees);
}

void keel_scope_close(keel_reader *r, keel_token brace)
{
    const keel_scope *scope = &r->scope;
    for (uint32_t i = 0; i < scope->locals.count; i++) {
        const keel_local *local = &scope->locals.items[i];
        if (!local->defined)
            KEEL_READ_FAIL(r, local->name, "this function has no label '%.*s'",
                           KEEL_SHOW(local->name));
    }
    if (keel_read_failed(r))
        return;
    if (keel_fn_end(scope->fn) == KEEL_INVALID)
        report_undominated_use(r);
    keel_read_adopt(r, brace, keel_compiler_error(r->compiler));
}
