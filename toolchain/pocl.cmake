# Builds PoCL's core as libpocl-rvx.so, and offers it to the driver as the target pocl_core.
# The core is built without LLVM: PoCL's passes are part of the compiler's own process instead.

include("${CMAKE_CURRENT_LIST_DIR}/pocl_source.cmake")
include(ExternalProject)

set(POCL_BINARY_DIR "${POCL_WORK_DIR}/build")
set(POCL_LIBRARY "${RVX_LIB_DIR}/libpocl-rvx.so")
set(POCL_CONFIG_HEADER "${POCL_BINARY_DIR}/config.h")
set(pocl_flags "-O2 -DNDEBUG -w")
set(pocl_cross_options "")
if(CMAKE_CROSSCOMPILING)
  set(pocl_cross_options "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}" "-DRVX_SYSROOT=${RVX_SYSROOT}")
endif()

ExternalProject_Add(pocl
  SOURCE_DIR "${POCL_SOURCE_DIR}"
  BINARY_DIR "${POCL_BINARY_DIR}"
  PREFIX "${POCL_WORK_DIR}/steps"
  CMAKE_ARGS
    --no-warn-unused-cli -Wno-dev -Wno-deprecated --log-level=WARNING
    -DCMAKE_BUILD_TYPE=Release
    ${pocl_cross_options}
    "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}"
    "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
    "-DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}"
    "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}"
    "-DCMAKE_C_FLAGS_RELEASE=${pocl_flags}"
    "-DCMAKE_CXX_FLAGS_RELEASE=${pocl_flags}"
    "-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=${RVX_LIB_DIR}"
    -DCMAKE_INSTALL_PREFIX=/usr
    -DPOCL_INSTALL_PUBLIC_LIBDIR=/usr/lib
    -DPOCL_INSTALL_PRIVATE_LIBDIR=/usr/lib/pocl-rvx
    -DENABLE_LLVM=OFF -DENABLE_HOST_CPU_DEVICES=OFF -DENABLE_HWLOC=OFF -DDEFAULT_ENABLE_TCE=OFF
    -DENABLE_ICD=ON -DENABLE_LOADABLE_DRIVERS=ON -DENABLE_POCL_BUILDING=OFF -DENABLE_PRINTF_IMMEDIATE_FLUSH=OFF
    -DENABLE_TESTS=OFF -DENABLE_EXAMPLES=OFF -DENABLE_POCLCC=OFF -DDEFAULT_ENABLE_IPO=OFF
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target pocl
  BUILD_BYPRODUCTS "${POCL_LIBRARY}" "${POCL_CONFIG_HEADER}"
  INSTALL_COMMAND "")
ExternalProject_Add_StepDependencies(pocl build "${POCL_WORK_DIR}/source.stamp")

add_library(pocl_core INTERFACE)
add_dependencies(pocl_core pocl)
target_include_directories(pocl_core SYSTEM INTERFACE
  "${POCL_BINARY_DIR}" "${POCL_SOURCE_DIR}/include" "${POCL_SOURCE_DIR}/lib/CL" "${POCL_SOURCE_DIR}/lib/CL/devices")
target_compile_definitions(pocl_core INTERFACE CL_TARGET_OPENCL_VERSION=300)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  target_compile_definitions(pocl_core INTERFACE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()
target_link_libraries(pocl_core INTERFACE "${POCL_LIBRARY}")

file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/etc/OpenCL/vendors/pocl-rvx.icd" CONTENT "@POCL_LIBRARY@\n" @ONLY)
install(FILES "${POCL_LIBRARY}" DESTINATION lib COMPONENT runtime)

include("${CMAKE_CURRENT_LIST_DIR}/remote.cmake")
