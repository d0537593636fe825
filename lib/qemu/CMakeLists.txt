rvx_library(rvx_qemu command.cpp program.cpp)
target_link_libraries(rvx_qemu PUBLIC rvx_description)
