rvx_library(rvx_kernel_host host/builtin_kernels.cpp host/printf.cpp host/printf_format.cpp)
target_link_libraries(rvx_kernel_host PUBLIC rvx_support)

file(GLOB builtin_kernels CONFIGURE_DEPENDS builtin_kernels/*.cl)
foreach(source IN LISTS builtin_kernels)
  cmake_path(GET source FILENAME name)
  configure_file("${source}" "${RVX_SHARE_DIR}/builtin_kernels/${name}" COPYONLY)
endforeach()
foreach(name rvx.h extensions.txt features.txt)
  configure_file(${name} "${RVX_SHARE_DIR}/kernel/${name}" COPYONLY)
endforeach()

foreach(name device.h emulator.h)
  configure_file(vendor/rvx/${name} "${RVX_SHARE_DIR}/kernel/rvx/${name}" COPYONLY)
endforeach()

add_subdirectory(device)

install(DIRECTORY "${RVX_SHARE_DIR}/builtin_kernels" "${RVX_SHARE_DIR}/kernel" DESTINATION share/pocl-rvx)
install(FILES extensions.txt features.txt DESTINATION share/pocl-rvx/kernel COMPONENT runtime)
