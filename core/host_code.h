/* The code blocks of the host's space. keel/space.h says what each hook does. */
#ifndef KEEL_HOST_CODE_H
#define KEEL_HOST_CODE_H

#include <keel/space.h>

keel_status keel_host_code_map(keel_space *space, size_t size, keel_code_block *block,
                               keel_error *error);
void keel_host_code_flush(keel_space *space, const keel_code_block *block, size_t offset,
                          size_t size);
void keel_host_code_unmap(keel_space *space, const keel_code_block *block);

keel_status keel_host_code_own(keel_space *space, keel_range pages, keel_range kept,
                               keel_code_block *block, keel_error *error);

#endif
