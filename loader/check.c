/* Whether an image suits this space and VM, and whether its tables hold together.
 *
 * A checksum only shows that a file is as it was written. These checks assume nothing of the
 * writer, so that no file makes the loader read or write outside its own memory. */
#include "fixup.h"

#include <inttypes.h>

#define LACKS_ROWS "it counts rows that another table lacks"
#define NO_IMPORT "there is no such import"

typedef struct checker {
    const image_contents *contents;
    const keel_machine *machine;
    keel_error *error;
} checker;

static keel_status bad_header(const checker *c, const char *cause)
{
    return keel_fail(c->error, KEEL_MALFORMED, "header: %s", cause);
}

static keel_status bad_section(const checker *c, image_section_id section, const char *cause)
{
    return keel_fail(c->error, KEEL_MALFORMED, "section \"%s\": %s",
                     keel_image_sections[section].tag, cause);
}

static keel_status bad_row(const checker *c, image_section_id table, size_t row, const char *cause)
{
    return keel_fail(c->error, KEEL_MALFORMED, "section \"%s\", row %zu: %s",
                     keel_image_sections[table].tag, row, cause);
}

static keel_status bad_name(const checker *c, image_section_id table, size_t row)
{
    return bad_row(c, table, row, "a name is outside the strings");
}

static bool is_name(const checker *c, uint64_t name)
{
    return name < c->contents->sections[IMAGE_STRINGS].size;
}

static bool in_segment(const checker *c, uint64_t segment, uint64_t offset, uint64_t size)
{
    return segment < SEGMENT_COUNT &&
           image_within(offset, size, image_segment_size(c->contents, (image_segment_id)segment));
}

static keel_status check_strings(const checker *c)
{
    const image_section *strings = &c->contents->sections[IMAGE_STRINGS];
    if (strings->size == 0 || strings->bytes[strings->size - 1] != 0)
        return bad_section(c, IMAGE_STRINGS, "it does not end with a zero byte");
    if (!is_name(c, c->contents->header.machine) || !is_name(c, c->contents->header.vm_tag))
        return bad_header(c, "a name is outside the strings");
    return KEEL_OK;
}

static keel_status check_target(const checker *c)
{
    const image_header *header = &c->contents->header;
    const keel_machine *machine = c->machine;
    const char *name = image_string(c->contents, header->machine);
    if (strcmp(name, machine->name) != 0)
        return keel_fail(c->error, KEEL_UNSUPPORTED, "it is for the target %.100s, and this is %s",
                         name, machine->name);
    if (header->word_size != machine->word_size ||
        header->big_endian != (machine->byte_order == KEEL_BIG_ENDIAN))
        return bad_header(c, "the word size or the byte order is not its target's");
    return KEEL_OK;
}

static keel_status check_feature_names(const checker *c)
{
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_FEATURES); i++) {
        image_feature feature;
        IMAGE_READ_ROW(c->contents, IMAGE_FEATURES, i, &feature);
        if (!is_name(c, feature.name))
            return bad_name(c, IMAGE_FEATURES, i);
    }
    return KEEL_OK;
}

static keel_status check_range(const checker *c)
{
    const image_header *header = &c->contents->header;
    uint64_t page = header->page_size;
    if (!image_is_power_of_two(page) || page < IMAGE_LEAST_PAGE || page > IMAGE_GREATEST_PAGE)
        return bad_header(c, "the page size is not a power of two from 64 KiB to 1 GiB");
    if (header->address == 0 || header->span == 0 || (header->address | header->span) % page != 0)
        return bad_header(c, "its addresses are not whole pages");
    if (!image_addressable(header->word_size, header->address, header->span))
        return bad_header(c, "its addresses do not fit its target");
    return KEEL_OK;
}

static bool is_apart(const checker *c, image_segment_id id)
{
    return id == SEGMENT_MUTABLE && c->contents->header.flags & IMAGE_APART;
}

static bool has_room_apart(const checker *c)
{
    const image_header *header = &c->contents->header;
    keel_range pages = image_segment_pages(c->contents, SEGMENT_MUTABLE);
    return pages.start != 0 && image_addressable(header->word_size, pages.start, pages.size) &&
           !image_overlap(pages, (keel_range){header->address, header->span});
}

