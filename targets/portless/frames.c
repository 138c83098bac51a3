/* A host with no port has no generated frames to read. */
#include <keel/host_frames.h>

const keel_frame_reader keel_host_frames = {0};
