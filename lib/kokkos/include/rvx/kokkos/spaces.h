// The execution space and its memory spaces.
#pragma once

#include <KokkosExp_MDRangePolicy.hpp>
#include <Kokkos_HostSpace.hpp>
#include <Kokkos_Layout.hpp>
#include <Kokkos_ScratchSpace.hpp>
#include <impl/Kokkos_SharedAlloc_timpl.hpp>
#include <impl/Kokkos_Tools.hpp>
#include <rvx/offload/runtime.h>

#include <ostream>

namespace Kokkos {
bool is_initialized() noexcept;
} // namespace Kokkos

namespace rvx::kokkos {

/// Defined for each version.
inline void fence_with_tools(const std::string &name, bool is_global);

[[noreturn]] inline void throw_out_of_memory(const char *space, const char *label, size_t bytes) {
#if KOKKOS_VERSION >= 40400
  Kokkos::Impl::throw_bad_alloc(space, bytes, label);
#else
  throw Kokkos::Experimental::RawMemoryAllocationFailure(bytes, KOKKOS_MEMORY_ALIGNMENT);
#endif
}

} // namespace rvx::kokkos

namespace Kokkos::Experimental {

template <bool HostAccessible>
class RvxMemory {
public:
  using memory_space = RvxMemory;
  using execution_space = Rvx;
  using device_type = Device<execution_space, memory_space>;
  using size_type = size_t;
  using index_type = std::make_signed_t<size_type>;

  static constexpr const char *name() { return HostAccessible ? "RvxSharedSpace" : "RvxSpace"; }

  void *allocate(size_t bytes) const { return allocate("[unlabeled]", bytes); }
  void *allocate(const char *label, size_t bytes, size_t logical_bytes = 0) const {
    void *memory = rvx::offload::allocate(bytes);
    if (!memory && bytes != 0)
      rvx::kokkos::throw_out_of_memory(name(), label, bytes);
    if (Profiling::profileLibraryLoaded())
      Profiling::allocateData(Tools::make_space_handle(name()), label, memory, logical_bytes ? logical_bytes : bytes);
    return memory;
  }
  template <typename Space, typename = typename Space::execution_space, typename... Arguments>
  void *allocate(const Space &, Arguments... arguments) const {
    return allocate(arguments...);
  }

  void deallocate(void *memory, size_t bytes) const { deallocate("[unlabeled]", memory, bytes); }
  void deallocate(const char *label, void *memory, size_t bytes, size_t logical_bytes = 0) const {
    if (Profiling::profileLibraryLoaded())
      Profiling::deallocateData(Tools::make_space_handle(name()), label, memory, logical_bytes ? logical_bytes : bytes);
    rvx::offload::release(memory);
  }
};

/// All instances share the device's one in-order queue.
class Rvx {
public:
  using execution_space = Rvx;
  using memory_space = RvxSpace;
  using device_type = Device<execution_space, memory_space>;
  /// Consecutive iterations run in neighbouring vector lanes, so the first index is the contiguous one.
  using array_layout = LayoutLeft;
  using size_type = size_t;
  using index_type = std::make_signed_t<size_type>;
  using scratch_memory_space = ScratchMemorySpace<Rvx>;

  static const char *name() { return "Rvx"; }

  /// Each hart runs one group, and all of a group's work-items may be in progress at once.
  static int concurrency() { return int(rvx::offload::device_info().harts * rvx::offload::max_group_items); }

  static constexpr bool in_parallel() { return rvx::offload::device::is_device; }

  void fence(const std::string &name = "Kokkos::Experimental::Rvx::fence: Unnamed Instance Fence") const {
    rvx::kokkos::fence_with_tools(name, false);
  }

  static void print_configuration(std::ostream &out, bool = false) {
    const rvx::offload::DeviceInfo &device = rvx::offload::device_info();
    out << "Device Execution Space:\n  KOKKOS_ENABLE_RVX: yes\nRvx Runtime Configuration:\n  " << device.name << ": "
        << device.harts << " harts, " << (device.memory_bytes >> 20) << " MiB of memory, " << (device.local_bytes >> 10)
        << " KiB of scratch for a team\n";
  }