static keel_status check_segments(const checker *c)
{
    const image_header *header = &c->contents->header;
    uint64_t free_from = 0;
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++) {
        uint64_t size = image_segment_size(c->contents, id);
        if (size == 0)
            continue;
        const image_section *section = image_segment_section(c->contents, id);
        uint64_t start = section->address - header->address;
        if (is_apart(c, id) ? !has_room_apart(c)
                            : start < free_from || !image_within(start, size + 1, header->span))
            return bad_section(c, keel_image_segment_sections[id],
                               "its segment overlaps another, or leaves the image");
        uint64_t phase = id == SEGMENT_IO ? 0 : section->offset % header->page_size;
        if (start % header->page_size != phase || start % header->word_size != 0)
            return bad_section(c, keel_image_segment_sections[id], "its segment is misaligned");
        free_from = keel_align_up(start + size + 1, header->page_size);
    }
    return KEEL_OK;
}

/* Only the last byte of a bitmap can name a word that is not there. */
static keel_status check_bitmaps(const checker *c)
{
    static const struct {
        image_section_id bitmap, words;
    } pairs[] = {
        {IMAGE_IMMUTABLE_POINTERS, IMAGE_IMMUTABLE}, {IMAGE_MUTABLE_POINTERS, IMAGE_MUTABLE},
        {IMAGE_MUTABLE_IMMEDIATES, IMAGE_MUTABLE},   {IMAGE_CHANGED_POINTERS, IMAGE_CHANGED_WORDS},
        {IMAGE_SITE_POINTERS, IMAGE_SITE_WORDS},
    };
    for (size_t i = 0; i < KEEL_COUNT(pairs); i++) {
        const image_section *bitmap = &c->contents->sections[pairs[i].bitmap];
        if (bitmap->size == 0)
            continue;
        uint64_t words = c->contents->sections[pairs[i].words].size / c->contents->header.word_size;
        uint64_t before = 8 * (uint64_t)(bitmap->size - 1);
        if (before >= words ||
            (words - before < 8 && bitmap->bytes[bitmap->size - 1] >> (words - before)))
            return bad_section(c, pairs[i].bitmap, "it goes past the end of its segment");
    }
    return KEEL_OK;
}

/* Where the changes lead is checked against the parent, when there is one at hand. */
static keel_status check_changes(const checker *c)
{
    if (image_row_count(c->contents, IMAGE_PARENT) > 1)
        return bad_row(c, IMAGE_PARENT, 1, "an image has one parent at most");
    size_t rest = c->contents->sections[IMAGE_CHANGED_WORDS].size;
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_CHANGES); i++) {
        image_change change;
        IMAGE_READ_ROW(c->contents, IMAGE_CHANGES, i, &change);
        if (change.size == 0 || change.size > rest)
            return bad_row(c, IMAGE_CHANGES, i, "it is outside the changed words");
        rest -= (size_t)change.size;
    }
    return rest ? bad_section(c, IMAGE_CHANGED_WORDS, "its end belongs to no change") : KEEL_OK;
}

static keel_status check_roots(const checker *c)
{
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_ROOTS); i++) {
        image_root root;
        IMAGE_READ_ROW(c->contents, IMAGE_ROOTS, i, &root);
        if (!is_name(c, root.name))
            return bad_name(c, IMAGE_ROOTS, i);
        if (root.segment != ROOT_POINTER && root.segment != ROOT_IMMEDIATE &&
            !in_segment(c, root.segment, root.offset, 0))
            return bad_row(c, IMAGE_ROOTS, i, "it is in no segment");
    }
    return KEEL_OK;
}

static keel_status check_imports(const checker *c)
{
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_IMPORTS); i++) {
        image_import import;
        IMAGE_READ_ROW(c->contents, IMAGE_IMPORTS, i, &import);
        if (!is_name(c, import.name) || !is_name(c, import.signature))
            return bad_name(c, IMAGE_IMPORTS, i);
    }
    return KEEL_OK;
}

static keel_status check_host_slots(const checker *c)
{
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(c->contents, IMAGE_HOST_SLOTS, i, &slot);
        if (slot.segment < SEGMENT_IMMUTABLE ||
            !in_segment(c, slot.segment, slot.offset, c->contents->header.word_size))
            return bad_row(c, IMAGE_HOST_SLOTS, i, "it is in no data segment");
        if (slot.import >= image_row_count(c->contents, IMAGE_IMPORTS))
            return bad_row(c, IMAGE_HOST_SLOTS, i, NO_IMPORT);
    }
    return KEEL_OK;
}

