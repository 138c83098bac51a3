# The coverage-guided fuzzers, a folder each. Only the preset `fuzz` builds them.
add_custom_target(fuzzers)
set(KEEL_FUZZ_SECONDS 0 CACHE STRING "How long each fuzzer runs; 0 for a short, seeded run")

# keel_fuzzer(NAME RUNS n [MAX_LENGTH bytes] [SEEDS folders...] [DICTIONARY file] LIBRARIES ...)
#
# Makes the libFuzzer program fuzz-NAME from the .c files of the calling folder, and a test that runs
# it: for RUNS inputs from a fixed seed, or for KEEL_FUZZ_SECONDS. A long run keeps its corpus.
function(keel_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUNS;MAX_LENGTH;DICTIONARY" "SEEDS;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(fuzz-${name} ${sources})
  target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz-${name} PRIVATE ${arg_LIBRARIES} -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})

  set(options -timeout=25 -rss_limit_mb=4096 -print_final_stats=1
              -artifact_prefix=${CMAKE_CURRENT_BINARY_DIR}/)
  if(arg_MAX_LENGTH)
    list(APPEND options -max_len=${arg_MAX_LENGTH})
  endif()
  if(arg_DICTIONARY)
    list(APPEND options -dict=${CMAKE_CURRENT_SOURCE_DIR}/${arg_DICTIONARY})
  endif()
  if(KEEL_FUZZ_SECONDS)
    set(prepare "mkdir -p corpus")
    list(APPEND options -max_total_time=${KEEL_FUZZ_SECONDS} corpus)
  else()
    set(prepare "rm -rf fresh && mkdir fresh")
    list(APPEND options -seed=1 -runs=${arg_RUNS} fresh)
  endif()
  add_test(NAME fuzz-${name}
           COMMAND sh -c "${prepare} && exec \"$@\"" sh $<TARGET_FILE:fuzz-${name}> ${options}
                   ${arg_SEEDS})
  math(EXPR timeout "${KEEL_FUZZ_SECONDS} + 300")
  set_tests_properties(fuzz-${name} PROPERTIES LABELS fuzz TIMEOUT ${timeout}
                       ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)
endfunction()

keel_add_folders(${CMAKE_CURRENT_SOURCE_DIR})
