# Keel as a VM's project meets it: installed, packaged, and as a subproject.
if(NOT TARGET keel_shared OR BUILD_SHARED_LIBS OR NOT KEEL_HOST_TARGET)
  return()
endif()

foreach(script package prefix sizes symbols)
  add_test(NAME install/${script}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${PROJECT_BINARY_DIR})
  # Installing writes its manifest in the build's folder.
  set_tests_properties(install/${script} PROPERTIES RESOURCE_LOCK install)
endforeach()

set(others ${KEEL_TARGETS})
list(REMOVE_ITEM others ${KEEL_HOST_TARGET})
add_test(NAME install/subproject
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/subproject.sh ${KEEL_HOST_TARGET} ${others})
