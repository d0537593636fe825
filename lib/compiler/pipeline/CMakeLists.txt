rvx_compiler_stage(rvx_pocl_passes pocl/passes.cpp)
target_include_directories(rvx_pocl_passes SYSTEM PRIVATE pocl/standins "${POCL_SOURCE_DIR}/lib/llvmopencl"
                           "${POCL_SOURCE_DIR}/include")
# PoCL's utilities refer to all of its passes, from functions that we never call.
target_compile_options(rvx_pocl_passes PRIVATE -ffunction-sections -fdata-sections)
target_link_options(rvx_pocl_passes INTERFACE -Wl,--gc-sections)

rvx_compiler_stage(rvx_pipeline calls.cpp component_stores.cpp conversions.cpp division.cpp extract.cpp globals.cpp
                   library.cpp opaque_types.cpp reach.cpp rounding.cpp)
target_link_libraries(rvx_pipeline PRIVATE rvx_pocl_passes rvx_compiler_printf rvx_workgroup)
