# For the loader's bulk loops, which ask the processor first.
set(KEEL_WIDE_FLAGS -mavx2)

include(${CMAKE_CURRENT_LIST_DIR}/protection.cmake)
