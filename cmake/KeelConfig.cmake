# find_package(Keel) reads this. docs/installing.md lists the targets that it defines.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/KeelTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Port.cmake)
