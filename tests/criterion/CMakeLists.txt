# Criterion on the host. It cannot start its workers under qemu-user, and Debian builds it for few
# architectures, so a cross build has a stand-in. So does ThreadSanitizer, which its runner crashes.
if(CMAKE_CROSSCOMPILING OR KEEL_SANITIZE MATCHES thread)
  add_library(keel_criterion STATIC runner.c)
  target_include_directories(keel_criterion PRIVATE include)
  target_include_directories(keel_criterion SYSTEM INTERFACE include)
else()
  pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET GLOBAL criterion)
  add_library(keel_criterion OBJECT early_exit.c)
  target_link_libraries(keel_criterion PUBLIC PkgConfig::CRITERION)
endif()
