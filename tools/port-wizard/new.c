/* `port-wizard new`: reads the options, asks what they leave open, and writes the port. */
#include "scaffold.h"
#include "wizard.h"
#include "words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct interview {
    answers answers;
    const char *given[Q_COUNT];
    bool takes_defaults;
} interview;

void new_help(void)
{
    puts("usage: port-wizard new NAME [OPTION...]\n"
         "Writes a new port. At a terminal it asks what the options leave open.\n");
    for (const question *q = questions; q < questions + Q_COUNT; q++) {
        printf("  --%s %-*s %s", q->option, 24 - (int)strlen(q->option), q->form, q->prompt);
        if (q->fixed_default)
            printf(" (%s)", q->fixed_default);
        putchar('\n');
    }
    puts("  --defaults                  Ask nothing, as if there were no terminal\n\n"
         "A LIST is 'none', or names and ranges such as 'zero,ra,t0-t2'.");
}

/* ---- Options ---- */

static question_id question_named(const char *name, size_t length)
{
    question_id id = 0;
    while (id < Q_COUNT && (strlen(questions[id].option) != length ||
                            memcmp(questions[id].option, name, length) != 0))
        id++;
    return id;
}

/* Steps `*at` to the option's value, if that is the next argument. */
static outcome read_option(interview *v, char ***at, char **end)
{
    const char *option = **at;
    const size_t length = strcspn(option, "=");
    const question_id id = option[1] == '-' ? question_named(option + 2, length - 2) : Q_COUNT;
    if (id == Q_COUNT)
        return complain(WRONG_USAGE, "'new' has no option '%s'", option);
    if (v->given[id])
        return complain(WRONG_USAGE, "--%s is given twice", questions[id].option);

    const char *next = *at + 1 < end && strncmp((*at)[1], "--", 2) != 0 ? (*at)[1] : NULL;
    const bool is_switch = has_word(questions[id].form, "yes");
    if (option[length])
        v->given[id] = option + length + 1;
    else if (is_switch && !(next && (v->answers.name || has_word("yes no", next))))
        v->given[id] = "yes";
    else if (next)
        v->given[id] = *++*at;
    else
        return complain(WRONG_USAGE, "%s needs a value: %s", option, questions[id].form);
    return SUCCESS;
}

static outcome read_arguments(interview *v, char **at, char **end)
{
    outcome result = SUCCESS;
    for (; at < end && result == SUCCESS; at++) {
        if (strcmp(*at, "--defaults") == 0)
            v->takes_defaults = true;
        else if (**at == '-')
            result = read_option(v, &at, end);
        else if (v->answers.name)
            result = complain(WRONG_USAGE, "'new' takes one name, and '%s' is a second", *at);
        else
            v->answers.name = *at;
    }
    return result;
}

/* ---- Questions ---- */

static char *trim(char *line)
{
    size_t length = strlen(line);
    while (length > 0 && strchr(" \t\r\n", line[length - 1]))
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

/* Asks until an answer will do. */
static outcome ask(answers *a, question_id id, const char *suggestion)
{
    const question *q = &questions[id];
    char *line = NULL;
    size_t size = 0;
    for (keel_error error;; printf("  %s\n", error.message)) {
        printf("%s (--%s %s) [%s]: ", q->prompt, q->option, q->form, suggestion);
        fflush(stdout);
        if (getline(&line, &size, stdin) < 0)
            break;
        const char *text = trim(line);
        if (accept_answer(a, id, *text ? text : suggestion, &error) == KEEL_OK)
            break;
    }
    free(line);
    return *a->texts[id] ? SUCCESS : complain(FAILURE, "the input ended, so nothing is written");
}

static outcome settle(interview *v, question_id id)
{
    answers *a = &v->answers;
    if (*a->texts[id] || (!v->given[id] && !applies(a, id)))
        return SUCCESS;
    char suggestion[ANSWER_SIZE];
    suggest(a, id, suggestion);
    if (!v->given[id] && !v->takes_defaults)
        return ask(a, id, suggestion);
    keel_error error;
    if (accept_answer(a, id, v->given[id] ? v->given[id] : suggestion, &error) == KEEL_OK)
        return SUCCESS;
    return complain(WRONG_USAGE, "--%s%s: %s", questions[id].option,
                    v->given[id] ? "" : " is needed, since its default fails", error.message);
}

/* The roles that options give come first, so that the others' defaults keep out of their way. */
static outcome settle_range(interview *v, question_id first, question_id end)
{
    outcome result = SUCCESS;
    for (question_id id = first; id < end && result == SUCCESS; id++) {
        for (question_id r = Q_SP; id == Q_SP && r <= Q_FLOAT_PRESERVED && result == SUCCESS; r++)
            result = v->given[r] ? settle(v, r) : SUCCESS;
        result = result == SUCCESS ? settle(v, id) : result;
    }
    return result;
}

outcome new_command(char **args, size_t count)
{
    interview v = {.answers.floats.is_float = true, .takes_defaults = !isatty(STDIN_FILENO)};
    keel_error error;
    outcome result = read_arguments(&v, args, args + count);
    if (result != SUCCESS)
        return result;
    if (!v.answers.name)
        return complain(WRONG_USAGE, "'new' needs the port's name");
    if (check_port_name(v.answers.name, &error) != KEEL_OK)
        return complain(WRONG_USAGE, "%s", error.message);

    /* Nobody should answer every question only to hear that the folder exists. */
    result = settle_range(&v, 0, Q_WORD);
    if (result == SUCCESS && check_room(&v.answers, &error) != KEEL_OK)
        return complain(FAILURE, "%s", error.message);
    result = result == SUCCESS ? settle_range(&v, Q_WORD, Q_COUNT) : result;
    if (result != SUCCESS)
        return result;
    if (check_together(&v.answers, &error) != KEEL_OK)
        return complain(WRONG_USAGE, "%s", error.message);
    if (write_scaffold(&v.answers, &error) != KEEL_OK)
        return complain(FAILURE, "%s", error.message);
    return SUCCESS;
}
