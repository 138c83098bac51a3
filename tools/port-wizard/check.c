/* `port-wizard check`: has CMake build the conformance kit for one port, and runs it. */
#include "check.h"
#include "questions.h"

#include <keel/file.h>
#include <keel/machine.h>

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_WORDS = 128,
    NOT_STARTED = -1,
};

typedef struct words {
    const char *items[MAX_WORDS + 1];
    size_t count;
} words;

typedef struct path {
    char text[PATH_MAX];
} path;

typedef struct request {
    const char *name;
    const char *folder; /* of the CMake project */
    char tree[ANSWER_SIZE];
    const char *build;
    bool is_outside;
    path toolchain; /* empty if the port runs on this machine, or in its own simulator */
    words kit_options;
    words cmake_options;
} request;

void check_help(void)
{
    puts("usage: port-wizard check NAME [OPTION...] [-- CMAKE_OPTION...]\n"
         "Builds the conformance kit for a port, and runs its stages until one fails. Run it in\n"
         "Keel's tree, or in or above the folder of a port that is kept outside it.\n"
         "It exits with 0 if the port is whole, or if the stages that were asked for pass.\n\n"
         "  --stage STAGE    runs only that stage; a name that is none lists them\n"
         "  --through STAGE  runs the stages up to that one, and it\n"
         "  --seconds N      the processor time after which a case has hung; 10 by default\n"
         "  --folder DIR     Keel's tree, or the folder of an outside port\n"
         "  --build DIR      where to build; build/check-NAME in that folder by default");
}

static KEEL_PRINTF(1, 2) path path_of(const char *format, ...)
{
    path result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static bool has_file(const char *folder, const char *name)
{
    return access(path_of("%s/%s", folder, name).text, F_OK) == 0;
}

/* The command line is refused unless it leaves room for all that is added. */
static void add(words *w, const char *word)
{
    if (w->count < MAX_WORDS)
        w->items[w->count++] = word;
}

static void add_all(words *w, const words *more)
{
    for (size_t i = 0; i < more->count; i++)
        add(w, more->items[i]);
}

/* Returns the exit code. With a `log`, the output goes there. */
static int run(const words *command, FILE *log)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (log) {
        posix_spawn_file_actions_adddup2(&actions, fileno(log), STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, fileno(log), STDERR_FILENO);
    }
    fflush(stdout);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, command->items[0], &actions, NULL,
                                     (char *const *)(uintptr_t)command->items, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (failure || waitpid(child, &status, 0) < 0)
        return NOT_STARTED;
    return WIFEXITED(status) ? WEXITSTATUS(status) : FAILURE;
}

/* Shows CMake's output only if it fails, or has a warning. */
static bool run_cmake(const words *command)
{
    FILE *log = tmpfile();
    const int code = run(command, log);
    if (code == NOT_STARTED)
        complain(FAILURE, "cannot run cmake: is it installed?");
    if (!log)
        return code == 0;
    bool is_wanted = false;
    char line[1024];
    for (rewind(log); fgets(line, sizeof line, log);) {
        is_wanted |= strstr(line, "warning:") != NULL;
        if ((code != 0 || is_wanted) && line[0] != '[' && strncmp(line, "-- ", 3) != 0)
            fputs(line, stderr);
    }
    fclose(log);
    return code == 0;
}

/* A folder that is configured keeps itself up to date. */
static bool configure(const request *r, const char *build, bool is_cross)
{
    if (has_file(build, "keel-kit.command") && !r->cmake_options.count)
        return true;
    const path ports = path_of("-DKEEL_PORTS=%s", r->name);
    const path toolchain = path_of("-DCMAKE_TOOLCHAIN_FILE=%s", r->toolchain.text);
    words command = {{"cmake", "--fresh", "--no-warn-unused-cli", "-GNinja", "-S", r->folder, "-B",
                      build, "-DCMAKE_BUILD_TYPE=Release",
                      "-DCMAKE_C_FLAGS_RELEASE=-O1 -g1 -DNDEBUG"},
                     10};
    if (!r->is_outside)
        add_all(&command, &(words){{ports.text, "-DKEEL_TESTS=OFF", "-DKEEL_EXAMPLES=OFF"}, 3});
    if (is_cross)
        add(&command, toolchain.text);
    add_all(&command, &r->cmake_options);
    return run_cmake(&command);
}

static bool compile(const char *build)
{
    fprintf(stderr, "Building the kit in %s\n", build);
    return run_cmake(&(words){{"cmake", "--build", build, "--target", "keel-kit"}, 5});
}

