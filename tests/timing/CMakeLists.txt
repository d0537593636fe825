set(assemble "${RVX_CLANG}" --target=riscv64-linux-gnu -march=rv64gcv -mno-relax -nostdlib -fuse-ld=lld-22)
set(module "${RVX_SHARE_DIR}/kmd-suite/timing.so")
add_custom_command(OUTPUT "${module}" DEPENDS kernels.S VERBATIM
  COMMAND ${assemble} -shared "${CMAKE_CURRENT_SOURCE_DIR}/kernels.S" -o "${module}")
set(cases "${CMAKE_CURRENT_BINARY_DIR}/decode_cases.bin")
add_custom_command(OUTPUT "${cases}" DEPENDS decode_cases.S VERBATIM
  COMMAND ${assemble} -static -Wl,--oformat=binary,--build-id=none,-e,0 "${CMAKE_CURRENT_SOURCE_DIR}/decode_cases.S" -o "${cases}")
add_custom_target(timing_inputs DEPENDS "${module}" "${cases}")
# The harness loads every module from the folder of the KMD suite, which is installed whole.
install(FILES "${module}" DESTINATION share/pocl-rvx/kmd-suite)

rvx_test(timing_parts SOURCES cost_table_test.cpp model_test.cpp LIBRARIES rvx_timing_model rvx_description)
target_compile_definitions(timing_parts PRIVATE RVX_DECODE_CASES="${cases}")

rvx_test(timing_launches SOURCES launch_test.cpp LIBRARIES kmd_harness)
add_executable(timing_figures figures.cpp)
target_link_libraries(timing_figures PRIVATE kmd_harness)
rvx_own_code(timing_figures)
rvx_python_test(timing_repeat repeat_test.py $<TARGET_FILE:timing_figures>)
add_dependencies(timing_parts timing_inputs)
add_dependencies(timing_launches timing_inputs)
add_dependencies(timing_figures timing_inputs)

# In the order of TimedDevice in session.h.
set(devices one.toml,sixteen.toml,changed.toml,spacemit-x60,out_of_order.toml,unpaged.toml)
set_property(TEST timing_launches timing_repeat APPEND PROPERTY ENVIRONMENT RVX_PROFILE=on RVX_DEVICE=${devices})
set_property(TEST timing_launches timing_repeat PROPERTY WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/devices")
