set(kernel_dir "${CMAKE_CURRENT_BINARY_DIR}/kernels")
file(MAKE_DIRECTORY "${kernel_dir}")
add_custom_target(kmd_test_modules)

function(test_module name source)
  add_custom_command(
    OUTPUT "${kernel_dir}/${name}.so"
    COMMAND "${RVX_CLANG}" --target=riscv64-linux-gnu -march=rv64ima -mabi=lp64 -O2 -fPIC -ffreestanding -nostdlib -shared
            -fuse-ld=lld-19 -Wall -Werror -I "${PROJECT_SOURCE_DIR}/protocol" ${ARGN}
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}" -o "${kernel_dir}/${name}.so"
    DEPENDS kernels/${source} "${PROJECT_SOURCE_DIR}/protocol/rvx_protocol.h"
    VERBATIM)
  target_sources(kmd_test_modules PRIVATE "${kernel_dir}/${name}.so")
endfunction()
test_module(kernels kernels.c)
test_module(other_kernels kernels.c -DANSWER=43)
test_module(undefined undefined.c)
test_module(costs costs.S)

add_library(kmd_harness INTERFACE)
target_include_directories(kmd_harness INTERFACE .)
target_compile_definitions(kmd_harness INTERFACE RVX_KERNEL_DIR="${kernel_dir}")
target_link_libraries(kmd_harness INTERFACE rvx_kmd Threads::Threads)
add_dependencies(kmd_harness kmd_test_modules)

rvx_test(kmd_suite SOURCES fault_test.cpp launch_test.cpp memory_test.cpp LIBRARIES kmd_harness)
rvx_test(kmd_counters SOURCES counter_test.cpp LIBRARIES kmd_harness)
set_property(TEST kmd_counters APPEND PROPERTY ENVIRONMENT RVX_PROFILE=on)