/* If it cannot be started, `missing` is the program. */
static int run_kit(const request *r, const char *build, const words *options, path *missing)
{
    keel_error error;
    size_t size = 0;
    char *lines =
        (char *)keel_file_read(path_of("%s/keel-kit.command", build).text, NULL, &size, &error);
    if (!lines)
        return (int)complain(FAILURE, "%s", error.message);
    const char *program = strtok(lines, "\n");
    words command = {{program ? program : "keel-kit"}, 1};
    for (const char *word = strtok(NULL, "\n"); word; word = strtok(NULL, "\n"))
        add(&command, word);
    add(&command, r->name);
    add_all(&command, options);
    const int code = run(&command, NULL);
    *missing = path_of("%s", command.items[0]);
    keel_release(NULL, lines);
    return code;
}

/* The descriptor is plain data, which this machine's own compiler can check. */
static outcome do_without(const request *r, const char *what)
{
    const path build = path_of("%s-here", r->build);
    path missing;
    if (configure(r, build.text, false) && compile(build.text))
        run_kit(r, build.text, &(words){{"--through", "address-map"}, 2}, &missing);
    return complain(FAILURE, "the other stages of %s need %s. %s", r->name, what,
                    r->is_outside
                        ? "Its toolchain.cmake names the tools."
                        : path_of("`./dev build %s` installs what is missing.", r->name).text);
}

static outcome check(const request *r)
{
    const bool is_cross = r->toolchain.text[0];
    if (!configure(r, r->build, is_cross))
        return is_cross ? do_without(r, "a cross compiler and libraries, which CMake did not find")
                        : complain(FAILURE, "CMake cannot configure %s", r->name);
    if (!compile(r->build))
        return complain(FAILURE, "%s does not build", r->name);
    path missing;
    const int code = run_kit(r, r->build, &r->kit_options, &missing);
    if (code == NOT_STARTED)
        return do_without(r, path_of("%s, which cannot be run", missing.text).text);
    return code == SUCCESS ? SUCCESS : code == WRONG_USAGE ? WRONG_USAGE : FAILURE;
}

static outcome take_option(request *r, const char *option, const char *value)
{
    if (strcmp(option, "--folder") == 0)
        r->folder = value;
    else if (strcmp(option, "--build") == 0)
        r->build = value;
    else if (strcmp(option, "--stage") == 0 || strcmp(option, "--through") == 0 ||
             strcmp(option, "--seconds") == 0)
        add_all(&r->kit_options, &(words){{option, value}, 2});
    else
        return complain(WRONG_USAGE, "check has no option '%s'", option);
    return SUCCESS;
}

static outcome read_request(char **args, size_t count, request *r)
{
    if (count > MAX_WORDS / 2)
        return complain(WRONG_USAGE, "there are too many arguments");
    size_t i = 0;
    for (; i < count && strcmp(args[i], "--") != 0; i++) {
        char *arg = args[i];
        if (arg[0] != '-' && *r->name)
            return complain(WRONG_USAGE, "check takes one name, and '%s' is a second", arg);
        if (arg[0] != '-') {
            r->name = arg;
            continue;
        }
        char *value = arg;
        const char *option = strsep(&value, "=");
        if (!value && ++i == count)
            return complain(WRONG_USAGE, "'%s' is not an option with its value", option);
        if (take_option(r, option, value ? value : args[i]) != SUCCESS)
            return WRONG_USAGE;
    }
    while (++i < count)
        add(&r->cmake_options, args[i]);
    if (r->name[strspn(r->name, "abcdefghijklmnopqrstuvwxyz0123456789_")] || !*r->name)
        return complain(WRONG_USAGE, "check needs the name of a port");
    return SUCCESS;
}

/* A port in the tree is no project of its own. */
static bool is_outside_port(const char *folder)
{
    return has_file(folder, "target.cmake") && has_file(folder, "CMakeLists.txt");
}

static outcome find_project(request *r)
{
    find_place(r->tree);
    if (!r->folder)
        r->folder = is_outside_port(".") ? "." : is_outside_port(r->name) ? r->name : r->tree;
    r->is_outside = is_outside_port(r->folder);
    if (!r->is_outside && !has_file(r->folder, "tools/kit/Kit.cmake"))
        return complain(FAILURE, "'%s' is neither Keel's tree nor a port's folder: see --folder",
                        r->folder);
    const path toolchain = r->is_outside
                               ? path_of("%s/toolchain.cmake", r->folder)
                               : path_of("%s/cmake/toolchains/%s.cmake", r->folder, r->name);
    if (strcmp(r->name, keel_host_machine()->name) == 0 ||
        !realpath(toolchain.text, r->toolchain.text))
        r->toolchain.text[0] = '\0';
    return SUCCESS;
}

outcome check_command(char **args, size_t count)
{
    request r = {.name = ""};
    outcome result = read_request(args, count, &r);
    if (result == SUCCESS)
        result = find_project(&r);
    if (result != SUCCESS)
        return result;
    const path build = path_of("%s/build/check-%s", r.folder, r.name);
    r.build = r.build ? r.build : build.text;
    return check(&r);
}
