# The back ends, and the registry that lists them.
foreach(target IN LISTS KEEL_TARGETS)
  list(APPEND sources ${KEEL_SOURCES_${target}} ${KEEL_MACHINE_${target}})
  string(APPEND KEEL_TARGET_LIST " X(${target})")
endforeach()
# The host's machine is already in core.
list(REMOVE_ITEM sources ${KEEL_HOST_SOURCES})
# Contexts, images and the interpreter work on a host before its back end does.
if(NOT KEEL_HOST_TARGET IN_LIST KEEL_TARGETS)
  unset(KEEL_HOST_TARGET)
endif()
configure_file(ports.h.in ports.h)

# The immediate helpers need no back end, so every ISA's are in every build.
file(GLOB immediates CONFIGURE_DEPENDS */imm.c)

add_library(keel_targets STATIC host_target.c registry.c ${sources} ${immediates})
target_include_directories(keel_targets PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(keel_targets PUBLIC keel_codegen)
target_compile_options(keel_targets PRIVATE $<TARGET_PROPERTY:keel_codegen,COMPILE_OPTIONS>)

add_subdirectory(sim)
