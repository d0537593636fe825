rvx_compiler_stage(rvx_ir calls.cpp flow.cpp machine.cpp primitives.cpp reach.cpp waiting.cpp)
