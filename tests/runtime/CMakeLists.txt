rvx_test(runtime_test SOURCES queue_test.cpp memory_test.cpp fault_test.cpp program_test.cpp
         LIBRARIES OpenCL::OpenCL GTest::gmock rvx_cl_headers)
target_include_directories(runtime_test PRIVATE "${PROJECT_SOURCE_DIR}/lib/CL/devices/rvx")
# GoogleTest's macros end in an else.
target_compile_options(runtime_test PRIVATE -Wno-dangling-else)

rvx_test(runtime_graph SOURCES graph_test.cpp LIBRARIES rvx_driver_sched)

# rvx_runtime_test_on(NAME DEVICE FILTER): some of the same tests on other devices.
function(rvx_runtime_test_on name device filter)
  add_test(NAME ${name} COMMAND runtime_test --gtest_brief=1 --gtest_filter=${filter}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${RVX_TEST_ENVIRONMENT};RVX_DEVICE=${device}")
endfunction()
rvx_runtime_test_on(runtime_two_devices "rv64gcv,rv64gc" "Memory.*:Programs.Binary*:Programs.Variables*")
rvx_runtime_test_on(runtime_simplest_device simplest.toml "Memory.*:Programs.*")

# rvx_python_test_on(NAME DEVICE FILE ARGUMENTS...)
function(rvx_python_test_on name device)
  rvx_python_test(${name} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "RVX_DEVICE=${device}")
endfunction()

set(devices_default rv64gcv)
set(devices_two rv64gcv,rv64gc)
set(devices_simplest "${CMAKE_CURRENT_SOURCE_DIR}/simplest.toml")
set(first_seed 0)
foreach(devices default two simplest)
  rvx_python_test_on(runtime_random_transfers_${devices} "${devices_${devices}}" random_transfers.py --first ${first_seed})
  math(EXPR first_seed "${first_seed} + 10000")
  rvx_python_test_on(runtime_random_transfers_${devices}_long "${devices_${devices}}" random_transfers.py
                     --first ${first_seed} --seeds 2000)
  set_tests_properties(runtime_random_transfers_${devices}_long PROPERTIES LABELS full)
endforeach()

rvx_python_test(runtime_api api_test.py)
rvx_python_test_on(runtime_api_two_devices "${devices_two}" api_test.py -k device)
rvx_python_test(runtime_command_buffers command_buffer_test.py)
rvx_python_test_on(runtime_command_buffers_two_devices "${devices_two}" command_buffer_test.py)
rvx_python_test(runtime_extensions extensions_test.py)
rvx_python_test(runtime_process process_test.py)
rvx_python_test(runtime_full_ring full_ring_test.py)
rvx_python_test(runtime_launch_memory launch_memory_test.py)
rvx_python_test(runtime_verify verify_test.py)
rvx_python_test(runtime_existing_programs existing_programs_test.py)
rvx_python_test(runtime_platform platform_test.py)
rvx_python_test(runtime_command_line command_line_test.py)
rvx_python_test(runtime_parts parts_test.py Parts)
rvx_python_test(runtime_parts_workloads parts_test.py Workloads)
set_tests_properties(runtime_parts_workloads PROPERTIES LABELS full)

add_test(NAME runtime_short_soak COMMAND soak 20000)
set_tests_properties(runtime_short_soak PROPERTIES TIMEOUT 900 ENVIRONMENT "${RVX_TEST_ENVIRONMENT}")

if(NOT RVX_SANITIZE)
  foreach(sanitizers address,undefined thread)
    add_test(NAME sanitize_${sanitizers} COMMAND "${PROJECT_SOURCE_DIR}/scripts/sanitize" ${sanitizers})
    set_tests_properties(sanitize_${sanitizers} PROPERTIES LABELS full RUN_SERIAL ON TIMEOUT 3600
                         ENVIRONMENT "RVX_BUILD_DIR=${PROJECT_BINARY_DIR};RVX_POCL_TARBALL=${RVX_POCL_TARBALL}")
  endforeach()
endif()
