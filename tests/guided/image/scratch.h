/* What the fuzzers of images and of portable texts share: files, memory and verdicts. */
#ifndef TESTS_GUIDED_SCRATCH_H
#define TESTS_GUIDED_SCRATCH_H

#include <keel/image.h>

typedef enum scratch_file {
    INPUT,
    MADE_IMAGE,
    MADE_TEXT,
    SECOND_TEXT,
    SCRATCH_FILE_COUNT
} scratch_file;

/* In a folder in memory, which is removed at exit. */
const char *scratch_path(scratch_file file);

void write_input(const uint8_t *bytes, size_t size);

/* It refuses a large block, so that no input takes long. */
extern const keel_allocator modest_allocator;

/* Of the last call that failed. */
extern keel_error last_error;

#define REQUIRE(condition) ((condition) ? (void)0 : report_finding(#condition))
_Noreturn void report_finding(const char *condition);

/* Whether a call that must succeed, unless memory ran out, did. */
#define SUCCEEDS(call) succeeded((call), #call)
bool succeeded(keel_status status, const char *call);

/* Whatever Keel writes must pass its own checks. */
void require_sound(scratch_file image, const keel_machine *machine);

#endif
