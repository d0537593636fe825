find_library(RVX_LLD_ELF lldELF HINTS "${RVX_LLVM_PREFIX}/lib")
find_library(RVX_LLD_COMMON lldCommon HINTS "${RVX_LLVM_PREFIX}/lib")
rvx_require(RVX_LLD_ELF liblld-22-dev)
find_library(RVX_ZLIB z)
rvx_require(RVX_ZLIB zlib1g-dev)
find_library(RVX_ZSTD zstd)
rvx_require(RVX_ZSTD libzstd-dev)

rvx_compiler_stage(rvx_codegen codegen.cpp device_calls.cpp disassemble.cpp elf.cpp legalize.cpp source_files.cpp
                   stack.cpp)
target_link_libraries(rvx_codegen PUBLIC rvx_ir PRIVATE "${RVX_LLD_ELF}" "${RVX_LLD_COMMON}" "${RVX_ZLIB}" "${RVX_ZSTD}"
                      Threads::Threads)
