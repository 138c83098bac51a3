option(KEEL_UCONTEXT "Switch contexts with ucontext even if the host has a port" OFF)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(keel_ctx STATIC ${sources})
target_include_directories(keel_ctx PUBLIC include PRIVATE .)
target_link_libraries(keel_ctx PUBLIC keel_core keel_ffi)

if(KEEL_UCONTEXT OR NOT KEEL_HOST_HAS_SWITCH)
  set(switch_dir ${CMAKE_CURRENT_SOURCE_DIR}/ucontext)
  target_link_libraries(keel_ctx PRIVATE m)
else()
  set(switch_dir ${KEEL_HOST_DIR})
  target_sources(keel_ctx PRIVATE ${switch_dir}/switch_stubs.S)
endif()
target_sources(keel_ctx PRIVATE ${switch_dir}/switch.c)
set_target_properties(keel_ctx PROPERTIES KEEL_SWITCH_DIR ${switch_dir})

# The inline switch is public, and the rest of the host's folder is not.
configure_file(${switch_dir}/switch.h include/keel/host_switch.h COPYONLY)
target_include_directories(keel_ctx PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)

# These functions start on one stack and end on another, which no sanitizer can follow.
set_source_files_properties(fiber_switch.c ucontext/switch.c PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=all)
# A field that was stored as half of a vector is slow to load again.
target_compile_options(keel_ctx PRIVATE -fno-tree-slp-vectorize)
