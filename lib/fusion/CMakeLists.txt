rvx_library(rvx_fusion dependences.cpp failure.cpp footprint.cpp planner.cpp recipes.cpp scope.cpp)
target_link_libraries(rvx_fusion PUBLIC rvx_support)
