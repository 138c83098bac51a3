/* The commands of the program `keel`, and what they share. */
#ifndef KEEL_TOOL_H
#define KEEL_TOOL_H

#include <keel/text.h>

#include <stdio.h>

typedef enum outcome {
    SUCCESS = 0,
    FAILURE = 1,
    WRONG_USAGE = 2,
} outcome;

/* As they were typed; NULL for the default. */
typedef struct choices {
    const char *tier;
    const char *target;
    const char *features;
    const char *words;
    const char *output;
    const char *address;
} choices;

typedef struct options {
    choices typed;
    keel_compiler_options compiler;
    bool verbose;
    bool traces;
    bool shows_passes;
    uint64_t address;
    char **operands; /* what is left of the arguments */
    size_t operand_count;
} options;

typedef enum option_flags {
    COMPILES = 1 << 0,  /* takes --tier, --target, --features and --words */
    RUNS_CODE = 1 << 1, /* so the target and the features must be this machine's or an engine's */
    TAKES_VERBOSE = 1 << 2,
    NAMES_ISA = 1 << 3,   /* takes --target and --features alone */
    WRITES_FILE = 1 << 4, /* needs -o */
    TAKES_ADDRESS = 1 << 5,
    TAKES_TRACE = 1 << 6,
    TAKES_PASSES = 1 << 7,
} option_flags;

typedef struct command {
    const char *name;
    const char *operands;
    const char *summary;
    outcome (*run)(const options *o);
    size_t fewest_operands;
    size_t most_operands;
    uint32_t flags; /* option_flags */
    keel_tier tier; /* by default */
} command;

outcome run_command(const options *o);
outcome test_command(const options *o);
outcome asm_command(const options *o);
outcome print_command(const options *o);
outcome imm_command(const options *o);
outcome image_info_command(const options *o);
outcome image_verify_command(const options *o);
outcome image_compact_command(const options *o);
outcome image_relocate_command(const options *o);
outcome image_export_command(const options *o);
outcome image_import_command(const options *o);
outcome probe_command(const options *o);
outcome targets_command(const options *o);

/* Writes "keel: message" to the standard error, and returns `result`. */
outcome complain(outcome result, const char *format, ...) KEEL_PRINTF(2, 3);

/* The choices that an error offers, with commas between: as many as fit. All zeros is empty. */
typedef struct name_list {
    char text[200];
    bool is_full;
} name_list;

void add_name(name_list *list, const char *name);

/* Reads the arguments after the command's name, moving the operands to the front. */
outcome read_options(const command *c, char **args, size_t count, options *o);
void print_options_help(const command *c);

/* A list with commas, or "none". */
void print_features(const keel_machine *machine, keel_features features);
keel_features all_features(const keel_machine *machine);

/* Reads and compiles a file, or the standard input for "-". On failure it reports the error, and
 * returns NULL. */
keel_text *load_file(const char *path, keel_compiler_options compiler, bool export_all);

#endif
