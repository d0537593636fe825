rvx_compiler_stage(rvx_optimize aliasing.cpp lines.cpp optimizer.cpp program_order.cpp recurrences.cpp specialize.cpp)
target_link_libraries(rvx_optimize PUBLIC rvx_workgroup PRIVATE rvx_kernel_host)
