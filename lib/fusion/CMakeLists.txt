rvx_library(rvx_fusion dependences.cpp failure.cpp footprint.cpp planner.cpp recipes.cpp scope.cpp)

# The compiler writes summaries and reads recipes.
target_include_directories(rvx_compiler_types INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
