# A VM's project, which takes s390x from the folder PORT_FOLDER.
cmake_minimum_required(VERSION 3.25)
project(newcomer C ASM)

add_subdirectory(${PORT_FOLDER} port)
add_executable(newcomer newcomer.c ../../portable/traveller.c)
target_include_directories(newcomer PRIVATE ../../portable)
target_link_libraries(newcomer PRIVATE keel_s390x)
