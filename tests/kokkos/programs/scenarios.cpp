// Programs whose output or failure backend_test.py looks at. The argument picks one.
#include <Kokkos_Core.hpp>

#include <cassert>
#include <map>

namespace {

using Ints = Kokkos::View<int *>;
using Teams = Kokkos::TeamPolicy<>;

Ints survivor;

void host_pointer() {
  const std::vector<int> numbers(8);
  const int *pointer = numbers.data();
  const Ints out("out", 8);
  Kokkos::parallel_for("reads the host", 8, KOKKOS_LAMBDA(int i) { out(i) = pointer[i]; });
  Kokkos::fence();
}

void host_view() {
  const Ints out("out", 8);
  const auto mirror = Kokkos::create_mirror_view(out);
  Kokkos::parallel_for("reads a mirror", 8, KOKKOS_LAMBDA(int i) { out(i) = mirror(i); });
  Kokkos::fence();
}

void give_up() {
  Kokkos::parallel_for(
      "gives up", 100, KOKKOS_LAMBDA(int i) {
        if (i == 7)
          Kokkos::abort("the seventh is wrong");
      });
}

void abort_and_fence() {
  give_up();
  Kokkos::fence();
}

void fail_assertion() {
  Kokkos::parallel_for("asserts", 100, KOKKOS_LAMBDA(int i) { assert(i != 7); });
  Kokkos::fence();
}

void late_view() { survivor = Ints("survivor", 8); }
void large_team() { Teams(1, 100000); }
void large_view() { Ints("vast", size_t{1} << 46); }

void large_scratch() {
  Kokkos::parallel_for("greedy", Teams(1, 1).set_scratch_size(0, Kokkos::PerTeam(1 << 30)),
                       KOKKOS_LAMBDA(const Teams::member_type &){});
}

void print() {
  std::puts("before");
  std::fflush(stdout);
  Kokkos::parallel_for(
      100, KOKKOS_LAMBDA(int i) {
        if (i == 7)
          printf("item %d of %s: %.2f %lld\n", i, "seven", i / 2.0, i * -10000000000LL);
      });
  Kokkos::fence();
  std::puts("after");
}

void chain() {
  const int count = 5000;
  const Ints a("a", count), b("b", count);
  Kokkos::parallel_for("first", count, KOKKOS_LAMBDA(int i) { a(i) = i; });
  Kokkos::parallel_for("second", count, KOKKOS_LAMBDA(int i) { b(i) = 2 * a(i); });
  Kokkos::parallel_for("third", count, KOKKOS_LAMBDA(int i) { a(i) += b(i); });
  int right = 0;
  Kokkos::parallel_reduce(count, KOKKOS_LAMBDA(int i, int &sum) { sum += a(i) == 3 * i; }, right);
  if (right != count)
    Kokkos::abort("the chain is wrong");
}

} // namespace

int main(int argc, char **argv) {
  const std::map<std::string, void (*)()> scenarios{{"host-pointer", host_pointer},
                                                    {"host-view", host_view},
                                                    {"abort", abort_and_fence},
                                                    {"assert", fail_assertion},
                                                    {"unfenced", give_up},
                                                    {"late-view", late_view},
                                                    {"large-team", large_team},
                                                    {"large-view", large_view},
                                                    {"large-scratch", large_scratch},
                                                    {"printf", print},
                                                    {"chain", chain}};
  Kokkos::initialize(argc, argv);
  scenarios.at(argv[1])();
  Kokkos::finalize();
}
