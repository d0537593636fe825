// Before Kokkos 4.3, each memory space writes its own record of an allocation.
#pragma once

#include <impl/Kokkos_MemorySpace.hpp>

namespace Kokkos::Impl {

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
            checked_allocation_with_header(space, label, bytes), sizeof(SharedAllocationHeader) + bytes, destroy
#if KOKKOS_VERSION >= 40000
            ,
            label
#endif
        ) {
    this->_fill_host_accessible_header_info(*this->m_alloc_ptr, label);
  }
  template <typename Execution>
  SharedAllocationRecord(const Execution &, const Space &space, const std::string &label, size_t bytes,
                         Record::function_type destroy = &Common::deallocate)
      : SharedAllocationRecord(space, label, bytes, destroy) {}

  ~SharedAllocationRecord() override {
    m_space.deallocate(this->m_alloc_ptr->label(), this->m_alloc_ptr, this->m_alloc_size, this->size());
  }
};

} // namespace Kokkos::Impl
