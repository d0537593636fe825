// Ranges of indices in one or more dimensions. Dimension 0 runs across vector lanes, so it should be contiguous.
#pragma once

#include <cstdint>

namespace rvx::offload {

template <int Rank>
struct Point {
  int64_t at[Rank];
};

template <int Rank>
struct Box {
  int64_t begin[Rank], end[Rank];

  uint64_t extent(int dimension) const {
    return end[dimension] > begin[dimension] ? uint64_t(end[dimension]) - uint64_t(begin[dimension]) : 0;
  }

  /// The number of points in the dimensions from `first` on.
  uint64_t volume(int first = 0) const {
    uint64_t points = 1;
    for (int dimension = first; dimension < Rank; ++dimension)
      points *= extent(dimension);
    return points;
  }

  /// Turns `number`, which counts the points of the dimensions from `First` on, into those dimensions' indices. The box
  /// must not be empty.
  template <int First>
  void locate(uint64_t number, Point<Rank> &point) const {
    if constexpr (First == Rank - 1) {
      point.at[First] = begin[First] + int64_t(number);
    } else if constexpr (First < Rank) {
      const auto size = uint64_t(end[First] - begin[First]);
      point.at[First] = begin[First] + int64_t(number % size);
      locate<First + 1>(number / size, point);
    }
  }
};

} // namespace rvx::offload
