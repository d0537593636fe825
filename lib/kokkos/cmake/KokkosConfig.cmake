# For -DKokkos_DIR=<this folder>. It loads Debian's Kokkos and corrects its imported target, which names an include
# folder that does not exist. It sets nothing else in the user's project.
if(NOT EXISTS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/Kokkos/KokkosConfig.cmake")
  set(Kokkos_FOUND FALSE)
  set(Kokkos_NOT_FOUND_MESSAGE "Install the package libtrilinos-kokkos-dev.")
  return()
endif()
include("/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/Kokkos/KokkosConfig.cmake")
set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
