// What the library KokkosKernels is to make of our space. Left alone, it takes a space that it does not know for
// Kokkos::Serial, and gives all threads the same workspace. Its algorithms for GPUs are right with any number of
// threads. So the device is a GPU, but of no known kind: the sparse ones then ask for a vector length of 1, and so
// cannot rely on lanes that run in lockstep.
//
// The library's headers find each other in their own folder, where no overlay can come between. So the answers are
// declared here, ahead of the questions.
#pragma once

#include <rvx/kokkos/spaces.h>

namespace rvx::kokkos {

/// A value of KokkosKernels' ExecSpaceType that has no name. That kind of enumeration cannot be declared ahead.
struct UnknownKind {
  template <typename Kind, Kind = Kind::Exec_SERIAL>
  constexpr operator Kind() const {
    constexpr int last_in_range = 7; // of its three bits
    return Kind(last_in_range);
  }
  template <typename Kind>
  constexpr bool operator==(Kind) const {
    return false;
  }
  template <typename Kind>
  constexpr bool operator!=(Kind) const {
    return true;
  }
};

template <typename Space>
using IfOurs = std::enable_if_t<std::is_same<typename Space::execution_space, Rvx>::value, bool>;

} // namespace rvx::kokkos

namespace KokkosKernels::Impl {

/// From version 4.5 on.
template <typename Space>
extern const bool is_gpu_exec_space_v;
template <>
inline constexpr bool is_gpu_exec_space_v<rvx::kokkos::Rvx> = true;

// Clang prefers an overload with the attribute `enable_if` to one without.

template <typename Space, rvx::kokkos::IfOurs<Space> = true>
constexpr bool kk_is_gpu_exec_space() __attribute__((enable_if(true, ""))) {
  return true;
}

template <typename Space, rvx::kokkos::IfOurs<Space> = true>
constexpr rvx::kokkos::UnknownKind kk_get_exec_space_type() __attribute__((enable_if(true, ""))) {
  return {};
}

/// Callers size one allocation by `free`.
template <typename Memory, rvx::kokkos::IfOurs<Memory> = true>
void kk_get_free_total_memory(size_t &free, size_t &total, int streams = 1) __attribute__((enable_if(true, ""))) {
  free = rvx::offload::device_info().max_allocation_bytes / size_t(streams);
  total = rvx::offload::device_info().memory_bytes / size_t(streams);
}

} // namespace KokkosKernels::Impl

namespace KokkosKernels::Experimental {
template <typename Offset, typename Ordinal, typename Scalar, typename Space, typename Temporary, typename Persistent>
class KokkosKernelsHandle;
} // namespace KokkosKernels::Experimental

namespace KokkosSparse::Impl {

template <typename Handle, typename, typename, typename, typename, typename, typename>
class KokkosSPGEMM;

/// Its kernels for GPUs insist on 4 lanes, and keep each lane's value in a variable from one ThreadVectorRange to the
/// next. Where those ranges are plain loops, they would drop entries of the product.
template <typename Offset, typename Ordinal, typename Scalar, typename Temporary, typename Persistent,
          typename... Views>
class KokkosSPGEMM<
    KokkosKernels::Experimental::KokkosKernelsHandle<Offset, Ordinal, Scalar, rvx::kokkos::Rvx, Temporary, Persistent>,
    Views...> {
  static_assert(sizeof...(Views) == 0,
                "KokkosKernels' spgemm and triangle counting do not work on Kokkos::Experimental::Rvx: "
                "give their handle a host execution space");
};

} // namespace KokkosSparse::Impl
