rvx_compiler_stage(rvx_optimize aliasing.cpp optimizer.cpp own_order.cpp)
target_link_libraries(rvx_optimize PUBLIC rvx_codegen rvx_workgroup rvx_vectorize)
