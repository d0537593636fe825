// Kokkos reads this just before it names its default spaces.
#pragma clang system_header
#include_next <KokkosCore_Config_FwdBackend.hpp>

#include <rvx/kokkos/forward.h>
