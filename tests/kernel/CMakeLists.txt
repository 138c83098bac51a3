# One test that boots a real kernel and runs on it all that keel_on_kernel has listed.
set(nobody 65534)

add_executable(keel-init init.c)
target_compile_definitions(keel-init PRIVATE TEST_USER=${nobody})

get_property(jobs GLOBAL PROPERTY KEEL_KERNEL_JOBS)
file(GENERATE OUTPUT jobs CONTENT "${jobs}")

add_test(NAME linux-kernel
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/boot.sh ${KEEL_SYSROOT} ${PROJECT_SOURCE_DIR}
          ${PROJECT_BINARY_DIR} ${CMAKE_STRIP} ${nobody} ${KEEL_CONSOLE} ${KEEL_BOARD})
# It is the longest, so it starts first and the others run beside it.
set_tests_properties(linux-kernel PROPERTIES COST 1000)