  friend bool operator==(const Rvx &, const Rvx &) { return true; }
  friend bool operator!=(const Rvx &, const Rvx &) { return false; }

  template <typename Settings>
  static void impl_initialize(const Settings &settings) {
    rvx::offload::open_device(rvx_device_index(settings));
  }
  static bool impl_is_initialized() { return is_initialized(); }
  /// The device stays open, so that a View which outlives this ends with Kokkos's own message.
  static void impl_finalize() { rvx::offload::fence(); }
  static void impl_static_fence(const std::string &name = {}) { rvx::kokkos::fence_with_tools(name, true); }
  uint32_t impl_instance_id() const noexcept { return 1; }
};

} // namespace Kokkos::Experimental

namespace rvx::kokkos {

template <bool Assignable, bool Accessible, bool Copyable = true>
struct Access {
  enum : bool { assignable = Assignable };
  enum : bool { accessible = Accessible };
  enum : bool { deepcopy = Copyable };
};

struct Copy {
  Copy(void *to, const void *from, size_t bytes) : Copy(Rvx(), to, from, bytes) { offload::fence(); }
  Copy(const Rvx &, void *to, const void *from, size_t bytes) { offload::copy(to, from, bytes); }
  template <typename HostExecution>
  Copy(const HostExecution &space, void *to, const void *from, size_t bytes) {
    space.fence();
    Copy{to, from, bytes};
  }
};

struct LeftFirst {
  using type = Kokkos::Iterate;
  static constexpr Kokkos::Iterate value = Kokkos::Iterate::Left;
};

} // namespace rvx::kokkos

namespace Kokkos {

template <>
struct default_outer_direction<Experimental::Rvx> : rvx::kokkos::LeftFirst {};
template <>
struct default_inner_direction<Experimental::Rvx> : rvx::kokkos::LeftFirst {};

template <>
struct Tools::Experimental::DeviceTypeTraits<Experimental::Rvx> {
  static constexpr DeviceType id = DeviceType::Unknown;
  static int device_id(const rvx::kokkos::Rvx &) { return 0; }
};

namespace Impl {

template <bool Shared>
struct MemorySpaceAccess<HostSpace, rvx::kokkos::RvxMemory<Shared>> : rvx::kokkos::Access<false, Shared> {};
template <bool Shared>
struct MemorySpaceAccess<rvx::kokkos::RvxMemory<Shared>, HostSpace> : rvx::kokkos::Access<false, false> {};
template <>
struct MemorySpaceAccess<rvx::kokkos::RvxMemory<false>, rvx::kokkos::RvxMemory<true>>
    : rvx::kokkos::Access<true, true> {};
template <>
struct MemorySpaceAccess<rvx::kokkos::RvxMemory<true>, rvx::kokkos::RvxMemory<false>>
    : rvx::kokkos::Access<false, true> {};
template <>
struct MemorySpaceAccess<rvx::kokkos::RvxSpace, ScratchMemorySpace<rvx::kokkos::Rvx>>
    : rvx::kokkos::Access<false, true, false> {};

template <bool To, bool From, typename Execution>
struct DeepCopy<rvx::kokkos::RvxMemory<To>, rvx::kokkos::RvxMemory<From>, Execution> : rvx::kokkos::Copy {
  using Copy::Copy;
};
template <bool To, typename Execution>
struct DeepCopy<rvx::kokkos::RvxMemory<To>, HostSpace, Execution> : rvx::kokkos::Copy {
  using Copy::Copy;
};
template <bool From, typename Execution>
struct DeepCopy<HostSpace, rvx::kokkos::RvxMemory<From>, Execution> : rvx::kokkos::Copy {
  using Copy::Copy;
};

} // namespace Impl
} // namespace Kokkos
