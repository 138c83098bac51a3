# Every allocation and system call, failed in turn: see support/failing.h. Nothing here depends on
# the machine, and ThreadSanitizer cannot follow the forks.
if(CMAKE_CROSSCOMPILING OR KEEL_SANITIZE MATCHES thread)
  return()
endif()

# As keel_test, with the harness in front of the C library.
function(keel_failure_test name)
  keel_test(${name} ${ARGN} keel_failing keel_failing_calls)
endfunction()

keel_add_folders(${CMAKE_CURRENT_SOURCE_DIR})
