// Kokkos 4: how reductions and scans reach a backend, and how Kokkos_Random finds a free state.
#pragma once

#include <rvx/kokkos/sort.h>

namespace rvx::kokkos {

template <typename Combined>
struct Values {
  using Reducer = typename Combined::reducer_type;
  using value_type = typename Reducer::value_type;
  static constexpr bool is_array = Reducer::static_value_size() == 0;

  explicit Values(const Combined &both) : combined(both) {}
  explicit Values(const typename Combined::functor_type &scanned) : combined(scanned, Reducer(scanned)) {}

  const auto &functor() const { return combined.get_functor(); }
  size_t count() const { return combined.get_reducer().length(); }
  void init(value_type *value) const { combined.get_reducer().init(value); }
  void join(value_type *into, const value_type *other) const { combined.get_reducer().join(into, other); }
  void finish(value_type *value) const { combined.get_reducer().final(value); }

  Combined combined;
};

template <typename Functor, typename Policy, typename Total>
using ScanOf =
    Scan<Policy, Values<Kokkos::Impl::CombinedFunctorReducer<
                     Functor, typename Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::SCAN,
                                                                     Policy, Functor, Total>::Reducer>>>;

} // namespace rvx::kokkos

namespace Kokkos::Impl {

template <typename Combined, typename Policy>
class ParallelReduce<Combined, Policy, rvx::kokkos::Rvx>
    : public rvx::kokkos::Reduction<Policy, rvx::kokkos::Values<Combined>> {
public:
  template <typename View>
  ParallelReduce(const Combined &combined, const Policy &policy, const View &result)
      : ParallelReduce::Reduction(policy, result.data(), combined) {}
};

template <typename Functor, typename Policy>
class ParallelScan<Functor, Policy, rvx::kokkos::Rvx> : public rvx::kokkos::ScanOf<Functor, Policy, void> {
public:
  ParallelScan(const Functor &functor, const Policy &policy) : ParallelScan::Scan(policy, nullptr, functor) {}
};

template <typename Functor, typename Policy, typename Total>
class ParallelScanWithTotal<Functor, Policy, Total, rvx::kokkos::Rvx>
    : public rvx::kokkos::ScanOf<Functor, Policy, Total> {
public:
  template <typename View>
  ParallelScanWithTotal(const Functor &functor, const Policy &policy, const View &total)
      : ParallelScanWithTotal::Scan(policy, total.data(), functor) {}
};

template <typename Device>
struct Random_UniqueIndex;

template <typename Memory>
struct Random_UniqueIndex<Device<rvx::kokkos::Rvx, Memory>> {
  using locks_view_type = View<int **, Device<rvx::kokkos::Rvx, Memory>>;
  static int get_state_idx(const locks_view_type &locks) {
    return rvx::kokkos::claim_flag(locks.data(), locks.extent_int(0), locks.stride_0());
  }
};

} // namespace Kokkos::Impl
