rvx_compiler_stage(rvx_compiler_fusion arithmetic.cpp merge.cpp open_kernel.cpp summary.cpp sweep.cpp terms.cpp)
target_link_libraries(rvx_compiler_fusion PUBLIC rvx_frontend rvx_pipeline)
