cmake_minimum_required(VERSION 3.16)
project(kokkos-tests LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Kokkos REQUIRED)
find_package(GTest REQUIRED)
add_compile_options(-Wall -Wextra -Werror)
link_libraries(Kokkos::kokkos)

add_executable(scenarios scenarios.cpp)
add_executable(features lanes.cpp ranges.cpp teams.cpp)
add_executable(libraries libraries.cpp)
target_link_libraries(features PRIVATE GTest::gtest_main)
target_link_libraries(libraries PRIVATE GTest::gtest_main)
