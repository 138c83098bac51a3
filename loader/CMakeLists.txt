keel_module(keel_loader)
target_link_libraries(keel_loader PUBLIC keel_core)
