rvx_compiler_stage(rvx_check accesses.cpp bounds.cpp objects.cpp probe.cpp races.cpp)
target_link_libraries(rvx_check PUBLIC rvx_workgroup PRIVATE rvx_kernel_host)
