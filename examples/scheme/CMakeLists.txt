# library.scm becomes an array of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS library.scm)
file(READ library.scm library HEX)
string(REGEX REPLACE "(..)" "0x\\1," library ${library})
file(CONFIGURE OUTPUT library.c CONTENT "char library_text[] = {@library@ 0};\n" @ONLY)

add_executable(keel-scheme
               analyse.c data.c derived.c direct.c emit.c errors.c generate.c heap.c inline.c main.c
               numbers.c primitives.c print.c read.c routines.c strings.c symbols.c syntax.c
               threads.c units.c world.c ${CMAKE_CURRENT_BINARY_DIR}/library.c)
# The dynamic linker would take longer than restoring an image, so the program is static if it can
# be. Keel::keel names its own dependencies by their shared files, so this names the archives.
find_library(KEEL_FFI_ARCHIVE libffi.a)
if(KEEL_FFI_ARCHIVE AND NOT KEEL_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  foreach(module keel_targets keel_codegen keel_loader keel_ctx keel_core)
    target_link_libraries(keel-scheme PRIVATE $<TARGET_FILE:${module}>)
    add_dependencies(keel-scheme ${module})
  endforeach()
  target_include_directories(keel-scheme PRIVATE
                             $<TARGET_PROPERTY:Keel::keel,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(keel-scheme PRIVATE ${KEEL_FFI_ARCHIVE} m -static)
else()
  target_link_libraries(keel-scheme PRIVATE Keel::keel m)
endif()
