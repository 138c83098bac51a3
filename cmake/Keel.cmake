# What every folder's build shares: the language, the warnings, the ports, and keel_module.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(KEEL_TESTS "Build the tests, which need Criterion" ON)
option(KEEL_BENCH "Build keel-bench, which needs C++ and the peers" OFF)
option(KEEL_WERROR "Treat warnings as errors" OFF)
set(KEEL_SANITIZE "" CACHE STRING "The sanitizers to build with, as for -fsanitize=")

if(KEEL_BENCH)
  enable_language(CXX)
endif()

if(KEEL_SANITIZE)
  add_compile_options(-fsanitize=${KEEL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KEEL_SANITIZE})
endif()

# On a 32-bit host, stat would otherwise fail on a large inode number or a late date.
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 _TIME_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wsign-conversion -Wundef -Wcast-qual
                    -Wformat=2 -Wwrite-strings -Wdouble-promotion
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    $<$<BOOL:${KEEL_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Each folder under targets/ describes itself in a target.cmake. It appends to KEEL_TARGETS and, if
# it is the host's, sets KEEL_HOST_TARGET, KEEL_HOST_DIR and KEEL_HOST_SOURCES.
file(GLOB ports CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/*/target.cmake)
foreach(port IN LISTS ports)
  include(${port})
endforeach()
if(NOT KEEL_HOST_DIR)
  message(STATUS "${CMAKE_SYSTEM_PROCESSOR} has no port: Keel will interpret, and use ucontext")
  set(KEEL_HOST_DIR ${PROJECT_SOURCE_DIR}/targets/portless)
  set(KEEL_HOST_SOURCES ${KEEL_HOST_DIR}/host.c)
  add_compile_definitions(KEEL_HOST_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
endif()
# What the C compiler must be told on this host.
include(${KEEL_HOST_DIR}/host.cmake OPTIONAL)

# A library of every .c file in and below this folder, with include/ as its public face.
function(keel_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC include PRIVATE .)
endfunction()

# Adds every folder directly under `parent` that has a CMakeLists.txt, but for those after EXCEPT.
function(keel_add_folders parent)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" EXCEPT)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(NOT name IN_LIST arg_EXCEPT)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()
