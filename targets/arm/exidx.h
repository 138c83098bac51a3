/* Generated frames, in the form that ARM's unwinder reads. keel/host_frames.h has the contracts. */
#ifndef KEEL_ARM_EXIDX_H
#define KEEL_ARM_EXIDX_H

#include <keel/host_frames.h>

enum {
    ARM_DWARF_D0 = 256
};

void *keel_arm_enrol_frames(const keel_frame_map *map, const keel_allocator *allocator,
                            keel_error *error);
void keel_arm_withdraw_frames(void *enrolled, const keel_allocator *allocator);

#endif
