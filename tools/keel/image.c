/* `keel image`: looking into an image of any target, and making another from it. */
#include "nodes.h"
#include "tool.h"

#include <keel/file.h>
#include <keel/inspect.h>
#include <keel/keep.h>
#include <keel/portable.h>
#include <keel/targets.h>

#include <inttypes.h>

/* An image whose every byte and table has been checked. */
typedef struct opened_image {
    const uint8_t *view;
    uint64_t size;
    image_contents contents;
    const keel_machine *machine;
    image_model model;
    uint64_t node_count;
} opened_image;

static outcome outcome_of(keel_status status, const keel_error *error)
{
    return status == KEEL_OK ? SUCCESS : complain(FAILURE, "%s", error->message);
}

static keel_status find_machine(opened_image *image, keel_error *error)
{
    const char *name = keel_image_target_name(&image->contents);
    if (!name)
        return keel_fail(error, KEEL_MALFORMED, "header: it names no target");
    const keel_target *target = keel_target_named(name);
    image->machine = target ? keel_target_describe(target).machine : keel_host_machine();
    if (strcmp(image->machine->name, name) != 0)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "it is for %.100s, which this build has no port for: use keel there",
                         name);
    return KEEL_OK;
}

static keel_status count_nodes(opened_image *image, keel_error *error)
{
    if (!image_has_model(&image->contents))
        return KEEL_OK;
    node_table table = {0};
    keel_status status = keel_model_read(&image->contents, NULL, &image->model, error);
    if (status == KEEL_OK)
        status = keel_node_table_read(&image->contents, &image->model, &table, error);
    for (uint32_t i = 0; i < table.runs.count; i++)
        image->node_count += table.runs.items[i].size / table.runs.items[i].stride;
    keel_release(NULL, table.runs.items);
    return status;
}

static bool view_file(const char *path, opened_image *image, keel_error *error)
{
    keel_file file;
    if (keel_file_open(path, &file, error) != KEEL_OK)
        return false;
    image->size = file.size;
    if (file.size == 0)
        keel_fail(error, KEEL_MALFORMED, "it is empty");
    else
        image->view = keel_file_view(&file, error);
    keel_file_close(&file);
    return image->view != NULL;
}

typedef keel_status image_action(const options *o, const opened_image *image, keel_error *error);

static outcome with_image(const options *o, image_action *act)
{
    const char *path = o->operands[0];
    opened_image image = {0};
    keel_error error;
    keel_status status;
    if (view_file(path, &image, &error) &&
        keel_image_parse(image.view, (size_t)image.size, &image.contents, &error) == KEEL_OK &&
        find_machine(&image, &error) == KEEL_OK &&
        keel_image_check_tables(&image.contents, image.machine, &error) == KEEL_OK &&
        count_nodes(&image, &error) == KEEL_OK)
        status = act(o, &image, &error);
    else
        status = keel_error_locate(&error, "%s", path);
    keel_model_free(&image.model);
    if (image.view)
        keel_file_unview(image.view, image.size);
    return outcome_of(status, &error);
}

/* ---- info ---- */

/* In quotes, and without letting a control character reach the terminal. */
static void print_name(const image_contents *contents, const char *label, uint64_t name)
{
    printf("%-10s \"", label);
    for (const char *c = image_string(contents, name); *c; c++) {
        if ((uint8_t)*c < ' ' || *c == '\x7f' || *c == '"' || *c == '\\')
            printf("\\x%02x", (uint8_t)*c);
        else
            putchar(*c);
    }
    putchar('"');
}

/* For the tables whose rows start with a name. */
static void print_names(const image_contents *contents, const char *label, image_section_id table)
{
    for (size_t i = 0; i < image_row_count(contents, table); i++) {
        uint64_t name;
        image_copy_record(&name,
                          contents->sections[table].bytes + i * keel_image_sections[table].row_size,
                          sizeof name);
        print_name(contents, label, name);
        putchar('\n');
    }
}

