# rvx_test(NAME SOURCES... LIBRARIES...): a GoogleTest program, run as one CTest test.
function(rvx_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE GTest::gtest_main ${test_LIBRARIES})
  # Unoptimised tests build in a third of the time.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE RVX_TEST_DIR="${PROJECT_SOURCE_DIR}/tests")
  rvx_own_code(${name})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${RVX_TEST_ENVIRONMENT}")
endfunction()

# rvx_python_test(NAME FILE): a unittest file. Debian's interpreter is the one that sees Debian's PyOpenCL.
function(rvx_python_test name file)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${file}" ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${RVX_TEST_ENVIRONMENT}")
endfunction()

set(RVX_TEST_ENVIRONMENT
    "RVX_BUILD_DIR=${PROJECT_BINARY_DIR}"
    "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/etc/OpenCL/vendors"
    "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
    "PYOPENCL_NO_CACHE=1"
    "PYTHONWARNINGS=ignore:Unable to import recommended hash" # Debian 13's PyOpenCL says that at every start
    "RVX_QEMU_STRICT=1"
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")

file(GLOB suites CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
