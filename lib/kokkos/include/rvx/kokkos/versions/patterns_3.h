// Kokkos 3: how reductions and scans reach a backend, and how Kokkos_Random finds a free state.
#pragma once

namespace rvx::kokkos {

/// The operations are the reducer's if there is one, and else the functor's.
template <typename Pattern, typename Policy, typename Functor, typename Reducer = Kokkos::InvalidType>
struct Values {
  static constexpr bool has_reducer = !std::is_same<Reducer, Kokkos::InvalidType>::value;
  using Owner = std::conditional_t<has_reducer, Reducer, Functor>;
  using Tag = std::conditional_t<has_reducer, void, typename Policy::work_tag>;
  using Analysis = Kokkos::Impl::FunctorAnalysis<Pattern, Policy, Functor>;
  using value_type = typename Analysis::value_type;
  static constexpr bool is_array = std::is_pointer<typename Analysis::reference_type>::value;

  explicit Values(const Functor &functor, const Reducer &reducer = {}) : body(functor), reducer(reducer) {}

  const Functor &functor() const { return body; }
  const Owner &owner() const { return Kokkos::Impl::if_c<has_reducer, Reducer, Functor>::select(reducer, body); }
  size_t count() const { return is_array ? Kokkos::Impl::FunctorValueTraits<Owner, Tag>::value_count(owner()) : 1; }
  void init(value_type *value) const { Kokkos::Impl::FunctorValueInit<Owner, Tag>::init(owner(), value); }
  void join(value_type *into, const value_type *other) const {
    Kokkos::Impl::FunctorValueJoin<Owner, Tag>::join(owner(), into, other);
  }
  void finish(value_type *value) const { Kokkos::Impl::FunctorFinal<Owner, Tag>::final(owner(), value); }

  Functor body;
  Reducer reducer;
};

template <typename Functor, typename Policy, typename Reducer>
using ReductionOf = Reduction<Policy, Values<Kokkos::Impl::FunctorPatternInterface::REDUCE, Policy, Functor, Reducer>>;

template <typename Functor, typename Policy>
using ScanOf = Scan<Policy, Values<Kokkos::Impl::FunctorPatternInterface::SCAN, Policy, Functor>>;

} // namespace rvx::kokkos

namespace Kokkos::Impl {

template <typename Functor, typename Policy, typename Reducer>
class ParallelReduce<Functor, Policy, Reducer, rvx::kokkos::Rvx>
    : public rvx::kokkos::ReductionOf<Functor, Policy, Reducer> {
public:
  template <typename View, std::enable_if_t<is_view<View>::value, bool> = true>
  ParallelReduce(const Functor &functor, const Policy &policy, const View &result)
      : ParallelReduce::Reduction(policy, result.data(), functor) {}
  ParallelReduce(const Functor &functor, const Policy &policy, const Reducer &reducer)
      : ParallelReduce::Reduction(policy, reducer.view().data(), functor, reducer) {}
};

template <typename Functor, typename Policy>
class ParallelScan<Functor, Policy, rvx::kokkos::Rvx> : public rvx::kokkos::ScanOf<Functor, Policy> {
public:
  ParallelScan(const Functor &functor, const Policy &policy) : ParallelScan::Scan(policy, nullptr, functor) {}
};

template <typename Functor, typename Policy, typename Total>
class ParallelScanWithTotal<Functor, Policy, Total, rvx::kokkos::Rvx> {
public:
  ParallelScanWithTotal(const Functor &functor, const Policy &policy, Total &total)
      : scan_(policy, &found_, functor), total_(total) {}

  /// The total may be of another type than the functor's values.
  void execute() {
    scan_.execute();
    total_ = found_;
  }

private:
  typename FunctorAnalysis<FunctorPatternInterface::SCAN, Policy, Functor>::value_type found_;
  rvx::kokkos::ScanOf<Functor, Policy> scan_;
  Total &total_;
};

template <typename Space>
struct Random_UniqueIndex;

template <>
struct Random_UniqueIndex<rvx::kokkos::Rvx> {
  using locks_view_type = View<int *, rvx::kokkos::Rvx>;
  template <typename Locks>
  static int get_state_idx(const Locks &locks) {
    return rvx::kokkos::claim_flag(locks.data(), locks.extent_int(0), 1);
  }
};

} // namespace Kokkos::Impl
