// y·A·x, with a row of A in each iteration of a reduction.
#include "example.h"

int main(int argc, char **argv) {
  return run_example(argc, argv, [] {
    const int rows = 1000, columns = 300;
    const Kokkos::View<double *> y("y", rows), x("x", columns);
    const Kokkos::View<double **> a("A", rows, columns);
    Kokkos::parallel_for("fill x", columns, KOKKOS_LAMBDA(int j) { x(j) = j; });
    Kokkos::parallel_for(
        "fill y and A", rows, KOKKOS_LAMBDA(int i) {
          y(i) = 2;
          for (int j = 0; j < columns; ++j)
            a(i, j) = i;
        });

    double result = 0;
    Kokkos::parallel_reduce(
        "yAx", rows,
        KOKKOS_LAMBDA(int i, double &sum) {
          double row = 0;
          for (int j = 0; j < columns; ++j)
            row += a(i, j) * x(j);
          sum += y(i) * row;
        },
        result);

    std::printf("y.A.x = %.0f\n", result);
    return result == 2 * (rows * (rows - 1) / 2.0) * (columns * (columns - 1) / 2.0);
  });
}
