// Kokkos 3: allocation records, fences and the device's view of memory.
#pragma once

#include <rvx/kokkos/versions/records_by_hand.h>

namespace Kokkos::Impl {

// On the device, Kokkos asks whether a View can be reached from `void`.
template <typename Space>
struct MemorySpaceAccess<void, Space> : MemorySpaceAccess<rvx::kokkos::RvxSpace, Space> {};
template <>
struct MemorySpaceAccess<void, AnonymousSpace> : rvx::kokkos::Access<true, true> {};

} // namespace Kokkos::Impl

namespace rvx::kokkos {

inline void fence_with_tools(const std::string &, bool) { offload::fence(); }

} // namespace rvx::kokkos
