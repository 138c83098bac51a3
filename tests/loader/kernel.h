/* Makes the system calls of keel/file.h behave as other systems do, and records some of them. */
#ifndef TEST_LOADER_KERNEL_H
#define TEST_LOADER_KERNEL_H

#include <keel/base.h>

typedef struct kernel_state {
    bool noreplace_is_a_hint; /* as under qemu-user and valgrind */
    bool noexec;
    bool fsync_fails;
    uint32_t page_size; /* if not 0, a fixed mapping that is not aligned to it is refused */
    uint32_t writable_file_mappings;
    char calls[16]; /* 'f' for the flush of a file, 'd' of a directory, and 'r' for a rename */
} kernel_state;

extern kernel_state kernel;

#endif
