// Kokkos reads this for the definitions of its backends.
#pragma clang system_header
#include_next <KokkosCore_Config_DeclareBackend.hpp>

#include <rvx/kokkos/backend.h>
