// Stream compaction: a prefix sum gives each multiple of three its place in a dense list.
#include "example.h"

int main(int argc, char **argv) {
  return run_example(argc, argv, [] {
    const int count = 100000;
    const Kokkos::View<int *> kept("kept", count);

    int total = 0;
    Kokkos::parallel_scan(
        "compact", Kokkos::RangePolicy<>(0, count),
        KOKKOS_LAMBDA(int i, int &place, bool is_final) {
          if (i % 3 != 0)
            return;
          if (is_final)
            kept(place) = i;
          ++place;
        },
        total);

    int right = 0;
    Kokkos::parallel_reduce("check", total, KOKKOS_LAMBDA(int i, int &sum) { sum += kept(i) == 3 * i; }, right);
    std::printf("kept %d of %d\n", total, count);
    return total == (count + 2) / 3 && right == total;
  });
}
