// The Kokkos side of `bench/run kokkos`. reference.py has the same kernels in OpenCL C.
#include <Kokkos_Core.hpp>

namespace {

constexpr int count = 1 << 20, prime = 1000003, width = 1026, height = 514;

template <typename Real>
bool run_vectors(const std::string &type) {
  const Kokkos::View<Real *> x("x", count), y("y", count);
  Kokkos::parallel_for("fill", count, KOKKOS_LAMBDA(int i) { x(i) = i % 3, y(i) = 1; });
  Kokkos::fence();
  const int n = x.extent_int(0);
  const Real a = Real(2 * n / count);
  Kokkos::parallel_for("axpy_" + type, n, KOKKOS_LAMBDA(int i) { y(i) += a * x(i); });
  Kokkos::fence();
  Real dot = 0;
  Kokkos::parallel_reduce("dot_" + type, n, KOKKOS_LAMBDA(int i, Real &sum) { sum += x(i) * y(i); }, dot);
  Kokkos::parallel_for("prime_axpy_" + type, prime, KOKKOS_LAMBDA(int i) { y(i) += -a * x(i); });
  Kokkos::fence();
  int wrong = 0;
  Kokkos::parallel_reduce("check", prime, KOKKOS_LAMBDA(int i, int &sum) { sum += y(i) != 1; }, wrong);
  return dot == Real(count / 3 * 13) && wrong == 0;
}

template <typename Real>
bool run_stencil(const std::string &type) {
  using Plane = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
  const Kokkos::View<Real **> in("in", width, height), out("out", width, height);
  const Plane interior({1, 1}, {width - 1, height - 1});
  Kokkos::parallel_for("fill", Plane({0, 0}, {width, height}), KOKKOS_LAMBDA(int i, int j) { in(i, j) = i * i + j; });
  Kokkos::fence();
  Kokkos::parallel_for(
      "stencil_" + type, interior, KOKKOS_LAMBDA(int i, int j) {
        out(i, j) = in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1) - 4 * in(i, j);
      });
  Kokkos::fence();
  int wrong = 0;
  Kokkos::parallel_reduce("check", interior, KOKKOS_LAMBDA(int i, int j, int &sum) { sum += out(i, j) != 2; }, wrong);
  return wrong == 0;
}

/// Four element-wise loops in each of many time steps.
bool run_chain() {
  constexpr int size = 1 << 16, steps = 400;
  const Kokkos::View<float *> a("a", size), b("b", size), c("c", size);
  for (int step = 0; step < steps; ++step) {
    Kokkos::parallel_for("chain1", size, KOKKOS_LAMBDA(int i) { b(i) = a(i) + 1; });
    Kokkos::parallel_for("chain2", size, KOKKOS_LAMBDA(int i) { c(i) = 3 * b(i); });
    Kokkos::parallel_for("chain3", size, KOKKOS_LAMBDA(int i) { c(i) -= b(i); });
    Kokkos::parallel_for("chain4", size, KOKKOS_LAMBDA(int i) { a(i) = c(i) - b(i); });
    Kokkos::fence();
  }
  int wrong = 0;
  Kokkos::parallel_reduce("check", size, KOKKOS_LAMBDA(int i, int &sum) { sum += a(i) != steps; }, wrong);
  return wrong == 0;
}

} // namespace

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc > 1 && std::string(argv[1]) == "chain")
    return run_chain() ? 0 : 1;
  return run_vectors<float>("float") && run_vectors<double>("double") && run_stencil<float>("float") &&
                 run_stencil<double>("double")
             ? 0
             : 1;
}
