rvx_compiler_stage(rvx_optimize aliasing.cpp lines.cpp loop_guards.cpp memory_traffic.cpp optimizer.cpp
                   program_order.cpp recurrences.cpp scopes.cpp specialize.cpp)
target_link_libraries(rvx_optimize PUBLIC rvx_workgroup PRIVATE rvx_kernel_host)
