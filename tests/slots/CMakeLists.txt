# Nothing here runs a port's code, so one host is enough.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

keel_test(test-slots keel_wasm_engine)
target_include_directories(test-slots PRIVATE ${PROJECT_SOURCE_DIR}/codegen)
if(KEEL_PROGRAMS_FROM)
  target_compile_definitions(test-slots PRIVATE PROGRAMS="${KEEL_PROGRAMS_FROM}")
else()
  target_compile_definitions(test-slots PRIVATE PROGRAMS="${PROJECT_BINARY_DIR}/programs")
  add_dependencies(test-slots programs)
endif()
