rvx_compiler_stage(rvx_pipeline budgets.cpp compilation.cpp emulator.cpp jobs.cpp pipeline.cpp registry.cpp)
target_link_libraries(rvx_pipeline PUBLIC rvx_check rvx_codegen rvx_compiler_fusion rvx_frontend rvx_lower rvx_optimize
                      rvx_vectorize)
