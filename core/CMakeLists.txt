keel_module(keel_core)
target_sources(keel_core PRIVATE ${KEEL_HOST_SOURCES})
target_link_libraries(keel_core PUBLIC Threads::Threads)
