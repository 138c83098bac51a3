# For switches.sh.
add_executable(run-switches EXCLUDE_FROM_ALL main.c ${PROJECT_SOURCE_DIR}/tests/bench/switches.c)
target_link_libraries(run-switches PRIVATE keel_ctx)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/emulator.txt "${CMAKE_CROSSCOMPILING_EMULATOR}")
