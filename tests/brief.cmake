# What a brief run of a cross target leaves out, so that the whole matrix fits a small machine: most
# random programs, the long tests of C that the host runs too, and the slowest ways through the
# target's own code. A host with no port only has fewer random programs.
option(KEEL_BRIEF "Run a cross target's shorter list of tests" OFF)

set(KEEL_SEEDS 1000)
set(KEEL_DIGEST_SEEDS 300)
set(KEEL_LONG_ON_KERNEL "^$")
set(KEEL_USER_FILTER "*")
set(long_tests "$")

if(KEEL_BRIEF)
  set(KEEL_DIGEST_SEEDS 30)
  set(KEEL_SEEDS 100)
endif()
if(KEEL_BRIEF AND KEEL_HOST_TARGET)
  set(KEEL_LONG_ON_KERNEL "^(keel-fuzz|test-(ctx-.*|graph|text|wasm))$")
  set(long_tests test-bad-input test-text test-wasm "program-.*-interp" "program-.*-snapshot-fast"
                 "wasm-spec-interp.*" wasm-spec-fast-plain)
  if(CMAKE_SIZEOF_VOID_P EQUAL 8)
    # Guard regions are slow to emulate. The suite still runs with checks, and the scripts with both.
    list(APPEND long_tests wasm-spec-fast wasm-spec-opt)
  endif()
  if(KEEL_HOST_TARGET MATCHES sparc)
    # Its emulator is five times slower than the others, so the sweeps go too.
    list(JOIN KEEL_SWEEPS "|" sweeps)
    set(KEEL_USER_FILTER "!(${sweeps})")
  endif()
endif()

# For ctest's --exclude-regex.
list(JOIN long_tests "|" long_tests)
file(WRITE ${PROJECT_BINARY_DIR}/left-out.txt "^(${long_tests})$")
