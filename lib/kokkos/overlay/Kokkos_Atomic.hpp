// Kokkos 3 defines atomics on values of any size only when it compiles for the host. So the device uses that code too,
// with the locks of rvx/kokkos/versions/setup_3.h.
#pragma clang system_header
#include <Kokkos_Macros.hpp>

#if KOKKOS_VERSION < 40000
#include <Kokkos_HostSpace.hpp>
#pragma push_macro("KOKKOS_ACTIVE_EXECUTION_MEMORY_SPACE_HOST")
#define KOKKOS_ACTIVE_EXECUTION_MEMORY_SPACE_HOST
#include_next <Kokkos_Atomic.hpp>
#pragma pop_macro("KOKKOS_ACTIVE_EXECUTION_MEMORY_SPACE_HOST")
#else
#include_next <Kokkos_Atomic.hpp>
#endif
