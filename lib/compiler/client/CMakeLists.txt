add_library(rvx_compiler STATIC binary.cpp cache.cpp compiler.cpp fusion_records.cpp spirv.cpp workers.cpp)
target_link_libraries(rvx_compiler PUBLIC rvx_compiler_types PRIVATE rvx_compiler_wire)
rvx_own_code(rvx_compiler)
