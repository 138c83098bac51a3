# The programs of docs/tutorial.md. A copy of this folder builds against an installed Keel.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(Tiny C)
  find_package(Keel 0.1 REQUIRED)
endif()

add_library(tiny STATIC tokens.c expression.c jit.c program.c vm.c threads.c)
target_link_libraries(tiny PUBLIC Keel::keel)

set(steps 1_calc 2_run 3_threads 4_image)
foreach(step IN LISTS steps)
  string(REGEX REPLACE "^._" tiny- program ${step})
  add_executable(${program} step${step}.c)
  target_link_libraries(${program} PRIVATE tiny)
endforeach()
