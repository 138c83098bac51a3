/* Compiles Tiny's declarations, statements and calls. */
#include "program.h"

#include "jit.h"

#include <string.h>

typedef enum name_kind {
    LOCAL,
    GLOBAL,
    FUNCTION,
} name_kind;

typedef struct meaning {
    token name;
    name_kind kind;
    keel_var var;       /* of a local */
    int64_t offset;     /* of a global */
    keel_symbol symbol; /* of a function */
    uint32_t arity;
} meaning;

typedef enum host_function {
    PRINT,
    SPAWN,
    YIELD,
    HOST_COUNT
} host_function;

static const keel_import host_functions[HOST_COUNT] = {
    [PRINT] = {"print", "(i64)"},
    [SPAWN] = {"spawn", "(ptr, i64)"},
    [YIELD] = {"yield", "()"},
};

struct program {
    keel_compiler *compiler;
    meaning names[MAX_NAMES]; /* the innermost is last */
    uint32_t name_count;
    keel_symbol imports[HOST_COUNT];
    bool imported[HOST_COUNT];
};

/* ---- Names ---- */

static void define(parser *p, meaning new_name)
{
    if (p->program->name_count == MAX_NAMES)
        refuse(p, new_name.name.line, "more than %d names are in scope", MAX_NAMES);
    else
        p->program->names[p->program->name_count++] = new_name;
}

static void define_local(parser *p, token name, keel_value value)
{
    const keel_var var = keel_var_new(p->fn, KEEL_I64);
    keel_set(p->fn, var, value);
    define(p, (meaning){name, LOCAL, .var = var});
}

static const meaning *find(const program *scope, const char *name)
{
    for (uint32_t i = scope->name_count; i-- > 0;)
        if (strcmp(scope->names[i].name.text, name) == 0)
            return &scope->names[i];
    return NULL;
}

/* After an error it gives a stand-in, so that the caller can carry on. */
static meaning look_up(parser *p, const token *name, bool is_function)
{
    const meaning *found = find(p->program, name->text);
    if (found && (found->kind == FUNCTION) == is_function)
        return *found;
    refuse(p, name->line, "there is no %s '%s'", is_function ? "function" : "variable", name->text);
    return (meaning){.kind = GLOBAL};
}

static keel_value globals(keel_fn *fn)
{
    return keel_get(fn, keel_pin(fn, PIN_GLOBALS));
}

/* ---- Calls ---- */

/* Reads what follows the "(". */
static keel_value call(parser *p, const token *name)
{
    const meaning callee = look_up(p, name, true);
    keel_value args[MAX_PARAMS], result = KEEL_NO_VALUE;
    uint32_t count = 0;
    while (count < callee.arity && strcmp(p->next.text, ")") != 0) {
        if (count > 0)
            expect_symbol(p, ",");
        args[count++] = expression(p);
    }
    if (count == callee.arity && accept_symbol(p, ")"))
        keel_call(p->fn, callee.symbol, args, &result);
    else
        refuse(p, name->line, "expected %u argument(s) for '%s', and ')'", callee.arity,
               name->text);
    return result;
}

static keel_value name_value(parser *p, const token *name)
{
    if (accept_symbol(p, "("))
        return call(p, name);
    const meaning variable = look_up(p, name, false);
    if (variable.kind == LOCAL)
        return keel_get(p->fn, variable.var);
    return keel_load(p->fn, KEEL_I64, globals(p->fn), variable.offset);
}

/* A function is imported when it is first used, so a VM need only bind those that are. */
static void call_host(parser *p, host_function which, const keel_value *args)
{
    program *unit = p->program;
    if (!unit->imported[which]) {
        const keel_import *host = &host_functions[which];
        const keel_sig sig = keel_sig_parse(unit->compiler, host->signature);
        unit->imports[which] = keel_import_function(unit->compiler, host->name, sig);
        unit->imported[which] = true;
    }
    keel_call(p->fn, unit->imports[which], args, NULL);
}

/* ---- Statements ---- */

static void block(parser *p);

static void while_statement(parser *p)
{
    const keel_block loop = keel_block_new(p->fn);
    const keel_block done = keel_block_new(p->fn);
    keel_block_start(p->fn, loop);
    keel_jump_unless(p->fn, expression(p), done);
    block(p);
    keel_jump(p->fn, loop);
    keel_block_start(p->fn, done);
}

static void if_statement(parser *p)
{
    keel_block skip = keel_block_new(p->fn);
    keel_jump_unless(p->fn, expression(p), skip);
    block(p);
    if (accept_symbol(p, "else")) {
        const keel_block otherwise = skip;
        skip = keel_block_new(p->fn);
        keel_jump(p->fn, skip);
        keel_block_start(p->fn, otherwise);
        block(p);
    }
    keel_block_start(p->fn, skip);
}

static void spawn_statement(parser *p)
{
    const token name = expect(p, TOKEN_NAME, "a name");
    const meaning entry = look_up(p, &name, true);
    if (entry.arity != 1)
        refuse(p, name.line, "only a function of one parameter can be spawned");
    expect_symbol(p, "(");
    const keel_value argument = expression(p);
    expect_symbol(p, ")");
    call_host(p, SPAWN, (keel_value[]){keel_symbol_address(p->fn, entry.symbol), argument});
}

