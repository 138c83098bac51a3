# The ports that a new one's comments point to. The first that has a hook stands in for one without.
set(models aarch64 mips riscv arm sparc x86)

list(TRANSFORM models REPLACE ".+" "${PROJECT_SOURCE_DIR}/targets/\\0/*.[ch]" OUTPUT_VARIABLE patterns)
file(GLOB examples CONFIGURE_DEPENDS ${patterns})
file(GLOB_RECURSE templates CONFIGURE_DEPENDS templates/*)
add_custom_command(OUTPUT templates.c VERBATIM
  COMMAND ${CMAKE_COMMAND} -D ROOT=${PROJECT_SOURCE_DIR} "-DMODELS=${models}"
          -D OUTPUT=${CMAKE_CURRENT_BINARY_DIR}/templates.c -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${templates} ${examples} ${PROJECT_SOURCE_DIR}/cmake/Cross.cmake
          ${PROJECT_SOURCE_DIR}/.clang-format)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(port-wizard ${sources} templates.c)
target_include_directories(port-wizard PRIVATE . ${PROJECT_SOURCE_DIR}/codegen/include)
target_link_libraries(port-wizard PRIVATE keel_core)
# It must build while a port does not, so it takes only their names.
list(JOIN KEEL_KNOWN_PORTS " " names)
set_source_files_properties(questions.c PROPERTIES COMPILE_DEFINITIONS "KNOWN_PORTS=\"${names}\"")
if(KEEL_INSTALL)
  install(TARGETS port-wizard)
endif()
