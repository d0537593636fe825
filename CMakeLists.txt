cmake_minimum_required(VERSION 3.25)

include(cmake/compilers.cmake)
project(pocl-rvx VERSION 0.1.0 DESCRIPTION "OpenCL 3.0 for RISC-V accelerators, built on PoCL" LANGUAGES C CXX)

option(RVX_BUILD_TESTS "Build the tests" ON)
set(RVX_SANITIZE "" CACHE STRING "Sanitizers for our host code, as -fsanitize= takes them")
set(RVX_COVERAGE "" CACHE STRING "Targets that count the branches they take, for scripts/coverage")

include(cmake/conventions.cmake)
include(cmake/dependencies.cmake)
include(toolchain/pocl.cmake)
enable_testing()

foreach(part lib/support tools/cost-tables lib/description lib/qemu protocol firmware kmd lib/kernel lib/compiler lib/fusion
        lib/CL/devices/rvx lib/offload lib/kokkos tools/qemu-plugin tools/rvx tools/rvx-c++ tools/gdb lib/export examples bench)
  add_subdirectory(${part})
endforeach()
include(cmake/install.cmake)
if(RVX_BUILD_TESTS)
  add_subdirectory(tests)
endif()
