rvx_cxx_files(include)

add_custom_command(OUTPUT "${RVX_CXX_SHARE_DIR}/c_library.bc" DEPENDS device/c_library.cpp image.h VERBATIM
  COMMAND "${RVX_CLANGXX}" --target=riscv64-linux-gnu -march=rv64gc -mabi=lp64d -std=c++20 -O2 -ffreestanding -nostdlibinc
          -fsigned-char -fno-exceptions -fno-vectorize -fno-unroll-loops -Xclang -fconvergent-functions
          -Wall -Wextra -Werror -emit-llvm -I "${CMAKE_CURRENT_SOURCE_DIR}"
          -c "${CMAKE_CURRENT_SOURCE_DIR}/device/c_library.cpp" -o "${RVX_CXX_SHARE_DIR}/c_library.bc")
add_custom_target(rvx_offload_c_library ALL DEPENDS "${RVX_CXX_SHARE_DIR}/c_library.bc")

add_library(rvx-offload SHARED runtime/kernel.cpp runtime/memory.cpp runtime/platform.cpp runtime/session.cpp)
rvx_own_code(rvx-offload)
target_include_directories(rvx-offload PUBLIC include PRIVATE .)
target_link_libraries(rvx-offload PRIVATE rvx_support rvx_cl_headers)
target_link_options(rvx-offload PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
set_target_properties(rvx-offload PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${RVX_PRIVATE_LIB_DIR}")

add_library(rvx_offload_embed STATIC embed/embed.cpp embed/imports.cpp embed/kernel.cpp embed/library.cpp
            embed/lines.cpp embed/refuse.cpp embed/simplify.cpp embed/sites.cpp embed/vector_lanes.cpp
            embed/inline.cpp embed/lock_free.cpp)
rvx_own_code(rvx_offload_embed)
target_include_directories(rvx_offload_embed PUBLIC .)
target_link_libraries(rvx_offload_embed PUBLIC rvx_support rvx_llvm)
# The time goes in LLVM's library, and its headers take long to optimise.
target_compile_options(rvx_offload_embed PRIVATE -O0)

install(TARGETS rvx-offload LIBRARY DESTINATION lib/pocl-rvx)
install(DIRECTORY "${RVX_CXX_SHARE_DIR}" DESTINATION share/pocl-rvx)