static void assignment_or_call(parser *p)
{
    const token name = expect(p, TOKEN_NAME, "a statement");
    if (accept_symbol(p, "(")) {
        call(p, &name);
        return;
    }
    expect_symbol(p, "=");
    const meaning variable = look_up(p, &name, false);
    const keel_value value = expression(p);
    if (variable.kind == LOCAL)
        keel_set(p->fn, variable.var, value);
    else
        keel_store(p->fn, globals(p->fn), variable.offset, value);
}

static void simple_statement(parser *p)
{
    if (accept_symbol(p, "var")) {
        const token name = expect(p, TOKEN_NAME, "a name");
        expect_symbol(p, "=");
        define_local(p, name, expression(p));
    } else if (accept_symbol(p, "return")) {
        keel_ret(p->fn, (keel_value[]){expression(p)}, 1);
    } else if (accept_symbol(p, "print")) {
        call_host(p, PRINT, (keel_value[]){expression(p)});
    } else if (accept_symbol(p, "spawn")) {
        spawn_statement(p);
    } else if (accept_symbol(p, "yield")) {
        call_host(p, YIELD, NULL);
    } else {
        assignment_or_call(p);
    }
    expect_symbol(p, ";");
}

static void block(parser *p)
{
    const uint32_t outer_names = p->program->name_count;
    nest(p);
    expect_symbol(p, "{");
    while (p->next.kind != TOKEN_END && strcmp(p->next.text, "}") != 0) {
        if (accept_symbol(p, "while"))
            while_statement(p);
        else if (accept_symbol(p, "if"))
            if_statement(p);
        else
            simple_statement(p);
    }
    expect_symbol(p, "}");
    unnest(p);
    p->program->name_count = outer_names;
}

/* ---- Declarations ---- */

static token new_top_name(parser *p)
{
    const token name = expect(p, TOKEN_NAME, "a name");
    if (find(p->program, name.text))
        refuse(p, name.line, "'%s' is declared twice", name.text);
    return name;
}

static void global(parser *p)
{
    const int64_t offset = p->program->name_count * (int64_t)sizeof(int64_t);
    define(p, (meaning){new_top_name(p), GLOBAL, .offset = offset});
    expect_symbol(p, ";");
}

static uint32_t parameters(parser *p, token names[MAX_PARAMS])
{
    uint32_t count = 0;
    expect_symbol(p, "(");
    if (accept_symbol(p, ")"))
        return 0;
    do
        names[count++] = expect(p, TOKEN_NAME, "a name");
    while (count < MAX_PARAMS && accept_symbol(p, ","));
    if (accept_symbol(p, ","))
        refuse(p, p->next.line, "more than %d parameters", MAX_PARAMS);
    expect_symbol(p, ")");
    return count;
}

static keel_symbol declare(keel_compiler *compiler, const char *name, uint32_t arity)
{
    keel_type integers[MAX_PARAMS];
    for (size_t i = 0; i < MAX_PARAMS; i++)
        integers[i] = KEEL_I64;
    const keel_signature signature = {.params = integers,
                                      .param_count = arity,
                                      .results = integers,
                                      .result_count = 1,
                                      .conv = KEEL_CONV_KEEL};
    const keel_symbol symbol = keel_declare(compiler, name, keel_sig_of(compiler, &signature));
    keel_export(compiler, symbol);
    return symbol;
}

static void function(parser *p)
{
    token params[MAX_PARAMS];
    const token name = new_top_name(p);
    const uint32_t arity = parameters(p, params);
    const keel_symbol symbol = declare(p->program->compiler, name.text, arity);
    define(p, (meaning){name, FUNCTION, .symbol = symbol, .arity = arity});
    const uint32_t outer_names = p->program->name_count;

    p->fn = keel_fn_begin(p->program->compiler, symbol);
    keel_check_stack(p->fn, PIN_STACK_LIMIT, 0);
    for (uint32_t i = 0; i < arity; i++)
        define_local(p, params[i], keel_param(p->fn, i));
    block(p);
    keel_ret(p->fn, (keel_value[]){keel_i64(p->fn, 0)}, 1);
    if (keel_fn_end(p->fn) != KEEL_OK)
        refuse(p, name.line, "%s", keel_compiler_error(p->program->compiler)->message);
    p->program->name_count = outer_names;
}

keel_symbol build_program(parser *p, keel_compiler *compiler)
{
    program unit = {.compiler = compiler};
    p->program = &unit;
    p->name_value = name_value;
    for (;;) {
        if (accept_symbol(p, "fn"))
            function(p);
        else if (accept_symbol(p, "var"))
            global(p);
        else
            break;
    }
    const token end = expect(p, TOKEN_END, "'fn' or 'var'");
    const meaning start = look_up(p, &(token){.line = end.line, .text = "main"}, true);
    if (start.arity != 0)
        refuse(p, start.name.line, "'main' cannot have parameters");
    p->program = NULL;
    return start.symbol;
}
