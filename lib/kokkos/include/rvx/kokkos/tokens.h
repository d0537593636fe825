// UniqueToken, which gives each running thread an index of its own, and the defaults of ScatterView.
#pragma once

#include <Kokkos_UniqueToken.hpp>
#include <rvx/offload/device.h>

namespace rvx::kokkos {

/// Sets one of the flags that is clear, and returns its index. It never ends if other lanes of the caller's vector hold
/// them all, so there should be Rvx::concurrency() flags.
inline int claim_flag(int *flags, int count, size_t stride) {
  namespace device = offload::device;
  const size_t item = device::global_id(0) + device::global_id(1) * device::local_size(0);
  int index = int(item % size_t(count));
  while (__atomic_exchange_n(flags + index * stride, 1, __ATOMIC_ACQUIRE) != 0)
    index = index + 1 == count ? 0 : index + 1;
  return index;
}

/// Flags in device memory. They are not a View, since every program would then carry the kernels that initialise one.
class Tokens {
  using Record = Kokkos::Impl::SharedAllocationRecord<RvxSpace, void>;

public:
  using execution_space = Rvx;
  using size_type = int;

  explicit Tokens(int count) : count_(count) {
    Record *record = Record::allocate(RvxSpace(), "Kokkos::UniqueToken", count * sizeof(int));
    owner_.assign_allocated_record_to_uninitialized(record);
    taken_ = static_cast<int *>(record->data());
    offload::zero(taken_, count * sizeof(int));
  }

  int size() const { return count_; }
  int acquire() const {
    offload::device::may_wait(); // the user may have asked for fewer tokens than a vector has lanes
    return claim_flag(taken_, count_, 1);
  }
  void release(int token) const { __atomic_store_n(taken_ + token, 0, __ATOMIC_RELEASE); }

private:
  Kokkos::Impl::SharedAllocationTracker owner_;
  int *taken_;
  int count_;
};

} // namespace rvx::kokkos

namespace Kokkos::Experimental {

template <>
class UniqueToken<Rvx, UniqueTokenScope::Global> : public rvx::kokkos::Tokens {
public:
  UniqueToken(const Rvx & = {}) : Tokens(Rvx::concurrency()) {}
};

template <>
class UniqueToken<Rvx, UniqueTokenScope::Instance> : public rvx::kokkos::Tokens {
public:
  UniqueToken(const Rvx & = {}) : Tokens(Rvx::concurrency()) {}
  UniqueToken(int count, const Rvx & = {}) : Tokens(count) {}
};

struct ScatterNonDuplicated;
struct ScatterAtomic;

} // namespace Kokkos::Experimental

namespace Kokkos::Impl::Experimental {

template <typename Space>
struct DefaultDuplication;
template <typename Space, typename Duplication>
struct DefaultContribution;

template <>
struct DefaultDuplication<rvx::kokkos::Rvx> {
  using type = Kokkos::Experimental::ScatterNonDuplicated;
};
template <typename Duplication>
struct DefaultContribution<rvx::kokkos::Rvx, Duplication> {
  using type = Kokkos::Experimental::ScatterAtomic;
};

} // namespace Kokkos::Impl::Experimental
