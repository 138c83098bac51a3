keel_module(keel_core)
target_sources(keel_core PRIVATE ${KEEL_HOST_SOURCES})
target_link_libraries(keel_core PUBLIC Threads::Threads)
set_source_files_properties(signals.c PROPERTIES COMPILE_OPTIONS "${KEEL_SIGNAL_HANDLER_OPTIONS}")