static keel_status check_relocs(const checker *c, const image_object *object, size_t first)
{
    for (size_t i = first; i < first + object->reloc_count; i++) {
        image_reloc reloc;
        IMAGE_READ_ROW(c->contents, IMAGE_RELOCS, i, &reloc);
        if (!is_name(c, reloc.kind))
            return bad_name(c, IMAGE_RELOCS, i);
        const char *name = image_string(c->contents, reloc.kind);
        const keel_reloc_kind *kind = keel_image_reloc_kind(c->machine, name);
        if (!kind)
            return keel_fail(c->error, KEEL_UNSUPPORTED,
                             "its code has a relocation \"%.100s\", which needs a newer loader",
                             name);
        if (!image_within(reloc.offset, kind->size, object->size))
            return bad_row(c, IMAGE_RELOCS, i, "it is outside its object");
        if (kind->use_slot && object->segment != SEGMENT_CODE)
            return bad_row(c, IMAGE_RELOCS, i, "only machine code calls a slot");
        if (reloc.target != KEEL_RELOC_SELF && reloc.target >= object->import_count)
            return bad_row(c, IMAGE_RELOCS, i, "its object has no such import");
    }
    return KEEL_OK;
}

keel_status keel_image_read_object(const image_contents *contents, size_t index,
                                   image_object *object, keel_error *error)
{
    const checker *c = &(checker){.contents = contents, .error = error};
    IMAGE_READ_ROW(contents, IMAGE_OBJECTS, index, object);
    if (!is_name(c, object->name))
        return bad_name(c, IMAGE_OBJECTS, index);
    if ((object->segment != SEGMENT_CODE && object->segment != SEGMENT_IMMUTABLE) ||
        object->size > UINT32_MAX || !in_segment(c, object->segment, object->offset, object->size))
        return bad_row(c, IMAGE_OBJECTS, index, "it is not in the immutable segment");
    keel_addr start = image_segment_section(contents, (image_segment_id)object->segment)->address;
    if (!image_is_power_of_two(object->alignment) ||
        ((start + object->offset) & (object->alignment - 1)) != 0)
        return bad_row(c, IMAGE_OBJECTS, index, "it is misaligned");
    if (!image_within(object->first_import, object->import_count,
                      image_row_count(contents, IMAGE_IMPORTS)) ||
        object->side_table_count > image_row_count(contents, IMAGE_SIDE_TABLES))
        return bad_row(c, IMAGE_OBJECTS, index, LACKS_ROWS);
    return KEEL_OK;
}

static keel_status check_objects(const checker *c)
{
    const image_contents *contents = c->contents;
    size_t relocs = 0;
    size_t side_tables = 0;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_OBJECTS); i++) {
        image_object object;
        keel_status status = keel_image_read_object(contents, i, &object, c->error);
        if (status != KEEL_OK)
            return status;
        if (!image_within(relocs, object.reloc_count, image_row_count(contents, IMAGE_RELOCS)) ||
            !image_within(side_tables, object.side_table_count,
                          image_row_count(contents, IMAGE_SIDE_TABLES)))
            return bad_row(c, IMAGE_OBJECTS, i, LACKS_ROWS);
        status = check_relocs(c, &object, relocs);
        if (status != KEEL_OK)
            return status;
        relocs += (size_t)object.reloc_count;
        side_tables += (size_t)object.side_table_count;
    }
    if (relocs != image_row_count(contents, IMAGE_RELOCS))
        return bad_row(c, IMAGE_RELOCS, relocs, "it belongs to no object");
    return KEEL_OK;
}

keel_status keel_image_read_side_table(const image_contents *contents, uint64_t index,
                                       image_side_table *table, keel_error *error)
{
    if (index < image_row_count(contents, IMAGE_SIDE_TABLES)) {
        IMAGE_READ_ROW(contents, IMAGE_SIDE_TABLES, index, table);
        if (table->size <= UINT32_MAX &&
            image_within(table->offset, table->size, contents->sections[IMAGE_SIDE_DATA].size))
            return KEEL_OK;
    }
    bad_row(&(checker){.error = error}, IMAGE_SIDE_TABLES, (size_t)index,
            "it is outside the side data");
    return KEEL_MALFORMED;
}

static keel_status check_side_tables(const checker *c)
{
    keel_status status = KEEL_OK;
    image_side_table table;
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_SIDE_TABLES) && status == KEEL_OK;
         i++)
        status = keel_image_read_side_table(c->contents, i, &table, c->error);
    return status;
}

