# Builds for @name@. Cross.cmake explains each setting.
set(CMAKE_SYSTEM_PROCESSOR @name@)
set(KEEL_TRIPLET @triplet@)
@if other-compiler@
set(KEEL_COMPILER "@other-compiler@")
@end@
@if compiler-options@
set(CMAKE_C_FLAGS_INIT "@compiler-options@")
set(CMAKE_ASM_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
@end@
set(KEEL_DEBIAN_ARCH @debian-arch@)
set(CMAKE_CROSSCOMPILING_EMULATOR @emulator@)
@if outside@
set(KEEL_SYSROOT ${CMAKE_CURRENT_LIST_DIR}/sysroot CACHE PATH "Has the machine's usr/lib/pkgconfig")

include(${CMAKE_CURRENT_LIST_DIR}/Cross.cmake)
@else@
@if !released@
set(KEEL_FROM_SOURCE TRUE)
@end@

include(${CMAKE_CURRENT_LIST_DIR}/../Cross.cmake)
@end@
