add_library(rvx_protocol INTERFACE)
target_include_directories(rvx_protocol INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
