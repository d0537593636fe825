rvx_compiler_stage(rvx_lower component_stores.cpp conversions.cpp division.cpp globals.cpp halves.cpp isolate.cpp library.cpp
                   opaque_types.cpp pocl/passes.cpp printf.cpp rounding.cpp)
target_link_libraries(rvx_lower PUBLIC rvx_workgroup PRIVATE rvx_kernel_host)
target_include_directories(rvx_lower SYSTEM PRIVATE pocl/standins "${POCL_SOURCE_DIR}/lib/llvmopencl"
                           "${POCL_SOURCE_DIR}/include")
# PoCL's utilities refer to all of its passes, from functions that we never call and that the linker must drop.
set_source_files_properties(pocl/passes.cpp PROPERTIES COMPILE_OPTIONS "-ffunction-sections;-fdata-sections;-DNDEBUG"
                            SKIP_PRECOMPILE_HEADERS ON)
target_link_options(rvx_lower INTERFACE -Wl,--gc-sections)
