/* A text that imports gives a sound image, whose own text imports and exports as itself: here, and
 * on an unlike machine if its values fit there. Any other is refused with its line. */
#include "guided/fuzzer.h"
#include "guided/image/scratch.h"

#include <keel/file.h>
#include <keel/inspect.h>
#include <keel/keep.h>
#include <keel/portable.h>
#include <keel/targets.h>

#include <stdlib.h>

static const keel_machine *machine_of(const keel_target *target)
{
    return target ? keel_target_describe(target).machine : keel_host_machine();
}

/* In its word size and its byte order. */
static const keel_target *unlike_host(void)
{
    const keel_target *target;
    for (size_t i = 0; (target = keel_target_at(i)); i++) {
        if (machine_of(target)->word_size != keel_host_machine()->word_size &&
            machine_of(target)->byte_order != keel_host_machine()->byte_order)
            break;
    }
    return target;
}

/* With no target, for the host's interpreter. */
static keel_status import(scratch_file text, const keel_target *target)
{
    const keel_compiler_options compiler = {.target = target,
                                            .tier = target ? KEEL_TIER_FAST : KEEL_TIER_INTERP};
    const keel_import_options options = {machine_of(target), keel_keep_again, &compiler,
                                         &modest_allocator};
    const keel_status status =
        keel_image_import(scratch_path(text), scratch_path(MADE_IMAGE), &options, &last_error);
    if (status == KEEL_OK)
        require_sound(MADE_IMAGE, options.machine);
    return status;
}

static keel_status export(scratch_file text, const keel_target *target)
{
    return keel_image_export(scratch_path(MADE_IMAGE), scratch_path(text), machine_of(target),
                             &modest_allocator, &last_error);
}

static void require_same_export(const keel_target *target)
{
    if (!SUCCEEDS(export(SECOND_TEXT, target)))
        return;
    size_t size;
    char *first = (char *)keel_file_read(scratch_path(MADE_TEXT), NULL, &size, &last_error);
    char *second = (char *)keel_file_read(scratch_path(SECOND_TEXT), NULL, &size, &last_error);
    REQUIRE(first && second && strcmp(first, second) == 0);
    free(first);
    free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_input(data, size);
    const keel_status status = import(INPUT, NULL);
    if (status != KEEL_OK) {
        REQUIRE(status == KEEL_NO_MEMORY || strstr(last_error.message, scratch_path(INPUT)));
        return 0;
    }
    if (!SUCCEEDS(export(MADE_TEXT, NULL)) || !SUCCEEDS(import(MADE_TEXT, NULL)))
        return 0;
    require_same_export(NULL);
    const keel_target *other = unlike_host();
    if (import(MADE_TEXT, other) == KEEL_OK)
        require_same_export(other);
    return 0;
}
