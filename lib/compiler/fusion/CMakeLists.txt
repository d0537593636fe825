rvx_compiler_stage(rvx_compiler_fusion arithmetic.cpp merge.cpp print_summary.cpp straighten.cpp summary.cpp
                   sweep.cpp terms.cpp)
target_link_libraries(rvx_compiler_fusion PUBLIC rvx_workgroup)
