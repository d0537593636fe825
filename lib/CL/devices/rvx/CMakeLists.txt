# The user-mode driver. docs/driver.md describes its folders.
add_library(rvx_cl_headers INTERFACE)
target_include_directories(rvx_cl_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")

# rvx_driver_folder(TARGET FOLDER TYPE): a library of the folder's sources. Its headers are included as
# "FOLDER/name.h", and are found through a symbolic link in an include directory of the folder's own. So a target sees a
# folder only if it links that folder's target, and any other include does not compile.
function(rvx_driver_folder target folder type)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} ${type} ${sources})
  set(root "${CMAKE_CURRENT_BINARY_DIR}/${folder}-include")
  file(MAKE_DIRECTORY "${root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${root}/${folder}" SYMBOLIC)
  target_include_directories(${target} PUBLIC "${root}")
  target_compile_options(${target} PRIVATE -Wthread-safety)
  rvx_own_code(${target})
endfunction()

# From the bottom up. Khronos's headers give every folder the error codes; PoCL's come with pocl_core alone.
rvx_driver_folder(rvx_driver_base base STATIC)
target_compile_definitions(rvx_driver_base PUBLIC CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(rvx_driver_base PUBLIC rvx_support rvx_kmd rvx_compiler_types Threads::Threads)

rvx_driver_folder(rvx_driver_memory memory STATIC)
target_link_libraries(rvx_driver_memory PUBLIC rvx_driver_base)

rvx_driver_folder(rvx_driver_launch launch STATIC)
target_link_libraries(rvx_driver_launch PUBLIC rvx_driver_memory rvx_compiler rvx_kernel_host rvx_local_size)

rvx_driver_folder(rvx_driver_sched sched STATIC)
target_link_libraries(rvx_driver_sched PUBLIC rvx_driver_launch)

rvx_driver_folder(rvx_driver_fusion fusion STATIC)
target_link_libraries(rvx_driver_fusion PUBLIC rvx_driver_sched rvx_fusion)

rvx_driver_folder(rvx_driver_observe observe STATIC)
target_link_libraries(rvx_driver_observe PUBLIC rvx_driver_launch PRIVATE rvx_export nlohmann_json::nlohmann_json)

rvx_driver_folder(pocl-devices-rvx pocl MODULE)
target_link_libraries(pocl-devices-rvx PRIVATE
  rvx_driver_fusion rvx_driver_observe pocl_core rvx_cl_headers)
# Queue threads may outlive the last OpenCL object, so the code is never unloaded.
target_link_options(pocl-devices-rvx PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
if(NOT RVX_SANITIZE)
  target_link_options(pocl-devices-rvx PRIVATE LINKER:-z,defs)
endif()
set_target_properties(pocl-devices-rvx PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${RVX_PRIVATE_LIB_DIR}")

install(TARGETS pocl-devices-rvx LIBRARY DESTINATION lib/pocl-rvx COMPONENT runtime)
install(FILES include/rvx/cl_ext.h DESTINATION include/rvx)
