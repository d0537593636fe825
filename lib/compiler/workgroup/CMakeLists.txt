rvx_compiler_stage(rvx_primitives flow.cpp primitives.cpp waiting.cpp)

rvx_compiler_stage(rvx_workgroup barriers.cpp builtins.cpp collectives.cpp convergence.cpp debug_variables.cpp
                   inlining.cpp item_function.cpp locals.cpp progress.cpp regions.cpp sub_groups.cpp uniformity.cpp
                   work_item.cpp)
target_link_libraries(rvx_workgroup PUBLIC rvx_primitives rvx_check_report)
