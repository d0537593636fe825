// Kokkos 3, before any of its declarations.
#pragma once

#define RVX_KOKKOS_FORWARD <rvx/kokkos/versions/forward_3.h>
#define RVX_KOKKOS_SPACES <rvx/kokkos/versions/spaces_3.h>
#define RVX_KOKKOS_PATTERNS <rvx/kokkos/versions/patterns_3.h>

// With only Serial enabled, its atomics would be plain loads and stores.
#ifndef KOKKOS_ENABLE_GNU_ATOMICS
#define KOKKOS_ENABLE_GNU_ATOMICS
#endif

#ifdef __RVX_DEVICE__
// Kokkos declares these, and defines them in its library for the host.
namespace Kokkos::Impl {
[[noreturn]] inline void host_abort(const char *message) { rvx::offload::device::abort(message); }
inline bool lock_address_host_space(void *address) { return rvx::offload::device::try_lock(address); }
inline void unlock_address_host_space(void *address) { rvx::offload::device::unlock(address); }
} // namespace Kokkos::Impl
#endif
