// Kokkos 3 reads this last.
#pragma clang system_header
#include_next <KokkosCore_Config_PostInclude.hpp>

#include <rvx/kokkos/versions/registration_3.h>
