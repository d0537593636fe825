# For -DKokkos_DIR=<this folder>: Debian's Kokkos, whose own target names an include folder that does not exist.
find_file(RVX_DEBIAN_KOKKOS KokkosConfig.cmake PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/Kokkos" NO_DEFAULT_PATH)
if(NOT RVX_DEBIAN_KOKKOS)
  set(Kokkos_FOUND FALSE)
  set(Kokkos_NOT_FOUND_MESSAGE "Install the package libtrilinos-kokkos-dev.")
  return()
endif()
include("${RVX_DEBIAN_KOKKOS}")
set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
