add_subdirectory(encoding)
