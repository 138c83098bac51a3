# library.scm becomes an array of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS library.scm)
file(READ library.scm library HEX)
string(REGEX REPLACE "(..)" "0x\\1," library ${library})
file(CONFIGURE OUTPUT library.c CONTENT "char library_text[] = {@library@ 0};\n" @ONLY)

add_executable(keel-scheme
               analyse.c data.c derived.c direct.c emit.c errors.c generate.c heap.c inline.c main.c
               numbers.c primitives.c print.c read.c routines.c strings.c symbols.c syntax.c
               threads.c units.c world.c ${CMAKE_CURRENT_BINARY_DIR}/library.c)
target_link_libraries(keel-scheme PRIVATE Keel::keel m)
# The dynamic linker would take longer than restoring an image.
if(NOT KEEL_SANITIZE AND NOT BUILD_SHARED_LIBS)
  target_link_options(keel-scheme PRIVATE -static)
endif()
