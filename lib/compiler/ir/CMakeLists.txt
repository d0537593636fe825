rvx_compiler_stage(rvx_ir calls.cpp device_builtins.cpp estimates.cpp flow.cpp large_code.cpp machine.cpp
                   primitives.cpp reach.cpp retry.cpp uniformity.cpp waiting.cpp)
