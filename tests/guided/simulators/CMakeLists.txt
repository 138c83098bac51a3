# fuzz-NAME for each port that has an engine of its own. Its seeds are the kit, compiled for it.
add_executable(simulator-seeds seeds.c)
target_link_libraries(simulator-seeds PRIVATE Keel::keel)
file(GLOB kit CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/conformance/0[1-6]-*/*.kir)

foreach(port IN LISTS KEEL_TARGETS)
  if(KEEL_${port}_SIMULATOR AND NOT KEEL_${port}_UNFINISHED)
    add_subdirectory(engine ${port})
  endif()
endforeach()
