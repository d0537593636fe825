// The five-point Laplacian of i² + 2j², which is 6 everywhere.
#include "example.h"

int main(int argc, char **argv) {
  return run_example(argc, argv, [] {
    using Plane = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
    const int width = 301, height = 203;
    const Kokkos::View<float **> u("u", width, height), laplacian("laplacian", width, height);
    const Plane interior({1, 1}, {width - 1, height - 1});

    Kokkos::parallel_for(
        "fill", Plane({0, 0}, {width, height}), KOKKOS_LAMBDA(int i, int j) { u(i, j) = i * i + 2 * j * j; });
    Kokkos::parallel_for(
        "stencil", interior, KOKKOS_LAMBDA(int i, int j) {
          laplacian(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j);
        });

    int right = 0;
    Kokkos::parallel_reduce(
        "check", interior, KOKKOS_LAMBDA(int i, int j, int &sum) { sum += laplacian(i, j) == 6; }, right);
    return right == (width - 2) * (height - 2);
  });
}