/* What is wrong with a site, or NULL. */
static const char *read_site(const checker *c, uint64_t index, image_site *site,
                             image_object *object, keel_site_info *info)
{
    if (index >= image_row_count(c->contents, IMAGE_SITES))
        return "there is no such site";
    IMAGE_READ_ROW(c->contents, IMAGE_SITES, index, site);
    if (site->object >= image_row_count(c->contents, IMAGE_OBJECTS) ||
        keel_image_read_object(c->contents, (size_t)site->object, object, NULL) != KEEL_OK)
        return "its object is missing or damaged";
    if (!is_name(c, site->kind) || site->use > KEEL_SITE_CODE)
        return "it has no kind, or no use";
    const char *kind = image_string(c->contents, site->kind);
    *info = (keel_site_info){.offset = (uint32_t)site->offset,
                             .size = c->machine->word_size,
                             .machine = c->machine,
                             .kind = *kind ? keel_image_reloc_kind(c->machine, kind) : NULL};
    if (*kind && !(info->kind && info->kind->read))
        return "its kind is not a site's";
    if (info->kind)
        info->size = info->kind->size;
    return image_within(site->offset, info->size, object->size) ? NULL : "it is outside its object";
}

keel_status keel_image_read_site(const image_contents *contents, const keel_machine *machine,
                                 uint64_t index, image_site *site, image_object *object,
                                 keel_site_info *info, keel_error *error)
{
    const checker c = {contents, machine, error};
    const char *fault = read_site(&c, index, site, object, info);
    if (!fault)
        return KEEL_OK;
    bad_row(&c, IMAGE_SITES, (size_t)index, fault);
    return KEEL_MALFORMED;
}

static keel_status check_sites(const checker *c)
{
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_SITES) && status == KEEL_OK; i++) {
        image_site site;
        image_object object;
        keel_site_info info;
        status = keel_image_read_site(c->contents, c->machine, i, &site, &object, &info, c->error);
    }
    return status;
}

/* The sections whose rows are not all checked at once must still be as long as each other. */
static keel_status check_counts(const checker *c)
{
    const image_contents *contents = c->contents;
    if (image_is_indexed(contents) &&
        image_row_count(contents, IMAGE_OBJECT_INDEX) != image_row_count(contents, IMAGE_OBJECTS))
        return bad_section(c, IMAGE_OBJECT_INDEX, "it does not have a row for each object");
    if (image_is_indexed(contents) && image_row_count(contents, IMAGE_OBJECTS) <= IMAGE_FEW_OBJECTS)
        return bad_section(c, IMAGE_OBJECT_INDEX, "so few objects have no index");
    if (contents->sections[IMAGE_SITE_WORDS].size !=
        image_row_count(contents, IMAGE_SITES) * contents->header.word_size)
        return bad_section(c, IMAGE_SITE_WORDS, "it does not have a word for each site");
    return KEEL_OK;
}

static keel_status check_cell_users(const checker *c)
{
    const image_contents *contents = c->contents;
    const size_t imports = image_row_count(contents, IMAGE_IMPORTS);
    image_link link = {0};
    for (size_t i = 0; i < image_row_count(contents, IMAGE_LINKS); i++) {
        const uint64_t least = link.import + (i > 0);
        IMAGE_READ_ROW(contents, IMAGE_LINKS, i, &link);
        if (link.import < least || link.import >= imports)
            return bad_row(c, IMAGE_LINKS, i, NO_IMPORT);
        if (link.segment != ROOT_POINTER && !in_segment(c, link.segment, link.offset, 0))
            return bad_row(c, IMAGE_LINKS, i, "it is in no segment");
    }
    for (size_t i = 0; i < image_row_count(contents, IMAGE_PURIFIED); i++) {
        image_purified purified;
        IMAGE_READ_ROW(contents, IMAGE_PURIFIED, i, &purified);
        if (purified.import >= imports)
            return bad_row(c, IMAGE_PURIFIED, i, NO_IMPORT);
    }
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SITES); i++) {
        image_host_site site;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SITES, i, &site);
        if (site.import >= imports)
            return bad_row(c, IMAGE_HOST_SITES, i, NO_IMPORT);
    }
    return KEEL_OK;
}

