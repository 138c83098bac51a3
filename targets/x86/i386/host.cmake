# The x87 would round the interpreter's results twice.
add_compile_options(-msse2 -mfpmath=sse)

# qemu-i386 enters a signal handler with the stack misaligned.
set(KEEL_SIGNAL_HANDLER_OPTIONS -mstackrealign)

include(${CMAKE_CURRENT_LIST_DIR}/../protection.cmake)
