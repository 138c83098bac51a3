keel_test(test-code keel_targets keel_ctx)
# Hand-made objects need the layout of the side tables.
target_include_directories(test-code PRIVATE ${PROJECT_SOURCE_DIR}/codegen)
