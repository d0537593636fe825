rvx_test(compiler_test SOURCES binary_test.cpp cache_test.cpp isolation_test.cpp language_test.cpp link_test.cpp
         LIBRARIES rvx_compiler)
add_dependencies(compiler_test rvx-compiler rvx_kernel_library)

rvx_python_test(compiler_on_device test_on_device.py)
rvx_python_test(compiler_spirv test_spirv.py)
foreach(mode auto loop off)
  foreach(subject arithmetic halves)
    rvx_python_test(compiler_${subject}_${mode} test_${subject}.py)
    set_property(TEST compiler_${subject}_${mode} APPEND PROPERTY ENVIRONMENT RVX_VECTORIZE=${mode})
  endforeach()
endforeach()
rvx_python_test(compiler_halves_rva23 test_halves.py)
set_property(TEST compiler_halves_rva23 APPEND PROPERTY ENVIRONMENT RVX_DEVICE=rva23)
set_tests_properties(compiler_halves_loop compiler_halves_rva23 PROPERTIES LABELS full)
rvx_python_test(compiler_command test_command.py)
rvx_python_test(compiler_valid_ir test_valid_ir.py 6)

# Built only when its test runs.
add_executable(program_binary_fuzzer EXCLUDE_FROM_ALL binary_fuzzer.cpp
               "${PROJECT_SOURCE_DIR}/lib/compiler/client/binary.cpp" "${PROJECT_SOURCE_DIR}/lib/compiler/client/spirv.cpp")
target_link_libraries(program_binary_fuzzer PRIVATE rvx_compiler_wire)
target_compile_options(program_binary_fuzzer PRIVATE -Wall -Wextra -Werror -Wno-missing-field-initializers
                       -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(program_binary_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
add_test(NAME build_program_binary_fuzzer
         COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target program_binary_fuzzer)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/corpus")
add_test(NAME program_binary_fuzzer
         COMMAND program_binary_fuzzer -seed=1 -runs=300000 -max_total_time=60 corpus "${CMAKE_CURRENT_SOURCE_DIR}/data")
set_tests_properties(build_program_binary_fuzzer PROPERTIES LABELS full FIXTURES_SETUP program_binary_fuzzer)
set_tests_properties(program_binary_fuzzer PROPERTIES LABELS full FIXTURES_REQUIRED program_binary_fuzzer)
