// Kokkos up to 4.2 reads this last.
#pragma clang system_header
#include_next <KokkosCore_Config_PostInclude.hpp>

#if KOKKOS_VERSION < 40000
#include <rvx/kokkos/versions/registration_3.h>
#endif
