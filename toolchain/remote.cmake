# PoCL's remote driver and its server, pocld. They are built here rather than by PoCL's own CMake files so that they
# land in our layout, and so that pocld's files parse the OpenCL C++ bindings once instead of each for itself.

set(pocl_lib "${POCL_SOURCE_DIR}/lib/CL")
set(pocld_dir "${POCL_SOURCE_DIR}/pocld")

add_library(pocl-devices-remote MODULE
  "${pocl_lib}/devices/remote/remote.c" "${pocl_lib}/devices/remote/communication.c" "${pocl_lib}/pocl_networking.c")
target_compile_options(pocl-devices-remote PRIVATE -O1 -w)
target_link_libraries(pocl-devices-remote PRIVATE pocl_core Threads::Threads)
target_link_options(pocl-devices-remote PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(pocl-devices-remote PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${RVX_PRIVATE_LIB_DIR}")

set(server_sources cmd_queue.cc common.cc daemon.cc peer.cc peer_handler.cc pocld.cc reply_th.cc request.cc
                   request_th.cc shared_cl_context.cc traffic_monitor.cc virtual_cl_context.cc)
set(shared_sources pocl_debug.c pocl_networking.c pocl_runtime_config.c pocl_threads.c pocl_timing.c
                   devices/bufalloc.c devices/spirv_parser.cc)
list(TRANSFORM server_sources PREPEND "${pocld_dir}/")
list(TRANSFORM shared_sources PREPEND "${pocl_lib}/")
set_source_files_properties(${server_sources} PROPERTIES UNITY_GROUP server)
file(CONFIGURE OUTPUT "${POCL_WORK_DIR}/pocld/pocld_config.h" CONTENT "#define QUEUE_PROFILING\n")

add_executable(pocld ${server_sources} ${shared_sources} "${pocld_dir}/cmdline.c")
add_dependencies(pocld pocl)
target_include_directories(pocld PRIVATE
  "${POCL_WORK_DIR}/pocld" "${POCL_BINARY_DIR}" "${pocld_dir}" "${POCL_SOURCE_DIR}/include/hpp"
  "${POCL_SOURCE_DIR}/include" "${pocl_lib}" "${pocl_lib}/devices")
target_compile_definitions(pocld PRIVATE CL_TARGET_OPENCL_VERSION=300 POCL_DEBUG_LOG_PREFIX="pocld")
# Its time goes to system calls and copies.
target_compile_options(pocld PRIVATE -O0 -w)
target_link_libraries(pocld PRIVATE OpenCL::OpenCL Threads::Threads)
set_target_properties(pocld PROPERTIES
  CXX_STANDARD 17 UNITY_BUILD ON UNITY_BUILD_MODE GROUP RUNTIME_OUTPUT_DIRECTORY "${RVX_LIBEXEC_DIR}")

install(TARGETS pocl-devices-remote LIBRARY DESTINATION lib/pocl-rvx)
install(TARGETS pocld RUNTIME DESTINATION libexec/pocl-rvx)
