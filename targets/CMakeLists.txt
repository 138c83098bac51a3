# The back ends, and the registry that lists them.
add_library(keel_targets STATIC host_target.c registered.c registry.c)
target_include_directories(keel_targets PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(keel_targets PUBLIC keel_codegen)
target_compile_options(keel_targets PRIVATE $<TARGET_PROPERTY:keel_codegen,COMPILE_OPTIONS>)

foreach(target IN LISTS KEEL_TARGETS)
  set(folder ${KEEL_${target}_FOLDER})
  if(KEEL_${target}_UNFINISHED)
    string(APPEND KEEL_UNFINISHED_LIST " X(${target})")
  else()
    string(APPEND KEEL_FINISHED_LIST " X(${target})")
  endif()

  add_library(keel_${target} OBJECT ${KEEL_${target}_BACK_END})
  target_compile_definitions(keel_${target} PRIVATE ${KEEL_${target}_DEFINITIONS})
  target_include_directories(keel_${target} PRIVATE include ${folder}/include)
  target_link_libraries(keel_${target} PRIVATE keel_codegen)
  target_compile_options(keel_${target} PRIVATE $<TARGET_PROPERTY:keel_codegen,COMPILE_OPTIONS>)

  file(GLOB sources CONFIGURE_DEPENDS ${folder}/machine.c ${folder}/imm.c)
  # The host's machine is already in core.
  list(REMOVE_ITEM sources ${KEEL_HOST_SOURCES})
  target_sources(keel_targets PRIVATE $<TARGET_OBJECTS:keel_${target}> ${KEEL_${target}_SHARED}
                                      ${sources})
  if(EXISTS ${folder}/include)
    target_include_directories(keel_targets PUBLIC ${folder}/include)
  endif()
endforeach()
configure_file(ports.h.in ports.h)

add_subdirectory(sim)
