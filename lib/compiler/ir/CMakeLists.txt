rvx_compiler_stage(rvx_ir calls.cpp estimates.cpp flow.cpp machine.cpp primitives.cpp reach.cpp uniformity.cpp waiting.cpp)
