// Kokkos::sort with a comparator, and sort_by_key. For a space that it does not know, Kokkos would sort on the host.
#pragma once

#include <functional>

namespace rvx::kokkos {

/// Merges each pair of sorted runs of `width` elements. Every element finds its own place, by a binary search in the
/// other run, so all of them can move at once.
template <typename From, typename To, typename Less>
struct MergeRuns {
  From from;
  To to;
  Less less;
  int64_t width;

  void operator()(int64_t index) const {
    const int64_t size = from.extent(0), pair = index & ~(2 * width - 1), other = (index & ~(width - 1)) ^ width;
    const bool is_left = (index & width) == 0;
    const auto value = from(index);
    // Counts the other run's elements that go first. Of two equal ones the left does, which keeps places distinct.
    int64_t before = 0;
    for (int64_t step = width; step != 0; step /= 2) {
      const int64_t last = before + step - 1;
      if (last < width && other + last < size) {
        const auto rival = from(other + last);
        if (is_left ? less(rival, value) : !less(value, rival))
          before += step;
      }
    }
    to(pair + (index & (width - 1)) + before) = value;
  }
};

using Elements = Kokkos::RangePolicy<Rvx, Kokkos::IndexType<int64_t>>;

/// Room for as many elements as `Values` holds.
template <typename Values>
using SpareFor = Kokkos::View<typename Values::non_const_value_type *, typename Values::device_type>;

template <typename Values, typename Less>
void merge_sort(const Values &values, const Less &less) {
  using Spare = SpareFor<Values>;
  const int64_t size = values.extent(0);
  const Spare spare("Kokkos::sort (spare)", size);
  const Elements all(0, size);
  // An even number of passes ends in `values`. A pass over one whole run only copies it.
  for (int64_t width = 1; width < size; width *= 4) {
    Kokkos::parallel_for("Kokkos::sort", all, MergeRuns<Values, Spare, Less>{values, spare, less, width});
    Kokkos::parallel_for("Kokkos::sort", all, MergeRuns<Spare, Values, Less>{spare, values, less, 2 * width});
  }
}

/// Moves element `order(index)` to `index`.
template <typename Values, typename Order>
void permute(const Values &values, const Order &order) {
  const SpareFor<Values> spare("Kokkos::sort_by_key (spare)", values.extent(0));
  const Elements all(0, values.extent(0));
  Kokkos::parallel_for("Kokkos::sort_by_key", all, [=](int64_t index) { spare(index) = values(order(index)); });
  Kokkos::parallel_for("Kokkos::sort_by_key", all, [=](int64_t index) { values(index) = spare(index); });
}

template <typename Keys, typename Values, typename Less>
void sort_by_key(const Keys &keys, const Values &values, const Less &less) {
  const Kokkos::View<int64_t *, typename Keys::device_type> order("Kokkos::sort_by_key (order)", keys.extent(0));
  Kokkos::parallel_for("Kokkos::sort_by_key", Elements(0, keys.extent(0)),
                       [=](int64_t index) { order(index) = index; });
  kokkos::merge_sort(order, [=](int64_t first, int64_t second) { return less(keys(first), keys(second)); });
  kokkos::permute(keys, order);
  kokkos::permute(values, order);
}

} // namespace rvx::kokkos

// Overload resolution prefers these to Kokkos's templates, which take any space.
namespace Kokkos::Impl {

template <typename Less, typename Value, typename... OfValues>
void sort_device_view_with_comparator(const rvx::kokkos::Rvx &, const View<Value, OfValues...> &values,
                                      const Less &less) {
  rvx::kokkos::merge_sort(values, less);
}

template <typename Less, typename Key, typename... OfKeys, typename Value, typename... OfValues>
void sort_by_key_device_view_with_comparator(const rvx::kokkos::Rvx &, const View<Key, OfKeys...> &keys,
                                             const View<Value, OfValues...> &values, const Less &less) {
  rvx::kokkos::sort_by_key(keys, values, less);
}

template <typename Key, typename... OfKeys, typename Value, typename... OfValues>
void sort_by_key_device_view_without_comparator(const rvx::kokkos::Rvx &, const View<Key, OfKeys...> &keys,
                                                const View<Value, OfValues...> &values) {
  rvx::kokkos::sort_by_key(keys, values, std::less<>());
}

} // namespace Kokkos::Impl
