// Ends the renaming that rvx/kokkos/forward.h begins in the middle of Kokkos's file.
#pragma clang system_header
#include_next <Kokkos_Core_fwd.hpp>

#ifdef RVX_KOKKOS_RENAMING
#undef RVX_KOKKOS_RENAMING
#undef OpenMPTarget
#undef OpenACC
#undef SharedSpace
#undef SharedHostPinnedSpace
#endif
