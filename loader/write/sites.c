/* The patch sites of the objects that are added. Their words are slots of an area of their own, so
 * they are walked and resolved as any other, and written into the code at the end. */
#include "graph.h"

#include <keel/sites.h>

#include <inttypes.h>

/* Of an object that is not placed. */
static bool start_site(keel_image_writer *writer, const writer_object *added, keel_site_use_row use,
                       uint64_t *word, writer_site *site)
{
    if (use.origin == KEEL_ORIGIN_OFFSET && use.value <= added->row.size) {
        site->is_own = true;
        *word = added->row.offset + use.value;
    } else if (use.origin == KEEL_ORIGIN_IMPORT && use.value < added->row.import_count) {
        site->import = added->row.first_import + use.value + 1;
    } else if (use.origin != KEEL_ORIGIN_BITS) {
        return keel_writer_fail(writer, KEEL_INVALID, "it starts as nothing that the object has");
    }
    return true;
}

static bool add_site(keel_image_writer *writer, const writer_object *added, keel_site number)
{
    const keel_object *object = added->snapshot->object;
    const keel_site_use_row use =
        keel_site_use_at(keel_object_section(object, KEEL_SECTION_SITE_USES), number.index);
    keel_site_info info;
    if (keel_object_site(object, number, &info, &writer->error) != KEEL_OK)
        return false;
    if (use.use > KEEL_SITE_CODE)
        return keel_writer_fail(writer, KEEL_INVALID, "it has no known use");

    uint64_t word = keel_site_read(&info, object->bytes);
    writer_site site = {0};
    if (!added->snapshot->cells && !start_site(writer, added, use, &word, &site))
        return false;
    image_site row = {
        .object = writer_row_count(writer, IMAGE_OBJECTS), .offset = info.offset, .use = use.use};
    uint8_t bytes[sizeof word];
    writer_store(writer, bytes, word);
    return keel_writer_string(writer, info.kind ? info.kind->name : "", &row.kind) &&
           keel_writer_add_row(writer, IMAGE_SITES, &row) &&
           keel_writer_append(writer, writer_words(writer, AREA_SITES), bytes,
                              writer->machine->word_size) &&
           (KEEL_PUSH(writer->allocator, writer->sites, site) || keel_writer_out_of_memory(writer));
}

bool keel_writer_add_sites(keel_image_writer *writer, const writer_object *added)
{
    const uint32_t count =
        keel_object_section(added->snapshot->object, KEEL_SECTION_SITES).size / KEEL_SITE_BYTES;
    for (uint32_t i = 0; i < count; i++) {
        if (!add_site(writer, added, (keel_site){i}))
            return WRITER_LOCATE(writer, "%s, site %" PRIu32, added->label, i);
    }
    return count == 0 || keel_writer_note_cells(writer, added->snapshot->known);
}

static uint8_t *word_of(keel_image_writer *writer, size_t site)
{
    return writer_words(writer, AREA_SITES)->bytes + site * writer->machine->word_size;
}

void keel_writer_set_site(keel_image_writer *writer, uint32_t site, uint64_t word, uint64_t import)
{
    writer->sites.items[site] = (writer_site){.import = import};
    writer_store(writer, word_of(writer, site), word);
}

/* The import, plus one, of a host function that a site leads to. It stays 0 if there is none. */
static bool find_host(keel_image_writer *writer, keel_addr address, uint64_t *import)
{
    if (keel_writer_extent_holding(writer, address))
        return true;
    if (!keel_writer_import_at(writer, address, import))
        return false;
    if (*import || !writer->graph || !table_get(&writer->graph->bindings, address))
        return true;
    const bool found = keel_graph_import(writer, address, import);
    ++*import;
    return found;
}

static bool classify(keel_image_writer *writer, uint32_t index)
{
    writer_site *site = &writer->sites.items[index];
    const uint64_t word = writer_load(writer, word_of(writer, index));
    image_site row;
    IMAGE_READ_ROW(writer, IMAGE_SITES, index, &row);
    if (site->is_own)
        return writer_mark(writer, writer_pointers(writer, AREA_SITES), index);
    if (row.use == KEEL_SITE_CODE && word && !site->import &&
        !find_host(writer, word, &site->import))
        return false;
    if (site->import) {
        writer_store(writer, word_of(writer, index), 0);
        return keel_writer_add_row(writer, IMAGE_HOST_SITES,
                                   &(image_host_site){index, site->import - 1});
    }
    const bool is_value = row.use == KEEL_SITE_REF && writer->graph;
    if (row.use == KEEL_SITE_WORD || !word ||
        (is_value && !model_is_pointer(&writer->graph->model, word)))
        return true;
    return writer_defer(writer, AREA_SITES, index, is_value ? FORM_VALUE : FORM_PLAIN);
}

bool keel_writer_classify_sites(keel_image_writer *writer)
{
    for (uint32_t i = 0; i < writer->sites.count; i++) {
        if (!classify(writer, i))
            return keel_writer_locate_site(writer, i);
    }
    return true;
}

static image_object object_of(const keel_image_writer *writer, size_t site, size_t *number)
{
    image_site row;
    IMAGE_READ_ROW(writer, IMAGE_SITES, site, &row);
    *number = (size_t)row.object;
    image_object object;
    IMAGE_READ_ROW(writer, IMAGE_OBJECTS, *number, &object);
    return object;
}

void keel_writer_resolve_own_sites(keel_image_writer *writer)
{
    for (uint32_t i = 0; i < writer->sites.count; i++) {
        if (!writer->sites.items[i].is_own)
            continue;
        size_t number;
        const image_segment_id segment = (image_segment_id)object_of(writer, i, &number).segment;
        writer_store(writer, word_of(writer, i),
                     writer_load(writer, word_of(writer, i)) +
                         image_segment_section(&writer->contents, segment)->address);
    }
}

bool keel_writer_locate_site(keel_image_writer *writer, size_t site)
{
    size_t number;
    const image_object object = object_of(writer, site, &number);
    size_t first = site;
    for (size_t other = number; first > 0; first--) {
        object_of(writer, first - 1, &other);
        if (other != number)
            break;
    }
    return WRITER_LOCATE(writer, "object \"%.100s\", site %zu", writer_text(writer, object.name),
                         site - first);
}
