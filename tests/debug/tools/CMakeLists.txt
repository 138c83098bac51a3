# The build machine's own gdb, perf, readelf and C++ library, on one program.
enable_language(CXX)
find_program(KEEL_GDB gdb REQUIRED)
find_program(KEEL_PERF perf REQUIRED)

add_executable(debug-subject subject.cpp ../chain.c)
target_link_libraries(debug-subject PRIVATE keel_targets)

add_test(NAME debug-c++ COMMAND debug-subject throw)
foreach(tool gdb perf)
  string(TOUPPER ${tool} name)
  add_test(NAME debug-${tool} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${tool}.sh ${KEEL_${name}}
                                      $<TARGET_FILE:debug-subject>)
endforeach()
set_tests_properties(debug-perf PROPERTIES SKIP_RETURN_CODE 77)