static keel_status check_runs(const checker *c, const image_block *block, size_t first)
{
    uint64_t end = 0;
    for (size_t i = first; i < first + block->run_count; i++) {
        image_run run;
        IMAGE_READ_ROW(c->contents, IMAGE_RUNS, i, &run);
        if (run.offset < end || !image_within(run.offset, run.size, block->size))
            return bad_row(c, IMAGE_RUNS, i, "it overlaps another, or leaves its block");
        if (run.size == 0 ||
            !image_within(run.source, run.size, c->contents->sections[IMAGE_PAGES].size))
            return bad_row(c, IMAGE_RUNS, i, "it is outside the pages");
        end = run.offset + run.size;
    }
    return KEEL_OK;
}

static keel_status check_blocks(const checker *c)
{
    size_t runs = 0;
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_BLOCKS); i++) {
        image_block block;
        IMAGE_READ_ROW(c->contents, IMAGE_BLOCKS, i, &block);
        if (!is_name(c, block.name))
            return bad_name(c, IMAGE_BLOCKS, i);
        if (!image_within(runs, block.run_count, image_row_count(c->contents, IMAGE_RUNS)))
            return bad_row(c, IMAGE_BLOCKS, i, LACKS_ROWS);
        keel_status status = check_runs(c, &block, runs);
        if (status != KEEL_OK)
            return status;
        runs += (size_t)block.run_count;
    }
    return KEEL_OK;
}

const char *keel_image_target_name(const image_contents *contents)
{
    const checker c = {.contents = contents};
    return check_strings(&c) == KEEL_OK ? image_string(contents, contents->header.machine) : NULL;
}

static keel_status check_object_tables(const checker *c)
{
    const keel_status status = check_objects(c);
    return status == KEEL_OK ? check_side_tables(c) : status;
}

static keel_status check_early(const checker *c)
{
    /* Each relies on those before it. */
    static keel_status (*const checks[])(const checker *) = {
        check_strings,    check_target, check_feature_names, check_range,      check_segments,
        check_bitmaps,    check_roots,  check_imports,       check_host_slots, check_counts,
        check_cell_users, check_blocks, check_changes,
    };
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < KEEL_COUNT(checks) && status == KEEL_OK; i++)
        status = checks[i](c);
    return status == KEEL_OK && !image_is_indexed(c->contents) ? check_object_tables(c) : status;
}

keel_status keel_image_check_late(const image_contents *contents, const keel_machine *machine,
                                  keel_error *error)
{
    return image_is_indexed(contents) ? check_object_tables(&(checker){contents, machine, error})
                                      : KEEL_OK;
}

keel_status keel_image_check_tables(const image_contents *contents, const keel_machine *machine,
                                    keel_error *error)
{
    const checker c = {contents, machine, error};
    keel_status status = check_early(&c);
    if (status == KEEL_OK)
        status = keel_image_check_late(contents, machine, error);
    return status == KEEL_OK ? check_sites(&c) : status;
}

static bool has_feature(const keel_space *space, const char *name)
{
    for (uint32_t i = 0; i < space->machine->feature_count; i++) {
        if (strcmp(space->machine->feature_names[i], name) == 0)
            return space->features & KEEL_BIT(i);
    }
    return false;
}

static keel_status check_space(const image_contents *contents, const keel_space *space,
                               keel_error *error)
{
    for (size_t i = 0; i < image_row_count(contents, IMAGE_FEATURES); i++) {
        image_feature feature;
        IMAGE_READ_ROW(contents, IMAGE_FEATURES, i, &feature);
        const char *name = image_string(contents, feature.name);
        if (!has_feature(space, name))
            return keel_fail(error, KEEL_UNSUPPORTED,
                             "its code needs the CPU feature %.100s, which this machine lacks",
                             name);
    }
    if (contents->header.page_size < space->page_size)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "it is aligned for pages of %" PRIu64 " bytes, and these have %" PRIu32,
                         contents->header.page_size, space->page_size);
    return KEEL_OK;
}

keel_status keel_image_check(const image_contents *contents, const keel_space *space,
                             const char *vm_tag, keel_error *error)
{
    keel_status status = check_early(&(checker){contents, space->machine, error});
    if (status == KEEL_OK)
        status = check_space(contents, space, error);
    if (status != KEEL_OK)
        return status;
    const char *saved_by = image_string(contents, contents->header.vm_tag);
    if (strcmp(saved_by, vm_tag) != 0)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "its VM tag is \"%.100s\", and this VM's is \"%.100s\"", saved_by, vm_tag);
    return KEEL_OK;
}
