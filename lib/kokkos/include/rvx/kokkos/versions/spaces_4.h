// Kokkos 4: registration, allocation records, fences and the native SIMD type.
#pragma once

#include <impl/Kokkos_ExecSpaceManager.hpp>
#include <impl/Kokkos_ZeroMemset_fwd.hpp>
#if KOKKOS_VERSION < 40300
#include <rvx/kokkos/versions/records_by_hand.h>
#endif

namespace Kokkos {

inline size_t rvx_device_index(const InitializationSettings &settings) {
  return settings.has_device_id() ? size_t(settings.get_device_id()) : 0;
}

namespace Experimental::simd_abi {
class scalar;
namespace Impl {
template <typename Space>
struct ForSpace;
template <>
struct ForSpace<Rvx> {
  // The vector lanes already run different iterations.
#if KOKKOS_VERSION >= 50000
  template <typename>
  using type = scalar;
  template <typename, auto>
  using simd_abi = scalar;
#else
  using type = scalar;
  template <int>
  using simd_abi = scalar;
#endif
};
} // namespace Impl
} // namespace Experimental::simd_abi

namespace Impl {

#if KOKKOS_VERSION >= 40300
template <bool Shared>
class SharedAllocationRecord<rvx::kokkos::RvxMemory<Shared>, void>
    : public SharedAllocationRecordCommon<rvx::kokkos::RvxMemory<Shared>> {
  using SharedAllocationRecordCommon<rvx::kokkos::RvxMemory<Shared>>::SharedAllocationRecordCommon;
};
#endif

#if KOKKOS_VERSION >= 40500
template <>
struct ZeroMemset<rvx::kokkos::Rvx> {
  ZeroMemset(const rvx::kokkos::Rvx &, void *memory, size_t bytes) { rvx::offload::zero(memory, bytes); }
};
#else
template <typename View>
struct ZeroMemset<rvx::kokkos::Rvx, View> {
  template <typename... Zero>
  ZeroMemset(const rvx::kokkos::Rvx &, const View &view, const Zero &...) {
    rvx::offload::zero(view.data(), view.size() * sizeof(typename View::value_type));
  }
  ZeroMemset(const View &view, typename View::const_value_type &) : ZeroMemset(rvx::kokkos::Rvx(), view) {}
};
#endif

template <typename Rank, TeamMDRangeThreadAndVector Levels>
struct ThreadAndVectorNestLevel<Rank, rvx::kokkos::Rvx, Levels> : AcceleratorBasedNestLevel<Rank, Levels> {};

} // namespace Impl
} // namespace Kokkos

namespace rvx::kokkos {

inline void fence_with_tools(const std::string &name, bool is_global) {
  namespace tools = Kokkos::Tools::Experimental;
  if (is_global)
    tools::Impl::profile_fence_event<Rvx>(name, tools::SpecialSynchronizationCases::GlobalDeviceSynchronization,
                                          offload::fence);
  else
    tools::Impl::profile_fence_event<Rvx>(name, tools::Impl::DirectFenceIDHandle{Rvx().impl_instance_id()},
                                          offload::fence);
}

// Kokkos initialises spaces in the order of these keys. The host's start with 100, and must come first.
inline const int registration = Kokkos::Impl::initialize_space_factory<Rvx>("150_Rvx");

} // namespace rvx::kokkos
