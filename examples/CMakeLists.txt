# Each .c file here is a whole example. It checks its own result, so it is a test as well.
file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(example IN LISTS examples)
  cmake_path(GET example STEM name)
  add_executable(example-${name} ${example})
  set_target_properties(example-${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example-${name} PRIVATE Keel::keel)
  add_test(NAME example-${name} COMMAND example-${name})
endforeach()
if(NOT KEEL_HOST_TARGET)
  # These make machine code, which takes a port.
  set_tests_properties(example-assemble example-compile PROPERTIES DISABLED TRUE)
endif()

keel_add_folders(${CMAKE_CURRENT_SOURCE_DIR})
