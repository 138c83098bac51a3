keel_module(keel_ctx)
target_link_libraries(keel_ctx PUBLIC keel_core)
