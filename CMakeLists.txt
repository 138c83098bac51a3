cmake_minimum_required(VERSION 3.25)
project(Keel VERSION 0.1.0 LANGUAGES C ASM)

include(cmake/Keel.cmake)

add_subdirectory(core)
add_subdirectory(ctx)
add_subdirectory(loader)
add_subdirectory(codegen)
add_subdirectory(targets)

# The modules are static libraries, so a program still links only the parts that it calls.
add_library(keel_all INTERFACE)
target_link_libraries(keel_all INTERFACE keel_sim keel_targets keel_codegen keel_loader keel_ctx
                                         keel_core)
add_library(Keel::keel ALIAS keel_all)

if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
  keel_add_folders(tools)
  if(KEEL_EXAMPLES OR KEEL_TESTS)
    add_subdirectory(examples)
  endif()
  if(KEEL_TESTS)
    add_subdirectory(tests)
  endif()
endif()
