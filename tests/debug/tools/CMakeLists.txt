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

# Beside another JIT compiler, which defines gdb's two symbols too.
add_executable(debug-subject-beside subject.cpp ../chain.c other_jit.c)
target_link_libraries(debug-subject-beside PRIVATE keel_targets)
add_test(NAME debug-gdb-beside-another-jit
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/found.sh ${KEEL_GDB} $<TARGET_FILE:debug-subject-beside>)

# In the shared library, which does not export them.
if(TARGET keel_shared)
  add_executable(debug-subject-shared subject.cpp ../chain.c)
  target_link_libraries(debug-subject-shared PRIVATE keel_shared)
  add_test(NAME debug-gdb-shared
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/found.sh ${KEEL_GDB}
                   $<TARGET_FILE:debug-subject-shared> $<TARGET_SONAME_FILE:keel_shared>)
endif()

set_tests_properties(debug-perf PROPERTIES SKIP_RETURN_CODE 77)
