rvx_compiler_stage(rvx_summary open_kernel.cpp summary.cpp sweep.cpp terms.cpp)
target_link_libraries(rvx_summary PUBLIC rvx_frontend rvx_backend)
