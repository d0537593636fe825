# Registers the platform. The file names the prefix, which is known only at install time.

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
