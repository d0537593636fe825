add_library(rvx_kmd_agent STATIC backend.cpp buffer.cpp connection.cpp device.cpp launches.cpp window.cpp)
target_include_directories(rvx_kmd_agent PUBLIC include)
target_link_libraries(rvx_kmd_agent PRIVATE rvx_kmd_common rvx_protocol rvx_qemu)
rvx_own_code(rvx_kmd_agent)

add_subdirectory(program)
