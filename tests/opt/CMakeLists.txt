# The kit and the random programs run the tier on every target. These look at what it makes.
if(CMAKE_CROSSCOMPILING OR NOT KEEL_HOST_TARGET)
  return()
endif()

keel_test(test-opt keel_runner)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies tsan-tests test-opt)
