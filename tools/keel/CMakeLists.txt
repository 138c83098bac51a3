# What runs a .kir file's code. The random programs of tests/fuzz use it too.
add_library(keel_runner STATIC host.c runner.c)
target_include_directories(keel_runner PUBLIC .)
target_link_libraries(keel_runner PUBLIC Keel::keel)

add_executable(keel asm.c disassembler.c imm.c imm_text.c load.c main.c options.c print.c run.c
                    probe.c targets.c test.c)
target_link_libraries(keel PRIVATE keel_runner)

pkg_check_modules(CAPSTONE IMPORTED_TARGET capstone)
target_compile_definitions(keel PRIVATE HAVE_CAPSTONE=$<BOOL:${CAPSTONE_FOUND}>)
if(CAPSTONE_FOUND)
  target_link_libraries(keel PRIVATE PkgConfig::CAPSTONE)
endif()
