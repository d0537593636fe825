find_library(RVX_LLD_ELF lldELF HINTS "${RVX_LLVM_PREFIX}/lib")
find_library(RVX_LLD_COMMON lldCommon HINTS "${RVX_LLVM_PREFIX}/lib")
rvx_require(RVX_LLD_ELF liblld-19-dev)
find_library(RVX_ZLIB z)
rvx_require(RVX_ZLIB zlib1g-dev)
find_library(RVX_ZSTD zstd)
rvx_require(RVX_ZSTD libzstd-dev)

rvx_compiler_stage(rvx_backend aliasing.cpp codegen.cpp device_calls.cpp elf.cpp generate.cpp machine.cpp optimizer.cpp
                   own_order.cpp vectorizer_seam.cpp)
target_link_libraries(rvx_backend PUBLIC rvx_check rvx_workgroup "${RVX_LLD_ELF}" "${RVX_LLD_COMMON}" "${RVX_ZLIB}"
                      "${RVX_ZSTD}" Threads::Threads)
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/../vectorize/CMakeLists.txt")
  target_link_libraries(rvx_backend PUBLIC rvx_vectorize)
  set_source_files_properties(vectorizer_seam.cpp PROPERTIES COMPILE_DEFINITIONS RVX_HAS_VECTORIZER)
endif()
