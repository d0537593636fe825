# Installs the programs that scripts/setup has unpacked into the build, which is known only at install time.

foreach(name qemu llvm-spirv)
  set(folder "${RVX_BUILD_DIR}/libexec/pocl-rvx/${name}")
  if(IS_DIRECTORY "${folder}")
    file(REAL_PATH "${folder}" folder)
    file(INSTALL "${folder}/" DESTINATION "${CMAKE_INSTALL_PREFIX}/libexec/pocl-rvx/${name}" USE_SOURCE_PERMISSIONS)
  endif()
endforeach()
