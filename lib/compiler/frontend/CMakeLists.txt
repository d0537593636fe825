find_library(RVX_CLANG_LIBRARY clang-cpp HINTS "${RVX_LLVM_PREFIX}/lib" NO_DEFAULT_PATH)
rvx_require(RVX_CLANG_LIBRARY libclang-cpp22-dev)
find_path(RVX_CLANG_API clang/Frontend/CompilerInstance.h HINTS "${RVX_LLVM_PREFIX}/include" NO_DEFAULT_PATH)
rvx_require(RVX_CLANG_API libclang-22-dev)
find_path(RVX_SPIRV_HEADERS spirv/unified1/spirv.hpp11)
rvx_require(RVX_SPIRV_HEADERS spirv-headers)

rvx_compiler_stage(rvx_frontend builtin_names.cpp c_builtins.cpp clang.cpp clang_output.cpp
                   constant_arguments.cpp device_builtins.cpp executable.cpp
                   file_tracker.cpp foreign.cpp frontend.cpp kernel_info.cpp modules.cpp options.cpp source.cpp
                   source_text.cpp spirv.cpp spirv_calls.cpp spirv_constants.cpp spirv_rewrite.cpp unusual.cpp)
target_link_libraries(rvx_frontend PUBLIC rvx_lower rvx_compiler_wire PRIVATE "${RVX_CLANG_LIBRARY}")

# Clang's header for OpenCL C, and the freestanding ones for a device's built-ins in C.
set(clang_headers "${RVX_LLVM_PREFIX}/lib/clang/22/include")
file(GLOB headers "${clang_headers}/opencl-c-base.h" "${clang_headers}/std*.h" "${clang_headers}/__std*.h"
     "${clang_headers}/float.h" "${clang_headers}/__float_*.h" "${clang_headers}/limits.h"
     "${clang_headers}/riscv_*.h")
file(COPY ${headers} DESTINATION "${RVX_SHARE_DIR}/clang")
install(DIRECTORY "${RVX_SHARE_DIR}/clang" DESTINATION share/pocl-rvx)
