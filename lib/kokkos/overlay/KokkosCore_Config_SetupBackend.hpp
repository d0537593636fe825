// Kokkos reads this after its configuration, and before it defines its macros.
#pragma clang system_header
#include_next <KokkosCore_Config_SetupBackend.hpp>

#include <rvx/kokkos/setup.h>
