set(kernel_dir "${RVX_SHARE_DIR}/kmd-suite")
file(MAKE_DIRECTORY "${kernel_dir}")
add_custom_target(kmd_test_modules)

function(test_module name source)
  add_custom_command(
    OUTPUT "${kernel_dir}/${name}.so"
    COMMAND "${RVX_CLANG}" --target=riscv64-linux-gnu -march=rv64ima -mabi=lp64 -O2 -fPIC -ffreestanding -nostdlib -shared
            -fuse-ld=lld-22 -Wall -Werror -I "${PROJECT_SOURCE_DIR}/protocol" ${ARGN}
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}" -o "${kernel_dir}/${name}.so"
    DEPENDS kernels/${source} "${PROJECT_SOURCE_DIR}/protocol/rvx_protocol.h"
    VERBATIM)
  target_sources(kmd_test_modules PRIVATE "${kernel_dir}/${name}.so")
  install(FILES "${kernel_dir}/${name}.so" DESTINATION share/pocl-rvx/kmd-suite)
endfunction()
test_module(kernels kernels.c)
test_module(other_kernels kernels.c -DANSWER=43)
test_module(every_hart kernels.c -DON_EVERY_HART)
test_module(undefined undefined.c)
test_module(costs costs.S)

add_library(kmd_harness INTERFACE)
target_include_directories(kmd_harness INTERFACE .)
target_link_libraries(kmd_harness INTERFACE rvx_kmd rvx_support Threads::Threads)
add_dependencies(kmd_harness kmd_test_modules)

rvx_test(kmd_suite SOURCES device_test.cpp fault_test.cpp launch_test.cpp memory_test.cpp
         LIBRARIES kmd_harness rvx_description)
# Installed, so that whoever writes a backend can run it.
set_target_properties(kmd_suite PROPERTIES OUTPUT_NAME rvx-kmd-suite RUNTIME_OUTPUT_DIRECTORY "${RVX_BIN_DIR}")
install(TARGETS kmd_suite RUNTIME DESTINATION bin)

# The same suite on other devices. With two, it shares memory between them.
function(suite_on name)
  add_test(NAME kmd_suite_${name} COMMAND kmd_suite --gtest_brief=1 --gtest_filter=-Slow*)
  set_tests_properties(kmd_suite_${name} PROPERTIES TIMEOUT 900 WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/devices"
                       ENVIRONMENT "${RVX_TEST_ENVIRONMENT};${ARGN}")
endfunction()
suite_on(rv64gc RVX_DEVICE=rv64gc)
suite_on(rv64imafv RVX_DEVICE=rv64imafv)
suite_on(two_devices RVX_DEVICE=extended.toml,rv64gc)
suite_on(without_paging RVX_DEVICE=simple.toml)
suite_on(card RVX_DEVICE=card.toml)
suite_on(sv39 RVX_DEVICE=sv39.toml,rv64gc)
find_program(RVX_SYSTEM_QEMU qemu-system-riscv64)
if(RVX_SYSTEM_QEMU)
  suite_on(system_qemu RVX_DEVICE=rv64imafv,extended.toml "RVX_QEMU=${RVX_SYSTEM_QEMU}")
  suite_on(system_qemu_without_paging RVX_DEVICE=simple.toml "RVX_QEMU=${RVX_SYSTEM_QEMU}")
endif()

# A card zeroes each allocation itself, which makes a few tests of memory slow.
set_tests_properties(kmd_suite_card PROPERTIES LABELS full)
add_test(NAME kmd_suite_card_short COMMAND kmd_suite --gtest_brief=1 --gtest_filter=-Slow*:Memory.*Random*:Memory.*Runs)
set_tests_properties(kmd_suite_card_short PROPERTIES TIMEOUT 900 ENVIRONMENT
                     "${RVX_TEST_ENVIRONMENT};RVX_DEVICE=${CMAKE_CURRENT_SOURCE_DIR}/devices/card.toml")

