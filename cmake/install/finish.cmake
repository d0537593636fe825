# The steps that depend on what is known only at install time: the prefix, and whether QEMU 10 has been unpacked.

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
if(prefix STREQUAL "/usr")
  # The dynamic linker finds the library by its name, also in a package that is unpacked somewhere else.
  set(library libpocl-rvx.so)
  set(vendors /etc/OpenCL/vendors)
else()
  cmake_path(APPEND prefix lib/libpocl-rvx.so OUTPUT_VARIABLE library)
  cmake_path(APPEND prefix etc/OpenCL/vendors OUTPUT_VARIABLE vendors)
endif()
set(icd "${vendors}/pocl-rvx.icd")
message(STATUS "Installing: $ENV{DESTDIR}${icd}")
file(WRITE "$ENV{DESTDIR}${icd}" "${library}\n")
file(CHMOD "$ENV{DESTDIR}${icd}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${icd}")

set(qemu_folder libexec/pocl-rvx/qemu/usr/bin)
if(EXISTS "${RVX_BUILD_DIR}/${qemu_folder}/qemu-system-riscv64")
  file(REAL_PATH "${RVX_BUILD_DIR}/${qemu_folder}/qemu-system-riscv64" qemu)
  file(INSTALL "${qemu}" DESTINATION "${prefix}/${qemu_folder}" TYPE PROGRAM RENAME qemu-system-riscv64)
endif()
