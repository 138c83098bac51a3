# For the loader's bulk loops, which ask the processor first.
set(KEEL_WIDE_FLAGS -mavx2)
