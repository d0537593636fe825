// The ranges inside a team. A thread range is shared among its threads; a vector range is a loop in one thread.
#pragma once

#include <rvx/kokkos/team_policy.h>

namespace rvx::kokkos {

template <typename Index, bool AcrossTeam>
struct NestedRange {
  using index_type = Index;

  const TeamMember &member;
  Index start, end;

  template <typename Body>
  void for_each(const Body &body) const {
    if constexpr (AcrossTeam)
      offload::Team::for_each(start, end, body);
    else
      for (Index index = start; index < end; ++index)
        body(index);
  }

  /// `value` starts as the identity.
  template <typename Body, typename Value, typename Join>
  void reduce(const Body &body, Value &value, const Join &join) const {
    for_each([&](Index index) { body(index, value); });
    if constexpr (AcrossTeam)
      member.impl_team().reduce(value, join);
  }

  /// `running` starts as the identity, and ends as the total.
  template <typename Body, typename Value, typename Join>
  void scan(const Body &body, Value &running, const Join &join) const {
    if constexpr (AcrossTeam) {
      const Value identity = running;
      offload::Team::in_rounds(start, end, [&](Index index, bool has_index) {
        Value value = identity;
        if (has_index)
          body(index, value, false);
        member.impl_team().scan(value, running, join);
        if (has_index)
          body(index, value, true);
      });
    } else {
      for_each([&](Index index) { body(index, running, true); });
    }
  }
};

template <bool AcrossTeam, typename Begin, typename End>
auto nested_range(const TeamMember &member, Begin begin, End end) {
  using Index = decltype(+std::common_type_t<Begin, End>());
  return NestedRange<Index, AcrossTeam>{member, Index(begin), Index(end)};
}

/// The join of a result that is a reducer, or a plain value to be summed.
template <typename Result, bool = Kokkos::is_reducer<std::remove_const_t<Result>>::value>
struct NestedResult {
  using Value = typename Result::value_type;
  const Result &reducer;

  Value identity() const {
    Value value;
    reducer.init(value);
    return value;
  }
  void operator()(Value &into, const Value &other) const { reducer.join(into, other); }
  Value &reference() const { return reducer.reference(); }
};

template <typename Value>
struct NestedResult<Value, false> {
  Value &sum;

  Value identity() const { return Value(); }
  void operator()(Value &into, const Value &other) const { into += other; }
  Value &reference() const { return sum; }
};

/// The type that a scan's body adds to. Only declared.
template <typename Body, typename Index, typename Value, typename Flag>
Value scanned_by(void (Body::*)(Index, Value &, Flag) const);

} // namespace rvx::kokkos

namespace Kokkos {

#define RVX_KOKKOS_NESTED_RANGE(Name, across_team)                                                                     \
  template <typename Count>                                                                                            \
  auto Name(const rvx::kokkos::TeamMember &member, Count count) {                                                      \
    return rvx::kokkos::nested_range<across_team>(member, Count(), count);                                             \
  }                                                                                                                    \
  template <typename Begin, typename End>                                                                              \
  auto Name(const rvx::kokkos::TeamMember &member, Begin begin, End end) {                                             \
    return rvx::kokkos::nested_range<across_team>(member, begin, end);                                                 \
  }
RVX_KOKKOS_NESTED_RANGE(TeamThreadRange, true)
RVX_KOKKOS_NESTED_RANGE(TeamVectorRange, true)
RVX_KOKKOS_NESTED_RANGE(ThreadVectorRange, false)
#undef RVX_KOKKOS_NESTED_RANGE

template <typename Index, bool AcrossTeam, typename Body>
void parallel_for(const rvx::kokkos::NestedRange<Index, AcrossTeam> &range, const Body &body) {
  range.for_each(body);
}

template <typename Index, bool AcrossTeam, typename Body, typename Result>
void parallel_reduce(const rvx::kokkos::NestedRange<Index, AcrossTeam> &range, const Body &body, Result &&result) {
  const rvx::kokkos::NestedResult<std::remove_reference_t<Result>> join{result};
  auto value = join.identity();
  range.reduce(body, value, join);
  join.reference() = value;
}

template <typename Index, bool AcrossTeam, typename Body, typename Result>
void parallel_scan(const rvx::kokkos::NestedRange<Index, AcrossTeam> &range, const Body &body, Result &&total) {
  const rvx::kokkos::NestedResult<std::remove_reference_t<Result>> join{total};
  auto running = join.identity();
  range.scan(body, running, join);
  join.reference() = running;
}

template <typename Index, bool AcrossTeam, typename Body>
void parallel_scan(const rvx::kokkos::NestedRange<Index, AcrossTeam> &range, const Body &body) {
  decltype(rvx::kokkos::scanned_by(&Body::operator())) total;
  parallel_scan(range, body, total);
}

inline Impl::ThreadSingleStruct<rvx::kokkos::TeamMember> PerTeam(const rvx::kokkos::TeamMember &member) {
  return member;
}
inline Impl::VectorSingleStruct<rvx::kokkos::TeamMember> PerThread(const rvx::kokkos::TeamMember &member) {
  return member;
}

template <typename Body>
void single(const Impl::ThreadSingleStruct<rvx::kokkos::TeamMember> &scope, const Body &body) {
  if (scope.team_member.team_rank() == 0)
    body();
}

template <typename Body, typename Value>
void single(const Impl::ThreadSingleStruct<rvx::kokkos::TeamMember> &scope, const Body &body, Value &value) {
  scope.team_member.team_broadcast(body, value, 0);
}

template <typename Body>
void single(const Impl::VectorSingleStruct<rvx::kokkos::TeamMember> &, const Body &body) {
  body();
}

template <typename Body, typename Value>
void single(const Impl::VectorSingleStruct<rvx::kokkos::TeamMember> &, const Body &body, Value &value) {
  body(value);
}

} // namespace Kokkos
