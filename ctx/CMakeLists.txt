keel_module(keel_ctx)
target_sources(keel_ctx PRIVATE ${KEEL_HOST_DIR}/switch.c ${KEEL_HOST_DIR}/switch_stubs.S)
target_link_libraries(keel_ctx PUBLIC keel_core)

# The inline switch is public, and the rest of the host's folder is not.
configure_file(${KEEL_HOST_DIR}/switch.h include/keel/host_switch.h COPYONLY)
target_include_directories(keel_ctx PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
