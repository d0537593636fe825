# An ordinary Kokkos project:  cmake -S . -B build -DCMAKE_CXX_COMPILER=<prefix>/bin/rvx-c++
cmake_minimum_required(VERSION 3.16)
project(kokkos-examples LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Kokkos REQUIRED)
if(Kokkos_INCLUDE_DIRS) # the target of Debian's package names a folder that does not exist
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()

enable_testing()
foreach(example yax mirror stencil scan team_matvec conjugate_gradients)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Kokkos::kokkos)
  add_test(NAME ${example} COMMAND ${example})
endforeach()
