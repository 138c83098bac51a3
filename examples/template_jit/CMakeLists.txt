add_executable(template-jit caches.c compile.c main.c objects.c program.c vm.c)
target_link_libraries(template-jit PRIVATE Keel::keel)
add_test(NAME example-template-jit COMMAND template-jit)
if(NOT KEEL_HOST_TARGET)
  # It makes machine code, which takes a port.
  set_tests_properties(example-template-jit PROPERTIES DISABLED TRUE)
endif()
