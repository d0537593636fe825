add_library(rvx_compiler STATIC binary.cpp cache.cpp compiler.cpp fusion_records.cpp native.cpp spirv.cpp trimming.cpp
            workers.cpp)
target_link_libraries(rvx_compiler PUBLIC rvx_compiler_types PRIVATE rvx_compiler_wire nlohmann_json::nlohmann_json)
rvx_own_code(rvx_compiler)
