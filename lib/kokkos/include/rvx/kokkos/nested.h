// The ranges inside a team. Each is shared among the threads, among one thread's vector lanes, or among both.
#pragma once

#include <rvx/kokkos/nested_results.h>
#include <rvx/kokkos/team_policy.h>

namespace rvx::kokkos {

template <typename Index, offload::Level Sharers>
struct NestedRange {
  using index_type = Index;
  using Sharing = offload::Sharing<Sharers>;

  const TeamMember &member;
  Index start, end;

  template <typename Body>
  void for_each(const Body &body) const {
    marked([&] { Sharing::for_each(start, end, body); });
  }

  /// `value` starts as the identity.
  template <typename Body, typename Value, typename Join>
  void reduce(const Body &body, Value &value, const Join &join) const {
    if (!Sharing::is_shared())
      return for_each([&](Index index) { body(index, value); });
    marked([&] {
      offload::Bits<Value> own(value);
      Sharing::for_each(start, end, [&](Index index) { body(index, own.value); });
      sharing().gather(own.value, join);
    });
    sharing().take_joined(value);
  }

  /// `running` starts as the identity, and ends as the total.
  template <typename Body, typename Value, typename Join>
  void scan(const Body &body, Value &running, const Join &join) const {
    if (!Sharing::is_shared())
      return for_each([&](Index index) { body(index, running, true); });
    if (start >= end)
      return;
    marked([&] {
      Value own = running;
      Sharing::in_rounds(start, end, [&](Index index, bool has_index) {
        Value value = running;
        if (has_index)
          body(index, value, false);
        sharing().scan(value, own, join);
        if (has_index)
          body(index, value, true);
      });
    });
    sharing().take_running(running);
  }

private:
  Sharing sharing() const { return {member.impl_team().exchange}; }

  /// Tells rvx-c++ which code may differ between vector lanes. Its results leave it only through shared memory.
  template <typename Work>
  static void marked(const Work &work) {
    if (Sharers != offload::Level::Threads)
      offload::device::start_vector_range();
    work();
    if (Sharers != offload::Level::Threads)
      offload::device::end_vector_range();
  }
};

template <offload::Level Sharers, typename Begin, typename End>
auto nested_range(const TeamMember &member, Begin begin, End end) {
  using Index = decltype(+std::common_type_t<Begin, End>());
  return NestedRange<Index, Sharers>{member, Index(begin), Index(end)};
}

/// The type that a scan's body adds to. Only declared.
template <typename Body, typename Index, typename Value, typename Flag>
Value scanned_by(void (Body::*)(Index, Value &, Flag) const);

} // namespace rvx::kokkos

namespace Kokkos {

#define RVX_KOKKOS_NESTED_RANGE(Name, sharers)                                                                         \
  template <typename Count>                                                                                            \
  auto Name(const rvx::kokkos::TeamMember &member, Count count) {                                                      \
    return rvx::kokkos::nested_range<rvx::offload::Level::sharers>(member, Count(), count);                            \
  }                                                                                                                    \
  template <typename Begin, typename End>                                                                              \
  auto Name(const rvx::kokkos::TeamMember &member, Begin begin, End end) {                                             \
    return rvx::kokkos::nested_range<rvx::offload::Level::sharers>(member, begin, end);                                \
  }
RVX_KOKKOS_NESTED_RANGE(TeamThreadRange, Threads)
RVX_KOKKOS_NESTED_RANGE(TeamVectorRange, Both)
RVX_KOKKOS_NESTED_RANGE(ThreadVectorRange, Lanes)
#undef RVX_KOKKOS_NESTED_RANGE

template <typename Index, rvx::offload::Level Sharers, typename Body>
void parallel_for(const rvx::kokkos::NestedRange<Index, Sharers> &range, const Body &body) {
  range.for_each(body);
}

template <typename Index, rvx::offload::Level Sharers, typename Body, typename Result>
void parallel_reduce(const rvx::kokkos::NestedRange<Index, Sharers> &range, const Body &body, Result &&result) {
  const auto join = rvx::kokkos::nested_result(body, result);
  auto value = join.identity();
  range.reduce(body, value, join);
  join.finish(value);
}

/// With several results, each is a reducer or a sum, and the body's own init, join and final do not count.
template <typename Index, rvx::offload::Level Sharers, typename Body, typename First, typename Second, typename... More>
void parallel_reduce(const rvx::kokkos::NestedRange<Index, Sharers> &range, const Body &body, First &&first,
                     Second &&second, More &&...more) {
  const auto join = rvx::kokkos::nested_results(first, second, more...);
  auto values = join.identity();
  const auto spread = [&](Index index, auto &all) { std::apply([&](auto &...each) { body(index, each...); }, all); };
  range.reduce(spread, values, join);
  join.finish(values);
}

template <typename Index, rvx::offload::Level Sharers, typename Body, typename Result>
void parallel_scan(const rvx::kokkos::NestedRange<Index, Sharers> &range, const Body &body, Result &&total) {
  const auto join = rvx::kokkos::nested_result(rvx::kokkos::plain_sum, total);
  auto running = join.identity();
  range.scan(body, running, join);
  join.result = running;
}

template <typename Index, rvx::offload::Level Sharers, typename Body>
void parallel_scan(const rvx::kokkos::NestedRange<Index, Sharers> &range, const Body &body) {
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
