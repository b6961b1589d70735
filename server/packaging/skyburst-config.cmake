# For find_package(skyburst), which defines the target skyburst::skyburst.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/skyburst-targets.cmake)
