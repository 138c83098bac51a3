# What the C compiler must be told when it builds Keel for this machine. Not every one makes unwind
# tables unasked, and backtraces pass through Keel's own functions.
add_compile_options(-funwind-tables)
add_link_options(-funwind-tables)
