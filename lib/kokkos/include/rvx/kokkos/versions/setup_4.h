// Kokkos 4, before any of its declarations.
#pragma once

#define RVX_KOKKOS_FORWARD <rvx/kokkos/versions/forward_4.h>
#define RVX_KOKKOS_SPACES <rvx/kokkos/versions/spaces_4.h>
#define RVX_KOKKOS_PATTERNS <rvx/kokkos/versions/patterns_4.h>

// A plain `if`, so that both compiles see the same lambdas with the same captures.
// clang-format off
#define KOKKOS_IF_ON_DEVICE(CODE) { if (::rvx::offload::device::is_device) { KOKKOS_IMPL_STRIP_PARENS(CODE) } }
#define KOKKOS_IF_ON_HOST(CODE) { if (!::rvx::offload::device::is_device) { KOKKOS_IMPL_STRIP_PARENS(CODE) } }
// clang-format on

namespace Kokkos::Impl {
[[noreturn]] inline void device_abort(const char *message) { rvx::offload::device::abort(message); }
} // namespace Kokkos::Impl

#ifdef __RVX_DEVICE__
// Overload resolution prefers these to desul's templates, whose locks are in the host's memory.
namespace desul {
struct MemoryScopeDevice;
namespace Impl {
inline bool lock_address(void *address, const MemoryScopeDevice &) { return rvx::offload::device::try_lock(address); }
inline void unlock_address(void *address, const MemoryScopeDevice &) { rvx::offload::device::unlock(address); }
} // namespace Impl
} // namespace desul
#endif
