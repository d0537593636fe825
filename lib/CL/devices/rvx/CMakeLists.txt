add_library(rvx_cl_headers INTERFACE)
target_include_directories(rvx_cl_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pocl-devices-rvx MODULE ${sources})
rvx_own_code(pocl-devices-rvx)
target_link_libraries(pocl-devices-rvx PRIVATE
  pocl_core rvx_cl_headers rvx_kmd rvx_description rvx_compiler rvx_fusion rvx_local_size rvx_kernel_host nlohmann_json::nlohmann_json
  Threads::Threads)
# Queue threads may outlive the last OpenCL object, so the code is never unloaded.
target_link_options(pocl-devices-rvx PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
if(NOT RVX_SANITIZE)
  target_link_options(pocl-devices-rvx PRIVATE LINKER:-z,defs)
endif()
set_target_properties(pocl-devices-rvx PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${RVX_PRIVATE_LIB_DIR}")

install(TARGETS pocl-devices-rvx LIBRARY DESTINATION lib/pocl-rvx)
install(FILES include/rvx/cl_ext.h DESTINATION include/rvx)
