find_path(RVX_XXHASH_INCLUDE xxhash.h)
rvx_require(RVX_XXHASH_INCLUDE libxxhash-dev)

add_library(rvx_compiler_wire STATIC channel.cpp digest.cpp language.cpp)
target_include_directories(rvx_compiler_wire PUBLIC "${PROJECT_SOURCE_DIR}/lib/compiler")
target_link_libraries(rvx_compiler_wire PUBLIC rvx_compiler_types)
rvx_own_code(rvx_compiler_wire)
