rvx_compiler_stage(rvx_ir calls.cpp flow.cpp machine.cpp primitives.cpp reach.cpp retry.cpp uniformity.cpp waiting.cpp)
