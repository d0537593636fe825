rvx_compiler_stage(rvx_merge arithmetic.cpp merge.cpp)
target_link_libraries(rvx_merge PUBLIC rvx_summary)
