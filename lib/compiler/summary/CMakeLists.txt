rvx_compiler_stage(rvx_summary summary.cpp sweep.cpp terms.cpp)
target_link_libraries(rvx_summary PUBLIC rvx_frontend rvx_backend)
