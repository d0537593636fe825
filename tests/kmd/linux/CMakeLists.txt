# The machine runs this build's programs, so it has to be of the host's kind.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

add_executable(linux_driver_tests ioctl_test.cpp process_test.cpp)
target_include_directories(linux_driver_tests PRIVATE "${PROJECT_SOURCE_DIR}/kmd/linux/module")
target_link_libraries(linux_driver_tests PRIVATE GTest::gtest_main kmd_harness)
target_compile_options(linux_driver_tests PRIVATE -O0)
rvx_own_code(linux_driver_tests)

add_test(NAME linux_driver_short COMMAND "${PROJECT_SOURCE_DIR}/scripts/test-linux-driver" --short)
add_test(NAME linux_driver COMMAND "${PROJECT_SOURCE_DIR}/scripts/test-linux-driver")
set_tests_properties(linux_driver_short linux_driver PROPERTIES TIMEOUT 3600 PROCESSORS 2 RESOURCE_LOCK linux_kernel
                     ENVIRONMENT "RVX_BUILD_DIR=${PROJECT_BINARY_DIR}")
set_tests_properties(linux_driver PROPERTIES LABELS full)
