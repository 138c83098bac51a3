/* `keel run`: calls one function of a file, and prints a line for each result. */
#include "runner.h"
#include "tool.h"

/* The first function of that name; with no name, `main` or else the only one. */
static outcome find_function(const keel_text *text, const options *o, keel_symbol *found)
{
    const char *name = o->operand_count > 1 ? o->operands[1] : NULL;
    uint32_t function_count = 0;
    name_list others = {0};
    for (uint32_t i = 0; i < text->symbol_count; i++) {
        const char *own = text->symbols[i].name;
        if (text->symbols[i].is_import)
            continue;
        function_count++;
        add_name(&others, own);
        found->index = i;
        if (strcmp(own, name ? name : "main") == 0 ||
            (name && name[0] == '@' && strcmp(own, name + 1) == 0))
            return SUCCESS;
    }
    if (function_count == 0)
        return complain(FAILURE, "%s has no function to run", o->operands[0]);
    if (name || function_count > 1)
        return complain(FAILURE, "%s has no function '%s': name one of %s", o->operands[0],
                        name ? name : "main", others.text);
    return SUCCESS;
}

static outcome read_args(const runner *r, const keel_text_symbol *function, const options *o,
                         uint64_t *args)
{
    const keel_signature *signature = &function->signature;
    size_t count = o->operand_count > 2 ? o->operand_count - 2 : 0;
    if (count != signature->param_count) {
        char text[200];
        keel_signature_write(signature, text, sizeof text);
        return complain(WRONG_USAGE, "%s %s takes %u argument%s, not %zu", function->name, text,
                        signature->param_count, signature->param_count == 1 ? "" : "s", count);
    }
    for (size_t i = 0; i < count; i++) {
        const char *arg = o->operands[2 + i];
        keel_error error;
        if (keel_literal_read(arg, strlen(arg), signature->params[i], r->word_size, &args[i],
                              &error) != KEEL_OK)
            return complain(WRONG_USAGE, "argument %zu: %s", i + 1, error.message);
    }
    return SUCCESS;
}

static void print_step(keel_sim *sim, keel_addr pc, const char *text, void *user)
{
    (void)sim, (void)user;
    fprintf(stderr, "%8llx  %s\n", (unsigned long long)pc, text);
}

static outcome run_text(runner *r, const keel_text *text, const options *o)
{
    static uint64_t args[KEEL_MAX_ARITY];
    keel_symbol symbol = {0};
    if (find_function(text, o, &symbol) != SUCCESS)
        return FAILURE;
    const keel_text_symbol *function = &text->symbols[symbol.index];
    if (read_args(r, function, o, args) != SUCCESS)
        return WRONG_USAGE;

    keel_error error;
    if (runner_load(r, text->object, &error) != KEEL_OK ||
        (o->traces && keel_sim_trace(r->sim, print_step, NULL, &error) != KEEL_OK))
        return complain(FAILURE, "%s: %s", o->operands[0], error.message);
    const keel_status status = runner_call(r, symbol, args, &error);
    fflush(stderr);
    if (status != KEEL_OK)
        return complain(FAILURE, "%s: %s", function->name, error.message);
    if (r->cause != KEEL_TRAP_NONE)
        return complain(FAILURE, "%s: trap: %s", r->trapped ? r->trapped : function->name,
                        keel_cause_text(r->cause).text);
    for (uint32_t i = 0; i < function->signature.result_count; i++)
        puts(keel_literal_of(function->signature.results[i], r->word_size, r->results[i]).text);
    return SUCCESS;
}

outcome run_command(const options *o)
{
    if (o->traces) /* or each line would be a system call */
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    keel_text *text = load_file(o->operands[0], o->compiler, true);
    if (!text)
        return FAILURE;
    runner r;
    keel_error error;
    outcome result = runner_open_for(&r, o->compiler.target, &error) == KEEL_OK
                         ? run_text(&r, text, o)
                         : complain(FAILURE, "%s", error.message);
    runner_close(&r);
    keel_text_free(text);
    return result;
}
