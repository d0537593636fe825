rvx_compiler_stage(rvx_ir calls.cpp flow.cpp primitives.cpp reach.cpp waiting.cpp)
