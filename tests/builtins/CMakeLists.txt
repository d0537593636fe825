rvx_test(math_accuracy_test SOURCES math_accuracy_test.cpp)
target_include_directories(math_accuracy_test PRIVATE "${PROJECT_SOURCE_DIR}/lib/kernel/device")
target_compile_options(math_accuracy_test PRIVATE -O1 -ffp-contract=off -fwrapv -Wno-bitwise-instead-of-logical
                                                  -Wno-bitwise-conditional-parentheses)
add_test(NAME math_accuracy_full COMMAND math_accuracy_test)
set_tests_properties(math_accuracy_full PROPERTIES LABELS full ENVIRONMENT RVX_TEST_SAMPLES=4000000)

rvx_test(printf_buffer_test SOURCES printf_buffer_test.cpp LIBRARIES rvx_kernel_host)
foreach(part completeness math integers conversions memory images printf builtin_kernels extensions)
  rvx_python_test(builtins_${part} test_${part}.py)
endforeach()
set_property(TEST builtins_printf APPEND PROPERTY ENVIRONMENT "RVX_DEVICE=${PROJECT_SOURCE_DIR}/tests/suites/small.toml")

rvx_python_test(builtins_without_doubles test_math.py Math.test_accuracy)
set_property(TEST builtins_without_doubles APPEND PROPERTY
             ENVIRONMENT "RVX_DEVICE=${CMAKE_CURRENT_SOURCE_DIR}/without_doubles.toml")

rvx_test(soft_float SOURCES soft_float_test.cpp)
target_include_directories(soft_float PRIVATE "${PROJECT_SOURCE_DIR}/lib/kernel/device")
