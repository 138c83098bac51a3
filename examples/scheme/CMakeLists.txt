# library.scm becomes an array of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS library.scm)
file(READ library.scm library HEX)
string(REGEX REPLACE "(..)" "0x\\1," library ${library})
file(CONFIGURE OUTPUT library.c CONTENT "const char library_text[] = {@library@ 0};\n" @ONLY)

# The VM is a library of its own, so that tests can call it.
add_library(keel_scheme_vm STATIC
            analyse.c bodies.c data.c derived.c direct.c emit.c errors.c generate.c heap.c inline.c
            inline_numbers.c numbers.c numerals.c primitives.c print.c read.c routines.c strings.c
            symbols.c syntax.c table.c threads.c units.c world.c
            ${CMAKE_CURRENT_BINARY_DIR}/library.c)
target_include_directories(keel_scheme_vm INTERFACE .)
target_link_libraries(keel_scheme_vm PUBLIC Keel::keel m)

add_executable(keel-scheme main.c)
target_link_libraries(keel-scheme PRIVATE keel_scheme_vm)
# The dynamic linker would take longer than restoring an image.
if(NOT KEEL_SANITIZE AND NOT BUILD_SHARED_LIBS)
  target_link_options(keel-scheme PRIVATE -static)
endif()
