find_library(RVX_LLD_ELF lldELF HINTS "${RVX_LLVM_PREFIX}/lib")
find_library(RVX_LLD_COMMON lldCommon HINTS "${RVX_LLVM_PREFIX}/lib")
rvx_require(RVX_LLD_ELF liblld-22-dev)
find_library(RVX_ZLIB z)
rvx_require(RVX_ZLIB zlib1g-dev)
find_library(RVX_ZSTD zstd)
rvx_require(RVX_ZSTD libzstd-dev)

# Not a stage like the others. Its search is worth optimising, and the layout of LLVM's ScheduleDAG depends on NDEBUG,
# which the packages of LLVM are built with.
add_library(rvx_reschedule STATIC issue_order.cpp reschedule.cpp)
target_include_directories(rvx_reschedule PUBLIC "${PROJECT_SOURCE_DIR}/lib/compiler")
target_link_libraries(rvx_reschedule PRIVATE rvx_llvm)
target_compile_options(rvx_reschedule PRIVATE -DNDEBUG -O2)
rvx_own_code(rvx_reschedule)

rvx_compiler_stage(rvx_codegen codegen.cpp device_calls.cpp disassemble.cpp elf.cpp legalize.cpp source_files.cpp
                   stack.cpp)
target_link_libraries(rvx_codegen PUBLIC rvx_ir PRIVATE rvx_reschedule "${RVX_LLD_ELF}" "${RVX_LLD_COMMON}" "${RVX_ZLIB}"
                      "${RVX_ZSTD}" Threads::Threads)
