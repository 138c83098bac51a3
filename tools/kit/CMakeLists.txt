include(Kit.cmake)
set(cases ${PROJECT_SOURCE_DIR}/tests/conformance)
keel_make_kit(${CMAKE_CURRENT_SOURCE_DIR} ${cases} keel_runner)
# Of the cross builds, only `port-wizard check` asks for it.
if(CMAKE_CROSSCOMPILING)
  set_target_properties(keel_kit keel-kit PROPERTIES EXCLUDE_FROM_ALL TRUE)
endif()

if(KEEL_INSTALL)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Keel)
  file(GLOB sources *.[ch] ../keel/collector.[ch] ../keel/host*.[ch] ../keel/listing.[ch]
                    ../keel/runner.[ch])
  install(FILES Kit.cmake DESTINATION ${package_folder})
  install(FILES ${sources} DESTINATION ${package_folder}/kit)
  install(DIRECTORY ${cases}/ DESTINATION ${package_folder}/kit/cases
          FILES_MATCHING PATTERN *.kir PATTERN generator EXCLUDE)
endif()
