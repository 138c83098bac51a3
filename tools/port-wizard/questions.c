/* The questions, their defaults, and the checks of their answers. Whatever reaches a written file
 * is made of characters that mean nothing to C, CMake, YAML or a shell. */
#include "questions.h"
#include "words.h"

#include <keel/bits.h>

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 16,
    FEWEST_UNPINNED = 4,
};

/* clang-format off */
const question questions[Q_COUNT] = {
    [Q_INTO] = {"into", "PATH",
        .prompt = "Keel's source tree, or any other folder for a port outside it"},
    [Q_FOLDER] = {"folder", "NAME",
        .prompt = "The name of the port's folder"},
    [Q_WORD] = {"word", "32|64",
        .prompt = "The bits in a pointer", .fixed_default = "64"},
    [Q_ENDIAN] = {"endian", "little|big",
        .prompt = "The byte order", .fixed_default = "little"},
    [Q_STACK_ALIGNMENT] = {"stack-alignment", "4|8|16",
        .prompt = "The bytes that sp is aligned to"},
    [Q_STRICT_ALIGNMENT] = {"strict-alignment", "yes|no",
        .prompt = "Whether an unaligned access faults", .fixed_default = "no"},
    [Q_DELAY_SLOTS] = {"delay-slots", "yes|no",
        .prompt = "Whether branches have a delay slot", .fixed_default = "no"},
    [Q_FLAGS] = {"flags", "yes|no",
        .prompt = "Whether there are condition flags", .fixed_default = "yes"},
    [Q_REGISTERS] = {"registers", "LIST",
        .prompt = "The integer registers, by number, or their count", .fixed_default = "32"},
    [Q_FLOAT_REGISTERS] = {"float-registers", "LIST",
        .prompt = "The float registers, or their count", .fixed_default = "32"},
    [Q_SP] = {"sp", "REGISTER",
        .prompt = "The stack pointer", .role = ROLE_SP},
    [Q_LINK] = {"link", "REGISTER",
        .prompt = "The link register, or none if a call pushes", .role = ROLE_LINK},
    [Q_ZERO] = {"zero", "REGISTER",
        .prompt = "The register that is always zero, or none", .role = ROLE_ZERO},
    [Q_RESERVED] = {"reserved", "LIST",
        .prompt = "Those that code must leave alone", .role = ROLE_RESERVED},
    [Q_SCRATCH] = {"scratch", "LIST",
        .prompt = "Shared code's scratch, then the emitters' own", .role = ROLE_SCRATCH},
    [Q_ARGUMENTS] = {"arguments", "LIST",
        .prompt = "C's argument registers, in order", .role = ROLE_ARGUMENT},
    [Q_RESULTS] = {"results", "LIST",
        .prompt = "C's result registers, in order", .role = ROLE_RESULT},
    [Q_PRESERVED] = {"preserved", "LIST",
        .prompt = "Those that a C function preserves, but for sp", .role = ROLE_PRESERVED},
    [Q_PINS] = {"pins", "LIST",
        .prompt = "Up to four that a VM may keep for itself", .role = ROLE_PIN},
    [Q_CALL_TARGET] = {"call-target", "REGISTER",
        .prompt = "One for the address of an indirect call", .role = ROLE_CALL_TARGET},
    [Q_FLOAT_SCRATCH] = {"float-scratch", "LIST",
        .prompt = "Shared code's float scratch, then the emitters'", .role = ROLE_SCRATCH},
    [Q_FLOAT_ARGUMENTS] = {"float-arguments", "LIST",
        .prompt = "C's float arguments", .role = ROLE_ARGUMENT},
    [Q_FLOAT_RESULTS] = {"float-results", "LIST",
        .prompt = "C's float results", .role = ROLE_RESULT},
    [Q_FLOAT_PRESERVED] = {"float-preserved", "LIST",
        .prompt = "The floats that a C function preserves", .role = ROLE_PRESERVED},
    [Q_COMPILER] = {"compiler", "COMMAND",
        .prompt = "The cross compiler, with any options"},
    [Q_EMULATOR] = {"emulator", "COMMAND",
        .prompt = "The user-mode emulator, with any options"},
    [Q_DEBIAN_ARCH] = {"debian-arch", "NAME",
        .prompt = "Debian's name for the architecture"},
};
/* clang-format on */

