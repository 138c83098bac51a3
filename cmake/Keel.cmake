# What every folder's build shares: the language, the warnings, the ports, and keel_module.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(KEEL_PORTS all CACHE STRING "The ports to build: all, host, or a list of names")
set(KEEL_PORT_FOLDERS "" CACHE STRING "The folders of more ports, which are kept outside the tree")
option(KEEL_EXAMPLES "Build the examples, which need Jansson" ON)
option(KEEL_TESTS "Build the tests, which need Criterion, the examples and all the ports" ON)
option(KEEL_BENCH "Build keel-bench, which needs C++ and the peers" OFF)
option(KEEL_WERROR "Treat warnings as errors" OFF)
set(KEEL_SANITIZE "" CACHE STRING "The sanitizers to build with, as for -fsanitize=")
option(KEEL_INSTALL "Add the rules that install Keel" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(KEEL_SHARED "Build libkeel.so as well as libkeel.a" ${PROJECT_IS_TOP_LEVEL}
                       "NOT CMAKE_CROSSCOMPILING;NOT KEEL_SANITIZE" OFF)
if(KEEL_INSTALL)
  include(GNUInstallDirs)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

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

# Its flags name the library, where a path would rule out a static link.
pkg_check_modules(FFI REQUIRED libffi)
add_library(keel_ffi INTERFACE)
target_include_directories(keel_ffi SYSTEM INTERFACE "$<BUILD_INTERFACE:${FFI_INCLUDE_DIRS}>")
set_target_properties(keel_ffi PROPERTIES EXPORT_NAME ffi)
target_link_libraries(keel_ffi INTERFACE ${FFI_LDFLAGS})

include(${CMAKE_CURRENT_LIST_DIR}/FindPorts.cmake)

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
