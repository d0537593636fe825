# What an installation has besides each part's own files, and the Debian packages. The component `runtime` is what
# native binaries need.

include(CMakePackageConfigHelpers)
set(templates "${CMAKE_CURRENT_LIST_DIR}/install")
set(generated "${PROJECT_BINARY_DIR}/install")

write_basic_package_version_file("${generated}/pocl-rvx-config-version.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${templates}/pocl-rvx-config.cmake" "${generated}/pocl-rvx-config-version.cmake"
        DESTINATION lib/cmake/pocl-rvx)
configure_file("${templates}/pocl-rvx.pc.in" "${generated}/pocl-rvx.pc" @ONLY)
install(FILES "${generated}/pocl-rvx.pc" DESTINATION lib/pkgconfig)

install(DIRECTORY docs/ DESTINATION share/doc/pocl-rvx)
install(DIRECTORY examples/backend DESTINATION share/doc/pocl-rvx/examples)
install(FILES LICENSE DESTINATION share/doc/pocl-rvx RENAME copyright COMPONENT runtime)
install(FILES "${POCL_SOURCE_DIR}/LICENSE" DESTINATION share/doc/pocl-rvx RENAME copyright.pocl COMPONENT runtime)

install(CODE "set(RVX_BUILD_DIR [==[${PROJECT_BINARY_DIR}]==])")
install(SCRIPT "${templates}/unpacked.cmake")
install(SCRIPT "${templates}/icd.cmake" COMPONENT runtime)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pocl-rvx project")
set(CPACK_PACKAGE_DESCRIPTION
    "An OpenCL platform for RISC-V accelerators, real or under QEMU, with the rvx command and the KMD's C library.")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${RVX_LIBEXEC_DIR}/llvm-spirv/lib")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# Debian 13 moved the RISC-V emulator into a package of its own.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qemu-system-riscv | qemu-system-misc (<< 1:9.1)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "clinfo, gcc-riscv64-unknown-elf, gdb-multiarch, llvm-spirv-19 | libllvm19, spirv-tools")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "clang-22, libstdc++-14-dev-riscv64-cross | libstdc++-12-dev-riscv64-cross, libtrilinos-kokkos-dev, \
ocl-icd-opencl-dev, qemu-user")
set(CPACK_DEBIAN_PACKAGE_PROVIDES opencl-icd)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS pocl-rvx-runtime)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
configure_file("${templates}/runtime-package.cmake.in" "${PROJECT_BINARY_DIR}/runtime-package.cmake" @ONLY)
