/* The objects of a loaded image: as a shelf, which finds and describes each on demand, and as a
 * list of placements. */
#include "loaded.h"

static const keel_image *image_of(const keel_shelf *shelf)
{
    return (const keel_image *)((const char *)shelf - offsetof(keel_image, shelf));
}

static image_index_row index_row(const keel_image *image, size_t index)
{
    image_index_row row;
    image_copy_record(&row, image->index + index * sizeof row, sizeof row);
    return row;
}

static bool read_object(const keel_image *image, uint64_t index, image_object *object)
{
    return index < image->shelf.count &&
           keel_image_read_object(&image->contents, (size_t)index, object, NULL) == KEEL_OK;
}

static keel_placement placement_of(const keel_image *image, const image_object *object)
{
    return (keel_placement){
        .address = image->segments[object->segment].address + object->offset,
        .cells = image->segments[SEGMENT_IO].address +
                 object->first_import * image->contents.header.word_size,
        .size = (uint32_t)object->size,
        .interpreted = object->segment != SEGMENT_CODE,
        .section_count = (uint32_t)object->side_table_count,
    };
}

static keel_section section_at(const keel_image *image, uint64_t row)
{
    image_side_table table;
    if (keel_image_read_side_table(&image->contents, row, &table, NULL) != KEEL_OK)
        return (keel_section){0};
    const uint8_t *data = image->contents.sections[IMAGE_SIDE_DATA].bytes;
    return (keel_section){.tag = (uint32_t)table.tag,
                          .size = (uint32_t)table.size,
                          .bytes = data ? data + table.offset : NULL};
}

/* ---- The shelf ---- */

static size_t find(const keel_shelf *shelf, keel_addr address)
{
    const keel_image *image = image_of(shelf);
    size_t found = shelf->count;
    for (size_t low = 0, high = shelf->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const uint64_t index = index_row(image, middle).by_address;
        image_object object;
        if (!read_object(image, index, &object))
            return shelf->count;
        if (placement_of(image, &object).address <= address) {
            found = (size_t)index;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static bool describe(const keel_shelf *shelf, size_t index, keel_placement *placement)
{
    image_object object;
    if (!read_object(image_of(shelf), index, &object))
        return false;
    *placement = placement_of(image_of(shelf), &object);
    return true;
}

static keel_section section(const keel_shelf *shelf, size_t object, uint32_t index)
{
    const keel_image *image = image_of(shelf);
    return section_at(image, index_row(image, object).first_side_table + index);
}

/* From the start of their segment to the end of the last interpreted object. They come last by
 * address. */
static keel_range interpreted_range(const keel_image *image)
{
    const image_segment *segment = &image->segments[SEGMENT_IMMUTABLE];
    keel_placement last;
    if (segment->size == 0 || !describe(&image->shelf, find(&image->shelf, UINT64_MAX), &last) ||
        !last.interpreted)
        return (keel_range){0};
    return (keel_range){segment->address, last.address + last.size - segment->address};
}

/* ---- The list ---- */

static void fill_list(keel_image *image)
{
    for (size_t i = 0; i < image_row_count(&image->contents, IMAGE_SIDE_TABLES); i++)
        image->side_tables[i] = section_at(image, i);
    const keel_section *tables = image->side_tables;
    for (size_t i = 0; i < image->shelf.count; i++) {
        describe(&image->shelf, i, &image->placements[i]);
        image->placements[i].sections = tables;
        tables += image->placements[i].section_count;
    }
}

static keel_status make_list(keel_image *image, keel_error *error)
{
    const image_contents *contents = &image->contents;
    const keel_status status = keel_image_check_late(contents, image->space->machine, error);
    if (status != KEEL_OK)
        return status;
    image->placements =
        keel_allocate(image->allocator, image->shelf.count * sizeof(keel_placement));
    image->side_tables = keel_allocate(
        image->allocator, image_row_count(contents, IMAGE_SIDE_TABLES) * sizeof(keel_section));
    if (image->placements && image->side_tables) {
        fill_list(image);
        return KEEL_OK;
    }
    keel_release(image->allocator, image->placements);
    keel_release(image->allocator, image->side_tables);
    image->placements = NULL;
    image->side_tables = NULL;
    return image_out_of_memory(error);
}

keel_status keel_image_list_objects(const keel_image *image, keel_error *error)
{
    keel_image *self = image->self;
    pthread_mutex_lock(&self->list_lock);
    const keel_status status = self->placements ? KEEL_OK : make_list(self, error);
    pthread_mutex_unlock(&self->list_lock);
    return status;
}

size_t keel_image_object_count(const keel_image *image)
{
    return image->shelf.count;
}

const keel_placement *keel_image_object(const keel_image *image, size_t index)
{
    return index < image->shelf.count && keel_image_list_objects(image, NULL) == KEEL_OK
               ? &image->placements[index]
               : NULL;
}

/* ---- Both ---- */

static keel_status each(const keel_shelf *shelf, keel_snapshot_visitor *visit, void *self,
                        keel_error *error)
{
    return keel_image_each_snapshot(image_of(shelf), visit, self, error);
}

keel_shelf *keel_image_shelf(keel_image *image)
{
    return &image->shelf;
}

keel_status keel_image_shelve_objects(keel_image *image, keel_error *error)
{
    const image_contents *contents = &image->contents;
    const keel_addr code = image->segments[SEGMENT_CODE].address;
    image->shelf = (keel_shelf){
        .count = image_row_count(contents, IMAGE_OBJECTS),
        .machine_code = keel_image_segment(image, KEEL_SEGMENT_CODE),
        .machine_pages = {code - code % contents->header.page_size,
                          image_segment_pages(contents, SEGMENT_CODE).size},
        .cells = keel_image_segment(image, KEEL_SEGMENT_IO),
        .find = find,
        .describe = describe,
        .section = section,
        .each = each,
    };
    image->index = contents->sections[IMAGE_OBJECT_INDEX].bytes;
    if (!image->index) {
        image->own_index =
            keel_allocate(image->allocator, image->shelf.count * sizeof(image_index_row));
        if (!image->own_index)
            return image_out_of_memory(error);
        keel_image_index_objects(&contents->sections[IMAGE_OBJECTS], image->own_index);
        image->index = image->own_index;
    }
    image->shelf.interpreted_code = interpreted_range(image);
    return image->own_index ? keel_image_list_objects(image, error) : KEEL_OK;
}
