# keel-bench. It is C but for the sides of Boost and of asmjit, whose code here is for x86-64.
enable_language(CXX)
find_package(asmjit REQUIRED)
# Static, so that its switches are called directly.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS context)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_executable(keel-bench ${sources})
target_link_libraries(keel-bench PRIVATE Keel::keel Keel::unicorn asmjit::asmjit Boost::context m)
target_compile_definitions(keel-bench PRIVATE
  KEEL_START="$<TARGET_FILE:keel-bench-start>"
  KEEL_RESTORE="$<TARGET_FILE:keel-bench-restore>"
  KEEL_EMPTY="$<TARGET_FILE:keel-bench-empty>"
  KEEL_EMPTY_STATIC="$<TARGET_FILE:keel-bench-empty-static>"
  KEEL_WASM="$<TARGET_FILE:keel-wasm>"
  KEEL_SCHEME="$<TARGET_FILE:keel-scheme>"
  SCHEME_BENCHMARKS="${PROJECT_SOURCE_DIR}/examples/scheme/benchmarks"
  PROGRAMS="${PROJECT_BINARY_DIR}/programs"
  V8_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/v8.mjs")
add_dependencies(keel-bench keel-bench-start keel-bench-restore keel-bench-empty keel-scheme
                 keel-bench-empty-static keel-wasm programs)

add_executable(keel-bench-start start/main.c)
target_link_libraries(keel-bench-start PRIVATE keel_loader)

add_executable(keel-bench-restore start/restore.c)
target_link_libraries(keel-bench-restore PRIVATE keel_loader keel_codegen)

add_executable(keel-bench-empty start/empty.c)

# keel-scheme is static where it can be.
add_executable(keel-bench-empty-static start/empty.c)
target_link_options(keel-bench-empty-static PRIVATE $<$<NOT:$<BOOL:${KEEL_SANITIZE}>>:-static>)

add_executable(keel-bench-tiny start/tiny.c)
target_link_libraries(keel-bench-tiny PRIVATE keel_targets)
target_link_options(keel-bench-tiny PRIVATE $<$<NOT:$<BOOL:${KEEL_SANITIZE}>>:-static>)
add_dependencies(keel-bench keel-bench-tiny keel)
target_compile_definitions(keel-bench PRIVATE
  KEEL_TINY="$<TARGET_FILE:keel-bench-tiny>"
  KEEL_PROGRAM="$<TARGET_FILE:keel>"
  INTERP_BENCHMARKS="${CMAKE_CURRENT_SOURCE_DIR}/interp")
