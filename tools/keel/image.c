/* `keel image`: looking into an image of any target, and making another from it. */
#include "tool.h"

#include <keel/graph.h>
#include <keel/image_info.h>
#include <keel/inspect.h>
#include <keel/keep.h>
#include <keel/portable.h>
#include <keel/targets.h>

#include <inttypes.h>

static bool is_control(char c)
{
    return (uint8_t)c < ' ' || c == '\x7f';
}

/* A message may quote any name in the file. */
static outcome outcome_of(keel_status status, keel_error *error)
{
    if (status == KEEL_OK)
        return SUCCESS;
    for (char *c = error->message; *c; c++) {
        if (is_control(*c))
            *c = '?';
    }
    return complain(FAILURE, "%s", error->message);
}

static keel_status find_machine(const char *path, const keel_machine **machine, keel_error *error)
{
    char name[KEEL_IMAGE_TARGET_SIZE];
    const keel_status status = keel_image_target(path, name, error);
    if (status != KEEL_OK)
        return status;
    const keel_target *target = keel_target_named(name);
    *machine = target ? keel_target_describe(target).machine : keel_host_machine();
    if (strcmp((*machine)->name, name) != 0)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "%s: it is for %s, which this build has no port for: use keel there", path,
                         name);
    return KEEL_OK;
}

typedef keel_status image_action(const options *o, const keel_machine *machine, keel_error *error);

static outcome for_its_machine(const options *o, image_action *act)
{
    const keel_machine *machine = NULL;
    keel_error error;
    const keel_status status = find_machine(o->operands[0], &machine, &error);
    return outcome_of(status == KEEL_OK ? act(o, machine, &error) : status, &error);
}

/* ---- info ---- */

/* In quotes, and without letting a control character reach the terminal. */
static void print_name(const char *label, const char *name, const char *after)
{
    printf("%-10s \"", label);
    for (const char *c = name; *c; c++) {
        if (is_control(*c) || *c == '"' || *c == '\\')
            printf("\\x%02x", (uint8_t)*c);
        else
            putchar(*c);
    }
    putchar('"');
    fputs(after, stdout);
}

static void print_header(const keel_image_info *info, const keel_machine *machine)
{
    printf("format     version %" PRIu32 ", %" PRIu64 " bytes, checksum %016" PRIx64 "\n",
           info->version, info->file_size, info->checksum);
    printf("target     %s, %" PRIu32 "-bit, %s-endian\n", machine->name, 8 * machine->word_size,
           machine->byte_order == KEEL_BIG_ENDIAN ? "big" : "little");
    for (size_t i = 0; i < info->feature_count; i++)
        print_name("feature", info->features[i], "\n");
    print_name("vm", info->vm_tag, "\n");
    printf("address    %#" PRIx64 " to %#" PRIx64 "\n", info->range.start,
           info->range.start + info->range.size);
    if (info->is_child)
        printf("parent     checksum %016" PRIx64 "\n", info->parent_checksum);
}

static void print_segments(const keel_image_info *info)
{
    static const char *const names[] = {[KEEL_SEGMENT_CODE] = "code",
                                        [KEEL_SEGMENT_IO] = "io",
                                        [KEEL_SEGMENT_IMMUTABLE] = "immutable",
                                        [KEEL_SEGMENT_MUTABLE] = "mutable"};
    for (size_t i = KEEL_SEGMENT_CODE; i < KEEL_COUNT(names); i++) {
        const keel_range segment = info->segments[i];
        if (segment.size > 0)
            printf("%-10s %" PRIu64 " bytes at %#" PRIx64 "\n", names[i], segment.size,
                   segment.start);
    }
    if (info->kind_count > 0)
        printf("nodes      %" PRIu64 ", of %" PRIu32 " kinds\n", info->node_count,
               info->kind_count);
}

static void print_lists(const keel_image_info *info)
{
    for (size_t i = 0; i < info->object_count; i++) {
        const keel_image_object_info *object = &info->objects[i];
        print_name("object", object->name, ", ");
        printf("%" PRIu32 " bytes of %s code%s\n", object->size,
               object->interpreted ? "interpreted" : "machine",
               object->keeps_ir ? ", keeps its IR" : "");
    }
    for (size_t i = 0; i < info->block_count; i++)
        print_name("block", info->blocks[i].name, "\n");
    for (size_t i = 0; i < info->import_count; i++)
        print_name("import", info->imports[i].name, "\n");
    for (size_t i = 0; i < info->root_count; i++)
        print_name("root", info->roots[i], "\n");
}

static keel_status print_info(const options *o, const keel_machine *machine, keel_error *error)
{
    keel_image_info *info = keel_image_inspect(o->operands[0], machine, NULL, error);
    if (!info)
        return error->status;
    print_header(info, machine);
    print_segments(info);
    print_lists(info);
    keel_image_info_free(info);
    return KEEL_OK;
}

outcome image_info_command(const options *o)
{
    return for_its_machine(o, print_info);
}

/* ---- The others ---- */

static keel_status verify(const options *o, const keel_machine *machine, keel_error *error)
{
    keel_image_info *info = keel_image_inspect(o->operands[0], machine, NULL, error);
    if (!info)
        return error->status;
    keel_image_info_free(info);
    printf("%s: a sound image for %s\n", o->operands[0], machine->name);
    return KEEL_OK;
}

outcome image_verify_command(const options *o)
{
    return for_its_machine(o, verify);
}

static keel_status compact(const options *o, const keel_machine *machine, keel_error *error)
{
    return keel_image_compact(o->operands[0], o->typed.output, machine, NULL, error);
}

outcome image_compact_command(const options *o)
{
    return for_its_machine(o, compact);
}

static keel_status relocate(const options *o, const keel_machine *machine, keel_error *error)
{
    return keel_image_relocate(o->operands[0], o->typed.output,
                               o->typed.address ? o->address : machine->image_area.start, machine,
                               NULL, error);
}

outcome image_relocate_command(const options *o)
{
    return for_its_machine(o, relocate);
}

static keel_status export(const options *o, const keel_machine *machine, keel_error *error)
{
    return keel_image_export(o->operands[0], o->typed.output, machine, NULL, error);
}

outcome image_export_command(const options *o)
{
    return for_its_machine(o, export);
}

outcome image_import_command(const options *o)
{
    keel_compiler_options compiler = o->compiler;
    /* Nothing is known of another machine's processor, and a loader refuses what that lacks. */
    if (!o->typed.features && compiler.target != keel_target_host())
        compiler.features = 0;
    keel_error error;
    keel_keeper *keeper = keel_keeper_new(&compiler, &error);
    keel_import_options how = {
        .machine = compiler.target ? keel_target_describe(compiler.target).machine : NULL,
        .recompile = keel_keeper_again,
        .recompile_options = keeper};
    const keel_status status =
        keeper ? keel_image_import(o->operands[0], o->typed.output, &how, &error) : error.status;
    keel_keeper_free(keeper);
    return outcome_of(status, &error);
}