/* In a port's symbols, libraries and headers, or as folders of build/, these would clash with
 * Keel's own. CMake takes some others for false. */
static const char reserved_names[] =
    "all asan asm at buffer build candidates check close code codegen core criterion cross ctx "
    "data_model default derive describe discard emit encode failing false ffi fn free fuzz hold "
    "hook host ignore import include info ir kit library lint loader lower machine mark match "
    "mistakes modules moved n named no notfound off offer op open opt parts patchable port "
    "portless put read register release restore result run runner save saved shared sim slot "
    "stack static subprims symbol sysroot tail target targets test tsan unicorn write";

static keel_status check_name(const char *name, keel_error *error)
{
    if (!is_name(name, LONGEST_NAME, "_"))
        return keel_fail(error, KEEL_INVALID,
                         "'%s' is not a name: a small letter, then up to %d small letters, digits "
                         "and underscores",
                         name, LONGEST_NAME - 1);
    if (has_word(reserved_names, name))
        return keel_fail(error, KEEL_INVALID, "Keel has its own use for the name '%s'", name);
    return KEEL_OK;
}

keel_status check_port_name(const char *name, keel_error *error)
{
    if (has_word(KNOWN_PORTS, name))
        return keel_fail(error, KEEL_INVALID, "Keel has a port called %s already", name);
    return check_name(name, error);
}

bool has_answer(const answers *a, question_id id, const char *text)
{
    return strcmp(a->texts[id], text) == 0;
}

static bool is_float_role(question_id id)
{
    return id >= Q_FLOAT_SCRATCH && id <= Q_FLOAT_PRESERVED;
}

bool applies(const answers *a, question_id id)
{
    return !is_float_role(id) || a->floats.count > 0;
}

/* ---- Defaults ---- */

bool is_keel_tree(const char *folder)
{
    char path[PATH_MAX] = "";
    append(path, sizeof path, "%s/cmake/FindPorts.cmake", folder);
    return access(path, F_OK) == 0;
}

void find_place(char text[ANSWER_SIZE])
{
    if (!is_keel_tree(".") && getcwd(text, ANSWER_SIZE))
        for (char *slash = NULL; (slash = strrchr(text, '/'));) {
            *slash = '\0';
            if (*text && is_keel_tree(text))
                return;
        }
    snprintf(text, ANSWER_SIZE, ".");
}

void find_triplet(const answers *a, char triplet[ANSWER_SIZE])
{
    const char *command = a->texts[Q_COMPILER];
    const char *end = command + strcspn(command, " ");
    const char *start = end;
    while (start > command && start[-1] != '/')
        start--;
    const char *suffix = memmem(start, (size_t)(end - start), "-gcc", 4);
    if (suffix && suffix > start)
        snprintf(triplet, ANSWER_SIZE, "%.*s", (int)(suffix - start), start);
    else
        snprintf(triplet, ANSWER_SIZE, "%s-linux-gnu", a->name);
}

static void suggest_debian_arch(const answers *a, char text[ANSWER_SIZE])
{
    static const char *const renamed[][2] = {
        {"aarch64", "arm64"},   {"arm", "armhf"},           {"i686", "i386"},
        {"x86_64", "amd64"},    {"powerpc64le", "ppc64el"}, {"loongarch64", "loong64"},
        {"powerpc64", "ppc64"},
    };
    find_triplet(a, text);
    text[strcspn(text, "-")] = '\0';
    for (size_t i = 0; i < KEEL_COUNT(renamed); i++)
        if (strcmp(text, renamed[i][0]) == 0)
            snprintf(text, ANSWER_SIZE, "%s", renamed[i][1]);
}

