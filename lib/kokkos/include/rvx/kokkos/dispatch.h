// Kokkos's policies and functors in the terms of rvx/offload.
#pragma once

#include <rvx/kokkos/team_policy.h>
#include <rvx/offload/for_each.h>
#include <rvx/offload/reduce.h>
#include <rvx/offload/scan.h>

#include <cstring>
#include <utility>

namespace rvx::kokkos {

/// `function` is the __PRETTY_FUNCTION__ of take_label. This is no template and is not inlined, so that a file with
/// many kernels compiles it once.
[[gnu::noinline]] inline std::string take_label_or_type(const char *function) {
  if (!pending_label().empty())
    return std::exchange(pending_label(), {});
  std::string type = std::strstr(function, "= ") + 2;
  type.pop_back();
  if (const size_t slash = type.rfind('/'); type.rfind("(lambda at ", 0) == 0 && slash != std::string::npos)
    return "(lambda at " + type.substr(slash + 1);
  return type.find("ViewValueFunctor<") == std::string::npos ? type : "Kokkos::View::initialization";
}

/// The user's label, or else the functor's type.
template <typename Functor>
std::string take_label() {
  return take_label_or_type(__PRETTY_FUNCTION__);
}

template <typename Policy, typename Functor, typename... Arguments>
void call_tagged(const Functor &functor, Arguments &&...arguments) {
  if constexpr (std::is_void<typename Policy::work_tag>::value)
    functor(arguments...);
  else
    functor(typename Policy::work_tag(), arguments...);
}

/// `domain` is what a policy runs over, and `call` gives the functor one place in it.
template <typename Policy>
struct Iteration;

template <typename... Traits>
struct Iteration<Kokkos::RangePolicy<Traits...>> {
  using Policy = Kokkos::RangePolicy<Traits...>;
  using Index = typename Policy::index_type;

  template <typename Functor>
  static offload::Box<1> domain(const Policy &policy, const Functor &) {
    return {{int64_t(policy.begin())}, {int64_t(policy.end())}};
  }

  template <typename Functor, typename... More>
  static void call(const Functor &functor, const offload::Point<1> &point, More &&...more) {
    rvx::kokkos::call_tagged<Policy>(functor, Index(point.at[0]), more...);
  }
};

/// The policy's innermost index is dimension 0. Tile sizes are not used.
template <typename... Traits>
struct Iteration<Kokkos::MDRangePolicy<Traits...>> {
  using Policy = Kokkos::MDRangePolicy<Traits...>;
  static constexpr int rank = Policy::rank;

  static constexpr int dimension_of(int index) {
    return Policy::inner_direction == Kokkos::Iterate::Left ? index : rank - 1 - index;
  }

  template <typename Functor>
  static offload::Box<rank> domain(const Policy &policy, const Functor &) {
    offload::Box<rank> box;
    for (int index = 0; index < rank; ++index) {
      box.begin[dimension_of(index)] = policy.m_lower[index];
      box.end[dimension_of(index)] = policy.m_upper[index];
    }
    return box;
  }

  template <typename Functor, typename... More>
  static void call(const Functor &functor, const offload::Point<rank> &point, More &&...more) {
    spread(std::make_integer_sequence<int, rank>(), functor, point, more...);
  }

  template <int... Indices, typename Functor, typename... More>
  static void spread(std::integer_sequence<int, Indices...>, const Functor &functor, const offload::Point<rank> &point,
                     More &&...more) {
    rvx::kokkos::call_tagged<Policy>(functor, typename Policy::index_type(point.at[dimension_of(Indices)])..., more...);
  }
};

template <typename... Traits>
struct Iteration<Kokkos::TeamPolicy<Traits...>> {
  using Policy = Kokkos::TeamPolicy<Traits...>;

  template <typename Functor>
  static offload::League domain(const Policy &policy, const Functor &functor) {
    return policy.impl_league(functor);
  }

