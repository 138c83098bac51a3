set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
keel_fuzzer(${port} RUNS 1500 MAX_LENGTH 256 SEEDS ${seeds} LIBRARIES Keel::keel)
target_compile_definitions(fuzz-${port} PRIVATE TARGET="${port}")
add_dependencies(fuzz-${port} simulator-seeds)
add_custom_command(TARGET fuzz-${port} POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${seeds}
                   COMMAND simulator-seeds ${port} ${seeds} ${kit})