void suggest(const answers *a, question_id id, char text[ANSWER_SIZE])
{
    if (questions[id].fixed_default)
        snprintf(text, ANSWER_SIZE, "%s", questions[id].fixed_default);
    else if (id == Q_INTO)
        find_place(text);
    else if (id == Q_FOLDER)
        snprintf(text, ANSWER_SIZE, "%s", a->name);
    else if (id == Q_STACK_ALIGNMENT)
        snprintf(text, ANSWER_SIZE, "%d", has_answer(a, Q_WORD, "64") ? 16 : 8);
    else if (id == Q_COMPILER)
        snprintf(text, ANSWER_SIZE, "%s-linux-gnu-gcc", a->name);
    else if (id == Q_EMULATOR)
        snprintf(text, ANSWER_SIZE, "qemu-%s", a->name);
    else if (id == Q_DEBIAN_ARCH)
        suggest_debian_arch(a, text);
    else
        suggest_role(is_float_role(id) ? &a->floats : &a->integers, questions[id].role, text);
}

/* ---- Answers ---- */

static keel_status check_command_text(const char *text, keel_error *error)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(" +,-./:=_", *c))
            return keel_fail(error, KEEL_INVALID,
                             "a command has only letters, digits, spaces and + , - . / : = _");
    if (strchr(" -", *text))
        return keel_fail(error, KEEL_INVALID, "a command starts with its program");
    return KEEL_OK;
}

static keel_status check_choice(const answers *a, question_id id, const char *text,
                                keel_error *error)
{
    if (!has_word(questions[id].form, text))
        return keel_fail(error, KEEL_INVALID, "'%s' is not one of %s", text, questions[id].form);
    if (id == Q_STACK_ALIGNMENT && has_answer(a, Q_WORD, "64") && strcmp(text, "4") == 0)
        return keel_fail(error, KEEL_INVALID, "4 bytes are less than the machine's word");
    return KEEL_OK;
}

static keel_status take(answers *a, question_id id, const char *text, keel_error *error)
{
    switch (id) {
    case Q_INTO:
        return *text == '~' ? keel_fail(error, KEEL_INVALID, "only a shell knows ~: spell it out")
                            : KEEL_OK;
    case Q_FOLDER:
        return check_name(text, error);
    case Q_DEBIAN_ARCH:
        return is_name(text, LONGEST_NAME, "_-")
                   ? KEEL_OK
                   : keel_fail(error, KEEL_INVALID, "'%s' is not a name such as riscv64", text);
    case Q_REGISTERS:
        return name_registers(&a->integers, &a->floats, text, error);
    case Q_FLOAT_REGISTERS:
        return name_registers(&a->floats, &a->integers, text, error);
    case Q_COMPILER:
    case Q_EMULATOR:
        return check_command_text(text, error);
    default:
        if (id < Q_REGISTERS)
            return check_choice(a, id, text, error);
        return assign_role(is_float_role(id) ? &a->floats : &a->integers, questions[id].role, text,
                           error);
    }
}

keel_status accept_answer(answers *a, question_id id, const char *text, keel_error *error)
{
    if (!*text || strlen(text) >= ANSWER_SIZE)
        return keel_fail(error, KEEL_INVALID, "an answer has 1 to %d bytes", ANSWER_SIZE - 1);
    const keel_status status = take(a, id, text, error);
    if (status == KEEL_OK)
        snprintf(a->texts[id], ANSWER_SIZE, "%s", text);
    return status;
}

keel_status check_together(const answers *a, keel_error *error)
{
    const bank *b = &a->integers;
    const uint32_t unpinned = keel_count_bits(allocatable_of(b) & ~set_of(&b->roles[ROLE_PIN]));
    if (unpinned < FEWEST_UNPINNED)
        return keel_fail(
            error, KEEL_INVALID,
            "the roles and pins leave %u integer registers for values, and Keel needs %d", unpinned,
            FEWEST_UNPINNED);
    if (has_answer(a, Q_WORD, "32") && b->roles[ROLE_RESULT].count < 2)
        return keel_fail(error, KEEL_INVALID, "--results: a 32-bit machine needs two, for an i64");
    return KEEL_OK;
}
