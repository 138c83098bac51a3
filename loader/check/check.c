/* Which checks an image gets and when, and whether it suits this space and this VM. */
#include "checker.h"

#include <inttypes.h>

static keel_status check_few_objects(const checker *c)
{
    return image_is_indexed(c->contents) ? KEEL_OK : keel_check_objects(c);
}

static keel_status check_early(const checker *c)
{
    static check_step *const steps[] = {keel_check_layout, keel_check_rows, check_few_objects};
    return check_in_turn(c, steps, KEEL_COUNT(steps));
}

keel_status keel_image_check_late(const image_contents *contents, const keel_machine *machine,
                                  keel_error *error)
{
    return image_is_indexed(contents) ? keel_check_objects(&(checker){contents, machine, error})
                                      : KEEL_OK;
}

keel_status keel_image_check_tables(const image_contents *contents, const keel_machine *machine,
                                    keel_error *error)
{
    static check_step *const steps[] = {keel_check_layout, keel_check_rows, keel_check_objects,
                                        keel_check_sites};
    return check_in_turn(&(checker){contents, machine, error}, steps, KEEL_COUNT(steps));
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
