keel_test(test-subprims Keel::keel)

# It shares the support of the loader's tests.
foreach(name support sample kernel forge)
  target_sources(test-subprims PRIVATE ../loader/${name}.c)
endforeach()
target_include_directories(test-subprims PRIVATE ../loader ${PROJECT_SOURCE_DIR}/loader)
target_link_options(test-subprims PRIVATE $<TARGET_PROPERTY:test-loader,LINK_OPTIONS>)

if(NOT CMAKE_CROSSCOMPILING)
  find_program(KEEL_ARM_OBJDUMP arm-linux-gnueabihf-objdump REQUIRED)
  target_compile_definitions(test-subprims PRIVATE ARM_OBJDUMP="${KEEL_ARM_OBJDUMP}")
endif()
