# For tests that run a compiler themselves.
get_target_property(KEEL_SWITCH_DIR keel_ctx KEEL_SWITCH_DIR)
set(KEEL_CTX_INCLUDES -I${PROJECT_SOURCE_DIR}/core/include -I${PROJECT_SOURCE_DIR}/ctx/include
                      -I${PROJECT_BINARY_DIR}/ctx/include)
set(KEEL_CTX_LIBRARIES $<TARGET_FILE:keel_ctx> $<TARGET_FILE:keel_core> -pthread -lm)
if(KEEL_HOST_DIR MATCHES "/i386$")
  set(KEEL_SWITCH_TEST_OPTIONS -msse2 -mfpmath=sse)
elseif(KEEL_HOST_DIR MATCHES "/arm$")
  # GNU ld 2.40 crashes on what Clang's LTO gives it.
  list(APPEND KEEL_CLANG_OPTIONS -fuse-ld=lld)
endif()

add_subdirectory(compilers)
add_subdirectory(count)
add_subdirectory(fibers)
add_subdirectory(tools)
if(NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE AND NOT KEEL_UCONTEXT)
  add_subdirectory(scale)
endif()

function(switch_test name)
  keel_test(${name} keel_ctx keel_hold m)
  target_compile_options(${name} PRIVATE -frounding-math ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
endfunction()

set_source_files_properties(backtrace.c PROPERTIES
                            COMPILE_OPTIONS "-fno-omit-frame-pointer;-funwind-tables")
switch_test(test-ctx)

# A program's options need not be the library's.
if(NOT KEEL_SANITIZE)
  switch_test(test-ctx-O0 -O0)
  switch_test(test-ctx-lto -O3 -flto)
  # The link makes this one's code, and not every compiler gives it unwind tables unasked.
  target_link_options(test-ctx-lto PRIVATE -funwind-tables)
endif()
if(KEEL_HOST_DIR MATCHES "/arm$")
  switch_test(test-ctx-a32 -marm -mfpu=neon)
  switch_test(test-ctx-a32-O0 -marm -O0)
elseif(KEEL_HOST_DIR MATCHES "/i386$")
  switch_test(test-ctx-x87 -mfpmath=387 -mno-sse -mno-mmx)
endif()
