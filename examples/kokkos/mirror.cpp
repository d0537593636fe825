// Data goes from a loop on the host to a loop on the device, and back.
#include "example.h"

int main(int argc, char **argv) {
  return run_example(argc, argv, [] {
    const int count = 10000;
    const Kokkos::View<int *> numbers("numbers", count);
    const auto mirror = Kokkos::create_mirror_view(numbers);
    const Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace> on_host(0, count);

    Kokkos::parallel_for("count", on_host, [=](int i) { mirror(i) = i; });
    Kokkos::deep_copy(numbers, mirror);
    Kokkos::parallel_for("square", count, KOKKOS_LAMBDA(int i) { numbers(i) *= numbers(i); });
    Kokkos::deep_copy(mirror, numbers);

    int wrong = 0;
    Kokkos::parallel_reduce("check", on_host, [=](int i, int &sum) { sum += mirror(i) != i * i; }, wrong);
    return wrong == 0;
  });
}
