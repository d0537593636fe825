// Kokkos::sort with a comparator. For a space that it does not know, Kokkos would copy the View to the host.
#pragma once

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

} // namespace rvx::kokkos

namespace Kokkos::Impl {

template <typename Less, typename Data, typename... Properties>
void sort_device_view_with_comparator(const rvx::kokkos::Rvx &, const View<Data, Properties...> &values,
                                      const Less &less) {
  using Values = View<Data, Properties...>;
  using Spare = View<typename Values::non_const_value_type *, typename Values::device_type>;
  const int64_t size = values.extent(0);
  const Spare spare("Kokkos::sort (spare)", size);
  const RangePolicy<rvx::kokkos::Rvx, IndexType<int64_t>> all(0, size);
  // An even number of passes ends in `values`. A pass over one whole run only copies it.
  for (int64_t width = 1; width < size; width *= 4) {
    parallel_for("Kokkos::sort", all, rvx::kokkos::MergeRuns<Values, Spare, Less>{values, spare, less, width});
    parallel_for("Kokkos::sort", all, rvx::kokkos::MergeRuns<Spare, Values, Less>{spare, values, less, 2 * width});
  }
}

} // namespace Kokkos::Impl
