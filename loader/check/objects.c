/* Reading and checking the rows of objects, relocations, side tables and sites: all at once, or
 * each when it is used. */
#include "checker.h"
#include "fixup.h"

static keel_status check_relocs(const checker *c, const image_object *object, size_t first)
{
    for (size_t i = first; i < first + object->reloc_count; i++) {
        image_reloc reloc;
        IMAGE_READ_ROW(c->contents, IMAGE_RELOCS, i, &reloc);
        if (!is_name(c, reloc.kind))
            return bad_row(c, IMAGE_RELOCS, i, BAD_NAME);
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
        return bad_row(c, IMAGE_OBJECTS, index, BAD_NAME);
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
    return bad_row(&(checker){.error = error}, IMAGE_SIDE_TABLES, (size_t)index,
                   "it is outside the side data");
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
    return fault ? bad_row(&c, IMAGE_SITES, (size_t)index, fault) : KEEL_OK;
}

keel_status keel_check_sites(const checker *c)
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

keel_status keel_check_objects(const checker *c)
{
    const keel_status status = check_objects(c);
    return status == KEEL_OK ? check_side_tables(c) : status;
}
