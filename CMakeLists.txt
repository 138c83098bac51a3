cmake_minimum_required(VERSION 3.25)
project(Keel VERSION 0.1.0 LANGUAGES C ASM
        DESCRIPTION "Code generation, context switching and heap images for language VMs")

include(cmake/Keel.cmake)

add_subdirectory(core)
add_subdirectory(ctx)
add_subdirectory(loader)
add_subdirectory(codegen)
add_subdirectory(targets)

include(cmake/Libraries.cmake)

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

if(KEEL_INSTALL)
  include(cmake/Install.cmake)
endif()
