cmake_minimum_required(VERSION 3.25)
project(Keel VERSION 0.1.0 LANGUAGES C ASM)

include(cmake/Keel.cmake)

add_subdirectory(core)
add_subdirectory(ctx)
add_subdirectory(loader)
add_subdirectory(codegen)

# TEMPORARY: until every source of the back end exists.
file(GLOB have CONFIGURE_DEPENDS targets/*.c targets/*.in targets/x86/*.c)
set(need ${KEEL_SOURCES_x86_64} ${PROJECT_SOURCE_DIR}/targets/host_target.c
         ${PROJECT_SOURCE_DIR}/targets/registry.c ${PROJECT_SOURCE_DIR}/targets/ports.h.in)
list(REMOVE_ITEM need ${have})
if(need)
  add_library(keel_targets INTERFACE)
  target_include_directories(keel_targets INTERFACE targets/include)
  target_link_libraries(keel_targets INTERFACE keel_codegen)
else()
  add_subdirectory(targets)
endif()

# The modules are static libraries, so a program still links only the parts that it calls.
add_library(keel_all INTERFACE)
target_link_libraries(keel_all INTERFACE keel_targets keel_codegen keel_loader keel_ctx keel_core)
add_library(Keel::keel ALIAS keel_all)

if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
  keel_add_folders(tools)
  add_subdirectory(examples)
  if(KEEL_TESTS)
    add_subdirectory(tests)
  endif()
endif()
