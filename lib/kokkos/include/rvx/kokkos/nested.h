// The ranges inside a team. A thread range is shared among its threads; a vector range is a loop in one thread.
#pragma once

#include <rvx/kokkos/nested_results.h>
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
  const auto join = rvx::kokkos::nested_result(body, result);
  auto value = join.identity();
  range.reduce(body, value, join);
  join.finish(value);
}

/// With several results, each is a reducer or a sum, and the body's own init, join and final do not count.
template <typename Index, bool AcrossTeam, typename Body, typename First, typename Second, typename... More>
void parallel_reduce(const rvx::kokkos::NestedRange<Index, AcrossTeam> &range, const Body &body, First &&first,
                     Second &&second, More &&...more) {
  const auto join = rvx::kokkos::nested_results(first, second, more...);
  auto values = join.identity();
  const auto spread = [&](Index index, auto &all) { std::apply([&](auto &...each) { body(index, each...); }, all); };
  range.reduce(spread, values, join);
  join.finish(values);
}

template <typename Index, bool AcrossTeam, typename Body, typename Result>
void parallel_scan(const rvx::kokkos::NestedRange<Index, AcrossTeam> &range, const Body &body, Result &&total) {
  const auto join = rvx::kokkos::nested_result(rvx::kokkos::plain_sum, total);
  auto running = join.identity();
  range.scan(body, running, join);
  join.result = running;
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
