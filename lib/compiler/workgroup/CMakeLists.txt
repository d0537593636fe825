rvx_compiler_stage(rvx_workgroup barriers.cpp builtins.cpp collectives.cpp convergence.cpp debug_variables.cpp
                   deferred_calls.cpp inlining.cpp item_function.cpp locals.cpp print_uniformity.cpp progress.cpp regions.cpp report.cpp sub_groups.cpp
                   uniformity.cpp work_item.cpp)
target_link_libraries(rvx_workgroup PUBLIC rvx_ir)