rvx_test(kmd_descriptions SOURCES description_test.cpp LIBRARIES kmd_harness)
target_compile_definitions(kmd_descriptions PRIVATE RVX_EXAMPLE_DIR="${PROJECT_SOURCE_DIR}/examples")

# Sees only kmd.h as it was released. That copy is never edited.
add_executable(kmd_released released_program.c)
target_include_directories(kmd_released BEFORE PRIVATE released)
target_link_libraries(kmd_released PRIVATE $<LINK_ONLY:rvx_kmd>)
add_dependencies(kmd_released kmd_test_modules)
rvx_own_code(kmd_released)
add_test(NAME kmd_released COMMAND kmd_released "${kernel_dir}/kernels.so")
set_tests_properties(kmd_released PROPERTIES TIMEOUT 900 ENVIRONMENT "${RVX_TEST_ENVIRONMENT};RVX_PROFILE=on")

rvx_test(kmd_strict_qemu SOURCES strict_qemu_test.cpp LIBRARIES kmd_harness)
if(RVX_SYSTEM_QEMU)
  add_test(NAME kmd_strict_system_qemu COMMAND kmd_strict_qemu --gtest_brief=1 --gtest_filter=*Fills*)
  set_tests_properties(kmd_strict_system_qemu PROPERTIES TIMEOUT 900
                       ENVIRONMENT "${RVX_TEST_ENVIRONMENT};RVX_QEMU=${RVX_SYSTEM_QEMU}")
endif()

rvx_test(kmd_counters SOURCES counter_test.cpp LIBRARIES kmd_harness)
set_property(TEST kmd_counters APPEND PROPERTY ENVIRONMENT RVX_PROFILE=on)

rvx_test(kmd_parts SOURCES parts_test.cpp LIBRARIES rvx_kmd_ring)
target_compile_definitions(kmd_parts PRIVATE RVX_KERNEL_DIR="${kernel_dir}")
add_dependencies(kmd_parts kmd_test_modules)

foreach(program scenario measure)
  add_executable(kmd_${program} ${program}.cpp)
  target_link_libraries(kmd_${program} PRIVATE kmd_harness)
  rvx_own_code(kmd_${program})
endforeach()
rvx_python_test(kmd_process process_test.py)
rvx_python_test(kmd_attach attach_test.py)
rvx_python_test(kmd_firmware firmware_test.py)
rvx_python_test(kmd_real_cores real_cores_test.py)
foreach(shim arm_host uio)
  add_library(kmd_${shim}_shim MODULE ${shim}_shim.c)
  rvx_own_code(kmd_${shim}_shim)
endforeach()

add_library(kmd_faulty_backend MODULE faulty_backend.c)
target_link_libraries(kmd_faulty_backend PRIVATE rvx_kmd)
rvx_own_code(kmd_faulty_backend)
rvx_python_test(kmd_backend backend_test.py)
rvx_python_test(kmd_installed installed_test.py "${CMAKE_C_COMPILER}")

# Built by its test, since only that needs libFuzzer.
add_executable(kmd_elf_fuzzer EXCLUDE_FROM_ALL elf_fuzzer.cpp "${PROJECT_SOURCE_DIR}/kmd/common/elf_image.cpp")
target_include_directories(kmd_elf_fuzzer PRIVATE $<TARGET_PROPERTY:rvx_kmd_ring,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(kmd_elf_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -g)
target_link_options(kmd_elf_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/corpus")
add_test(NAME kmd_elf_fuzzer_build COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target kmd_elf_fuzzer)
add_test(NAME kmd_elf_fuzzer COMMAND kmd_elf_fuzzer -seed=1 -runs=1000000 -max_total_time=60 corpus "${kernel_dir}")
set_tests_properties(kmd_elf_fuzzer_build PROPERTIES LABELS full FIXTURES_SETUP kmd_elf_fuzzer RUN_SERIAL ON)
set_tests_properties(kmd_elf_fuzzer PROPERTIES LABELS full FIXTURES_REQUIRED kmd_elf_fuzzer)

add_subdirectory(linux)
