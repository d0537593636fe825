// Solves A·x = b by conjugate gradients, where A is tridiagonal with 4 on the diagonal and -1 beside it.
#include "example.h"

#include <cmath>

using Vector = Kokkos::View<double *>;

static void multiply(const Vector &out, const Vector &in) {
  const int size = in.extent_int(0);
  Kokkos::parallel_for(
      "multiply", size,
      KOKKOS_LAMBDA(int i) { out(i) = 4 * in(i) - (i > 0 ? in(i - 1) : 0) - (i + 1 < size ? in(i + 1) : 0); });
}

/// out = a + scale·b
static void add_scaled(const Vector &out, const Vector &a, double scale, const Vector &b) {
  Kokkos::parallel_for("add scaled", out.size(), KOKKOS_LAMBDA(int i) { out(i) = a(i) + scale * b(i); });
}

static double dot(const Vector &a, const Vector &b) {
  double result = 0;
  Kokkos::parallel_reduce("dot", a.size(), KOKKOS_LAMBDA(int i, double &sum) { sum += a(i) * b(i); }, result);
  return result;
}

int main(int argc, char **argv) {
  return run_example(argc, argv, [] {
    const int size = 20000;
    const Vector solution("solution", size), x("x", size), r("r", size), p("p", size), ap("Ap", size);
    Kokkos::parallel_for("solution", size, KOKKOS_LAMBDA(int i) { solution(i) = std::sin(0.37 * i); });
    multiply(r, solution); // b, which is the residual of x = 0
    add_scaled(p, r, 0, r);

    int steps = 0;
    for (double norm = dot(r, r); norm > 1e-20 && steps < 100; ++steps) {
      multiply(ap, p);
      const double step = norm / dot(p, ap);
      add_scaled(x, x, step, p);
      add_scaled(r, r, -step, ap);
      const double next_norm = dot(r, r);
      add_scaled(p, r, next_norm / norm, p);
      norm = next_norm;
    }

    add_scaled(r, x, -1, solution);
    const double error = std::sqrt(dot(r, r));
    std::printf("%d steps, error %.1e\n", steps, error);
    return steps > 0 && error < 1e-9;
  });
}