  template <typename Functor, typename... More>
  static void call(const Functor &functor, const offload::Team &team, More &&...more) {
    rvx::kokkos::call_tagged<Policy>(functor, TeamMember(team), more...);
  }
};

template <typename Policy, typename Functor>
struct Body {
  Functor functor;

  template <typename Place>
  void operator()(const Place &place) const {
    Iteration<Policy>::call(functor, place);
  }
};

/// A task, as rvx/offload/partials.h defines one. `Values` hides how each version of Kokkos gives access to a functor
/// and to the operations on its values.
template <typename Policy, typename Values>
struct Task : Values {
  using Values::Values;
  using value_type = typename Values::value_type;

  static decltype(auto) argument(value_type *value) {
    if constexpr (Values::is_array)
      return value;
    else
      return *value;
  }

  template <typename Place>
  void operator()(const Place &place, value_type *value) const {
    Iteration<Policy>::call(this->functor(), place, argument(value));
  }
  void operator()(int64_t index, value_type *value, bool is_final) const {
    Iteration<Policy>::call(this->functor(), offload::Point<1>{{index}}, argument(value), is_final);
  }
};

template <typename Policy, typename Values>
class Reduction {
public:
  template <typename... Parts>
  Reduction(const Policy &policy, typename Values::value_type *result, const Parts &...parts)
      : policy_(policy), task_(parts...), result_(result) {}

  void execute() const { offload::reduce(label(), domain(), task_, result_); }

  /// For Kokkos's tuners.
  template <typename... Arguments>
  static int max_tile_size_product(const Arguments &...) {
    return int(offload::max_group_items);
  }

protected:
  std::string label() const { return take_label<std::decay_t<decltype(task_.functor())>>(); }
  auto domain() const { return Iteration<Policy>::domain(policy_, task_.functor()); }

  Policy policy_;
  Task<Policy, Values> task_;
  typename Values::value_type *result_;
};

template <typename Policy, typename Values>
struct Scan : Reduction<Policy, Values> {
  using Reduction<Policy, Values>::Reduction;

  void execute() const { offload::scan(this->label(), this->domain(), this->task_, this->result_); }
};

} // namespace rvx::kokkos

namespace Kokkos {

template <typename Functor, typename Policy>
class Impl::ParallelFor<Functor, Policy, Experimental::Rvx> {
public:
  ParallelFor(const Functor &functor, const Policy &policy) : body_{functor}, policy_(policy) {}

  void execute() const {
    const std::string label = rvx::kokkos::take_label<Functor>();
    const auto domain = rvx::kokkos::Iteration<Policy>::domain(policy_, body_.functor);
    if constexpr (std::is_same<decltype(domain), const rvx::offload::Box<1>>::value)
      rvx::offload::for_each<std::is_signed<typename Policy::index_type>::value>(label, domain, body_);
    else
      rvx::offload::for_each(label, domain, body_);
  }

  /// For Kokkos's tuners.
  template <typename... Arguments>
  static int max_tile_size_product(const Arguments &...) {
    return int(rvx::offload::max_group_items);
  }

private:
  rvx::kokkos::Body<Policy, Functor> body_;
  Policy policy_;
};

/// Calls Kokkos's own hooks. Explicit template arguments make overload resolution pass over ours in forward.h.
template <typename Policy, typename Functor>
struct Tools::Impl::RvxHooks {
  template <typename... Arguments>
  static auto begin_for(Arguments &...arguments) {
    return begin_parallel_for<Policy, Functor>(arguments...);
  }
  template <typename... Arguments>
  static auto begin_scan(Arguments &...arguments) {
    return begin_parallel_scan<Policy, Functor>(arguments...);
  }
  template <typename Reducer, typename... Arguments>
  static auto begin_reduce(Arguments &...arguments) {
    return begin_parallel_reduce<Reducer, Policy, Functor>(arguments...);
  }
};

} // namespace Kokkos
