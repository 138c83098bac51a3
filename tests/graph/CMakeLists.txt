keel_test(test-graph keel_loader)

# It shares the support of the loader's tests.
foreach(name support sample kernel forge)
  target_sources(test-graph PRIVATE ../loader/${name}.c)
endforeach()
target_include_directories(test-graph PRIVATE ../loader ${PROJECT_SOURCE_DIR}/loader)
target_link_options(test-graph PRIVATE $<TARGET_PROPERTY:test-loader,LINK_OPTIONS>)
if(NOT CMAKE_CROSSCOMPILING AND NOT KEEL_SANITIZE)
  target_compile_definitions(test-graph PRIVATE FULL_SIZE)
  add_subdirectory(limits)
endif()
