keel_test(test-loader keel_loader)

# Another program, for the tests that need a process with other addresses.
add_executable(test-loader-child child/main.c sample.c)
target_link_libraries(test-loader-child PRIVATE keel_loader)
add_dependencies(test-loader test-loader-child)

target_include_directories(test-loader PRIVATE ${PROJECT_SOURCE_DIR}/loader)
target_compile_definitions(test-loader PRIVATE
  CHILD_PROGRAM="$<TARGET_FILE:test-loader-child>" FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
# kernel.c stands between the library and these calls.
target_link_options(test-loader PRIVATE
  LINKER:--wrap=mmap64,--wrap=mprotect,--wrap=fsync,--wrap=renameat,--wrap=keel_host_flush_code
  LINKER:--wrap=write,--wrap=linkat,--wrap=access)

add_test(NAME probe COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/probe.sh ${CMAKE_C_COMPILER}
  ${PROJECT_SOURCE_DIR} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:keel>)
