if(NOT TARGET keel-scheme OR NOT KEEL_HOST_TARGET)
  return()
endif()

# Each command again, with the wrappers in front of the C library.
foreach(language scheme wasm)
  get_target_property(folder keel-${language} SOURCE_DIR)
  get_target_property(sources keel-${language} SOURCES)
  get_target_property(libraries keel-${language} LINK_LIBRARIES)
  list(TRANSFORM sources PREPEND ${folder}/)
  add_executable(failing-${language} driver.c ${sources})
  target_include_directories(failing-${language} PRIVATE ../support)
  target_link_libraries(failing-${language} PRIVATE ${libraries} keel_failing_calls)
  add_test(NAME failures-of-keel-${language}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh ${language}
                   $<TARGET_FILE:failing-${language}>)
  if(KEEL_SANITIZE) # each process takes far longer to start
    set_tests_properties(failures-of-keel-${language} PROPERTIES ENVIRONMENT KEEL_STRIDE=3)
  endif()
endforeach()
