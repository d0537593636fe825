# find_package(pocl-rvx) gives:
#   rvx::kmd               the KMD's library, for <rvx/kmd.h>
#   rvx::headers           the headers alone, such as <rvx/cl_ext.h>
#   rvx::rvx               the rvx command
#   pocl-rvx_ICD_LIBRARY   the library that an ICD file names

get_filename_component(pocl-rvx_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(pocl-rvx_PREFIX "${pocl-rvx_PREFIX}/../../.." ABSOLUTE)
set(pocl-rvx_ICD_LIBRARY "${pocl-rvx_PREFIX}/lib/libpocl-rvx.so")

if(NOT TARGET rvx::kmd)
  add_library(rvx::headers INTERFACE IMPORTED)
  target_include_directories(rvx::headers INTERFACE "${pocl-rvx_PREFIX}/include")

  add_library(rvx::kmd SHARED IMPORTED)
  set_target_properties(rvx::kmd PROPERTIES IMPORTED_LOCATION "${pocl-rvx_PREFIX}/lib/librvx-kmd.so")
  target_link_libraries(rvx::kmd INTERFACE rvx::headers)

  add_executable(rvx::rvx IMPORTED)
  set_target_properties(rvx::rvx PROPERTIES IMPORTED_LOCATION "${pocl-rvx_PREFIX}/bin/rvx")
endif()
