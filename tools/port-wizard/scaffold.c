/* Writes a new port's files, and takes them back if one fails. */
#include "scaffold.h"
#include "template.h"
#include "words.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_MADE = 64
};

typedef struct scaffold {
    const answers *answers;
    values values;
    size_t made_count;
    char made[MAX_MADE][PATH_MAX]; /* files and folders, in the order of making */
} scaffold;

static keel_status fail_at(const char *path, keel_error *error)
{
    return keel_fail(error, KEEL_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

/* ---- Where each template goes ---- */

static void start_path(const answers *a, char path[PATH_MAX])
{
    *path = '\0';
    if (!has_answer(a, Q_INTO, "."))
        append(path, PATH_MAX, "%s/", a->texts[Q_INTO]);
}

static void folder_path(const answers *a, char path[PATH_MAX])
{
    start_path(a, path);
    append(path, PATH_MAX, "%s%s", is_keel_tree(a->texts[Q_INTO]) ? "targets/" : "",
           a->texts[Q_FOLDER]);
}

/* A template's own folder says where it goes: port/ and outside/ to the port's folder, and tree/ to
 * Keel's. NAME stands for the port's name. False if this port has no such file. */
static bool find_path(const answers *a, const char *template, char path[PATH_MAX])
{
    const bool is_in_tree = is_keel_tree(a->texts[Q_INTO]);
    const char *rest = strchr(template, '/') + 1;
    if (strncmp(template, is_in_tree ? "outside/" : "tree/", (size_t)(rest - template)) == 0)
        return false;
    if ((strcmp(rest, "slots.c") == 0 && has_answer(a, Q_DELAY_SLOTS, "no")) ||
        (strcmp(rest, "float.c") == 0 && a->floats.count == 0))
        return false;
    if (strncmp(template, "tree/", 5) == 0) {
        start_path(a, path);
    } else {
        folder_path(a, path);
        append(path, PATH_MAX, "/");
    }
    const char *name = strstr(rest, "NAME");
    if (name)
        append(path, PATH_MAX, "%.*s%s", (int)(name - rest), rest, a->name);
    append(path, PATH_MAX, "%s", name ? name + strlen("NAME") : rest);
    return true;
}

static keel_status check_absent(const char *path, keel_error *error)
{
    struct stat status;
    return lstat(path, &status) == 0 ? keel_fail(error, KEEL_INVALID, "%s exists already", path)
                                     : KEEL_OK;
}

keel_status check_room(const answers *a, keel_error *error)
{
    char path[PATH_MAX];
    folder_path(a, path);
    keel_status status = check_absent(path, error);
    for (const template_file *t = template_files; t->name && status == KEEL_OK; t++)
        if (find_path(a, t->name, path))
            status = check_absent(path, error);
    return status;
}

/* ---- Writing ---- */

static void note_made(scaffold *s, const char *path)
{
    snprintf(s->made[s->made_count++], PATH_MAX, "%s", path);
}

static keel_status make_parents(scaffold *s, char *path, keel_error *error)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (s->made_count + 1 >= MAX_MADE)
            return keel_fail(error, KEEL_LIMIT, "%s needs too many new folders", path);
        if (mkdir(path, 0777) == 0)
            note_made(s, path);
        else if (errno != EEXIST)
            return fail_at(path, error);
    }
    return KEEL_OK;
}

static keel_status write_file(scaffold *s, char *path, const char *text, keel_error *error)
{
    if (make_parents(s, path, error) != KEEL_OK)
        return error->status;
    const bool is_script = strncmp(text, "#!", 2) == 0;
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, is_script ? 0777 : 0666);
    if (descriptor < 0)
        return fail_at(path, error);
    note_made(s, path);
    FILE *out = fdopen(descriptor, "w");
    if (!out) {
        close(descriptor);
        return fail_at(path, error);
    }
    const keel_status status = fill_template(text, &s->values, out, error);
    const bool has_failed = ferror(out);
    return fclose(out) != 0 || has_failed ? fail_at(path, error) : status;
}

static keel_status write_all(scaffold *s, keel_error *error)
{
    char path[PATH_MAX];
    keel_status status = check_room(s->answers, error);
    for (const template_file *t = template_files; t->name && status == KEEL_OK; t++)
        if (find_path(s->answers, t->name, path))
            status = write_file(s, path, t->text, error);
    while (status != KEEL_OK && s->made_count > 0)
        remove(s->made[--s->made_count]);
    return status;
}

static void report(const answers *a)
{
    char path[PATH_MAX];
    for (const template_file *t = template_files; t->name; t++)
        if (find_path(a, t->name, path))
            printf("wrote %s\n", path);
    printf("Next, run 'port-wizard check %s' in %s, and follow docs/porting.md.\n", a->name,
           is_keel_tree(a->texts[Q_INTO]) ? "Keel's tree" : "the new folder");
}

keel_status write_scaffold(const answers *a, keel_error *error)
{
    scaffold *s = calloc(1, sizeof *s);
    if (!s)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    s->answers = a;
    derive_values(a, &s->values);

    /* An interrupt waits until the port is whole or gone, and a limit on size is just an error. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &all, &before);
    const keel_status status = write_all(s, error);
    sigprocmask(SIG_SETMASK, &before, NULL);

    free(s);
    if (status == KEEL_OK)
        report(a);
    return status;
}
