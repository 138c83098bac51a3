pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# Makes the Criterion program `name` from the .c files of the calling folder, links it with the
# libraries that follow, and registers it with CTest.
function(keel_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} PkgConfig::CRITERION)
  add_test(NAME ${name} COMMAND ${name})
  # Some tests expect to die of a signal, or to be refused memory, and ASan would report either.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "ASAN_OPTIONS=handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1")
endfunction()

keel_add_folders(${CMAKE_CURRENT_SOURCE_DIR} EXCEPT bench)
if(KEEL_BENCH)
  add_subdirectory(bench)
endif()
