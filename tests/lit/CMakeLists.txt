find_program(RVX_LIT lit-22)
rvx_require(RVX_LIT llvm-22-tools)
add_test(NAME lit COMMAND "${RVX_LIT}" --succinct --verbose --no-progress-bar "-Dbuild=${PROJECT_BINARY_DIR}"
                          "-Dllvm=${RVX_LLVM_PREFIX}" "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(lit PROPERTIES TIMEOUT 900 ENVIRONMENT "${RVX_TEST_ENVIRONMENT}")
rvx_python_test(lit_covers_every_pass every_pass.py)
