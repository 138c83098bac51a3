/* Whether the rows of the tables that every load reads lead to things that are there. */
#include "checker.h"

#define NO_IMPORT "there is no such import"

static keel_status check_feature_names(const checker *c)
{
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_FEATURES); i++) {
        image_feature feature;
        IMAGE_READ_ROW(c->contents, IMAGE_FEATURES, i, &feature);
        if (!is_name(c, feature.name))
            return bad_row(c, IMAGE_FEATURES, i, BAD_NAME);
    }
    return KEEL_OK;
}

static keel_status check_roots(const checker *c)
{
    for (size_t i = 0; i < image_row_count(c->contents, IMAGE_ROOTS); i++) {
        image_root root;
        IMAGE_READ_ROW(c->contents, IMAGE_ROOTS, i, &root);
        if (!is_name(c, root.name))
            return bad_row(c, IMAGE_ROOTS, i, BAD_NAME);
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
            return bad_row(c, IMAGE_IMPORTS, i, BAD_NAME);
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

static keel_status check_links(const checker *c)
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
    return KEEL_OK;
}

static keel_status check_cell_users(const checker *c)
{
    const image_contents *contents = c->contents;
    const size_t imports = image_row_count(contents, IMAGE_IMPORTS);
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
        if (site.site >= image_row_count(contents, IMAGE_SITES))
            return bad_row(c, IMAGE_HOST_SITES, i, "there is no such site");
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
            return bad_row(c, IMAGE_BLOCKS, i, BAD_NAME);
        if (!image_within(runs, block.run_count, image_row_count(c->contents, IMAGE_RUNS)))
            return bad_row(c, IMAGE_BLOCKS, i, LACKS_ROWS);
        keel_status status = check_runs(c, &block, runs);
        if (status != KEEL_OK)
            return status;
        runs += (size_t)block.run_count;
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

keel_status keel_check_rows(const checker *c)
{
    static check_step *const steps[] = {
        check_feature_names, check_roots,      check_imports, check_host_slots, check_counts,
        check_links,         check_cell_users, check_blocks,  check_changes,
    };
    return check_in_turn(c, steps, KEEL_COUNT(steps));
}
