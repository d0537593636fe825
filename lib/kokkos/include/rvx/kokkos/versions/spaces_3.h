// Kokkos 3: allocation records, fences and the device's view of memory.
#pragma once

#include <impl/Kokkos_MemorySpace.hpp>

namespace Kokkos::Impl {

// On the device, Kokkos asks whether a View can be reached from `void`.
template <typename Space>
struct MemorySpaceAccess<void, Space> : MemorySpaceAccess<rvx::kokkos::RvxSpace, Space> {};
template <>
struct MemorySpaceAccess<void, AnonymousSpace> : rvx::kokkos::Access<true, true> {};

template <bool Shared>
class SharedAllocationRecord<rvx::kokkos::RvxMemory<Shared>, void>
    : public SharedAllocationRecordCommon<rvx::kokkos::RvxMemory<Shared>> {
  using Space = rvx::kokkos::RvxMemory<Shared>;
  using Common = SharedAllocationRecordCommon<Space>;
  using Record = SharedAllocationRecord<void, void>;
  friend Common;

  const Space m_space{};
#ifdef KOKKOS_ENABLE_DEBUG
  static inline Record s_root_record;
#endif

protected:
  SharedAllocationRecord(const Space &space, const std::string &label, size_t bytes,
                         Record::function_type destroy = &Common::deallocate)
      : Common(
#ifdef KOKKOS_ENABLE_DEBUG
            &s_root_record,
#endif
            checked_allocation_with_header(space, label, bytes), sizeof(SharedAllocationHeader) + bytes, destroy) {
    this->_fill_host_accessible_header_info(*this->m_alloc_ptr, label);
  }

  ~SharedAllocationRecord() override {
    m_space.deallocate(this->m_alloc_ptr->label(), this->m_alloc_ptr, this->m_alloc_size, this->size());
  }
};

} // namespace Kokkos::Impl

namespace rvx::kokkos {

inline void throw_out_of_memory(const char *, const char *, size_t bytes) {
  throw Kokkos::Experimental::RawMemoryAllocationFailure(bytes, KOKKOS_MEMORY_ALIGNMENT);
}

inline void fence_with_tools(const std::string &, bool) { offload::fence(); }

} // namespace rvx::kokkos