static void print_objects(const image_contents *contents)
{
    size_t next_table = 0;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_OBJECTS); i++) {
        image_object object;
        IMAGE_READ_ROW(contents, IMAGE_OBJECTS, i, &object);
        bool keeps_ir = false;
        for (uint64_t left = object.side_table_count; left > 0; left--, next_table++) {
            image_side_table table;
            IMAGE_READ_ROW(contents, IMAGE_SIDE_TABLES, next_table, &table);
            keeps_ir |= table.tag == KEEL_SECTION_IR;
        }
        print_name(contents, "object", object.name);
        printf(", %" PRIu64 " bytes of %s code%s\n", object.size,
               object.segment == SEGMENT_CODE ? "machine" : "interpreted",
               keeps_ir ? ", keeps its IR" : "");
    }
}

static void print_segments(const image_contents *contents)
{
    static const char *const names[SEGMENT_COUNT] = {"code", "io", "immutable", "mutable"};
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++) {
        uint64_t size = image_segment_size(contents, id);
        if (size > 0)
            printf("%-10s %" PRIu64 " bytes at %#" PRIx64 "\n", names[id], size,
                   image_segment_section(contents, id)->address);
    }
}

static keel_status print_info(const options *o, const opened_image *image, keel_error *error)
{
    (void)o;
    (void)error;
    const image_contents *contents = &image->contents;
    const image_header *header = &contents->header;
    printf("format     version %" PRIu64 ", %" PRIu64 " bytes, checksum %016" PRIx64 "\n",
           header->version, header->file_size, header->checksum);
    printf("target     %s, %" PRIu64 "-bit, %s-endian\n", image->machine->name,
           8 * header->word_size, header->big_endian ? "big" : "little");
    print_names(contents, "feature", IMAGE_FEATURES);
    print_name(contents, "vm", header->vm_tag);
    printf("\naddress    %#" PRIx64 " to %#" PRIx64 "\n", header->address,
           header->address + header->span);
    if (image_row_count(contents, IMAGE_PARENT) > 0) {
        image_parent parent;
        IMAGE_READ_ROW(contents, IMAGE_PARENT, 0, &parent);
        printf("parent     checksum %016" PRIx64 "\n", parent.checksum);
    }
    print_segments(contents);
    if (image_has_model(contents))
        printf("nodes      %" PRIu64 ", of %" PRIu32 " kinds\n", image->node_count,
               image->model.shape_count);
    print_objects(contents);
    print_names(contents, "block", IMAGE_BLOCKS);
    print_names(contents, "import", IMAGE_IMPORTS);
    print_names(contents, "root", IMAGE_ROOTS);
    return KEEL_OK;
}

outcome image_info_command(const options *o)
{
    return with_image(o, print_info);
}

/* ---- The others ---- */

static keel_status print_verdict(const options *o, const opened_image *image, keel_error *error)
{
    (void)error;
    printf("%s: a sound image for %s\n", o->operands[0], image->machine->name);
    return KEEL_OK;
}

outcome image_verify_command(const options *o)
{
    return with_image(o, print_verdict);
}

static keel_status compact(const options *o, const opened_image *image, keel_error *error)
{
    return keel_image_compact(o->operands[0], o->typed.output, image->machine, NULL, error);
}

outcome image_compact_command(const options *o)
{
    return with_image(o, compact);
}

static keel_status relocate(const options *o, const opened_image *image, keel_error *error)
{
    return keel_image_relocate(o->operands[0], o->typed.output,
                               o->typed.address ? o->address : image->machine->image_area.start,
                               image->machine, NULL, error);
}

outcome image_relocate_command(const options *o)
{
    return with_image(o, relocate);
}

static keel_status export(const options *o, const opened_image *image, keel_error *error)
{
    return keel_image_export(o->operands[0], o->typed.output, image->machine, NULL, error);
}

outcome image_export_command(const options *o)
{
    return with_image(o, export);
}

outcome image_import_command(const options *o)
{
    keel_compiler_options compiler = o->compiler;
    /* Nothing is known of another machine's processor, and a loader refuses what that lacks. */
    if (!o->typed.features && compiler.target != keel_target_host())
        compiler.features = 0;
    keel_import_options how = {
        .machine = compiler.target ? keel_target_describe(compiler.target).machine : NULL,
        .recompile = keel_keep_again,
        .recompile_options = &compiler};
    keel_error error;
    return outcome_of(keel_image_import(o->operands[0], o->typed.output, &how, &error), &error);
}
