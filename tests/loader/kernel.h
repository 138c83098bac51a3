/* Makes the system calls of keel/file.h behave as other systems do, and records some of them. */
#ifndef TEST_LOADER_KERNEL_H
#define TEST_LOADER_KERNEL_H

#include <keel/machine.h>

typedef struct kernel_state {
    bool noreplace_is_a_hint; /* as under qemu-user and valgrind */
    bool noexec;
    bool written_pages_never_run; /* as SELinux's execmod has it */
    bool fsync_fails;
    bool no_proc; /* so a file that has no name cannot be given one */
    /* If not 0, counts short writes, flushes, links and renames. The last finds the disk full. */
    uint32_t steps_left;
    bool last_step_kills; /* instead */
    uint32_t page_size;   /* if not 0, a fixed mapping that is not aligned to it is refused */
    uint32_t writable_file_mappings;
    keel_range flushed;          /* the code that the instruction cache was last told of, */
    uint8_t flushed_bytes[4096]; /* and what it held then, or the first of that */
    char calls[16]; /* 'f' for the flush of a file, 'd' of a directory, 'l' a link, 'r' a rename */
} kernel_state;

extern kernel_state kernel;

#endif
