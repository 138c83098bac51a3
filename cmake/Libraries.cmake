# Keel::keel, and the whole library as one archive and one shared object.
#
# The modules are archives of their own, which the tools and the tests link. Either way a static
# program takes only the files that it calls.
set(modules keel_sim keel_targets keel_codegen keel_loader keel_ctx keel_core)

function(keel_whole_library kind)
  string(TOLOWER ${kind} name)
  add_library(keel_${name} ${kind})
  add_library(Keel::${name} ALIAS keel_${name})
  set_target_properties(keel_${name} PROPERTIES OUTPUT_NAME keel EXPORT_NAME ${name})
  if(NOT KEEL_INSTALL)
    set_target_properties(keel_${name} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()

  list(TRANSFORM KEEL_TARGETS PREPEND keel_ OUTPUT_VARIABLE back_ends)
  foreach(part IN LISTS modules back_ends)
    target_sources(keel_${name} PRIVATE $<TARGET_OBJECTS:${part}>)
  endforeach()
  target_include_directories(keel_${name} INTERFACE
    $<BUILD_INTERFACE:$<TARGET_PROPERTY:keel_modules,INTERFACE_INCLUDE_DIRECTORIES>>)
  target_link_libraries(keel_${name} PUBLIC keel_ffi PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endfunction()

add_library(keel_modules INTERFACE)
target_link_libraries(keel_modules INTERFACE ${modules})

keel_whole_library(STATIC)
if(KEEL_SHARED OR BUILD_SHARED_LIBS)
  keel_whole_library(SHARED)
  # Until 1.0, each minor version may change the public records.
  set_target_properties(keel_shared PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # A host.cmake adds any name by which the system calls Keel.
  set(exports keel_* ${KEEL_HOST_EXPORTS})
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: @exports@; local: *; };\n")
  target_link_options(keel_shared PRIVATE LINKER:--no-undefined,-Bsymbolic-functions
                      LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
endif()

set(installed Keel::static)
set(built keel_modules)
if(BUILD_SHARED_LIBS)
  set(installed Keel::shared)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set(built keel_shared)
  endif()
endif()
add_library(keel_all INTERFACE)
add_library(Keel::keel ALIAS keel_all)
set_target_properties(keel_all PROPERTIES EXPORT_NAME keel)
target_link_libraries(keel_all INTERFACE $<BUILD_INTERFACE:${built}> $<INSTALL_INTERFACE:${installed}>)
