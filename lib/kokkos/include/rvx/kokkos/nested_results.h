// How a reduction inside a team starts, joins and finishes its values.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

namespace rvx::kokkos {

// `Target` is the type of the argument that the operation is to change.
template <typename Owner, typename Target>
using InitCall = decltype(std::declval<const Owner &>().init(std::declval<Target>()));
template <typename Owner, typename Target>
using JoinCall =
    decltype(std::declval<const Owner &>().join(std::declval<Target>(), std::declval<const std::decay_t<Target> &>()));
template <typename Owner, typename Target>
using FinalCall = decltype(std::declval<const Owner &>().final(std::declval<Target>()));

template <template <typename, typename> class Call, typename Owner, typename Target, typename = void>
inline constexpr bool accepts = false;
template <template <typename, typename> class Call, typename Owner, typename Target>
inline constexpr bool accepts<Call, Owner, Target, std::void_t<Call<Owner, Target>>> = true;

/// A member that takes this is a template for any argument, and so also for a reference to a value.
struct Unrelated {};

/// A functor may have a member of that name for another purpose, such as `int join(int, int)`. Such a one takes a
/// temporary too, so it cannot be meant to change its argument.
template <template <typename, typename> class Call, typename Owner, typename Value>
inline constexpr bool offers =
    accepts<Call, Owner, Value &> && (!accepts<Call, Owner, Value> || accepts<Call, Owner, Unrelated>);

/// `Owner` is a reducer or the reduction's functor. Each of init, join and final that it lacks is that of a sum.
template <typename Owner, typename Value>
struct NestedResult {
  const Owner &owner;
  Value &result;

  Value identity() const {
    Value value = Value();
    if constexpr (offers<InitCall, Owner, Value>)
      owner.init(value);
    return value;
  }

  void operator()(Value &into, const Value &other) const {
    if constexpr (offers<JoinCall, Owner, Value>)
      owner.join(into, other);
    else
      into += other;
  }

  void finish(Value &value) const {
    if constexpr (offers<FinalCall, Owner, Value>)
      owner.final(value);
    result = value;
  }
};

inline constexpr struct PlainSum {
} plain_sum;

/// `result` is a reducer, or a plain value to which the functor's operations apply.
template <typename Functor, typename Result>
auto nested_result(const Functor &functor, Result &result) {
  if constexpr (Kokkos::is_reducer<std::remove_const_t<Result>>::value)
    return NestedResult<Result, typename Result::value_type>{result, result.reference()};
  else
    return NestedResult<Functor, Result>{functor, result};
}

/// Several results that are reduced as one tuple.
template <typename... Results>
struct NestedResults {
  using Values = std::tuple<decltype(std::declval<Results>().identity())...>;
  std::tuple<Results...> results;

  Values identity() const {
    return std::apply([](const auto &...each) { return Values(each.identity()...); }, results);
  }
  void operator()(Values &into, const Values &other) const { join(into, other, std::index_sequence_for<Results...>()); }
  void finish(Values &values) const { finish(values, std::index_sequence_for<Results...>()); }

private:
  template <size_t... Index>
  void join(Values &into, const Values &other, std::index_sequence<Index...>) const {
    (std::get<Index>(results)(std::get<Index>(into), std::get<Index>(other)), ...);
  }
  template <size_t... Index>
  void finish(Values &values, std::index_sequence<Index...>) const {
    (std::get<Index>(results).finish(std::get<Index>(values)), ...);
  }
};

template <typename... Results>
auto nested_results(Results &...results) {
  return NestedResults<decltype(nested_result(plain_sum, results))...>{{nested_result(plain_sum, results)...}};
}

} // namespace rvx::kokkos
