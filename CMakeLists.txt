cmake_minimum_required(VERSION 3.25)
project(Keel VERSION 0.1.0 LANGUAGES C)

include(cmake/Keel.cmake)

add_subdirectory(core)
add_subdirectory(ctx)
add_subdirectory(loader)
add_subdirectory(codegen)
add_subdirectory(targets)
