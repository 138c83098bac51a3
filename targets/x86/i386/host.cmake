# The x87 would round the interpreter's results twice.
add_compile_options(-msse2 -mfpmath=sse)
