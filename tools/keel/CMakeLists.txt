# What runs a .kir file's code. The random programs of tests/fuzz use it too.
add_library(keel_runner STATIC collector.c host.c listing.c runner.c)
target_include_directories(keel_runner PUBLIC .)
target_link_libraries(keel_runner PUBLIC Keel::keel Keel::unicorn)

add_executable(keel asm.c image.c imm.c imm_emitted.c load.c main.c options.c
                    print.c probe.c run.c targets.c test.c)
target_link_libraries(keel PRIVATE keel_runner)

keel_gather_from_ports(keel imm_text.c keel_load_speller spell_load)
